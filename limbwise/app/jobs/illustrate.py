"""Make a figure, its numbers, or a film of it through the layers or the frames."""

from collections.abc import Callable, Generator
from contextlib import ExitStack, closing
from dataclasses import replace
from pathlib import Path

from limbwise.analysis.attention import shading
from limbwise.analysis.attention.choices import MEAN
from limbwise.analysis.attention.exhibit import Exhibit
from limbwise.analysis.figures import sheet
from limbwise.analysis.figures.drawing import figure_of
from limbwise.annotation.formats.documents import text
from limbwise.annotation.model_file import digest_of
from limbwise.annotation.outputs import write_file
from limbwise.annotation.store.project import Project
from limbwise.annotation.video.index import rate
from limbwise.annotation.video.source import Pictures
from limbwise.annotation.video.writer import mp4_writer
from limbwise.app.jobs import measure, sitters
from limbwise.app.jobs.answers import Task
from limbwise.app.jobs.blurring import FaceBlurrer
from limbwise.app.jobs.inspecting import attention_on, positions_of
from limbwise.app.jobs.messages import Illustrate, Sitting
from limbwise.app.jobs.sitters import Sitter
from limbwise.app.jobs.toolbox import Toolbox
from limbwise.arrays import Box
from limbwise.errors import LimbwiseError
from limbwise.models.lifting.weights import SHIPPED
from limbwise.progress import Progress

_FILM_WIDTH, _LAYERS_A_SECOND, _PREVIEW_DPI = 1280, 1, 200
_LIFTED = ("poses3d", "lifter")


def illustrate(request: Illustrate, toolbox: Toolbox) -> Task[bytes]:
    """Without an output, return a PNG to preview."""
    with ExitStack() as stack:
        inputs: list[Path | str] = [*{sitting.source.path for sitting in request.sittings}, *request.models]
        inputs += [request.project] if request.project else []
        out, arrays = (path and stack.enter_context(write_file(path, inputs)) for path in (request.out, request.arrays))
        project = stack.enter_context(Project(request.project)) if request.project else None
        gatherer = _Gatherer(request, toolbox, project, stack.enter_context(closing(Pictures())))
        if request.sweep == "frames" and out:
            yield from _film_frames(gatherer, _in_kept_frames(request, project), out)
            return b""
        exhibit = yield from gatherer.exhibit(request.sittings)
        yield Progress("Drawing")
        if arrays:
            with arrays.open("wb") as file:
                exhibit.save(file)
        if not (out and request.out):
            return sheet.encoded(figure_of(exhibit), "png", _PREVIEW_DPI)
        if request.sweep:
            yield from film_layers(exhibit, out)
        else:
            out.write_bytes(sheet.encoded(figure_of(exhibit), request.out.suffix[1:].lower()))
    return b""


def _in_kept_frames(request: Illustrate, project: Project | None) -> Illustrate:
    """Drop the frames that the project leaves out."""
    track = request.sittings[0].track
    if project is None or track is None:
        return request
    video = project.videos.get(project.people.track(track).video)
    segments = project.curation.segments(video)
    kept = tuple(sitting for sitting in request.sittings if any(sitting.frame in segment for segment in segments))
    if not kept:
        raise LimbwiseError(f"{video.name}: these frames are all left out. Keep them first, or choose others.")
    return replace(request, sittings=kept)


def film_layers(exhibit: Exhibit, out: Path) -> Task[None]:
    layers = min([one.layers for one in exhibit.attentions] + [len(one.angles) for one in exhibit.positions], default=0)
    if not layers:
        raise LimbwiseError("This figure has no layers to sweep through.")
    settings = _steadied(exhibit, 1).settings
    with ExitStack() as stack:
        write = _Film(stack, out, _LAYERS_A_SECOND)
        for layer in range(1, layers + 1):
            yield Progress("Drawing", layer - 1, layers)
            write(replace(exhibit, settings=replace(settings, layer=layer)))


def _film_frames(gatherer: "_Gatherer", request: Illustrate, out: Path) -> Task[None]:
    """The first frame sets the colour scale, with some room, since only one frame is held at a time."""
    if request.settings.figure == "krope":
        raise LimbwiseError("K-RoPE is the same in every frame. Sweep through its layers instead.")
    with ExitStack() as stack:
        write, settings = _Film(stack, out, rate(request.sittings[0].source.index)), None
        for count, sitting in enumerate(request.sittings):
            yield Progress("Drawing", count, len(request.sittings))
            if exhibit := (yield from gatherer.exhibit_if_there(sitting)):
                settings = settings or _steadied(exhibit, 1.3).settings
                write(replace(exhibit, settings=settings))
        if not settings:
            raise LimbwiseError(f"{request.sittings[0].source.path}: the person is in none of these frames.")


def _steadied(exhibit: Exhibit, room: float) -> Exhibit:
    settings, attentions = exhibit.settings, exhibit.attentions
    if settings.figure == "layers":
        top = shading.top_of(attentions, settings.keypoints, settings.head or MEAN)
    elif exhibit.times:
        top = float(exhibit.times[0].weights.max())
    else:
        top = max((float(one.tokens) for one in attentions), default=1) / room
    return replace(exhibit, settings=replace(settings, top=settings.top or top * room))


class _Film:
    def __init__(self, stack: ExitStack, out: Path, per_second: float) -> None:
        self._stack, self._out, self._rate = stack, out, per_second
        self._write: Callable[..., None] | None = None

    def __call__(self, exhibit: Exhibit) -> None:
        picture = sheet.pixels(figure_of(exhibit), _FILM_WIDTH if exhibit.settings.width == "two" else _FILM_WIDTH // 2)
        size = picture.shape[1], picture.shape[0]
        self._write = self._write or self._stack.enter_context(mp4_writer(self._out, size, self._rate, padding=255))
        self._write(picture)


class _Gatherer:
    def __init__(self, request: Illustrate, toolbox: Toolbox, project: Project | None, pictures: Pictures) -> None:
        self._request, self._toolbox, self._project, self._pictures = request, toolbox, project, pictures
        self._last: Box | None = None
        self._blurrer: FaceBlurrer | None = None

    def exhibit(self, sittings: tuple[Sitting, ...]) -> Task[Exhibit]:
        if self._request.settings.figure == "krope":
            positions = []
            for model in self._request.models:
                positions.append(positions_of((yield from self._toolbox.estimator(model))))
            return Exhibit(self._request.settings, positions=positions)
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

    def exhibit_if_there(self, sitting: Sitting) -> Task[Exhibit | None]:
        sitter = yield from self._sitter(sitting)
        if sitter and self._request.settings.figure in _LIFTED:
            return (yield from self._lifted((sitting,))) if sitter.pose.placed else None
        return (yield from self._of([(sitting, sitter)], is_captioned=True)) if sitter else None

    def _lifted(self, sittings: tuple[Sitting, ...]) -> Task[Exhibit]:
        project, settings, solids = self._project, self._request.settings, []
        if not (project and sittings[0].track):
            raise LimbwiseError(f"The {settings.figure} figure is of a tracked person. Give a project.")
        track = project.people.track(sittings[0].track)
        source = {"frames": [one.frame for one in sittings], "lifter": digest_of(SHIPPED)}
        if settings.figure == "lifter":
            if len(sittings) > 1:
                raise LimbwiseError("The lifter's attention is of one frame. Give only one.")
            attention = yield from measure.attention_at(project, track, sittings[0].frame)
            return Exhibit(settings, source=source, times=[attention])
        for sitting in sittings:
            solids.append((yield from measure.solid_at(project, track, sitting.frame)))
        return Exhibit(settings, source=source, solids=solids)

    def _sitter(self, sitting: Sitting) -> Generator[Progress, None, Sitter | None]:
        request, picture = self._request, self._pictures.read(sitting.source, sitting.frame)
        known = []
        if self._project and sitting.track:
            sitter = sitters.from_project(self._project, sitting.track, sitting.frame, picture)
            if sitter:
                known = self._project.poses.at(sitter.pose.track.video, sitting.frame)
        else:
            near = self._last if len(sitting.source.index) > 1 else None
            sitter = yield from sitters.from_picture(request, picture, sitting.box, near, self._toolbox)
            if sitter:
                self._last = sitter.subject.box
                known = [sitter.pose]
        if sitter is None or not request.blur_faces or request.settings.figure in _LIFTED:
            return sitter
        self._blurrer = self._blurrer or (yield from FaceBlurrer.load(self._toolbox))
        return replace(sitter, shown=self._blurrer.blur(picture, known, sitting.source, sitting.frame))

    def _of(self, found: list[tuple[Sitting, Sitter]], is_captioned: bool) -> Task[Exhibit]:
        request, is_one_video = self._request, len({one.source.path for one, _ in found}) == 1
        captions = [
            f"Frame {one.frame}" if is_one_video and len(one.source.index) > 1 else f"Picture {number}"
            for number, (one, _) in enumerate(found, 1)
        ]
        source = {
            "blur_faces": request.blur_faces,
            "pictures": [
                {"file": text(one.source.path.name), "fingerprint": one.source.fingerprint, "frame": one.frame}
                | {"box": list(map(float, sitter.subject.box)), "degrees": sitter.subject.degrees}
                for one, sitter in found
            ],
        }
        if request.settings.figure == "plate":
            plates = sitters.plates_of(
                [(sitter, caption) for (_, sitter), caption in zip(found, captions, strict=True)]
            )
            return Exhibit(request.settings, plates=plates, source=source)
        attentions = []
        for (_, sitter), caption in zip(found, captions, strict=True):
            for model in request.models:
                attention = attention_on((yield from self._toolbox.estimator(model)), sitter.subject, sitter.shown)
                attentions.append(replace(attention, caption=caption * is_captioned))
        return Exhibit(request.settings, attentions, source=source)
