"""Commands on videos and projects. Each checks what it was given before it waits for a model."""

import json
from pathlib import Path
from typing import Annotated

import typer

from limbwise import user
from limbwise.app.cli import arguments
from limbwise.app.cli.open_project import back_up
from limbwise.app.cli.options import DeviceOption, ModelOption
from limbwise.app.cli.terminal import print_message, run_job
from limbwise.app.jobs.exchange.save_frames import save_frames
from limbwise.app.jobs.runtime.settings import ComputeDevice, ModelSettings, Quality, SamSize
from limbwise.errors import LimbwiseError
from limbwise.filesystem.partials import scratch_folder
from limbwise.io.exporting import faces
from limbwise.io.outputs import write_file
from limbwise.store.project import Project
from limbwise.video.source import open_source

VideoArgument = Annotated[Path, typer.Argument(help="A video file, or a folder of images.")]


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
    model: ModelOption = "starter",
    project: Annotated[Path | None, typer.Option(help="Also keep the result in this project.")] = None,
    quality: Annotated[Quality, typer.Option(help="'draft' is rougher and quicker; 'best' is slow.")] = Quality.FAST,
    sam: Annotated[SamSize, typer.Option(help="The size of SAM 2.1.")] = SamSize.TINY,
    device: DeviceOption = ComputeDevice.AUTO,
) -> None:
    """Track everyone in a video, or one boxed person, and write the proposals as COCO."""
    anatomy = arguments.parse_anatomy(limb or [])
    source = run_job(open_source(video))
    span = arguments.parse_frame_range(frames, source)
    at = span.start if at is None else at
    source.check_frame(at)
    if at not in span:
        raise LimbwiseError(f"{video}: --at {at} is not within --frames {frames}.")
    person = None if box is None else arguments.parse_box(box, source, at)
    devices = arguments.parse_prostheses(prosthesis or [], anatomy, source, at)
    with write_file(out, [video, model, *filter(None, [project])]) as partial, scratch_folder() as scratch:
        from limbwise.app.jobs.inference.model_cache import ModelCache
        from limbwise.app.jobs.tracking.annotate import AnnotationPlan
        from limbwise.app.jobs.tracking.annotate import annotate as annotate_job

        if project:
            back_up(project)
        plan = AnnotationPlan(
            source, span, at, ModelSettings(model, sam, quality, device), person, anatomy, devices, bool(project)
        )
        written = run_job(annotate_job(plan, project or scratch, partial, user.login_name(), ModelCache(device)))
    print_message(written.summary(out))


def frames(
    video: VideoArgument,
    out: Annotated[Path, typer.Option(help="The folder for the pictures.")],
    at: Annotated[str, typer.Option(metavar="N,N,...", help="The frames, counted from 0.")] = "0",
    blur_faces: Annotated[
        Path | None, typer.Option(metavar="PROJECT", help="Blur everyone's face, helped by this project's tracks.")
    ] = None,
) -> None:
    """Save frames as PNG, and print the video's frame count and size as JSON."""
    wanted = arguments.parse_frame_list(at)
    source = run_job(open_source(video))
    if blur_faces:
        with Project(blur_faces) as project:
            known = [one.id for one in project.videos.all() if project.videos.fingerprint(one.id) == source.fingerprint]
            if not known:
                raise LimbwiseError(f"{blur_faces}: does not have {video}. Name a project that has it.")
            run_job(save_frames(source, wanted, out, lambda frame: project.poses.in_frame(known[0], frame)))
        print_message(faces.REMINDER)
    else:
        run_job(save_frames(source, wanted, out))
    width, height = source.index.size(0)
    typer.echo(json.dumps({"frame_count": len(source.index), "width": width, "height": height}))
