"""Look for people who have no track yet, in one frame after another, and only where the picture has changed."""

from limbwise.app.jobs.inference.video_context import VideoContext
from limbwise.app.jobs.tracking.find_people import unclaimed_boxes
from limbwise.arrays import Box, Image
from limbwise.core.mask import Mask
from limbwise.models.detector import PersonDetector, is_large_enough
from limbwise.video.camera_motion import Background
from limbwise.video.changes import find_changed_box

_MARGIN = 0.08
"""The room round what has changed, as a fraction of the frame's shorter side."""
_MAX_PART_FRACTION = 0.6
"""A larger part of the frame than this is not worth a look of its own."""
_MIN_SUSPECTED_SCORE = 0.6
_MIN_WITHIN_KNOWN = 0.7
"""The part may show only some of a known person. Their detection lies this much within their box."""


class NewcomerSearch:
    """Searches its first frame whole. After that, it does so only where the part that has changed shows a stranger."""

    def __init__(self, context: VideoContext, detector: PersonDetector) -> None:
        self._context = context
        self._detector = detector
        self._last: tuple[Background, list[Mask]] | None = None
        """The last frame and everyone's masks, unless it had someone without a track."""

    def search(self, frame: int) -> list[Box]:
        """Return the boxes of everyone in the frame, or none if nobody there is new."""
        picture = self._context.frames.get(frame, step=0)
        poses = self._context.poses(frame)
        masks = [pose.mask for pose in poses if pose.mask]
        background = Background.from_picture(picture)
        last = self._last
        self._last = background, masks
        if last:
            changed = find_changed_box(last[0], background, last[1], masks)
            if not (changed and self._may_show_stranger(picture, changed, [pose.box for pose in poses if pose.box])):
                return []
        boxes = self._detector.find(picture, self._context.frame_key(frame))
        if unclaimed_boxes(self._context, frame, boxes):
            self._last = None
        return boxes

    def _may_show_stranger(self, picture: Image, changed: Box, known: list[Box]) -> bool:
        height, width = picture.shape[:2]
        margin = _MARGIN * min(height, width)
        left, top = (max(round(edge - margin), 0) for edge in changed[:2])
        right, bottom = min(round(changed[2] + margin), width), min(round(changed[3] + margin), height)
        if (right - left) * (bottom - top) > _MAX_PART_FRACTION * width * height:
            return True
        suspects = [box for box, _ in self._detector.detect(picture, _MIN_SUSPECTED_SCORE, (left, top, right, bottom))]
        for box in known:
            own = next((suspect for suspect in suspects if _share_within(suspect, box) >= _MIN_WITHIN_KNOWN), None)
            if own:
                suspects.remove(own)
        return any(is_large_enough(box, picture) for box in suspects)


def _share_within(box: Box, other: Box) -> float:
    width = min(box[2], other[2]) - max(box[0], other[0])
    height = min(box[3], other[3]) - max(box[1], other[1])
    return max(width, 0) * max(height, 0) / max((box[2] - box[0]) * (box[3] - box[1]), 1)
