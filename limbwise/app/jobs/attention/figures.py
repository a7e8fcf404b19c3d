"""Make a figure, its numbers, or a film of it through the layers or the frames."""

from collections.abc import Callable, Generator
from contextlib import ExitStack, closing
from dataclasses import replace
from pathlib import Path

from limbwise.analysis.attention import colour_scale
from limbwise.analysis.attention.figure_data import FigureData
from limbwise.analysis.attention.selection import MEAN
from limbwise.analysis.figures import page_layout
from limbwise.analysis.figures.render import render_figure
from limbwise.app.jobs.attention import subjects
from limbwise.app.jobs.attention.extract import extract_positions, extract_subject_attention
from limbwise.app.jobs.attention.requests import FigureFrame, FigureRequest
from limbwise.app.jobs.inference import lifting
from limbwise.app.jobs.inference.face_blurrer import FaceBlurrer
from limbwise.app.jobs.inference.model_cache import ModelCache
from limbwise.app.jobs.inference.subjects import FigureSubject, build_frame_panels, subject_from_project
from limbwise.app.jobs.runtime.results import Task
from limbwise.arrays import Box
from limbwise.core.model_header import hash_file
from limbwise.errors import LimbwiseError
from limbwise.io.outputs import write_file
from limbwise.io.safe_read import parse_text
from limbwise.models.lifting.weights import SHIPPED
from limbwise.progress import Progress
from limbwise.store.project import Project
from limbwise.video.index import mean_fps
from limbwise.video.source import MultiVideoReader
from limbwise.video.writer import mp4_writer

_FILM_WIDTH, _LAYERS_A_SECOND, _PREVIEW_DPI = 1280, 1, 200
_LIFTED = ("poses3d", "lifter")


def make_figure(request: FigureRequest, toolbox: ModelCache) -> Task[bytes]:
    """Without an output, return a PNG to preview."""
    with ExitStack() as stack:
        inputs: list[Path | str] = [*{sitting.source.path for sitting in request.frames}, *request.models]
        inputs += [request.project] if request.project else []
        out, arrays = (path and stack.enter_context(write_file(path, inputs)) for path in (request.out, request.arrays))
        project = stack.enter_context(Project(request.project)) if request.project else None
        gatherer = _FigureDataBuilder(request, toolbox, project, stack.enter_context(closing(MultiVideoReader())))
        if request.sweep == "frames" and out:
            yield from _film_frames(gatherer, _in_kept_frames(request, project), out)
            return b""
        exhibit = yield from gatherer.build(request.frames)
        yield Progress("Drawing")
        if arrays:
            with arrays.open("wb") as file:
                exhibit.save(file)
        if not (out and request.out):
            return page_layout.encode_figure(render_figure(exhibit), "png", _PREVIEW_DPI)
        if request.sweep:
            yield from write_layers_video(exhibit, out)
        else:
            out.write_bytes(page_layout.encode_figure(render_figure(exhibit), request.out.suffix[1:].lower()))
    return b""


def _in_kept_frames(request: FigureRequest, project: Project | None) -> FigureRequest:
    """Drop the frames that the project leaves out."""
    track = request.frames[0].track
    if project is None or track is None:
        return request
    video = project.videos.get(project.people.track(track).video)
    segments = project.curation.segments(video)
    kept = tuple(sitting for sitting in request.frames if any(sitting.frame in segment for segment in segments))
    if not kept:
        raise LimbwiseError(f"{video.name}: these frames are all left out. Keep them first, or choose others.")
    return replace(request, frames=kept)


def write_layers_video(exhibit: FigureData, out: Path) -> Task[None]:
    layers = min([one.layers for one in exhibit.attentions] + [len(one.angles) for one in exhibit.positions], default=0)
    if not layers:
        raise LimbwiseError("This figure has no layers to sweep through.")
    settings = _steadied(exhibit, 1).settings
    with ExitStack() as stack:
        write = _VideoOutput(stack, out, _LAYERS_A_SECOND)
        for layer in range(1, layers + 1):
            yield Progress("Drawing", layer - 1, layers)
            write(replace(exhibit, settings=replace(settings, layer=layer)))


def _film_frames(gatherer: "_FigureDataBuilder", request: FigureRequest, out: Path) -> Task[None]:
    """The first frame sets the colour scale, with some room, since only one frame is held at a time."""
    if request.settings.figure == "krope":
        raise LimbwiseError("K-RoPE is the same in every frame. Sweep through its layers instead.")
    with ExitStack() as stack:
        write, settings = _VideoOutput(stack, out, mean_fps(request.frames[0].source.index)), None
        for count, sitting in enumerate(request.frames):
            yield Progress("Drawing", count, len(request.frames))
            if exhibit := (yield from gatherer.build_if_present(sitting)):
                settings = settings or _steadied(exhibit, 1.3).settings
                write(replace(exhibit, settings=settings))
        if not settings:
            raise LimbwiseError(f"{request.frames[0].source.path}: the person is in none of these frames.")


def _steadied(exhibit: FigureData, room: float) -> FigureData:
    settings, attentions = exhibit.settings, exhibit.attentions
    if settings.figure == "layers":
        top = colour_scale.peak_attention(attentions, settings.keypoints, settings.head or MEAN)
    elif exhibit.times:
        top = float(exhibit.times[0].weights.max())
    else:
        top = max((float(one.tokens) for one in attentions), default=1) / room
    return replace(exhibit, settings=replace(settings, top=settings.top or top * room))


class _VideoOutput:
    def __init__(self, stack: ExitStack, out: Path, per_second: float) -> None:
        self._stack, self._out, self._rate = stack, out, per_second
        self._write: Callable[..., None] | None = None

    def __call__(self, exhibit: FigureData) -> None:
        picture = page_layout.rasterise_figure(
            render_figure(exhibit), _FILM_WIDTH if exhibit.settings.width == "two" else _FILM_WIDTH // 2
        )
        size = picture.shape[1], picture.shape[0]
        self._write = self._write or self._stack.enter_context(mp4_writer(self._out, size, self._rate, padding=255))
        self._write(picture)


class _FigureDataBuilder:
    def __init__(
        self, request: FigureRequest, toolbox: ModelCache, project: Project | None, pictures: MultiVideoReader
    ) -> None:
        self._request, self._toolbox, self._project, self._pictures = request, toolbox, project, pictures
        self._last: Box | None = None
        self._blurrer: FaceBlurrer | None = None

    def build(self, sittings: tuple[FigureFrame, ...]) -> Task[FigureData]:
        if self._request.settings.figure == "krope":
            positions = []
            for model in self._request.models:
                positions.append(extract_positions((yield from self._toolbox.estimator(model))))
            return FigureData(self._request.settings, positions=positions)
        if self._request.settings.figure in _LIFTED:
            return (yield from self._lifted(sittings))
        found = []
        for count, sitting in enumerate(sittings):
            yield Progress("Looking", count, len(sittings))
            if not (sitter := (yield from self._sitter(sitting))):
                advice = "the person is not in" if self._project else "nobody was found. Give a --box in"
                raise LimbwiseError(f"{sitting.source.path}: {advice} frame {sitting.frame}.")
            found.append((sitting, sitter))
        return (yield from self._of(found, is_captioned=len(found) > 1))

    def build_if_present(self, sitting: FigureFrame) -> Task[FigureData | None]:
        sitter = yield from self._sitter(sitting)
        if sitter and self._request.settings.figure in _LIFTED:
            return (yield from self._lifted((sitting,))) if sitter.pose.placed else None
        return (yield from self._of([(sitting, sitter)], is_captioned=True)) if sitter else None

    def _lifted(self, sittings: tuple[FigureFrame, ...]) -> Task[FigureData]:
        project, settings, solids = self._project, self._request.settings, []
        if not (project and sittings[0].track):
            raise LimbwiseError(f"The {settings.figure} figure is of a tracked person. Give a project.")
        track = project.people.track(sittings[0].track)
        source = {"frames": [one.frame for one in sittings], "lifter": hash_file(SHIPPED)}
        if settings.figure == "lifter":
            if len(sittings) > 1:
                raise LimbwiseError("The lifter's attention is of one frame. Give only one.")
            attention = yield from lifting.temporal_attention_at(project, track, sittings[0].frame)
            return FigureData(settings, source=source, times=[attention])
        for sitting in sittings:
            solids.append((yield from lifting.pose_3d_at(project, track, sitting.frame)))
        return FigureData(settings, source=source, solids=solids)

    def _sitter(self, sitting: FigureFrame) -> Generator[Progress, None, FigureSubject | None]:
        request, picture = self._request, self._pictures.read(sitting.source, sitting.frame)
        known = []
        if self._project and sitting.track:
            sitter = subject_from_project(self._project, sitting.track, sitting.frame, picture)
            if sitter:
                known = self._project.poses.in_frame(sitter.pose.track.video, sitting.frame)
        else:
            near = self._last if len(sitting.source.index) > 1 else None
            sitter = yield from subjects.subject_from_image(request, picture, sitting.box, near, self._toolbox)
            if sitter:
                self._last = sitter.subject.box
                known = [sitter.pose]
        if sitter is None or not request.blur_faces or request.settings.figure in _LIFTED:
            return sitter
        self._blurrer = self._blurrer or (yield from FaceBlurrer.load(self._toolbox))
        return replace(sitter, shown=self._blurrer.blur(picture, known, sitting.source, sitting.frame))

    def _of(self, found: list[tuple[FigureFrame, FigureSubject]], is_captioned: bool) -> Task[FigureData]:
        request, is_one_video = self._request, len({one.source.path for one, _ in found}) == 1
        captions = [
            f"Frame {one.frame}" if is_one_video and len(one.source.index) > 1 else f"Picture {number}"
            for number, (one, _) in enumerate(found, 1)
        ]
        source = {
            "blur_faces": request.blur_faces,
            "pictures": [
                {"file": parse_text(one.source.path.name), "fingerprint": one.source.fingerprint, "frame": one.frame}
                | {"box": list(map(float, sitter.subject.box)), "degrees": sitter.subject.degrees}
                for one, sitter in found
            ],
        }
        if request.settings.figure == "plate":
            plates = build_frame_panels(
                [(sitter, caption) for (_, sitter), caption in zip(found, captions, strict=True)]
            )
            return FigureData(request.settings, plates=plates, source=source)
        attentions = []
        for (_, sitter), caption in zip(found, captions, strict=True):
            for model in request.models:
                attention = extract_subject_attention(
                    (yield from self._toolbox.estimator(model)), sitter.subject, sitter.shown
                )
                attentions.append(replace(attention, caption=caption * is_captioned))
        return FigureData(request.settings, attentions, source=source)
