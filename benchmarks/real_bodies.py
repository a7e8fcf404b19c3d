"""A keypoint model on real people with prostheses: python -m benchmarks.real_bodies DATA [--sheets FOLDER]

The model is given each person's true box, and is not told their anatomy. The labels are model-labelled.
"""

import json
import math
import zipfile
from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import cv2
import numpy as np
import PIL.Image
import typer

from benchmarks.keypoint_scoring import read_examples, to_boxed_people
from benchmarks.measuring import format_percent, print_table
from limbwise.analysis.scoring.licc import compute_licc
from limbwise.app.cli.terminal import run_job
from limbwise.app.jobs.inference.model_cache import ModelCache
from limbwise.app.jobs.runtime.settings import ComputeDevice
from limbwise.arrays import Image
from limbwise.core.examples import Example
from limbwise.core.skeleton import (
    BENCHMARK_SKELETON,
    COCO_SKELETON,
    DEVICE_POINTS,
    FOOT_POINTS,
    RULES_OUT,
    Limb,
    bones_to_draw,
    oks_radius,
)
from limbwise.models.crop import Crop
from limbwise.models.keypoints.estimator import PersonPrediction, box_scale

_MIN_FALSE_END_CONFIDENCE = 0.2
_SCORE_EDGES = (0.4, 0.6, 0.8, 0.9)
_TILE_SIZE = (300, 380)
_SHEET_SHAPE = (3, 6)
_COLOURS = {"left": (0, 230, 255), "right": (255, 200, 0), "end": (255, 0, 60), "device": (60, 255, 60)}


@dataclass(frozen=True)
class Result:
    """One labelled person, and what the model made of them."""

    example: Example
    annotation: dict[str, Any]
    prediction: PersonPrediction

    def confidence(self, name: str) -> float:
        peaks = self.prediction.candidates[name]
        return float(peaks.scores[0] * peaks.presence)

    def measure_error(self, name: str) -> float:
        """Return the distance from the label in pixels, which is infinite if the model lacks the point."""
        peaks = self.prediction.candidates.get(name)
        return math.dist(peaks.points[0], self.example.labelled_points[name]) if peaks else math.inf

    def is_within(self, name: str, fraction: float) -> bool:
        left, top, right, bottom = self.example.box
        return self.measure_error(name) <= fraction * max(right - left, bottom - top)

    def has_false_end(self) -> bool:
        return any(
            self.confidence(end) > max(_MIN_FALSE_END_CONFIDENCE, *map(self.confidence, RULES_OUT[end]))
            for end in BENCHMARK_SKELETON.ends
        )


def list_labels(results: Iterable[Result], names: Collection[str]) -> list[tuple[Result, str]]:
    return [(result, name) for result in results for name in result.example.labelled_points if name in names]


def print_points(wearers: Sequence[Result], others: Sequence[Result]) -> None:
    """Shoots have 1 to 16 pictures, so each figure is also given as the mean of the shoots' own."""
    ends = BENCHMARK_SKELETON.ends

    def holds_licc(result: Result, end: str) -> bool:
        confidence = np.array([[result.confidence(name) for name in BENCHMARK_SKELETON]])
        return compute_licc(BENCHMARK_SKELETON.mask({end})[None], confidence, ends_only=True) > 0

    outcomes = {"LiCC on the ends": [(result, holds_licc(result, name)) for result, name in list_labels(wearers, ends)]}
    for title, names, fraction in (
        ("Ends", ends, 0.05),
        ("Device joints and tips", DEVICE_POINTS, 0.05),
        ("Heels and toes", FOOT_POINTS, 0.04),
        ("The body's joints", COCO_SKELETON.names, 0.05),
    ):
        checked = [(result, result.is_within(name, fraction)) for result, name in list_labels(wearers, names)]
        outcomes[f"{title} within {fraction:.0%}"] = checked
    rows = []
    for title, checked in outcomes.items():
        by_shoot = defaultdict(list)
        for result, is_right in checked:
            by_shoot[result.example.origin].append(is_right)
        shoot_means = (float(np.mean(flags)) for flags in by_shoot.values())
        rows.append(
            [title, str(len(checked)), format_percent(flag for _, flag in checked), format_percent(shoot_means)]
        )
    if others:
        false_ends = format_percent(result.has_false_end() for result in others)
        rows.append(["COCO's people with a false end", str(len(others)), false_ends, ""])
    print_table("Real wearers", ["Figure", "Count", "%", "% by shoot"], rows)


def print_calibration(wearers: Sequence[Result]) -> None:
    labels = list_labels(wearers, wearers[0].prediction.candidates)
    scores = np.array([result.prediction.candidates[name].scores[0] for result, name in labels])
    correct = np.array(
        [one.measure_error(name) <= oks_radius(name) * box_scale(one.example.box) for one, name in labels]
    )
    bins = np.digitize(scores, _SCORE_EDGES)
    groups = {f"Score bin {number + 1}": bins == number for number in np.unique(bins)}
    groups["Ends"] = np.array([name in BENCHMARK_SKELETON.ends for _, name in labels])
    rows = [
        [title, str(chosen.sum()), format_percent(scores[chosen]), format_percent(correct[chosen])]
        for title, chosen in groups.items()
    ]
    print_table("Calibration on real wearers", ["Points", "Count", "Mean score, %", "Within tolerance, %"], rows)


def print_visibility(others: Sequence[Result]) -> None:
    """COCO flags few hidden points as occluded, and leaves the rest unlabelled, so both readings are given."""
    face = COCO_SKELETON.names[: COCO_SKELETON.index("left_shoulder")]
    rows = []
    for title, names, flags in (
        ("Flagged occluded, among labelled points", COCO_SKELETON.names, (1, 2)),
        ("Occluded or unlabelled, among all points", COCO_SKELETON.names, (0, 1, 2)),
        ("The same, for the face", face, (0, 1, 2)),
    ):
        pairs = [
            (flag < 2, (result.prediction.candidates[name].visibility or 0) < 0.5)
            for result in others
            for name, flag in zip(COCO_SKELETON, result.annotation["keypoints"][2::3], strict=False)
            if name in names and flag in flags
        ]
        is_hidden, is_called = np.array(pairs).T
        rows.append(
            [title, str(is_hidden.sum()), format_percent(is_hidden[is_called]), format_percent(is_called[is_hidden])]
        )
    print_table("Hidden points of COCO's people", ["Points", "Hidden", "Precision, %", "Recall, %"], rows)


def draw_overlay(result: Result) -> Image:
    """Draw the points that the model takes to be present, and the mask of each prosthesis that it finds."""
    crop = Crop.around(result.example.box, _TILE_SIZE, 1.1)
    picture = result.example.picture().copy()
    candidates, masks = result.prediction.candidates, result.prediction.masks
    present = {
        name: peaks.points[0] for name, peaks in candidates.items() if peaks.presence > 0.5 and peaks.scores[0] > 0.3
    }
    for limb in Limb:
        if masks and candidates[limb.device_tip].presence > 0.5:
            pixels = masks.prosthesis(limb).crop_bitmap((0, 0, picture.shape[1], picture.shape[0]))
            picture[pixels] = picture[pixels] // 2 + (110, 0, 110)
    tile = crop.cut(picture)
    places = {name: crop.to_crop(place).round().astype(int).tolist() for name, place in present.items()}
    for first, second in bones_to_draw(places):
        cv2.line(tile, places[first], places[second], (255, 255, 255), 1, cv2.LINE_AA)
    for name, place in places.items():
        kind = next(word for word in ("end", "device", "right", "left", "nose") if word in name)
        cv2.circle(tile, place, 5 if kind == "end" else 3, _COLOURS.get(kind, (255, 255, 255)), cv2.FILLED, cv2.LINE_AA)
    for name, place in result.example.labelled_points.items():
        if name in BENCHMARK_SKELETON.ends:
            cv2.circle(tile, crop.to_crop(place).round().astype(int).tolist(), 9, _COLOURS["end"], 1, cv2.LINE_AA)
    return tile


def save_sheets(wearers: Sequence[Result], folder: Path) -> None:
    rows, columns = _SHEET_SHAPE
    tiles = [draw_overlay(result) for result in wearers]
    tiles += [np.zeros_like(tiles[0])] * (-len(tiles) % columns)
    strips = [np.hstack(tiles[first : first + columns]) for first in range(0, len(tiles), columns)]
    folder.mkdir(parents=True, exist_ok=True)
    for first in range(0, len(strips), rows):
        PIL.Image.fromarray(np.vstack(strips[first : first + rows])).save(folder / f"{first // rows + 1}.png")


def main(
    data: Path,
    *,
    model: str = "starter",
    flip_test: bool = False,
    sheets: Path | None = None,
    device: ComputeDevice = ComputeDevice.AUTO,
) -> None:
    estimator = run_job(ModelCache(device).estimator(model))

    def predict_pack(name: str) -> list[Result]:
        pack = data / "pose" / f"{name}.zip"
        annotations = json.loads(zipfile.Path(pack, "annotations.json").read_bytes())["annotations"]
        examples = read_examples(pack, extras=True)
        predictions = estimator.predict(to_boxed_people(examples), flip_test=flip_test)
        return [Result(*parts) for parts in zip(examples, annotations, predictions, strict=True)]

    wearers = predict_pack("prostheses-val")
    others = predict_pack("coco-val")
    print_points(wearers, others)
    print_calibration(wearers)
    if others[0].prediction.candidates["nose"].visibility is not None:
        print_visibility(others)
    if sheets:
        save_sheets(wearers, sheets)


if __name__ == "__main__":
    typer.run(main)
