"""Read a model's results: COCO's list, which knows its pictures only by their ids."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from limbwise.io.bundle import ImportedImage, ImportedPose, normalise_id, parse_triples, triples_to_proposals
from limbwise.io.formats.coco.read import parse_box
from limbwise.io.keypoint_names import default_keypoint_names
from limbwise.io.safe_read import parse_errors, parse_number, parse_text

_KIND = "a list of COCO results"


def image_ids(results: list[Any], path: Path) -> set[str]:
    with parse_errors(path, _KIND) as cursor:
        cursor.place = "a result"
        return {str(normalise_id(result["image_id"])) for result in results}


def read_results(
    results: list[Any], path: Path, pictures: Mapping[str, ImportedImage], names: Sequence[str]
) -> list[ImportedPose]:
    """`names` are those of the set that the results are for, and serve where there are as many points."""
    figures = []
    with parse_errors(path, _KIND) as cursor:
        for count, result in enumerate(results, 1):
            cursor.place = f"result {count}"
            values = result["keypoints"]
            triples = parse_triples(
                values, names if len(values) == 3 * len(names) else default_keypoint_names(len(values) // 3)
            )
            if all(v in (0, 1, 2) for *_, v in triples):  # COCO's own example gives no score for each point.
                triples = [(name, x, y, parse_number(result.get("score", 1))) for name, x, y, v in triples if v]
            picture = pictures[str(normalise_id(result["image_id"]))]
            figures.append(
                ImportedPose(picture, triples_to_proposals(triples, parse_text(path.stem)), parse_box(result))
            )
    return figures
