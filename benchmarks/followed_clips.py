"""Real clips of one person, whose keypoints are found in a box that follows them. SAM plays no part."""

import itertools
import pickle
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import av
import numpy as np

from limbwise.app.cli.terminal import run_job
from limbwise.app.jobs.inference.proposer import MaskedPerson, Proposer, build_outline, fit_pose
from limbwise.app.jobs.inference.video_context import open_video_context
from limbwise.app.jobs.library.sample_clip import open_sample
from limbwise.app.jobs.runtime.recorder import run_recorded
from limbwise.app.jobs.runtime.results import FrameProposals, Job
from limbwise.app.jobs.runtime.settings import ModelSettings, VideoTarget
from limbwise.app.jobs.tracking.postprocess import postprocess_track
from limbwise.arrays import Box, Image
from limbwise.core.anatomy import Anatomy
from limbwise.core.labels import BODY, MaskProposal
from limbwise.core.pose import Track
from limbwise.core.skeleton import COCO_SKELETON
from limbwise.models.keypoints.estimator import BoxedPerson, Estimator, PersonPrediction
from limbwise.store.project import Project
from limbwise.store.tables.proposals import Proposals
from limbwise.store.video_state import store_cuts
from limbwise.video.source import open_source
from limbwise.video.writer import mp4_writer

_BOX_MARGINS = np.array([-0.05, -0.08, 0.05, 0.08])
"""From the joints' bounds to the body's, in heights of those bounds."""
_MIN_BOX_SCORE = 0.25


@dataclass(frozen=True)
class Clip:
    """A video, the frames of it that are measured, and the person's box in the first of them."""

    name: str
    file: str | None
    """Within the data folder. None is the sample clip."""
    frames: range
    first_box: Box
    pan: int = 0
    """If not 0, a narrower window is cut from the video, which moves left by this many pixels a frame."""

    def locate(self, data: Path) -> Path:
        return data / self.file if self.file else run_job(open_sample()).path

    def find_window_left(self, row: int) -> int:
        """Return where the window begins, in the measured frame with this row."""
        return self.pan * (len(self.frames) - 1 - row)


OPENCAP_WALK = Clip("opencap-walk", "laboratory/opencap-walk.mp4", range(0, 75, 2), (490, 562, 636, 946))
OPENCAP_SQUAT = Clip("opencap-squat", "laboratory/opencap-squat.mp4", range(0, 808, 4), (266, 523, 425, 1080))
SAMPLE = Clip("sample", None, range(60, 189), (1310, 520, 1520, 970))
SIDE_WALK = Clip("side_walk", "videos/side_walk.mp4", range(44, 164), (1080, 240, 1240, 660))
TREADMILL_RUN = Clip("treadmill_run", "videos/treadmill_run.mp4", range(100), (190, 600, 440, 1250))


def read_predictions(data: Path, clip: Clip, estimator: Estimator, cache: Path) -> list[PersonPrediction]:
    """Return what the model says of each frame. It is kept in `cache`, under the model's identity."""
    file = cache / f"{clip.name}-{estimator.model.identity}.pickle"
    if not file.exists():
        predictions = list(_follow_person(clip.locate(data), clip, estimator))
        cache.mkdir(parents=True, exist_ok=True)
        file.write_bytes(pickle.dumps(predictions))
    return list(pickle.loads(file.read_bytes()))


def track_clip(
    data: Path, clip: Clip, predictions: Sequence[PersonPrediction], proposer: Proposer, project: Project
) -> Track:
    """Add a clip to a project, with its poses fitted and steadied as after tracking. The masks are the model's own."""
    path, frames = clip.locate(data), clip.frames
    if frames.step > 1 or clip.pan:
        path, frames = _cut_video(path, clip, project.folder / f"{clip.name}.mp4"), range(len(frames))
    video = project.videos.add(run_job(open_source(path))).id
    store_cuts(project, video, [])
    track = project.people.track(project.people.new_track(video))
    project.people.set_anatomy(track, Anatomy(declared=True), "benchmark")

    def propose() -> Job[None]:
        for row, (frame, prediction) in enumerate(zip(frames, predictions, strict=True)):
            yield FrameProposals(track.id, frame, _fit_pose(_shift_left(prediction, clip.find_window_left(row))))
        with open_video_context(VideoTarget(project.folder, video, ModelSettings()), proposer) as context:
            yield from postprocess_track(context, track.id, frames)

    run_job(run_recorded(propose(), project, video, "Track"))
    return project.people.track(track.id)


def _read_pictures(video: Path, frames: range) -> Iterator[Image]:
    with av.open(video) as container:
        for frame in itertools.islice(container.decode(video=0), frames.start, frames.stop, frames.step):
            yield np.asarray(frame.to_ndarray(format="rgb24"), np.uint8)


def _follow_person(video: Path, clip: Clip, estimator: Estimator) -> Iterator[PersonPrediction]:
    box = clip.first_box
    for picture in _read_pictures(video, clip.frames):
        (prediction,) = estimator.predict([BoxedPerson(picture, box)])
        yield prediction
        peaks = [prediction.candidates[name] for name in COCO_SKELETON]
        joints = np.array([own.points[0] for own in peaks if own.scores[0] > _MIN_BOX_SCORE])
        if len(joints) > len(peaks) / 2:
            box = tuple((np.r_[joints.min(0), joints.max(0)] + _BOX_MARGINS * np.ptp(joints[:, 1])).tolist())


def _cut_video(video: Path, clip: Clip, out: Path) -> Path:
    index = run_job(open_source(video)).index
    width, height = index.size(0)
    width -= clip.find_window_left(0)
    seconds = index.timestamp(clip.frames[-1]) - index.timestamp(clip.frames[0])
    with mp4_writer(out, (width, height), (len(clip.frames) - 1) / seconds) as write:
        for row, picture in enumerate(_read_pictures(video, clip.frames)):
            write(picture[:, clip.find_window_left(row) :][:, :width])
    return out


def _shift_left(prediction: PersonPrediction, pixels: int) -> PersonPrediction:
    masks = prediction.masks
    assert masks
    x, y = masks.crop.centre
    candidates = {name: replace(own, points=own.points - [pixels, 0]) for name, own in prediction.candidates.items()}
    return PersonPrediction(candidates, replace(masks, crop=replace(masks.crop, centre=(x - pixels, y))))


def _fit_pose(prediction: PersonPrediction) -> Proposals:
    assert prediction.masks
    body = prediction.masks.person()
    no_picture = np.zeros((1, 1, 3), np.uint8)  # It is looked at only where a prosthesis has an outline.
    fitted = fit_pose(prediction, MaskedPerson(no_picture, build_outline({BODY: body}), Anatomy(declared=True)))
    return Proposals({BODY: MaskProposal(body, 1, "benchmark"), **fitted.masks}, fitted.points)
