"""`limbwise refine`, which lets the labels correct the proposals round them."""

from limbwise.app.cli.open_project import open_existing
from limbwise.app.cli.options import ProjectArgument, VideosOption
from limbwise.app.cli.terminal import print_message, run_job
from limbwise.app.jobs.correction.requests import RefineRequest
from limbwise.app.jobs.exchange.export import find_videos
from limbwise.app.jobs.runtime.recorder import run_recorded
from limbwise.progress import format_count


def refine(project: ProjectArgument, video: VideosOption = None) -> None:
    """Spread every label to the proposals round it, as the window does for a correction. No label changes."""
    pose_count = 0
    with open_existing(project) as store:
        for chosen in find_videos(store, video or ()):
            job = RefineRequest(project, chosen.id).start()
            pose_count += run_job(run_recorded(job, store, chosen.id, "Spread all labels"))
    print_message(f"The labels changed the proposals of {format_count(pose_count, 'pose')}.")
