"""Gather the data that a figure is drawn from: attention, position encodings, stills or 3D poses."""

from collections.abc import Sequence
from dataclasses import replace

from limbwise.analysis.attention.figure_data import FigureData
from limbwise.app.jobs.attention.extract import extract_positions, extract_subject_attention
from limbwise.app.jobs.attention.requests import FigureFrame, FigureRequest
from limbwise.app.jobs.attention.subjects import subject_from_image
from limbwise.app.jobs.inference import lifting
from limbwise.app.jobs.inference.face_blurrer import FaceBlurrer
from limbwise.app.jobs.inference.model_cache import ModelCache
from limbwise.app.jobs.inference.subjects import FigureSubject, build_frame_panels, subject_from_project
from limbwise.app.jobs.runtime.results import Task
from limbwise.arrays import Box
from limbwise.core.model_header import hash_file
from limbwise.errors import LimbwiseError
from limbwise.io.safe_read import parse_text
from limbwise.models.lifting.weights import SHIPPED
from limbwise.progress import Progress
from limbwise.store.project import Project
from limbwise.video.source import MultiVideoReader

_LIFTED_FIGURES = ("poses3d", "lifter")
"""These are drawn from a track's keypoints, and show no picture."""


class FigureDataBuilder:
    """Runs the models that a requested figure needs. Frames of one video must be asked for in order."""

    def __init__(
        self, request: FigureRequest, models: ModelCache, project: Project | None, reader: MultiVideoReader
    ) -> None:
        self._request = request
        self._settings = request.settings
        self._models = models
        self._project = project
        self._reader = reader
        self._last_box: Box | None = None
        self._blurrer: FaceBlurrer | None = None

    def build(self, frames: Sequence[FigureFrame]) -> Task[FigureData]:
        """Return the data of one figure that shows all these frames."""
        if self._settings.figure == "krope":
            positions = []
            for model in self._request.models:
                estimator = yield from self._models.estimator(model)
                positions.append(extract_positions(estimator))
            return FigureData(self._settings, positions=positions)
        if self._settings.figure in _LIFTED_FIGURES:
            return (yield from self._build_lifted(frames))
        subjects = []
        for done, wanted in enumerate(frames):
            yield Progress("Looking", done, len(frames))
            subject = yield from self._find_subject(wanted)
            if subject is None:
                cause = "the person is not in" if self._project else "nobody was found. Give a --box in"
                raise LimbwiseError(f"{wanted.source.path}: {cause} frame {wanted.frame}.")
            subjects.append(subject)
        return (yield from self._build_with_pictures(frames, subjects, is_captioned=len(frames) > 1))

    def build_if_present(self, wanted: FigureFrame) -> Task[FigureData | None]:
        """Return the data for one frame of a film, or None if the person is not in it."""
        subject = yield from self._find_subject(wanted)
        if subject is None:
            return None
        if self._settings.figure in _LIFTED_FIGURES:
            return (yield from self._build_lifted([wanted])) if subject.pose.placed else None
        return (yield from self._build_with_pictures([wanted], [subject], is_captioned=True))

    def _build_lifted(self, frames: Sequence[FigureFrame]) -> Task[FigureData]:
        if not (self._project and frames[0].track):
            raise LimbwiseError(f"The {self._settings.figure} figure is of a tracked person. Give a project.")
        track = self._project.people.track(frames[0].track)
        provenance = {"frames": [wanted.frame for wanted in frames], "lifter": hash_file(SHIPPED)}
        if self._settings.figure == "lifter":
            if len(frames) > 1:
                raise LimbwiseError("The lifter's attention is of one frame. Give only one.")
            attention = yield from lifting.temporal_attention_at(self._project, track, frames[0].frame)
            return FigureData(self._settings, source=provenance, times=[attention])
        poses = []
        for wanted in frames:
            poses.append((yield from lifting.pose_3d_at(self._project, track, wanted.frame)))
        return FigureData(self._settings, source=provenance, solids=poses)

    def _find_subject(self, wanted: FigureFrame) -> Task[FigureSubject | None]:
        picture = self._reader.read(wanted.source, wanted.frame)
        if self._project and wanted.track:
            subject = subject_from_project(self._project, wanted.track, wanted.frame, picture)
            if subject is None:
                return None
            known = self._project.poses.in_frame(subject.pose.track.video, wanted.frame)
        else:
            near = self._last_box if len(wanted.source.index) > 1 else None
            subject = yield from subject_from_image(self._request, picture, wanted.box, near, self._models)
            if subject is None:
                return None
            self._last_box = subject.model_input.box
            known = [subject.pose]
        if not self._request.blur_faces or self._settings.figure in _LIFTED_FIGURES:
            return subject
        if self._blurrer is None:
            self._blurrer = yield from FaceBlurrer.load(self._models)
        return replace(subject, shown=self._blurrer.blur(picture, known, wanted.source, wanted.frame))

    def _build_with_pictures(
        self, frames: Sequence[FigureFrame], subjects: Sequence[FigureSubject], *, is_captioned: bool
    ) -> Task[FigureData]:
        captions = _make_captions(frames)
        provenance = {
            "blur_faces": self._request.blur_faces,
            "pictures": [_describe_picture(*pair) for pair in zip(frames, subjects, strict=True)],
        }
        if self._settings.figure == "plate":
            return FigureData(self._settings, plates=build_frame_panels(subjects, captions), source=provenance)
        attentions = []
        for subject, caption in zip(subjects, captions, strict=True):
            for model in self._request.models:
                estimator = yield from self._models.estimator(model)
                attention = extract_subject_attention(estimator, subject.model_input, subject.shown)
                attentions.append(replace(attention, caption=caption if is_captioned else ""))
        return FigureData(self._settings, attentions, source=provenance)


def _make_captions(frames: Sequence[FigureFrame]) -> list[str]:
    is_one_video = len({wanted.source.path for wanted in frames}) == 1 and len(frames[0].source.index) > 1
    if is_one_video:
        return [f"Frame {wanted.frame}" for wanted in frames]
    return [f"Picture {number}" for number in range(1, len(frames) + 1)]


def _describe_picture(wanted: FigureFrame, subject: FigureSubject) -> dict[str, object]:
    """Return what is saved with a figure's numbers, so that the picture behind them can be found again."""
    return {
        "file": parse_text(wanted.source.path.name),
        "fingerprint": wanted.source.fingerprint,
        "frame": wanted.frame,
        "box": list(map(float, subject.model_input.box)),
        "degrees": subject.model_input.degrees,
    }
