"""COCO's keypoint AP and AR, by pycocotools."""

import contextlib
import io
from collections.abc import Collection, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from pycocotools.coco import COCO
from pycocotools.cocoeval import COCOeval

from limbwise.analysis.scoring.pose_arrays import GroundTruth, Predictions, parse_ground_truth, parse_predictions
from limbwise.arrays import Floats
from limbwise.core.skeleton import SIGMAS

STATS = ("ap", "ap50", "ap75", "ap_medium", "ap_large", "ar", "ar50", "ar75", "ar_medium", "ar_large")


def compute_coco_ap(
    truth: GroundTruth,
    guesses: Predictions,
    rows: Sequence[int],
    v: int | None = None,
    pictures: Collection[int] | None = None,
) -> dict[str, float | None]:
    """Score these keypoints, from 0 to 100. With `v`, only true points of that visibility count."""
    points, pictures = truth.points[:, rows], set(range(len(truth.pictures)) if pictures is None else pictures)
    if v is not None:
        points = points * (points[..., 2:] == v)
    counts = (points[..., 2] > 0).sum(1).tolist()
    annotations = [
        {
            "id": row + 1,
            "image_id": picture,
            "category_id": 1,
            "keypoints": points[row].ravel(),
            "num_keypoints": counts[row],
        }
        | {"bbox": _sized(truth.boxes[row]), "area": truth.areas[row], "iscrowd": int(truth.crowd[row])}
        for row, picture in enumerate(truth.picture.tolist())
        if picture in pictures
    ]
    if not any(one["num_keypoints"] and not one["iscrowd"] for one in annotations):
        return dict.fromkeys(STATS)
    results = [
        {
            "image_id": picture,
            "category_id": 1,
            "keypoints": guesses.points[row, rows].ravel(),
            "score": guesses.scores[row],
        }
        | ({} if guesses.boxes is None else {"bbox": _sized(guesses.boxes[row])})
        for row, picture in enumerate(guesses.picture.tolist())
        if picture in pictures
    ]
    with contextlib.redirect_stdout(io.StringIO()):
        coco = COCO()
        coco.dataset = {
            "images": [{"id": one} for one in pictures],
            "categories": [{"id": 1}],
            "annotations": annotations,
        }
        coco.createIndex()
        scorer = COCOeval(coco, coco.loadRes(results) if results else COCO(), "keypoints")
        scorer.params.kpt_oks_sigmas = np.array(SIGMAS)[list(rows)]
        scorer.evaluate()
        scorer.accumulate()
        scorer.summarize()
    return {name: None if value < 0 else 100 * float(value) for name, value in zip(STATS, scorer.stats, strict=True)}


def keypoint_ap(document: dict[str, Any], results: list[dict[str, Any]]) -> dict[str, float]:
    """Return `ap`, `ap50`, `ap75` and `ar` of a COCO set's results."""
    truth = parse_ground_truth(document, Path("truth"))
    stats = compute_coco_ap(truth, parse_predictions(results, Path("results"), truth), truth.rows)
    return {name: stats[name] or 0 for name in ("ap", "ap50", "ap75", "ar")}


def _sized(box: Floats) -> list[float]:
    return [*box[:2].tolist(), *(box[2:] - box[:2]).tolist()]
