"""A keypoint model's AP in true boxes, and its scores' calibration: python -m benchmarks.keypoint_accuracy DATA"""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
import typer
from matplotlib.figure import Figure

from benchmarks.keypoint_scoring import read_examples, score_model
from benchmarks.measuring import format_numbers, print_table
from limbwise.app.cli.terminal import run_job
from limbwise.app.jobs.inference.model_cache import ModelCache
from limbwise.app.jobs.runtime.settings import ComputeDevice
from limbwise.models.training.holdout import CalibrationSamples, collect_calibration_samples

_BIN_EDGES = (0.15, 0.25, 0.35, 0.45, 0.55, 0.65, 0.75, 0.85, 0.95)
_Z_95 = 1.96


class ScoreBin(NamedTuple):
    """The points whose scores lie in one interval, and the fraction of them that are within tolerance."""

    points: int
    mean_score: float
    correct: float


def bin_by_score(samples: CalibrationSamples) -> list[ScoreBin]:
    numbers = np.digitize(samples.scores, _BIN_EDGES)
    bins = []
    for number in np.unique(numbers):
        chosen = numbers == number
        bins.append(
            ScoreBin(int(chosen.sum()), float(samples.scores[chosen].mean()), float(samples.correct[chosen].mean()))
        )
    return bins


def plot_calibration(bins: Sequence[ScoreBin], out: Path) -> None:
    counts, scores, correct = np.array(bins).T
    interval = _Z_95 * np.sqrt(correct * (1 - correct) / counts)
    figure = Figure(figsize=(4.4, 4.4), dpi=130, layout="constrained")
    axes = figure.subplots()
    axes.plot([0, 100], [0, 100], "--", color="0.55", linewidth=1, label="Perfect calibration")
    label = f"{counts.sum():,.0f} points, with 95% intervals"
    axes.errorbar(
        100 * scores, 100 * correct, 100 * interval, marker="o", markersize=4, capsize=2, color="#0072b2", label=label
    )
    axes.set(xlabel="Score (%)", ylabel="Within tolerance (%)", xlim=(0, 100), ylim=(0, 100), aspect=1)
    axes.spines[["top", "right"]].set_visible(False)
    axes.legend(frameon=False, loc="upper left")
    figure.savefig(out)


def main(
    data: Path, model: str = "starter", plot: Path | None = None, device: ComputeDevice = ComputeDevice.AUTO
) -> None:
    models = ModelCache(device)
    crops = data / "pose" / "coco-val.zip"
    rows = []
    for title, dataset, flip_test in (
        ("Crops", crops, False),
        ("Crops, with the flip test", crops, True),
        ("Whole photographs", data / "scenes" / "annotations.json", False),
    ):
        scores = score_model(model, dataset, models, flip_test=flip_test)
        rows.append([title, str(len(read_examples(dataset))), *format_numbers(scores.values(), 1)])
    print_table(model, ["Set", "People", "AP", "AP50", "AP75", "AR"], rows)

    estimator = run_job(models.estimator(model))
    bins = bin_by_score(run_job(collect_calibration_samples(estimator, read_examples(crops))))
    counts, mean_scores, correct = np.array(bins).T
    gap = np.average(abs(mean_scores - correct), weights=counts)
    rows = [[str(points), *format_numbers(fractions, 3)] for points, *fractions in bins]
    print_table(f"Calibration: the mean gap is {gap:.3f}", ["Points", "Mean score", "Within tolerance"], rows)
    if plot:
        plot_calibration(bins, plot)


if __name__ == "__main__":
    typer.run(main)
