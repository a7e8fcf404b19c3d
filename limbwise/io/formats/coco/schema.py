"""The fields of a COCO keypoint file as typed structures, in its dialects: plain, CVAT's, PoseTrack's and ours.

Only ids are required. The methods here are the one place that knows how the dialects differ.
"""

import math
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, Literal

import msgspec
import numpy as np

from limbwise.arrays import Box, Floats
from limbwise.core.labels import Origin, PointState
from limbwise.core.skeleton import BENCHMARK_SKELETON, Limb
from limbwise.io.bundle import OCCLUDED, VISIBLE, Triple, normalise_id, parse_triples
from limbwise.io.keypoint_layouts import WHOLEBODY_FEET
from limbwise.io.safe_read import Flag, InvalidDataError, Number, Scalar, convert, parse_number, parse_text

HEAD_SIZE_PER_DIAGONAL = 0.6
"""PoseTrack's head size is this fraction of the diagonal of the head's box."""
_NO_TRACK = ("", "-1")
_MIN_POLYGON_POINTS = 3
_MAX_V = 3
"""No visibility or score is above this, so a larger value is a coordinate."""
_Bbox = tuple[float, float, float, float]
_Values = list[float | None]
"""Numbers of which any may be null or NaN. They are checked as they are used."""


class CocoCategory(msgspec.Struct):
    """A class of object, with the names of its keypoints."""

    id: Scalar
    name: Any = None
    keypoints: list[Scalar] | None = None

    def keypoint_names(self) -> tuple[str, ...]:
        """Return its keypoints' names, if it gives any."""
        return tuple(map(parse_text, self.keypoints or ()))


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
    is_labeled: Flag | None = None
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
    """What CVAT adds to an annotation, and sleap-io after it."""

    track_id: Scalar | None = None
    object_id: Scalar | None = None
    occluded: Any = None
    score: Any = None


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
    keypoints: list[float | _Values | None] | None = None
    bbox: _Values | None = None
    area: float | None = None
    iscrowd: Flag | None = None
    segmentation: Any = None
    """It is checked by `rle.decode_mask`, so that whoever needs no masks does not pay for them."""
    score: float | None = None
    track_id: Scalar | None = None
    object_id: Scalar | None = None
    group_id: Scalar | None = None
    attributes: CvatAttributes | list[Any] | None = None
    # COCO-WholeBody's:
    foot_kpts: _Values | None = None
    foot_valid: Flag | None = None
    # PoseTrack's:
    scores: _Values | None = None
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
        attributes = self._cvat_attributes
        ids = (self.track_id, attributes.track_id, attributes.object_id, self.object_id)
        key = next((normalise_id(track_id) for track_id in ids if track_id is not None), "")
        return None if key in _NO_TRACK else key

    @property
    def group_key(self) -> str | None:
        """What it shares with the rest of one person's annotations in its image, in COCO that was made from labelme."""
        key = "" if self.group_id is None else normalise_id(self.group_id)
        return None if key in _NO_TRACK else key

    @property
    def keypoint_values(self) -> _Values:
        """Its keypoints as one flat list, also where the file has a list for each."""
        return [value for entry in self.keypoints or () for value in (entry if isinstance(entry, list) else [entry])]

    @property
    def model_score(self) -> float | None:
        """The score that a model gave the whole pose. Sets of labels often give 1, and ours say more elsewhere."""
        score = self._cvat_attributes.score if self.score is None else self.score
        return score if isinstance(score, float) and 0 < score < 1 and not self.keypoint_states else None

    @property
    def cvat_visibility(self) -> int | None:
        """COCO's v for the whole annotation, if it is CVAT's. There, a v of 1 always means occluded."""
        occluded = self._cvat_attributes.occluded
        return None if occluded is None else OCCLUDED if occluded is True else VISIBLE

    @property
    def _cvat_attributes(self) -> CvatAttributes:
        return self.attributes if isinstance(self.attributes, CvatAttributes) else CvatAttributes()

    @property
    def is_crowd(self) -> bool:
        """Whether it is a crowd. CVAT marks everyone whose mask is not a polygon as one, even with keypoints."""
        is_posed_in_cvat = self.attributes is not None and any(self.keypoints or ())
        return bool(self.iscrowd) and not is_posed_in_cvat

    def box(self) -> Box | None:
        """Return its left, top, right and bottom in pixels, or None if its box is missing or empty."""
        left, top, width, height = self.checked_bbox() or (0, 0, 0, 0)
        return (left, top, left + width, top + height) if min(width, height) > 0 else None

    def checked_bbox(self) -> _Bbox | None:
        """Return its left, top, width and height. A box that was worked out from a missing point is none."""
        numbers = [value for value in self.bbox or () if value is not None and not math.isnan(value)]
        if not numbers or len(numbers) < len(self.bbox or ()):
            return None
        return _check_bbox(list(map(parse_number, numbers)), "bbox")

    def checked_area(self) -> float | None:
        """Return its area in square pixels, if it has one."""
        return parse_number(self.area) if self.area is not None and not math.isnan(self.area) else None

    def count_points(self) -> int:
        """Return how many points it has, where no list of names says. They are pairs if they cannot be triples."""
        values = self.keypoint_values
        are_triples = len(values) % 3 == 0 and not any(v and v > _MAX_V for v in values[2::3])
        return len(values) // 2 if len(values) % 2 == 0 and not are_triples else len(values) // 3

    def head_size(self) -> float:
        """Return PoseTrack's head size in pixels, or 0 if it has no head box."""
        if not self.bbox_head:
            return 0
        _, _, width, height = _check_bbox(convert(self.bbox_head, list[Number]), "bbox_head")
        return HEAD_SIZE_PER_DIAGONAL * math.hypot(width, height)

    def triples(self, names: Sequence[str]) -> list[Triple]:
        """Return its keypoints as the file has them."""
        return parse_triples(self.keypoint_values, names)

    def foot_triples(self) -> list[Triple]:
        """Return the toes and heels that COCO-WholeBody keeps beside the 17 keypoints."""
        is_valid = self.foot_valid is None or self.foot_valid
        return parse_triples(self.foot_kpts or (), WHOLEBODY_FEET) if is_valid else []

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
        return [triple._replace(v=_check_score(score)) if triple.is_given else triple for triple, score in pairs]

    def states(self) -> dict[str, PointState]:
        """Return the state of each of the benchmark's keypoints, if the file is ours."""
        if self.keypoint_states and len(self.keypoint_states) != len(BENCHMARK_SKELETON):
            raise InvalidDataError(f"it has {len(self.keypoint_states)} keypoint_states, not {len(BENCHMARK_SKELETON)}")
        return dict(zip(BENCHMARK_SKELETON, self.keypoint_states or (), strict=False))


_READ_FIELDS = frozenset(CocoAnnotation.__struct_fields__) - {"bbox_head"}
_BOOKKEEPING_FIELDS = frozenset({"id", "num_keypoints", "face_valid", "lefthand_valid", "righthand_valid"})
_BOOKKEEPING_ATTRIBUTES = frozenset({"keyframe", *CvatAttributes.__struct_fields__})


def list_unread_fields(fields: Mapping[str, Any]) -> Iterator[str]:
    """Yield the names of an annotation's fields that hold something which an import does not take."""
    for name in fields.keys() - _READ_FIELDS - _BOOKKEEPING_FIELDS:
        value = fields[name]
        if any(value) if isinstance(value, list) else value:
            yield parse_text(name)
    attributes = fields.get("attributes")
    if isinstance(attributes, dict):
        yield from (
            f"attributes.{parse_text(name)}" for name in attributes.keys() - _BOOKKEEPING_ATTRIBUTES if attributes[name]
        )


def _check_score(score: float | None) -> float:
    return 0 if score is None or math.isnan(score) else parse_number(score)


def is_posetrack(keypoint_names: Sequence[str]) -> bool:
    """Say whether a category's keypoints are PoseTrack's."""
    return "head_bottom" in keypoint_names


def _check_bbox(values: list[float], field: str) -> _Bbox:
    match values:
        case [left, top, width, height]:
            return left, top, width, height
    raise InvalidDataError(f"its {field} has {len(values)} values, not 4")
