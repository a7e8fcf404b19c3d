"""Bring a figure into our terms: our names, the upright picture, and our states."""

from collections.abc import Mapping
from dataclasses import replace

from limbwise.core.labels import Point2D, PointLabel, PointProposal, PointState, Provenance
from limbwise.core.mask import Mask
from limbwise.core.pose import is_in_frame
from limbwise.io.bundle import NO_PROVENANCE, ImportedPoints, ImportedPose

_MIRRORS = {5: (False, False), 6: (True, False), 7: (True, True), 8: (False, True)}
"""For each sideways EXIF orientation: after x and y are exchanged, which of them is mirrored."""


def normalise_pose(figure: ImportedPose, names: Mapping[str, str | None], proposed_by: str | None) -> ImportedPose:
    """`names` gives ours for each of the file's. With `proposed_by`, its labels become that model's proposals."""
    size, turn = figure.picture.size or (0, 0), figure.picture.turn
    points = ImportedPoints()
    for name, point in figure.points.items():
        if not (ours := names[name]):
            continue
        if turn in _MIRRORS and point.place:
            point = replace(point, place=_upright(point.place, size, turn, 1))
        if isinstance(point, PointProposal):
            points[ours] = point
        elif not proposed_by:
            points[ours] = _within(point, size) if point.stamp == NO_PROVENANCE else point
        elif point.place and point.state.has_place:
            points[ours] = PointProposal(point.place, 1, 1, proposed_by)
    box, masks = figure.box, figure.masks
    if turn in _MIRRORS:
        masks = {part: (_upright_mask(packed, size, turn), source) for part, (packed, source) in masks.items()}
        if box:
            xs, ys = zip(_upright(box[:2], size, turn, 0), _upright(box[2:], size, turn, 0), strict=True)
            box = min(xs), min(ys), max(xs), max(ys)
    if proposed_by:
        masks = {
            part: (packed, (1, proposed_by) if isinstance(by, Provenance) else by)
            for part, (packed, by) in masks.items()
        }
    return replace(figure, points=points, box=box, masks=masks)


def _within(label: PointLabel, size: tuple[int, int]) -> PointLabel:
    """Other tools let a point lie on the frame's far edge, which is half a pixel beyond ours."""
    if not label.place or is_in_frame(label.place, size):
        return label
    x, y = (
        min(value, limit - 0.5) if value <= limit else value for value, limit in zip(label.place, size, strict=True)
    )
    return replace(label, place=(x, y)) if is_in_frame((x, y), size) else replace(label, state=PointState.OUTSIDE)


def _upright(place: Point2D, size: tuple[int, int], turn: int, pixel: int) -> Point2D:
    """`pixel` is 1 for a pixel's centre, and 0 for a box's edge."""
    (y, x), (across, down) = place, _MIRRORS[turn]
    return size[0] - pixel - x if across else x, size[1] - pixel - y if down else y


def _upright_mask(packed: bytes, size: tuple[int, int], turn: int) -> bytes:
    whole = Mask.from_bytes(packed).crop_bitmap((0, 0, size[1], size[0])).T
    return Mask.from_bitmap(whole[:: -1 if _MIRRORS[turn][1] else 1, :: -1 if _MIRRORS[turn][0] else 1]).to_bytes()
