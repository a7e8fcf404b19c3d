"""Name the points of a COCO set or of results that come without names, by the same check as an import makes."""

from collections import Counter
from collections.abc import Iterable, Sequence
from contextlib import suppress
from itertools import islice
from typing import NamedTuple

from limbwise.core.skeleton import COCO_SKELETON
from limbwise.errors import LimbwiseError
from limbwise.io.bundle import PointOrder, has_scores, triples_to_labels, triples_to_proposals
from limbwise.io.formats.coco.parse import CocoDocument, convert_annotation
from limbwise.io.formats.coco.schema import CocoAnnotation
from limbwise.io.importing.body_shapes import PoseSample
from limbwise.io.importing.guess_layout import SAMPLE_SIZE, are_numbers, find_fitting_layout
from limbwise.io.keypoint_layouts import list_layouts, number_keypoints
from limbwise.io.keypoint_names import is_person_class
from limbwise.io.safe_read import InvalidDataError, ParseCursor
from limbwise.store.edits.imported import ImportedPoints


class CategoryNames(NamedTuple):
    """The keypoint names of a set's categories."""

    by_key: dict[str, tuple[str, ...]]
    notes: list[str]
    """A sentence for each category whose names were worked out."""


def name_categories(document: CocoDocument, cursor: ParseCursor) -> CategoryNames:
    """Return each category's own names, or else those of the layout that fits its poses. Raise if none fits people."""
    names = {key: category.keypoint_names() for key, category in document.categories.items()}
    unnamed = [key for key, own in names.items() if not own or are_numbers(own)]
    people = [key for key in unnamed if is_person_class(document.categories[key].name)]
    stride = document.annotation_count // SAMPLE_SIZE + 1
    notes = []
    for key in people or (unnamed if len(names) == 1 else ()):
        posed = (pose for pose in document.iter_annotations(cursor) if pose.category_key == key and pose.keypoints)
        order = _guess_order(islice(posed, 0, None, stride), are_results=False)
        if order is None:  # It has only boxes, for a model to predict in.
            names[key] = COCO_SKELETON.names
        elif order.layout:
            names[key] = order.layout.names
            notes.append(f"{document.path.name}: {order.describe()}")
        else:
            raise LimbwiseError(
                f"{document.path}: none of its keypoints can be told. {order.describe()} List their names as its "
                "category's 'keypoints', or import it with --layout and use the project."
            )
    return CategoryNames(names, notes)


def guess_result_order(results: object, expected: Sequence[str]) -> PointOrder | None:
    """Return what the points of a list of results are, or None if they are as `expected`: those of their data set.

    Results with as many points as their set have its order, unless another layout fits them and that one does not.
    """
    sample = []
    for entry in results[:: len(results) // SAMPLE_SIZE + 1] if isinstance(results, list) else ():
        with suppress(InvalidDataError):  # Whoever reads them all says where the fault is.
            sample.append(convert_annotation(entry))
    order = _guess_order(sample, are_results=True)
    if not order or len(order.numbers) != len(expected) or are_numbers(expected):
        return order
    is_usual = any(layout.is_customary and layout.names == tuple(expected) for layout in list_layouts(len(expected)))
    return order if is_usual and order.layout and not order.layout.is_customary else None


def _guess_order(annotations: Iterable[CocoAnnotation], *, are_results: bool) -> PointOrder | None:
    """Check the poses that have the commonest number of points. Return None if none has any."""
    posed = [annotation for annotation in annotations if annotation.count_points()]
    if not posed:
        return None
    ((count, _),) = Counter(annotation.count_points() for annotation in posed).most_common(1)
    numbers = number_keypoints(count)
    poses: list[ImportedPoints] = []
    for annotation in posed:
        with suppress(InvalidDataError):
            triples = annotation.scored_triples(numbers)
            is_scored = are_results or has_scores(triples)
            poses.append(triples_to_proposals(triples, "") if is_scored else triples_to_labels(triples))
    return PointOrder(numbers, *find_fitting_layout(PoseSample.from_poses(poses, numbers)))
