"""Move labels from a resized picture, or from fractions of a picture, to the pixels of their video's frame."""

from dataclasses import dataclass, replace

import cv2
import numpy as np

from limbwise.arrays import Box
from limbwise.core.labels import Point2D
from limbwise.core.mask import Mask
from limbwise.store.edits.imported import ImportedPose


@dataclass(frozen=True)
class Rescaling:
    """Stretches one rectangle of the labels' own space over a whole frame."""

    region: Box
    frame_size: tuple[int, int]

    def apply(self, pose: ImportedPose) -> None:
        """Change a pose's points, box, area and masks."""
        if self.region == (0, 0, *self.frame_size):
            return
        pose.points = {
            name: replace(point, place=self._move(point.place)) if point.place else point
            for name, point in pose.points.items()
        }
        if pose.box:
            pose.box = *self._move(pose.box[:2]), *self._move(pose.box[2:])
        if pose.area:
            scale_x, scale_y = self._scales
            pose.area *= scale_x * scale_y
        pose.masks = {part: (self._stretch_mask(packed), source) for part, (packed, source) in pose.masks.items()}

    @property
    def _scales(self) -> tuple[float, float]:
        left, top, right, bottom = self.region
        width, height = self.frame_size
        return width / (right - left), height / (bottom - top)

    def _move(self, point: Point2D) -> Point2D:
        left, top, _, _ = self.region
        scale_x, scale_y = self._scales
        return round((point[0] - left) * scale_x, 2), round((point[1] - top) * scale_y, 2)

    def _stretch_mask(self, packed: bytes) -> bytes:
        left, top, right, bottom = map(round, self.region)
        bitmap = Mask.from_bytes(packed).crop_bitmap((left, top, right, bottom))
        stretched = cv2.resize(bitmap.astype(np.uint8) * 255, self.frame_size, interpolation=cv2.INTER_LINEAR)
        return Mask.from_bitmap(np.asarray(stretched) > 127).to_bytes()
