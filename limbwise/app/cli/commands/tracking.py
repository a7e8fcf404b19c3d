"""`limbwise annotate`, `propose`, `refresh` and `clear`, which make and drop the models' proposals."""

from pathlib import Path
from typing import Annotated

import typer

from limbwise import user
from limbwise.app import batch_proposals
from limbwise.app.cli import arguments, lookup
from limbwise.app.cli.open_project import back_up_if_due, open_existing
from limbwise.app.cli.open_video import open_video
from limbwise.app.cli.options import (
    DeviceOption,
    ModelOption,
    ProjectArgument,
    ProjectModelOption,
    VideoArgument,
    VideosOption,
)
from limbwise.app.cli.photographs import PhotographsOption, check_photographs_option, settle_photographs
from limbwise.app.cli.terminal import print_message, run_job
from limbwise.app.jobs.exchange.export import find_videos
from limbwise.app.jobs.runtime.recorder import run_recorded
from limbwise.app.jobs.runtime.settings import ComputeDevice, ModelSettings, Quality, SamSize, VideoTarget
from limbwise.app.jobs.tracking.requests import RefreshKeypointsRequest
from limbwise.app.jobs.videos.scene_cuts import ensure_cuts_stored
from limbwise.core.model_header import STARTER
from limbwise.errors import LimbwiseError
from limbwise.filesystem.partials import scratch_folder
from limbwise.io.outputs import write_file
from limbwise.progress import format_count
from limbwise.store import video_state


def annotate(
    video: VideoArgument,
    out: Annotated[Path, typer.Option(help="The COCO file to write.")],
    frames: Annotated[str | None, typer.Option(metavar="A:B", help="Only frames A to B - 1.")] = None,
    box: Annotated[str | None, typer.Option(metavar="X0,Y0,X1,Y1", help="Track only this person.")] = None,
    at: Annotated[int | None, typer.Option(metavar="N", help="The frame of the boxes. Default: the first.")] = None,
    limb: Annotated[
        list[str] | None, typer.Option(metavar="LIMB=LEVEL", help="Such as left-leg=below. Other limbs are intact.")
    ] = None,
    prosthesis: Annotated[
        list[str] | None, typer.Option(metavar="LIMB[=BOX]", help="A limb that wears one, and a box round it.")
    ] = None,
    model: ModelOption = STARTER,
    project: Annotated[Path | None, typer.Option(help="Also keep the result in this project.")] = None,
    quality: Annotated[Quality, typer.Option(help="'draft' is rougher and quicker; 'best' is slow.")] = Quality.FAST,
    sam: Annotated[SamSize, typer.Option(help="The size of SAM 2.1.")] = SamSize.TINY,
    device: DeviceOption = ComputeDevice.AUTO,
    photographs: PhotographsOption = None,
) -> None:
    """Track everyone in a video, or one boxed person, and write the proposals as COCO."""
    anatomy = arguments.parse_anatomy(limb or [])
    source = open_video(video, project)
    check_photographs_option(source, stated=photographs)
    frame_range = arguments.parse_frame_range(frames, source)
    box_frame = frame_range.start if at is None else at
    source.check_frame(box_frame)
    if box_frame not in frame_range:
        raise LimbwiseError(f"{video}: --at {box_frame} is not within --frames {frames}.")
    person_box = None if box is None else arguments.parse_box(box, source, box_frame)
    prostheses = arguments.parse_prostheses(prosthesis or [], anatomy, source, box_frame)

    with write_file(out, [video, model, *filter(None, [project])]) as partial, scratch_folder() as scratch:
        from limbwise.app.jobs.inference.model_cache import shared_model_cache
        from limbwise.app.jobs.tracking.annotate import AnnotationPlan
        from limbwise.app.jobs.tracking.annotate import annotate as annotate_job

        if project:
            back_up_if_due(project)
        plan = AnnotationPlan(
            source,
            frames=frame_range,
            at=box_frame,
            settings=ModelSettings(model, sam=sam, quality=quality, device=device),
            box=person_box,
            anatomy=anatomy,
            prostheses=prostheses,
            keeps_project=project is not None,
            photographs=photographs,
        )
        summary = run_job(
            annotate_job(plan, project or scratch, partial, user.login_name(), shared_model_cache(device))
        )
    print_message(summary.summary(out))


def propose(
    project: ProjectArgument,
    model: ProjectModelOption = None,
    quality: Annotated[Quality, typer.Option(help="As for 'annotate'.")] = Quality.FAST,
    device: DeviceOption = ComputeDevice.AUTO,
    photographs: PhotographsOption = None,
) -> None:
    """Track everyone in each video that has not been done yet. Run it again to go on after a stop."""
    failed_names = []
    with open_existing(project) as store:
        from limbwise.app.jobs.inference.model_cache import shared_model_cache
        from limbwise.app.jobs.tracking.track_people import track_people

        models = shared_model_cache(device)
        settings = ModelSettings(lookup.choose_model(store, model), quality=quality, device=device)
        for video in store.videos.all():
            settle_photographs(store, video, stated=photographs)
        videos = batch_proposals.list_pending_videos(store)
        if videos:
            run_job(models.load(settings))  # A model that cannot load would otherwise fail once for each video.
        for number, video in enumerate(videos, 1):
            print_message(f"{number} of {len(videos)}: {video.name}")
            try:
                if not store.photographs.read(video.id):
                    run_job(ensure_cuts_stored(store, video.id))
                for request in batch_proposals.list_pending_requests(store, video, settings):
                    run_job(run_recorded(track_people(request, models), store, video.id, "Track everyone"))
                    batch_proposals.record_done(store, request)
            except LimbwiseError as error:
                print_message(str(error))
                failed_names.append(video.name)
            video_state.record_progress(store, video)
    if failed_names:
        raise LimbwiseError(f"{project}: the others are done, but not {', '.join(failed_names)}.")
    print_message(f"Proposed for {format_count(len(videos), 'video')}.")


def refresh(
    project: ProjectArgument,
    video: VideosOption = None,
    model: ProjectModelOption = None,
    device: DeviceOption = ComputeDevice.AUTO,
) -> None:
    """Propose keypoints afresh in the masks and boxes that are there. No label changes."""
    pose_count = 0
    with open_existing(project) as store:
        videos = find_videos(store, video or ())
        settings = ModelSettings(lookup.choose_model(store, model), device=device)
        from limbwise.app.jobs.inference.model_cache import shared_model_cache
        from limbwise.app.jobs.tracking.refresh import refresh_keypoints

        models = shared_model_cache(device)
        for chosen in videos:
            if store.kept_frames(chosen, proposals=True):
                job = refresh_keypoints(RefreshKeypointsRequest(VideoTarget(project, chosen.id, settings)), models)
                pose_count += run_job(run_recorded(job, store, chosen.id, "Refresh proposals"))
    print_message(f"Refreshed {format_count(pose_count, 'pose')}.")


def clear(project: ProjectArgument, video: Annotated[str, typer.Argument(help="The video's name.")]) -> None:
    """Drop one video's proposals. No label changes, and Undo in the window brings them back."""
    with open_existing(project) as store:
        matches = find_videos(store, [video])
        if len(matches) > 1:
            advice = "Clear the right one in the window."
            raise LimbwiseError(f"{project}: has {len(matches)} videos called {video}. {advice}")
        store.track_edits.clear_proposals(matches[0].id)
        video_state.record_progress(store, matches[0])
    print_message(f"Cleared the proposals of {video}.")
