"""True and predicted poses as arrays, with a row for each of the benchmark's 25 keypoints."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np

from limbwise.arrays import Bitmap, Box, Floats, Indices
from limbwise.core.head import estimate_head
from limbwise.core.pose import bounding_box
from limbwise.core.skeleton import BENCHMARK_SKELETON, COCO_SKELETON
from limbwise.errors import LimbwiseError
from limbwise.io.bundle import Triple
from limbwise.io.formats.coco.parse import KEYPOINT_SET, RESULTS, CocoDocument, iter_results, parse_coco
from limbwise.io.formats.coco.pose_masks import parse_presence
from limbwise.io.formats.coco.schema import CocoAnnotation, CocoImage
from limbwise.io.formats.coco.unnamed_points import guess_result_order, name_categories
from limbwise.io.importing.guess_layout import are_numbers
from limbwise.io.keypoint_layouts import KeypointLayout
from limbwise.io.keypoint_names import match_keypoint_name
from limbwise.io.safe_read import InvalidDataError, parse_errors, parse_number, parse_text

_BOX_FILL = 0.53
"""The fraction of their box that a person fills, where no area is given. It is mmpose's value."""


@dataclass(frozen=True)
class ImageInfo:
    """An image of the truth."""

    id: str
    name: str
    clip: str
    """The video that it is from. An image of no video is a clip by itself."""
    ignored: Sequence[Floats] = ()
    """PoseTrack's ignore regions, each as corners x 2."""
    is_labelled: bool = True
    """PoseTrack also lists the frames that nobody labelled. Predictions in those are not scored."""


@dataclass(frozen=True)
class GroundTruth:
    """The true poses. Each array has a row for each pose, and lengths are in pixels."""

    images: Sequence[ImageInfo]
    """In the order of their ids, by which pycocotools breaks ties."""
    names: Sequence[str]
    """The file's own keypoint names, in the order that results are taken to have."""
    category: str
    """The id of the people's category."""
    image_rows: Indices
    """Each pose's place in `images`."""
    points: Floats
    """Poses x 25 x (x, y, COCO's visibility flag)."""
    boxes: Floats
    """Poses x (left, top, right, bottom)."""
    areas: Floats
    is_crowd: Bitmap
    head_sizes: Floats
    estimated_head_count: int
    """How many poses have no head box, so that their head's size comes from their trunk or box."""
    present: Bitmap
    """Poses x 25: the keypoints that each person's body has."""
    notes: Sequence[str] = ()
    """What unnamed points were taken to be."""

    @property
    def keypoint_rows(self) -> list[int]:
        """The rows of those of the benchmark's keypoints that the file has."""
        known = {match_keypoint_name(name) or "" for name in self.names}
        return BENCHMARK_SKELETON.indices(BENCHMARK_SKELETON.subset(known))

    @property
    def labelled(self) -> Bitmap:
        """Poses x 25: the points that count in a score. It is a new array each time."""
        return np.asarray((self.points[..., 2] > 0) & ~self.is_crowd[:, None])


@dataclass(frozen=True)
class Predictions:
    """One model's poses. Each array has a row for each pose."""

    image_rows: Indices
    """Each pose's place in the truth's images."""
    points: Floats
    """Poses x 25 x (x, y, confidence). A point that was not predicted is 0, 0, 0."""
    scores: Floats
    boxes: Floats | None
    """Poses x (left, top, right, bottom), if every pose has a box."""
    notes: Sequence[str] = ()
    """What unnamed points were taken to be."""

    @property
    def is_predicted(self) -> Bitmap:
        """Poses x 25: the points that the model gave."""
        return np.asarray(self.points.any(-1))


class _TruePose(NamedTuple):
    image_row: int
    points: Floats
    box: Box
    area: float
    is_crowd: bool
    head_size: float
    is_head_estimated: bool
    present: Bitmap


class _PredictedPose(NamedTuple):
    image_row: int
    points: Floats
    score: float
    box: Box | None


def parse_ground_truth(data: object, path: Path) -> GroundTruth:
    """Return the poses of a COCO file's parsed JSON, in the category that has the most of our keypoints."""
    document = parse_coco(data, path)
    with parse_errors(path, KEYPOINT_SET) as cursor:
        categories = name_categories(document, cursor)
        category_id, names = _choose_category(categories.by_key, path)
        cursor.place = "an image"
        images = sorted(document.images.values(), key=lambda image: (isinstance(image.id, str), image.id))
        infos = list(map(_describe_image, images))
        rows = {image.id: row for row, image in enumerate(infos)}
        poses = []
        for annotation in document.iter_annotations(cursor):
            if annotation.category_key is None:
                raise InvalidDataError("it has no 'category_id'")
            if annotation.category_key == category_id:
                poses.append(_parse_true_pose(annotation, names, rows[document.find_image(annotation).key]))
    return GroundTruth(
        images=infos,
        names=names,
        category=category_id,
        image_rows=np.array([pose.image_row for pose in poses], int),
        points=np.reshape([pose.points for pose in poses], (-1, len(BENCHMARK_SKELETON), 3)),
        boxes=np.reshape([pose.box for pose in poses], (-1, 4)),
        areas=np.array([pose.area for pose in poses]),
        is_crowd=np.array([pose.is_crowd for pose in poses], bool),
        head_sizes=np.array([pose.head_size for pose in poses]),
        estimated_head_count=sum(pose.is_head_estimated for pose in poses),
        present=np.array([pose.present for pose in poses], bool).reshape(-1, len(BENCHMARK_SKELETON)),
        notes=categories.notes,
    )


def parse_predictions(
    data: object, path: Path, truth: GroundTruth, layout: KeypointLayout | None = None
) -> Predictions:
    """Return the poses of a list of COCO results, or of a whole COCO file, whose images are matched by name.

    `layout` is the user's word on the order of their points.
    """
    if isinstance(data, dict):
        document = parse_coco(data, path)
        names: Sequence[str] = next((category.keypoint_names() for category in document.categories.values()), ())
        notes: list[str] = []
        if not names or are_numbers(names):
            names, notes = _name_results(data["annotations"], path, truth, layout)
        elif layout:
            raise LimbwiseError(f"{path}: names its points, so it takes no --layout.")
        poses = _parse_whole_file(document, names, truth)
    else:
        names, notes = _name_results(data, path, truth, layout)
        poses = _parse_results(data, path, names, truth)
    poses = [pose for pose in poses if truth.images[pose.image_row].is_labelled]
    boxes = [pose.box for pose in poses]
    return Predictions(
        image_rows=np.array([pose.image_row for pose in poses], int),
        points=np.reshape([pose.points for pose in poses], (-1, len(BENCHMARK_SKELETON), 3)),
        scores=np.array([pose.score for pose in poses]),
        boxes=np.array(boxes) if boxes and all(boxes) else None,
        notes=notes,
    )


def _choose_category(names: Mapping[str, tuple[str, ...]], path: Path) -> tuple[str, tuple[str, ...]]:
    """Return the id and keypoint names of the people's category."""

    def count_known(key: str) -> int:
        return sum(match_keypoint_name(name) in BENCHMARK_SKELETON for name in names[key])

    key = max(names, key=count_known, default=None)
    if key is None or not count_known(key):
        raise LimbwiseError(f"{path}: none of its keypoints is one that Limbwise knows.")
    return key, names[key]


def _name_results(
    results: object, path: Path, truth: GroundTruth, layout: KeypointLayout | None
) -> tuple[Sequence[str], list[str]]:
    """Return the names of the results' points, and a note if they were worked out."""
    if layout:
        order = guess_result_order(results, ())
        if order and len(order.numbers) != len(layout.names):
            count = len(order.numbers)
            raise LimbwiseError(f"{path}: has {count} points in a pose, and --layout gives {len(layout.names)}.")
        return layout.names, []
    order = guess_result_order(results, truth.names)
    if not order:
        return truth.names, []
    if not order.layout:
        raise LimbwiseError(
            f"{path}: none of its keypoints can be told. {order.describe()} Give their order with "
            "'limbwise evaluate --layout', such as --layout coco."
        )
    return order.layout.names, [f"{path.name}: {order.describe()}"]


def _name_image(image: CocoImage) -> str:
    return parse_text(image.id if image.file_name is None else image.file_name)


def _describe_image(image: CocoImage) -> ImageInfo:
    clip = image.video_key or f"image {image.key}"
    is_labelled = image.is_labeled is None or bool(image.is_labeled)
    return ImageInfo(image.key, _name_image(image), clip, image.ignored_regions(), is_labelled)


def _arrange(triples: Iterable[Triple]) -> Floats:
    """Return 25 x (x, y, v) in the benchmark's order, with zeros for the keypoints that are not given."""
    points = np.zeros((len(BENCHMARK_SKELETON), 3))
    for name, x, y, v in triples:
        ours = match_keypoint_name(name)
        if ours and ours in BENCHMARK_SKELETON:
            points[BENCHMARK_SKELETON.index(ours)] = x, y, v
    return points


def _parse_true_pose(annotation: CocoAnnotation, names: Sequence[str], image_row: int) -> _TruePose:
    points = _arrange(annotation.label_triples(names))
    area = annotation.checked_area()
    placed = {name: (x, y) for name, (x, y, v) in zip(BENCHMARK_SKELETON, points.tolist(), strict=True) if v > 0}
    box = annotation.box() or bounding_box(placed.values()) or (0, 0, 0, 0)
    left, top, right, bottom = box
    head_size = annotation.head_size()
    present = parse_presence(annotation.presence) if annotation.presence else COCO_SKELETON
    return _TruePose(
        image_row=image_row,
        points=points,
        box=box,
        area=_BOX_FILL * (right - left) * (bottom - top) if area is None else area,
        is_crowd=bool(annotation.iscrowd),  # As pycocotools has it, also for CVAT's files.
        head_size=head_size or estimate_head(placed, box)[1],
        is_head_estimated=bool(placed) and not head_size,
        present=BENCHMARK_SKELETON.mask(present),
    )


def _parse_results(data: object, path: Path, names: Sequence[str], truth: GroundTruth) -> list[_PredictedPose]:
    rows = {image.id: row for row, image in enumerate(truth.images)}
    poses = []
    with parse_errors(path, RESULTS) as cursor:
        for result in iter_results(data, cursor):
            if result.image_key not in rows:
                raise LimbwiseError(
                    f"{path}: {cursor.place} is for image {result.image_key}, which the truth does not have."
                )
            if result.category_key in (None, truth.category):
                if result.score is None:
                    raise InvalidDataError("it has no 'score'")
                poses.append(_parse_predicted_pose(result, names, rows[result.image_key]))
    return poses


def _parse_whole_file(document: CocoDocument, names: Sequence[str], truth: GroundTruth) -> list[_PredictedPose]:
    """The poses of images that the truth does not have are left out."""
    path = document.path
    rows = {image.name: row for row, image in enumerate(truth.images)}
    if len(rows) < len(truth.images):
        raise LimbwiseError(f"{path}: is matched by file name, but two images of the truth have the same one.")
    if not any(_name_image(image) in rows for image in document.images.values()):
        raise LimbwiseError(f"{path}: none of its images has the file name of one in the truth.")
    poses = []
    with parse_errors(path, KEYPOINT_SET) as cursor:
        for annotation in document.iter_annotations(cursor):
            row = rows.get(_name_image(document.find_image(annotation)))
            if row is not None:
                poses.append(_parse_predicted_pose(annotation, names, row))
    return poses


def _parse_predicted_pose(result: CocoAnnotation, names: Sequence[str], image_row: int) -> _PredictedPose:
    points = _arrange(result.scored_triples(names))
    for name, source in (result.keypoint_sources or {}).items():
        if name in BENCHMARK_SKELETON and points[row := BENCHMARK_SKELETON.index(name), 2]:
            points[row, 2] = source.score * source.presence
    return _PredictedPose(image_row, points, 1 if result.score is None else parse_number(result.score), result.box())
