"""Compute COCO's keypoint AP and AR with pycocotools, on a chosen part of the keypoints and images."""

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
from limbwise.core.skeleton import BENCHMARK_SKELETON

STATS = ("ap", "ap50", "ap75", "ap_medium", "ap_large", "ar", "ar50", "ar75", "ar_medium", "ar_large")
"""pycocotools' ten results, in its order."""
MAIN_STATS = ("ap", "ap50", "ap75", "ar")
_CATEGORY = 1


def compute_coco_ap(
    truth: GroundTruth,
    predictions: Predictions,
    rows: Sequence[int],
    visibility: int | None = None,
    images: Collection[int] | None = None,
) -> dict[str, float | None]:
    """Return each of `STATS` from 0 to 100, or None if nothing counted towards it.

    `rows` are the keypoints to score, in the benchmark's skeleton. With `visibility`, only true points that have that
    COCO flag count. With `images`, only those rows of the truth's images do.
    """
    images = set(range(len(truth.images)) if images is None else images)
    annotations = _list_annotations(truth, rows, visibility, images)
    if not any(annotation["num_keypoints"] and not annotation["iscrowd"] for annotation in annotations):
        return dict.fromkeys(STATS)
    results = _list_results(predictions, rows, images)
    with contextlib.redirect_stdout(io.StringIO()):  # pycocotools prints its progress.
        coco = COCO()
        coco.dataset = {
            "images": [{"id": image} for image in images],
            "categories": [{"id": _CATEGORY}],
            "annotations": annotations,
        }
        coco.createIndex()
        evaluation = COCOeval(coco, coco.loadRes(results) if results else COCO(), "keypoints")
        evaluation.params.kpt_oks_sigmas = np.array(BENCHMARK_SKELETON.sigmas)[list(rows)]
        evaluation.evaluate()
        evaluation.accumulate()
        evaluation.summarize()
    values = [None if value < 0 else 100 * float(value) for value in evaluation.stats]
    return dict(zip(STATS, values, strict=True))


def score_coco_results(document: dict[str, Any], results: list[dict[str, Any]]) -> dict[str, float]:
    """Return `MAIN_STATS` for a parsed COCO file and a list of results, on all the file's keypoints."""
    truth = parse_ground_truth(document, Path("truth"))
    stats = compute_coco_ap(truth, parse_predictions(results, Path("results"), truth), truth.keypoint_rows)
    return {name: stats[name] or 0 for name in MAIN_STATS}


def _list_annotations(
    truth: GroundTruth, rows: Sequence[int], visibility: int | None, images: Collection[int]
) -> list[dict[str, Any]]:
    points = truth.points[:, rows]
    if visibility is not None:
        points = points * (points[..., 2:] == visibility)
    counts = (points[..., 2] > 0).sum(1).tolist()
    return [
        {
            "id": pose + 1,
            "image_id": image,
            "category_id": _CATEGORY,
            "keypoints": points[pose].ravel(),
            "num_keypoints": counts[pose],
            "bbox": _to_xywh(truth.boxes[pose]),
            "area": truth.areas[pose],
            "iscrowd": int(truth.is_crowd[pose]),
        }
        for pose, image in enumerate(truth.image_rows.tolist())
        if image in images
    ]


def _list_results(predictions: Predictions, rows: Sequence[int], images: Collection[int]) -> list[dict[str, Any]]:
    results = []
    for pose, image in enumerate(predictions.image_rows.tolist()):
        if image not in images:
            continue
        result = {
            "image_id": image,
            "category_id": _CATEGORY,
            "keypoints": predictions.points[pose, rows].ravel(),
            "score": predictions.scores[pose],
        }
        if predictions.boxes is not None:
            result["bbox"] = _to_xywh(predictions.boxes[pose])
        results.append(result)
    return results


def _to_xywh(box: Floats) -> list[float]:
    left, top, right, bottom = box.tolist()
    return [left, top, right - left, bottom - top]
