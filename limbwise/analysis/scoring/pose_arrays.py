"""True and predicted poses as arrays, with a row for each of our 25 keypoints."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from limbwise.arrays import Bitmap, Floats, Indices
from limbwise.core.head import estimate_head
from limbwise.core.pose import bounding_box
from limbwise.core.skeleton import INDEX, NAMES
from limbwise.errors import LimbwiseError
from limbwise.io.bundle import normalise_id, parse_triples
from limbwise.io.formats.coco.read import keypoint_names, parse_box
from limbwise.io.keypoint_names import default_keypoint_names, match_keypoint_name
from limbwise.io.safe_read import parse_errors, parse_number, parse_text

_FILLED = 0.53
"""The share of their box that a person fills, where no area is given. It is mmpose's figure."""


@dataclass(frozen=True)
class ImageInfo:
    """A picture. Those of one `clip` are grouped together, and PoseTrack scores nothing within `ignored`."""

    id: str
    name: str
    clip: str
    ignored: Sequence[Floats] = ()


@dataclass(frozen=True)
class GroundTruth:
    pictures: Sequence[ImageInfo]
    """In the order of their ids, by which pycocotools breaks ties."""
    names: Sequence[str]
    """The file's own, in the order that results are taken to have."""
    category: str
    picture: Indices
    points: Floats
    """Poses x 25 x (x, y, v)."""
    boxes: Floats
    areas: Floats
    crowd: Bitmap
    heads: Floats
    guessed_heads: int
    present: Bitmap

    @property
    def rows(self) -> list[int]:
        """The keypoints that it has, of our 25."""
        return sorted(INDEX[name] for name in map(match_keypoint_name, self.names) if name in INDEX)

    @property
    def labelled(self) -> Bitmap:
        return np.asarray((self.points[..., 2] > 0) & ~self.crowd[:, None])


@dataclass(frozen=True)
class Predictions:
    picture: Indices
    points: Floats
    """Poses x 25 x (x, y, confidence). One that was not predicted is 0, 0, 0."""
    scores: Floats
    boxes: Floats | None

    @property
    def given(self) -> Bitmap:
        return np.asarray(self.points.any(-1))


def parse_ground_truth(document: Any, path: Path) -> GroundTruth:
    with parse_errors(path, "a COCO keypoint set") as cursor:
        images, categories, annotations = (document[key] for key in ("images", "categories", "annotations"))
        cursor.place = "an image"
        pictures = [
            _shown(image) for image in sorted(images, key=lambda image: (type(image["id"]) is str, image["id"]))
        ]
        cursor.place = "a category"
        values = max((len(one.get("keypoints") or ()) for one in annotations), default=0)
        category = max(categories, key=lambda one: sum(map(bool, map(match_keypoint_name, one.get("keypoints") or ()))))
        names, order = keypoint_names(category, values), {picture.id: row for row, picture in enumerate(pictures)}
        if not any(match_keypoint_name(name) in INDEX for name in names):
            raise LimbwiseError(f"{path}: none of its keypoints is one that Limbwise knows.")
        rows: list[tuple[Any, ...]] = []
        for count, one in enumerate(annotations, 1):
            cursor.place = f"annotation {count}"
            if normalise_id(one["category_id"]) == normalise_id(category["id"]):
                if (key := normalise_id(one["image_id"])) not in order:
                    raise ValueError("its image is not listed")
                rows.append((order[key], *_true_pose(one, names)))
    picture, points, boxes, areas, crowd, heads, guessed, present = list(zip(*rows, strict=True)) or [()] * 8
    return GroundTruth(
        *(
            pictures,
            names,
            normalise_id(category["id"]),
            np.array(picture, int),
            np.reshape(points, (-1, len(NAMES), 3)),
        ),
        *(np.reshape(boxes, (-1, 4)), np.array(areas), np.array(crowd, bool), np.array(heads), sum(guessed)),
        np.reshape(present, (-1, len(NAMES))).astype(bool),
    )


def parse_predictions(results: Any, path: Path, truth: GroundTruth) -> Predictions:
    """Read a list of COCO results, or a whole COCO file, whose pictures are then known by their names."""
    order, names = {picture.id: row for row, picture in enumerate(truth.pictures)}, truth.names
    with parse_errors(path, "a list of COCO results") as cursor:
        if is_whole := isinstance(results, dict):
            by_name = {picture.name: row for row, picture in enumerate(truth.pictures)}
            if len(by_name) < len(truth.pictures):
                raise LimbwiseError(f"{path}: is matched by file name, but two images of the truth have the same one.")
            order = {shown.id: by_name.get(shown.name, -1) for shown in map(_shown, results["images"])}
            if max(order.values(), default=0) < 0:
                raise LimbwiseError(f"{path}: none of its images has the file name of one in the truth.")
            names, results = keypoint_names(results["categories"][0], 0) or names, results["annotations"]
        rows: list[tuple[Any, ...]] = []
        for count, one in enumerate(results, 1):
            cursor.place = f"result {count}"
            if (key := normalise_id(one["image_id"])) not in order:
                raise LimbwiseError(f"{path}: result {count} is for image {key}, which the truth does not have.")
            if order[key] >= 0 and (is_whole or normalise_id(one.get("category_id", truth.category)) == truth.category):
                rows.append((order[key], *_guess(one, names, is_whole)))
    picture, points, scores, boxes = list(zip(*rows, strict=True)) or [()] * 4
    known_boxes = np.array(boxes) if boxes and all(boxes) else None
    return Predictions(np.array(picture, int), np.reshape(points, (-1, len(NAMES), 3)), np.array(scores), known_boxes)


def _shown(image: dict[str, Any]) -> ImageInfo:
    key, name = normalise_id(image["id"]), parse_text(image.get("file_name", image["id"]))
    regions = zip(image.get("ignore_regions_x") or (), image.get("ignore_regions_y") or (), strict=True)
    ignored = [np.array([xs, ys], np.float32).T for xs, ys in regions if len(xs) > 2]
    return ImageInfo(key, name, str(image.get("video_id", image.get("vid_id", f"image {key}"))), ignored)


def _arranged(values: Sequence[Any], names: Sequence[str]) -> Floats:
    points = np.zeros((len(NAMES), 3))
    for name, *triple in parse_triples(values, names):
        if (row := INDEX.get(match_keypoint_name(name) or "")) is not None:
            points[row] = triple
    return points


def _true_pose(annotation: dict[str, Any], names: Sequence[str]) -> tuple[Any, ...]:
    points = _arranged(annotation.get("keypoints") or (), names)
    if "head_bottom" in names:  # PoseTrack's v says nothing of visibility.
        points[:, 2] = 2 * points.any(-1)
    places = {name: (x, y) for name, (x, y, v) in zip(NAMES, points.tolist(), strict=True) if v > 0}
    box = parse_box(annotation) or bounding_box(places.values()) or (0, 0, 0, 0)
    area = annotation.get("area")
    area = _FILLED * (box[2] - box[0]) * (box[3] - box[1]) if area is None else parse_number(area)
    head = 0.6 * (math.hypot(*map(parse_number, (annotation.get("bbox_head") or (0, 0, 0, 0))[2:])))
    present = np.array(annotation.get("presence") or np.arange(len(NAMES)) < 17, bool).reshape(len(NAMES))
    crowd = bool(int(annotation.get("iscrowd") or 0))
    return points, box, area, crowd, head or estimate_head(places, box)[1], bool(places) and not head, present


def _guess(result: dict[str, Any], names: Sequence[str], is_whole: bool) -> tuple[Any, ...]:
    values = list(result["keypoints"])
    if result.get("scores"):
        values[2::3] = [s if any(values[3 * n : 3 * n + 3]) else 0 for n, s in enumerate(result["scores"])]
    if len(values) != 3 * len(names) and match_keypoint_name(default_keypoint_names(len(values) // 3 or 1)[0]):
        names = default_keypoint_names(len(values) // 3)
    points = _arranged(values, names)
    for name, source in (result.get("keypoint_sources") or {}).items():
        if name in INDEX and points[INDEX[name], 2]:
            points[INDEX[name], 2] = parse_number(source.get("score", 1)) * parse_number(source.get("presence", 1))
    return points, parse_number(result.get("score", 1) if is_whole else result["score"]), parse_box(result)
