"""The fields of a COCO keypoint file as typed structures, in its dialects: plain, CVAT's, PoseTrack's and ours.

Only ids are required. The methods here are the one place that knows how the dialects differ.
"""

import math
from collections.abc import Sequence
from typing import Any, Literal

import msgspec
import numpy as np

from limbwise.arrays import Box, Floats
from limbwise.core.labels import Origin, PointState
from limbwise.core.skeleton import BENCHMARK_SKELETON, Limb
from limbwise.io.bundle import VISIBLE, Triple, normalise_id, parse_triples
from limbwise.io.keypoint_names import default_keypoint_names
from limbwise.io.safe_read import Flag, InvalidDataError, Number, Scalar, convert, parse_text

HEAD_SIZE_PER_DIAGONAL = 0.6
"""PoseTrack's head size is this fraction of the diagonal of the head's box."""
_NO_TRACK = ("", "-1")
_MIN_POLYGON_POINTS = 3
_Bbox = tuple[Number, Number, Number, Number]


class CocoCategory(msgspec.Struct):
    """A class of object, with the names of its keypoints."""

    id: Scalar
    name: Any = None
    keypoints: list[Scalar] | None = None

    def keypoint_names(self, value_count: int = 0) -> tuple[str, ...]:
        """Return its keypoints' names. If it gives none, they follow from how many values a pose has."""
        return tuple(map(parse_text, self.keypoints or ())) or default_keypoint_names(value_count // 3)


class CocoImage(msgspec.Struct):
    """An image, which may be a frame of a video."""

    id: Scalar
    file_name: Scalar | None = None
    width: Number | None = None
    height: Number | None = None
    video_id: Scalar | None = None
    frame_index: int | None = None
    source_image: Any = None
    """The image that this one was cut from or made from, by which training keeps the two together."""
    # PoseTrack's:
    vid_id: Scalar | None = None
    frame_id: Any = None
    ignore_regions_x: Any = None
    ignore_regions_y: Any = None

    @property
    def key(self) -> str:
        """Its id, as annotations are matched to it."""
        return normalise_id(self.id)

    @property
    def video_key(self) -> str | None:
        """The id of its video, if it has one."""
        video_id = self.vid_id if self.video_id is None else self.video_id
        return None if video_id is None else normalise_id(video_id)

    def frame_order(self) -> int | None:
        """Return a number that rises through its video, if it has one."""
        if self.frame_index is not None or self.frame_id is None:
            return self.frame_index
        return convert(self.frame_id, int)

    def ignored_regions(self) -> list[Floats]:
        """Return the polygons within which PoseTrack scores nothing, each as corners x 2, in pixels."""
        all_xs = convert(self.ignore_regions_x or [], list[list[Number]])
        all_ys = convert(self.ignore_regions_y or [], list[list[Number]])
        if list(map(len, all_xs)) != list(map(len, all_ys)):
            raise InvalidDataError("its ignore_regions_x and ignore_regions_y differ in length")
        regions = zip(all_xs, all_ys, strict=True)
        return [np.array([xs, ys], np.float32).T for xs, ys in regions if len(xs) >= _MIN_POLYGON_POINTS]


class CvatAttributes(msgspec.Struct):
    """What CVAT adds to an annotation."""

    track_id: Scalar | None = None


class LabelSource(msgspec.Struct):
    """Where one of our points or masks came from. A label has the first three fields, and a proposal the rest."""

    annotator: Scalar | None = None
    time: Number | None = None
    origin: Origin | None = None
    model: Scalar | None = None
    score: Number = 1
    presence: Number = 1
    visibility: Number | None = None


class SuggestedLimb(msgspec.Struct):
    """What a model suggested of one limb, and nobody has declared."""

    level: Literal["below", "above"] | None = None
    prosthesis: Flag = False
    kind: str | None = None


class CocoAnnotation(msgspec.Struct):
    """One person in one image: a label, or one of a model's results."""

    image_id: Scalar
    category_id: Scalar | None = None
    keypoints: list[Number] | None = None
    bbox: list[Number] | None = None
    area: Number | None = None
    iscrowd: Flag | None = None
    segmentation: Any = None
    """It is checked by `rle.decode_mask`, so that whoever needs no masks does not pay for them."""
    score: float | None = None
    track_id: Scalar | None = None
    attributes: CvatAttributes | list[Any] | None = None
    # PoseTrack's:
    scores: list[Number] | None = None
    bbox_head: Any = None
    # Ours, as docs/formats.md describes them:
    uuid: Scalar | None = None
    person_id: Scalar | None = None
    presence: list[Flag] | None = None
    anatomy_declared: Flag | None = True
    prosthesis: dict[Limb, Flag | None] | None = None
    prosthesis_kinds: dict[Limb, str | None] | None = None
    prosthesis_masks: dict[Limb, Any] | None = None
    suggested: dict[Limb, SuggestedLimb] | None = None
    body_mask: Any = None
    extra_keypoints: dict[str, tuple[Number, Number, Number]] | None = None
    keypoint_states: list[PointState] | None = None
    keypoint_sources: dict[str, LabelSource] | None = None
    outside_places: dict[str, tuple[Number, Number]] | None = None
    mask_sources: dict[str, LabelSource] | None = None

    @property
    def image_key(self) -> str:
        """Its image's id, as `CocoImage.key` has it."""
        return normalise_id(self.image_id)

    @property
    def category_key(self) -> str | None:
        """Its category's id. A model's results may leave it out."""
        return None if self.category_id is None else normalise_id(self.category_id)

    @property
    def track_key(self) -> str | None:
        """Its track's id, from wherever its dialect keeps that, or None if it is in no track."""
        track_id = self.track_id
        if track_id is None and isinstance(self.attributes, CvatAttributes):
            track_id = self.attributes.track_id
        key = "" if track_id is None else normalise_id(track_id)
        return None if key in _NO_TRACK else key

    @property
    def is_crowd(self) -> bool:
        """Whether it is a crowd. CVAT marks everyone whose mask is not a polygon as one, even with keypoints."""
        is_posed_in_cvat = self.attributes is not None and any(self.keypoints or ())
        return bool(self.iscrowd) and not is_posed_in_cvat

    def box(self) -> Box | None:
        """Return its left, top, right and bottom in pixels, or None if its box is missing or empty."""
        if not self.bbox:
            return None
        left, top, width, height = _check_bbox(self.bbox, "bbox")
        return (left, top, left + width, top + height) if min(width, height) > 0 else None

    def head_size(self) -> float:
        """Return PoseTrack's head size in pixels, or 0 if it has no head box."""
        if not self.bbox_head:
            return 0
        _, _, width, height = _check_bbox(convert(self.bbox_head, list[Number]), "bbox_head")
        return HEAD_SIZE_PER_DIAGONAL * math.hypot(width, height)

    def triples(self, names: Sequence[str]) -> list[Triple]:
        """Return its keypoints as the file has them."""
        return parse_triples(self.keypoints or (), names)

    def label_triples(self, names: Sequence[str]) -> list[Triple]:
        """Return its keypoints with COCO's v. PoseTrack's v says nothing, and only 0, 0, 0 leaves a point out."""
        triples = self.triples(names)
        if is_posetrack(names):
            return [triple._replace(v=VISIBLE) if triple.is_given else triple for triple in triples]
        return triples

    def scored_triples(self, names: Sequence[str]) -> list[Triple]:
        """Return its keypoints with each one's score as v. PoseTrack keeps those in a list of their own."""
        triples = self.triples(names)
        if not self.scores:
            return triples
        if len(self.scores) != len(triples):
            raise InvalidDataError(f"it has {len(self.scores)} scores for {len(triples)} keypoints")
        pairs = zip(triples, self.scores, strict=True)
        return [triple._replace(v=score) if triple.is_given else triple for triple, score in pairs]

    def states(self) -> dict[str, PointState]:
        """Return the state of each of the benchmark's keypoints, if the file is ours."""
        if self.keypoint_states and len(self.keypoint_states) != len(BENCHMARK_SKELETON):
            raise InvalidDataError(f"it has {len(self.keypoint_states)} keypoint_states, not {len(BENCHMARK_SKELETON)}")
        return dict(zip(BENCHMARK_SKELETON, self.keypoint_states or (), strict=False))


def is_posetrack(keypoint_names: Sequence[str]) -> bool:
    """Say whether a category's keypoints are PoseTrack's."""
    return "head_bottom" in keypoint_names


def _check_bbox(values: list[float], field: str) -> _Bbox:
    match values:
        case [left, top, width, height]:
            return left, top, width, height
    raise InvalidDataError(f"its {field} has {len(values)} values, not 4")
