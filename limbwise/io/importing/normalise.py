"""Put an imported pose in our terms: our keypoint names, the upright image, and our point states."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

from limbwise.arrays import Box
from limbwise.core.labels import Point2D, PointLabel, PointProposal, PointState, Provenance
from limbwise.core.mask import Mask
from limbwise.core.pose import is_in_frame
from limbwise.store.edits.imported import NO_PROVENANCE, ImportedPoints, ImportedPose

_FLIPS = {5: (False, False), 6: (True, False), 7: (True, True), 8: (False, True)}
"""For each sideways EXIF orientation: after x and y are exchanged, whether each of them is mirrored."""


def normalise_pose(pose: ImportedPose, names: Mapping[str, str | None], proposed_by: str | None) -> ImportedPose:
    """Return the pose with only the points that `names` gives one of our names for.

    With `proposed_by`, its labels become the proposals of a model with that name.
    """
    size = pose.image.size or (0, 0)
    points = {ours: point for name, point in pose.points.items() if (ours := names[name])}
    pose = replace(pose, points=points)
    if pose.image.orientation in _FLIPS:
        pose = _Turn(*size, *_FLIPS[pose.image.orientation]).turn_pose(pose)
    if proposed_by:
        return _convert_to_proposals(pose, proposed_by)
    for name, point in pose.points.items():
        if isinstance(point, PointLabel) and point.provenance == NO_PROVENANCE:
            pose.points[name] = _fit_to_frame(point, size)
    return pose


def _convert_to_proposals(pose: ImportedPose, model: str) -> ImportedPose:
    points = ImportedPoints()
    for name, point in pose.points.items():
        if isinstance(point, PointProposal):
            points[name] = point
        elif point.place and point.state.has_place:
            points[name] = PointProposal(point.place, 1, 1, model)
    masks = dict(pose.masks)
    for part, (packed, source) in pose.masks.items():
        if isinstance(source, Provenance):
            masks[part] = packed, (1, model)
    return replace(pose, points=points, masks=masks, is_box_proposed=pose.is_box_proposed or bool(points))


def _fit_to_frame(label: PointLabel, size: tuple[int, int]) -> PointLabel:
    """Other tools let a point lie on the frame's far edge, half a pixel beyond ours. Any further is outside."""
    if not label.place or is_in_frame(label.place, size):
        return label
    x, y = (
        min(value, limit - 0.5) if value <= limit else value for value, limit in zip(label.place, size, strict=True)
    )
    return replace(label, place=(x, y)) if is_in_frame((x, y), size) else replace(label, state=PointState.OUTSIDE)


@dataclass(frozen=True)
class _Turn:
    """Takes labels that were made on a sideways photograph to the upright one, which has this width and height."""

    width: int
    height: int
    flips_x: bool
    flips_y: bool

    def turn_pose(self, pose: ImportedPose) -> ImportedPose:
        return replace(
            pose,
            points={
                name: replace(point, place=self._turn_point(point.place)) if point.place else point
                for name, point in pose.points.items()
            },
            box=self._turn_box(pose.box) if pose.box else None,
            masks={part: (self._turn_mask(packed), source) for part, (packed, source) in pose.masks.items()},
        )

    def _turn_point(self, point: Point2D) -> Point2D:
        """A point is at a pixel's centre, so the last one is at the width less 1."""
        y, x = point
        return self.width - 1 - x if self.flips_x else x, self.height - 1 - y if self.flips_y else y

    def _turn_box(self, box: Box) -> Box:
        top, left, bottom, right = box
        if self.flips_x:
            left, right = self.width - right, self.width - left
        if self.flips_y:
            top, bottom = self.height - bottom, self.height - top
        return left, top, right, bottom

    def _turn_mask(self, packed: bytes) -> bytes:
        bitmap = Mask.from_bytes(packed).crop_bitmap((0, 0, self.height, self.width)).T
        if self.flips_x:
            bitmap = bitmap[:, ::-1]
        if self.flips_y:
            bitmap = bitmap[::-1]
        return Mask.from_bitmap(bitmap).to_bytes()
