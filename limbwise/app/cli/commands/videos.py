"""Commands on a project's many videos, and for working as a team."""

from pathlib import Path
from typing import Annotated, Literal

import typer

from limbwise.app import batch_proposals
from limbwise.app.cli.arguments import choose_model
from limbwise.app.cli.open_project import open_existing, open_for_editing
from limbwise.app.cli.options import DeviceOption, ProjectArgument, ProjectModelOption, VideosOption
from limbwise.app.cli.terminal import print_message, run_job
from limbwise.app.jobs.exchange.export import find_videos
from limbwise.app.jobs.merge import teamwork
from limbwise.app.jobs.merge.requests import HandOutRequest, MergePreviewRequest
from limbwise.app.jobs.runtime.recorder import run_recorded
from limbwise.app.jobs.runtime.settings import ComputeDevice, ModelSettings, Quality, VideoTarget
from limbwise.app.jobs.tracking.requests import RefreshKeypointsRequest
from limbwise.app.jobs.videos import folders
from limbwise.app.jobs.videos.relink import relink as relink_job
from limbwise.app.jobs.videos.requests import OpenFolderResult, RelinkRequest
from limbwise.app.jobs.videos.scene_cuts import ensure_cuts_stored
from limbwise.errors import LimbwiseError
from limbwise.progress import format_count
from limbwise.store import video_state
from limbwise.store.merge import conflict_text
from limbwise.store.project import Project
from limbwise.video.source import open_source


def add(project: ProjectArgument, path: Annotated[Path, typer.Argument(help="A video, or a folder of them.")]) -> None:
    """Add videos to a project, which is made if it is new."""
    opened = run_job(folders.open_folder(path)) if path.is_dir() else OpenFolderResult([run_job(open_source(path))])
    for message in opened.refused:
        print_message(f"Skipped {message}")
    if not opened.sources:
        raise LimbwiseError(f"{path}: none of its videos can be read.")
    with open_for_editing(project) as store, store.transaction():
        added = {store.videos.add(source) for source in opened.sources}
    print_message(f"Added {format_count(len(added), 'video')} to {project}.")


def propose(
    project: ProjectArgument,
    model: ProjectModelOption = None,
    quality: Annotated[Quality, typer.Option(help="As for 'annotate'.")] = Quality.FAST,
    device: DeviceOption = ComputeDevice.AUTO,
) -> None:
    """Track everyone in each video that has not been done yet. Run it again to go on after a stop."""
    with open_existing(project) as store:
        from limbwise.app.jobs.inference.model_cache import ModelCache
        from limbwise.app.jobs.tracking.track_people import track_people

        toolbox, choice, failed = (
            ModelCache(device),
            ModelSettings(choose_model(store, model), quality=quality, device=device),
            [],
        )
        videos = batch_proposals.pending_videos(store)
        if videos:
            run_job(toolbox.load(choice))
        for count, video in enumerate(videos, 1):
            print_message(f"{count} of {len(videos)}: {video.name}")
            try:
                run_job(ensure_cuts_stored(store, video.id))
                for request in batch_proposals.pending_requests(store, video, choice):
                    run_job(run_recorded(track_people(request, toolbox), store, video.id, "Track everyone"))
                    batch_proposals.record_done(store, request)
            except LimbwiseError as error:
                print_message(str(error))
                failed.append(video.name)
            video_state.record_progress(store, video)
    if failed:
        raise LimbwiseError(f"{project}: the others are done, but not {', '.join(failed)}.")
    print_message(f"Proposed for {format_count(len(videos), 'video')}.")


def refresh(
    project: ProjectArgument,
    video: VideosOption = None,
    model: ProjectModelOption = None,
    device: DeviceOption = ComputeDevice.AUTO,
) -> None:
    """Propose keypoints afresh in the masks and boxes that are there. No label changes."""
    with open_existing(project) as store:
        videos, choice, count = (
            find_videos(store, video or ()),
            ModelSettings(choose_model(store, model), device=device),
            0,
        )
        from limbwise.app.jobs.inference.model_cache import ModelCache
        from limbwise.app.jobs.tracking.refresh import refresh_keypoints as refresh_job

        toolbox = ModelCache(device)
        for one in (one for one in videos if store.kept_frames(one, proposals=True)):
            job = refresh_job(RefreshKeypointsRequest(VideoTarget(project, one.id, choice)), toolbox)
            count += run_job(run_recorded(job, store, one.id, "Refresh proposals"))
    print_message(f"Refreshed {format_count(count, 'pose')}.")


def clear(project: ProjectArgument, video: Annotated[str, typer.Argument(help="The video's name.")]) -> None:
    """Drop one video's proposals. No label changes, and Undo in the window brings them back."""
    with open_existing(project) as store:
        if len(videos := find_videos(store, [video])) > 1:
            raise LimbwiseError(
                f"{project}: has {len(videos)} videos called {video}. Clear the right one in the window."
            )
        store.track_edits.clear_proposals(videos[0].id)
        video_state.record_progress(store, videos[0])
    print_message(f"Cleared the proposals of {video}.")


def relink(
    project: ProjectArgument,
    folder: Annotated[Path, typer.Argument(help="Where the videos are now.")],
    video: Annotated[
        str | None, typer.Option(metavar="NAME", help="Link this video there, in place of where it is now.")
    ] = None,
) -> None:
    """Find a project's moved videos anywhere within a folder."""
    with open_existing(project) as store:
        named = [one for one in store.videos.all() if video in (one.name, one.uuid)]
        if video is not None and not named:
            raise LimbwiseError(f"{project}: has no video called {video}.")
        if len(named) > 1:
            choices = ", ".join(f"{one.uuid} ({store.videos.candidate_sources(one.id)[-1].path})" for one in named)
            raise LimbwiseError(f"{project}: has {len(named)} videos called {video}. Give one's UUID: {choices}.")
        result = run_job(relink_job(RelinkRequest(project, folder, named[0].id if named else None)))
        if named and result.missing:
            raise LimbwiseError(f"{folder}: does not hold what {video} was labelled on.")
        print_message(result.record(store))
    for unclear, paths in result.ambiguous.items():
        typer.echo("\n".join(f"{unclear.name}\t{path}" for path in paths))
    if result.ambiguous:
        raise LimbwiseError(
            f"{folder}: only you can say which pictures belong to {format_count(len(result.ambiguous), 'video')}. "
            "Link each with 'limbwise relink PROJECT ITS-FOLDER --video NAME'."
        )


def handout(
    project: ProjectArgument,
    out: Annotated[Path, typer.Argument(help="The new project's folder.")],
    video: Annotated[list[str], typer.Option(metavar="NAME", help="A video to hand out. Give it once for each.")],
) -> None:
    """Make a project of some videos, for a colleague to label or review."""
    with Project(project) as store:
        chosen = tuple(one.id for one in find_videos(store, video))
    run_job(teamwork.hand_out(HandOutRequest(project, out, chosen)))
    print_message(
        f"Handed out {format_count(len(chosen), 'video')} as {out}. The video files themselves are not in it."
    )


def merge(
    project: ProjectArgument,
    other: Annotated[Path, typer.Argument(help="The project to bring in. It is not changed.")],
    settle: Annotated[
        Literal["ours", "theirs"] | None, typer.Option("--conflicts", help="Settle every conflict this way.")
    ] = None,
) -> None:
    """Bring a colleague's work in. If there are conflicts, list them, and change nothing unless told how."""
    with open_existing(project) as store:
        plan = run_job(teamwork.preview_merge(MergePreviewRequest(project, other)))
        for one in plan.conflicts:
            ours, theirs = (conflict_text.describe_version(one, rows) for rows in (one.ours, one.theirs))
            typer.echo(f"{conflict_text.describe_subject(one)}\tours: {ours}\ttheirs: {theirs}")
        if plan.conflicts and not settle:
            raise LimbwiseError(
                f"{other}: {format_count(len(plan.conflicts), 'conflict')}, so nothing was merged. "
                "Settle each in the window, or all with --conflicts ours or theirs."
            )
        store.team.apply(plan, dict.fromkeys(plan.conflicts, settle == "theirs"))
        for video in store.videos.all():
            video_state.record_progress(store, video)
    print_message(plan.summary())
