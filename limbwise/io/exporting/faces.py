"""Work out which regions of a picture hold faces, and hide them. Where in doubt, more is hidden."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from limbwise.arrays import Bitmap, Box, Image
from limbwise.core.head import FACE_KEYPOINTS, estimate_head, locate_trunk, mean_position
from limbwise.core.labels import LOW_SCORE, Point2D, PointProposal
from limbwise.core.mask import Mask
from limbwise.core.pose import Pose, bounding_box
from limbwise.core.skeleton import bones_to_draw

REMINDER = "Faces are found by a model, which can miss one. Look before you share."

_PATCHES = 4
"""A hidden region keeps only this many patches of colour each way."""
_MIN_FACE_POINTS = 2
_CONFIDENT_FACE = 0.6
"""Unless the three best face points average this score, the top of a detected box is hidden as well."""
_RADIUS_PER_HEAD_SIZE = 0.6
_RADIUS_PER_FACE_SPREAD = 1.7
_RADIUS_PER_BOX_SIDE = 0.08
_BOX_MARGIN = 0.05
_TOP_PER_HEIGHT = 1 / 3
_TOP_PER_WIDTH = 0.8
_BACKDROP_GREY = 235
_CUT_OUT_MARGIN = 0.015
"""How far a cut-out reaches beyond the mask, and beyond the bones, as a fraction of the person's longer side."""


@dataclass(frozen=True)
class FaceRegion:
    """A box in pixels, or the circle that fills it."""

    box: Box
    is_round: bool = False


def find_face_regions(pose: Pose) -> list[FaceRegion]:
    """Return the head of someone whom the project knows or, if their points do not tell where it is, all of them."""
    box = pose.box or bounding_box(pose.placed.values())
    if box is None:
        return []
    sure = {name: place for name, place in pose.placed.items() if pose.points[name].score >= LOW_SCORE}
    if _has_face(sure) or locate_trunk(sure):
        return [_head_circle(sure, box)]
    return [FaceRegion(_with_margin(box))]


def find_detected_face_regions(box: Box, points: Mapping[str, PointProposal]) -> list[FaceRegion]:
    """Return the head of a detected person, and the top of their box unless `points` are confident of the face."""
    sure = {name: point.place for name, point in points.items() if point.score >= LOW_SCORE}
    regions = []
    if _has_face(sure):
        regions.append(_head_circle(sure, box))
        best_scores = sorted(points[name].score for name in FACE_KEYPOINTS if name in points)[-3:]
        if np.mean(best_scores) >= _CONFIDENT_FACE:
            return regions
    width, height = box[2] - box[0], box[3] - box[1]
    depth = min(height, max(_TOP_PER_HEIGHT * height, _TOP_PER_WIDTH * width))
    left, top, right, _ = _with_margin(box)
    return [*regions, FaceRegion((left, top, right, box[1] + depth))]


def hide_regions(picture: Image, regions: Iterable[FaceRegion]) -> Image:
    """Return a copy of the picture in which each region is reduced to a few patches of colour."""
    result = picture.copy()
    for region in regions:
        window, inside = _pixels_of(region, picture.shape[:2])
        if inside.size:
            patches = cv2.resize(result[window], (_PATCHES, _PATCHES), interpolation=cv2.INTER_AREA)
            np.copyto(result[window], cv2.resize(patches, inside.shape[::-1]), where=inside[..., None])
    return result


def find_hidden_pixels(regions: Iterable[FaceRegion], shape: tuple[int, ...]) -> Bitmap:
    """Return which pixels of a picture of this (height, width) `hide_regions` replaces."""
    hidden = np.zeros(shape[:2], bool)
    for region in regions:
        window, inside = _pixels_of(region, shape)
        hidden[window] |= inside
    return hidden


def cut_out_person(picture: Image, pose: Pose, mask: Mask, others: Sequence[Mask]) -> Image:
    """Return the picture with all but one person painted over in plain grey.

    A strip along each bone is kept too, since a mask of the body often leaves out a prosthesis.
    """
    whole = (0, 0, picture.shape[1], picture.shape[0])
    own = mask.crop_bitmap(whole)
    margin = max(1, round(_CUT_OUT_MARGIN * max(mask.bitmap.shape)))
    kept = own.astype(np.uint8)
    places = {name: (round(x), round(y)) for name, (x, y) in pose.placed.items() if name not in FACE_KEYPOINTS}
    for first, second in bones_to_draw(places):
        cv2.line(kept, places[first], places[second], (1,), 2 * margin)
    widened = cv2.dilate(kept, cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (2 * margin + 1,) * 2)) > 0
    shown = own | (widened & ~Mask.union(others).crop_bitmap(whole))
    return np.where(shown[..., None], picture, np.uint8(_BACKDROP_GREY))


def _has_face(places: Mapping[str, Point2D]) -> bool:
    return sum(name in places for name in FACE_KEYPOINTS) >= _MIN_FACE_POINTS


def _head_circle(places: Mapping[str, Point2D], box: Box) -> FaceRegion:
    (x, y), head_size = estimate_head(places, box)
    face = [places[name] for name in FACE_KEYPOINTS if name in places]
    spread = max((math.dist(mean_position(places, *FACE_KEYPOINTS) or place, place) for place in face), default=0)
    radius = max(
        _RADIUS_PER_HEAD_SIZE * head_size if _has_face(places) else head_size,
        _RADIUS_PER_FACE_SPREAD * spread,
        _RADIUS_PER_BOX_SIDE * _longer_side(box),
    )
    return FaceRegion((x - radius, y - radius, x + radius, y + radius), is_round=True)


def _longer_side(box: Box) -> float:
    return max(box[2] - box[0], box[3] - box[1])


def _with_margin(box: Box) -> Box:
    margin = _BOX_MARGIN * _longer_side(box)
    return box[0] - margin / 2, box[1] - margin, box[2] + margin / 2, box[3] + margin


def _pixels_of(region: FaceRegion, shape: tuple[int, ...]) -> tuple[tuple[slice, slice], Bitmap]:
    """Return the rows and columns that a region spans within the picture, and which of those pixels it covers."""
    box = region.box
    left, top, right, bottom = np.clip(np.round(box), 0, [shape[1], shape[0]] * 2).astype(int).tolist()
    rows, columns = np.ogrid[top:bottom, left:right]
    distances = np.hypot(columns - (box[0] + box[2]) / 2, rows - (box[1] + box[3]) / 2)
    radius = (box[2] - box[0]) / 2 if region.is_round else np.inf
    return (slice(top, bottom), slice(left, right)), distances <= radius
