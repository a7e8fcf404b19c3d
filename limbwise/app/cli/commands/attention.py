"""`limbwise attention`, which draws attention maps and poses for print."""

from dataclasses import dataclass, replace
from itertools import zip_longest
from pathlib import Path
from typing import Annotated, Any, Literal

import typer

from limbwise.analysis.attention.figure_data import FigureSettings, read_figure_data
from limbwise.analysis.attention.selection import keypoint_index
from limbwise.app.cli import arguments, lookup
from limbwise.app.cli.options import BlurOption, DeviceOption, PersonOption, VideoOption
from limbwise.app.cli.terminal import print_message, run_job
from limbwise.app.jobs.attention.requests import FigureFrame, FigureRequest
from limbwise.app.jobs.runtime.settings import ComputeDevice
from limbwise.app.library import user_models
from limbwise.core.model_header import STARTER
from limbwise.core.skeleton import BENCHMARK_SKELETON
from limbwise.errors import LimbwiseError
from limbwise.io.exporting import faces
from limbwise.io.outputs import check_outputs, write_file
from limbwise.store.db.folder import is_project
from limbwise.store.project import Project
from limbwise.video.source import VideoSource, open_source

_SUFFIXES = (".pdf", ".svg", ".png", ".mp4")
_MAX_PICTURES = 24


@dataclass(frozen=True)
class _Subject:
    """The options that say who is to be drawn, and in which frames."""

    at: str | None
    frames: str | None
    boxes: list[str]
    video: str | None
    person: str | None

    def list_frames(self, source: VideoSource, default: int) -> list[int]:
        if self.frames:
            return list(arguments.parse_frame_range(self.frames, source))
        frames = arguments.parse_frame_list(self.at) if self.at else [default]
        for frame in frames:
            source.check_frame(frame)
        return frames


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
    arguments.check_suffix(out, _SUFFIXES)
    if frames and (not _is_film(out) or at or arrays or len(inputs) > 1):
        raise LimbwiseError("--frames makes an .mp4 of one video, and goes with neither --at nor --arrays.")
    check_outputs([path for path in (out, arrays) if path], inputs)
    settings = {"figure": figure, "keypoints": _parse_keypoints(keypoint), "layer": layer, "head": head, "width": width}
    given_settings: dict[str, Any] = {name: value for name, value in settings.items() if value is not None}

    if inputs[0].suffix.lower() == ".npz":
        if len(inputs) > 1 or any((box, at, model, blur_faces, arrays, frames, video, person)):
            raise LimbwiseError(f"{inputs[0]}: is drawn as it was saved. Only the figure's own settings can change.")
        _redraw(inputs[0], out, given_settings)
        return

    request = FigureRequest(
        frames=(),
        models=tuple(dict.fromkeys(model or ())),
        settings=FigureSettings(**given_settings),
        out=out,
        arrays=arrays,
        sweep=_choose_sweep(out, frames),
        blur_faces=blur_faces,
        device=device,
    )
    subject = _Subject(at=at, frames=frames, boxes=box or [], video=video, person=person)
    add_frames = _add_frames_of_project if is_project(inputs[0]) else _add_frames_of_videos
    request = add_frames(request, inputs, subject)
    if len(request.frames) > _MAX_PICTURES and not frames:
        raise LimbwiseError(f"A figure holds at most {_MAX_PICTURES} pictures, and these are {len(request.frames)}.")
    run_job(request.start())
    print_message(f"Wrote {out}. {faces.REMINDER}" if blur_faces else f"Wrote {out}.")


def _is_film(out: Path) -> bool:
    return out.suffix.lower() == ".mp4"


def _choose_sweep(out: Path, frames: str | None) -> str | None:
    if not _is_film(out):
        return None
    return "frames" if frames else "layers"


def _parse_keypoints(values: list[str] | None) -> tuple[str, ...] | None:
    if not values:
        return None
    names = BENCHMARK_SKELETON.names
    return tuple(dict.fromkeys(names[keypoint_index(value, names)] for value in values))


def _add_frames_of_videos(request: FigureRequest, paths: list[Path], subject: _Subject) -> FigureRequest:
    pictures: list[tuple[VideoSource, int]] = []
    for path in paths:
        source = run_job(open_source(path))
        pictures += [(source, frame) for frame in subject.list_frames(source, default=0)]
    if len(subject.boxes) > len(pictures):
        counts = f"There are {len(subject.boxes)} boxes for {len(pictures)} pictures."
        raise LimbwiseError(f"{counts} Give one for each, in turn.")
    frames = [
        FigureFrame(source, frame, box=None if text is None else arguments.parse_box(text, source, frame))
        for (source, frame), text in zip_longest(pictures, subject.boxes)
    ]
    return replace(request, frames=tuple(frames), models=request.models or (STARTER,))


def _add_frames_of_project(request: FigureRequest, paths: list[Path], subject: _Subject) -> FigureRequest:
    """By default, take the person's first kept frame, and the model that proposed their pose there."""
    folder, *others = paths
    if others or subject.boxes:
        raise LimbwiseError(
            f"{folder}: a project stands alone, and has its own boxes. Choose with --video and --person."
        )
    with Project(folder) as project:
        track = lookup.find_track(project, subject.video, subject.person)
        source = project.videos.source(track.video)
        all_frames = range(len(source.index))
        coverage = project.poses.coverage(track.id, all_frames)
        kept = project.curation.frames_in_segments(project.videos.get(track.video), all_frames)
        frames = subject.list_frames(source, default=next((frame for frame in kept if coverage[frame]), kept[0]))
        proposer = user_models.find_proposing_model(
            project, project.poses.point_proposals(track.id, frames[0]).values()
        )
        models = request.models or (proposer or lookup.choose_model(project, None),)
    figure_frames = tuple(FigureFrame(source, frame, track=track.id) for frame in frames)
    return replace(request, frames=figure_frames, models=models, project=folder)


def _redraw(path: Path, out: Path, new_settings: dict[str, Any]) -> None:
    """Draw a figure again from its saved numbers, which needs no model."""
    from limbwise.analysis.figures.page_layout import encode_figure  # matplotlib is slow to import.
    from limbwise.analysis.figures.render import render_figure

    data = read_figure_data(path)
    if _is_film(out):
        raise LimbwiseError(f"{out}: a sweep is made from the pictures, not from saved numbers.")
    with write_file(out, [path]) as partial:
        figure = render_figure(replace(data, settings=replace(data.settings, **new_settings)))
        partial.write_bytes(encode_figure(figure, out.suffix.removeprefix(".").lower()))
    print_message(f"Wrote {out}.")
