"""Blur the face of everyone in a picture, whether or not the project knows them."""

from collections import deque
from collections.abc import Sequence
from typing import TYPE_CHECKING

from limbwise.app.jobs.runtime.results import Task
from limbwise.arrays import Image
from limbwise.core.model_header import STARTER
from limbwise.core.pose import Pose
from limbwise.io.exporting import faces
from limbwise.io.exporting.faces import FaceRegion
from limbwise.video.index import FolderIndex
from limbwise.video.source import VideoSource

if TYPE_CHECKING:
    from limbwise.app.jobs.inference.model_cache import ModelCache
    from limbwise.models.detector import PersonDetector
    from limbwise.models.keypoints.estimator import Estimator

_MIN_PERSON_SCORE = 0.3
"""Far lower than for tracking: a needless blur costs little, and a missed face much."""
_MIN_SCORE_FOR_POSE = 0.5
_MIN_PIXELS_FOR_POSE = 40
"""A doubtful or small detection gets no keypoints. The top of its box is hidden instead."""
_HELD_FRAMES = 2
"""A region stays hidden for this many more frames of a video, in case its face is missed in them."""


class FaceBlurrer:
    """Every picture that leaves blurred goes through here."""

    def __init__(self, detector: "PersonDetector", estimator: "Estimator") -> None:
        self._detector = detector
        self._estimator = estimator
        self._recent: deque[tuple[str, int, list[FaceRegion]]] = deque(maxlen=_HELD_FRAMES)

    @staticmethod
    def load(models: "ModelCache | None" = None) -> Task["FaceBlurrer"]:
        """Heads are always placed by the starter, since a model that a user trained may know no faces."""
        # Imported here, so that an export which blurs nothing does not wait for torch.
        from limbwise.app.jobs.inference.model_cache import shared_model_cache

        models = models or shared_model_cache()
        detector = yield from models.detector()
        estimator = yield from models.estimator(STARTER)
        return FaceBlurrer(detector, estimator)

    def find_regions(self, picture: Image, known: Sequence[Pose]) -> list[FaceRegion]:
        """Return what to hide of the `known` poses, with their proposals, and of everyone whom the detector sees."""
        from limbwise.models.keypoints.estimator import BoxedPerson

        regions = [region for pose in known for region in faces.find_face_regions(pose)]
        to_pose = []
        for box, score in self._detector.detect(picture, _MIN_PERSON_SCORE):
            if score >= _MIN_SCORE_FOR_POSE and max(box[2] - box[0], box[3] - box[1]) >= _MIN_PIXELS_FOR_POSE:
                to_pose.append(BoxedPerson(picture, box))
            else:
                regions += faces.find_detected_face_regions(box, {})
        for person, points in zip(to_pose, self._estimator.estimate(to_pose), strict=True):
            regions += faces.find_detected_face_regions(person.box, points)
        return regions

    def blur(self, picture: Image, known: Sequence[Pose], source: VideoSource, frame: int) -> Image:
        """Return a blurred copy of one frame of `source`."""
        regions = self.find_regions(picture, known)
        held = [
            region
            for fingerprint, earlier, earlier_regions in self._recent
            if fingerprint == source.fingerprint and abs(frame - earlier) <= _HELD_FRAMES
            for region in earlier_regions
        ]
        if not isinstance(source.index, FolderIndex):  # Pictures in a folder may have nothing in common.
            self._recent.append((source.fingerprint, frame, regions))
        return faces.hide_regions(picture, [*held, *regions])
