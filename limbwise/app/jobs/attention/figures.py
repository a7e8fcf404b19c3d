"""Save a figure, its numbers, or a film of it through the model's layers or the video's frames."""

from collections.abc import Callable, Sequence
from contextlib import ExitStack, closing
from dataclasses import replace
from pathlib import Path
from typing import Any, Self

from limbwise.analysis.attention import colour_scale
from limbwise.analysis.attention.figure_data import FigureData, FigureSettings
from limbwise.analysis.attention.selection import MEAN
from limbwise.analysis.figures import page_layout
from limbwise.analysis.figures.render import render_figure
from limbwise.app.jobs.attention.figure_builder import FigureDataBuilder
from limbwise.app.jobs.attention.requests import FigureFrame, FigureRequest
from limbwise.app.jobs.inference.model_cache import ModelCache
from limbwise.app.jobs.runtime.results import Task
from limbwise.arrays import Image
from limbwise.errors import LimbwiseError
from limbwise.io.outputs import write_file
from limbwise.progress import Progress
from limbwise.store.project import Project
from limbwise.video.index import mean_fps
from limbwise.video.source import MultiVideoReader
from limbwise.video.writer import mp4_writer

_PREVIEW_DPI = 200
_TWO_COLUMN_VIDEO_PIXELS = 1280
_LAYERS_PER_SECOND = 1
_COLOUR_HEADROOM = 1.3
"""A film through the frames takes its colour scale from the first, times this, since it holds one frame at a time."""


def make_figure(request: FigureRequest, models: ModelCache) -> Task[bytes]:
    """Write the requested files. Without `request.out`, return a PNG to preview instead."""
    inputs: list[Path | str] = [*{wanted.source.path for wanted in request.frames}, *request.models]
    if request.project:
        inputs.append(request.project)
    with ExitStack() as stack:
        out = stack.enter_context(write_file(request.out, inputs)) if request.out else None
        arrays = stack.enter_context(write_file(request.arrays, inputs)) if request.arrays else None
        project = stack.enter_context(Project(request.project)) if request.project else None
        builder = FigureDataBuilder(request, models, project, stack.enter_context(closing(MultiVideoReader())))
        if request.sweep == "frames" and out:
            if request.settings.figure == "krope":
                raise LimbwiseError("K-RoPE is the same in every frame. Sweep through its layers instead.")
            yield from _write_frames_video(builder, _select_kept_frames(request.frames, project), out)
            return b""
        data = yield from builder.build(request.frames)
        yield Progress("Drawing")
        if arrays:
            with arrays.open("wb") as file:
                data.save(file)
        if not (out and request.out):
            return page_layout.encode_figure(render_figure(data), "png", _PREVIEW_DPI)
        if request.sweep:
            yield from write_layers_video(data, out)
        else:
            out.write_bytes(page_layout.encode_figure(render_figure(data), request.out.suffix[1:].lower()))
    return b""


def write_layers_video(data: FigureData, out: Path) -> Task[None]:
    """Write a film that shows the figure for each of the model's layers in turn."""
    depths = [attention.layers for attention in data.attentions]
    depths += [len(positions.angles) for positions in data.positions]
    layers = min(depths, default=0)
    if not layers:
        raise LimbwiseError("This figure has no layers to sweep through.")
    settings = _fix_colour_scale(data, headroom=1)
    with _FigureVideo(out, _LAYERS_PER_SECOND) as video:
        for layer in range(1, layers + 1):
            yield Progress("Drawing", layer - 1, layers)
            video.add(replace(data, settings=replace(settings, layer=layer)))


def _write_frames_video(builder: FigureDataBuilder, frames: Sequence[FigureFrame], out: Path) -> Task[None]:
    source = frames[0].source
    settings = None
    with _FigureVideo(out, mean_fps(source.index)) as video:
        for done, wanted in enumerate(frames):
            yield Progress("Drawing", done, len(frames))
            data = yield from builder.build_if_present(wanted)
            if data:
                settings = settings or _fix_colour_scale(data, _COLOUR_HEADROOM)
                video.add(replace(data, settings=settings))
    if settings is None:
        raise LimbwiseError(f"{source.path}: the person is in none of these frames.")


def _select_kept_frames(frames: Sequence[FigureFrame], project: Project | None) -> Sequence[FigureFrame]:
    """Drop the frames that the project leaves out."""
    track = frames[0].track
    if project is None or track is None:
        return frames
    video = project.videos.get(project.people.track(track).video)
    segments = project.curation.segments(video)
    kept = [wanted for wanted in frames if any(wanted.frame in segment for segment in segments)]
    if not kept:
        raise LimbwiseError(f"{video.name}: these frames are all left out. Keep them first, or choose others.")
    return kept


def _fix_colour_scale(data: FigureData, headroom: float) -> FigureSettings:
    """Return settings whose colour scale has a fixed top, so that it does not flicker in a film."""
    settings = data.settings
    if settings.figure == "layers":
        top = headroom * colour_scale.peak_attention(data.attentions, settings.keypoints, settings.head or MEAN)
    elif data.times:
        top = headroom * float(data.times[0].weights.max())
    else:
        top = max((float(attention.tokens) for attention in data.attentions), default=1)
    return replace(settings, top=settings.top or top)


class _FigureVideo:
    """An MP4 of figures. It is opened at the first figure, which sets its size."""

    def __init__(self, out: Path, fps: float) -> None:
        self._out = out
        self._fps = fps
        self._stack = ExitStack()
        self._write: Callable[[Image], None] | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: Any) -> None:
        self._stack.__exit__(*error)

    def add(self, data: FigureData) -> None:
        width = _TWO_COLUMN_VIDEO_PIXELS if data.settings.width == "two" else _TWO_COLUMN_VIDEO_PIXELS // 2
        picture = page_layout.rasterise_figure(render_figure(data), width)
        if self._write is None:
            size = picture.shape[1], picture.shape[0]
            self._write = self._stack.enter_context(mp4_writer(self._out, size, self._fps, padding=255))
        self._write(picture)
