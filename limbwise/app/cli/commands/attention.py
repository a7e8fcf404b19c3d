"""The command that draws attention and poses for print."""

from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any, Literal

import typer

from limbwise.analysis.attention.figure_data import FigureSettings, read_figure_data
from limbwise.analysis.attention.selection import keypoint_index
from limbwise.app.cli import arguments
from limbwise.app.cli.options import BlurOption, DeviceOption, PersonOption, VideoOption
from limbwise.app.cli.terminal import print_message, run_job
from limbwise.app.jobs.attention.requests import FigureFrame, FigureRequest
from limbwise.app.jobs.runtime.settings import ComputeDevice
from limbwise.app.library import user_models
from limbwise.core.skeleton import NAMES
from limbwise.errors import LimbwiseError
from limbwise.io.exporting import faces
from limbwise.io.outputs import check_outputs, write_file
from limbwise.store.db.folder import is_project
from limbwise.store.project import Project
from limbwise.video.source import VideoSource, open_source

_SUFFIXES = (".pdf", ".svg", ".png", ".mp4")
_MOST_PICTURES = 24


def attention(
    inputs: Annotated[list[Path], typer.Argument(help="Pictures or videos, one project, or a figure's .npz.")],
    out: Annotated[Path, typer.Option(help="A .pdf, .svg or .png, or an .mp4 for a sweep.")],
    figure: Annotated[
        Literal["layers", "matrix", "krope", "plate", "poses3d", "lifter"] | None, typer.Option(help="Default: layers.")
    ] = None,
    keypoint: Annotated[list[str] | None, typer.Option(metavar="NAME", help="Default: left shoulder and knee.")] = None,
    box: Annotated[
        list[str] | None,
        typer.Option(metavar="X0,Y0,X1,Y1", help="For each picture in turn. Default: the largest person."),
    ] = None,
    at: Annotated[str | None, typer.Option(metavar="N,N,...", help="The frames. Default: the first.")] = None,
    model: Annotated[list[str] | None, typer.Option(metavar="M", help="Give it twice to compare two.")] = None,
    layer: Annotated[
        int | None, typer.Option(metavar="N", help="From 1. Default: all in 'layers', else the last.")
    ] = None,
    head: Annotated[str | None, typer.Option(metavar="N", help="From 1, or mean, or rollout.")] = None,
    width: Annotated[Literal["one", "two"] | None, typer.Option(help="Columns of a paper. Default: two.")] = None,
    blur_faces: BlurOption = False,
    arrays: Annotated[Path | None, typer.Option(metavar="FILE.npz", help="Also save the numbers and settings.")] = None,
    frames: Annotated[
        str | None, typer.Option(metavar="A:B", help="Sweep through these frames, not the layers.")
    ] = None,
    video: VideoOption = None,
    person: PersonOption = None,
    device: DeviceOption = ComputeDevice.AUTO,
) -> None:
    """Draw what the keypoint model attends to, its position codes, or a plate of poses."""
    if out.suffix.lower() not in _SUFFIXES:
        raise LimbwiseError(f"{out}: its name must end in one of {', '.join(_SUFFIXES)}.")
    if frames and (out.suffix.lower() != ".mp4" or at or arrays or len(inputs) > 1):
        raise LimbwiseError("--frames makes an .mp4 of one video, and goes with neither --at nor --arrays.")
    check_outputs([path for path in (out, arrays) if path], inputs)
    names = tuple(dict.fromkeys(NAMES[keypoint_index(name, NAMES)] for name in keypoint or ()))
    chosen: dict[str, Any] = {
        "figure": figure,
        "keypoints": names or None,
        "layer": layer,
        "head": head,
        "width": width,
    }
    chosen = {name: value for name, value in chosen.items() if value is not None}
    if inputs[0].suffix.lower() == ".npz":
        if len(inputs) > 1 or any((box, at, model, blur_faces, arrays, frames, video, person)):
            raise LimbwiseError(f"{inputs[0]}: is drawn as it was saved. Only the figure's own settings can change.")
        _again(inputs[0], out, chosen)
        return
    sweep = None if out.suffix.lower() != ".mp4" else "frames" if frames else "layers"
    request = FigureRequest(
        (), tuple(dict.fromkeys(model or ["starter"])), FigureSettings(**chosen), out, arrays, sweep, blur_faces
    )
    if is_project(inputs[0]):
        if len(inputs) > 1 or box:
            raise LimbwiseError(
                f"{inputs[0]}: a project stands alone, and has its own boxes. Choose with --video and --person."
            )
        request = _in_project(request, inputs[0], video, person, at, frames, bool(model))
    else:
        places = [
            (source, n)
            for source in (run_job(open_source(one)) for one in inputs)
            for n in _frames(source, at, frames, 0)
        ]
        if len(box or ()) > len(places):
            raise LimbwiseError(
                f"There are {len(box or ())} boxes for {len(places)} pictures. Give one for each, in turn."
            )
        boxes = [arguments.parse_box(text, *place) for text, place in zip(box or (), places, strict=False)]
        request = replace(
            request,
            frames=tuple(FigureFrame(*p, b) for p, b in zip(places, boxes + [None] * len(places), strict=False)),
        )
    if len(request.frames) > _MOST_PICTURES and not frames:
        raise LimbwiseError(f"A figure holds at most {_MOST_PICTURES} pictures, and these are {len(request.frames)}.")
    from limbwise.app.jobs.attention.figures import make_figure
    from limbwise.app.jobs.inference.model_cache import ModelCache

    run_job(make_figure(request, ModelCache(device)))
    print_message(f"Wrote {out}.{f' {faces.REMINDER}' * blur_faces}")


def _frames(source: VideoSource, at: str | None, frames: str | None, first: int) -> list[int]:
    wanted = (
        list(arguments.parse_frame_range(frames, source))
        if frames
        else arguments.parse_frame_list(at)
        if at
        else [first]
    )
    for frame in wanted:
        source.check_frame(frame)
    return wanted


def _in_project(
    request: FigureRequest,
    folder: Path,
    video: str | None,
    person: str | None,
    at: str | None,
    frames: str | None,
    has_model: bool,
) -> FigureRequest:
    with Project(folder) as project:
        track = arguments.find_track(project, video, person)
        source = project.videos.source(track.video)
        whole = range(len(source.index))
        coverage = project.poses.coverage(track.id, whole)
        kept = project.curation.frames_in_segments(project.videos.get(track.video), whole)
        wanted = _frames(source, at, frames, next((frame for frame in kept if coverage[frame]), kept[0]))
        maker = user_models.find_proposing_model(project, project.poses.point_proposals(track.id, wanted[0]).values())
        models = request.models if has_model else (maker or arguments.choose_model(project, None),)
    return replace(
        request, frames=tuple(FigureFrame(source, n, None, track.id) for n in wanted), models=models, project=folder
    )


def _again(path: Path, out: Path, chosen: dict[str, Any]) -> None:
    from limbwise.analysis.figures.page_layout import encode_figure
    from limbwise.analysis.figures.render import render_figure
    from limbwise.io.safe_read import parse_errors

    exhibit = read_figure_data(path)
    if out.suffix.lower() == ".mp4":
        raise LimbwiseError(f"{out}: a sweep is made from the pictures, not from saved numbers.")
    with write_file(out, [path]) as partial, parse_errors(path, "the numbers of a figure"):
        partial.write_bytes(
            encode_figure(
                render_figure(replace(exhibit, settings=replace(exhibit.settings, **chosen))), out.suffix[1:].lower()
            )
        )
    print_message(f"Wrote {out}.")
