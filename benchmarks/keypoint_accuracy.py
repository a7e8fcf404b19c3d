"""A keypoint model's AP in true boxes, and how true its scores are: python -m benchmarks.keypoint_accuracy DATA"""

from pathlib import Path

import numpy as np
import typer
from matplotlib.figure import Figure

from benchmarks.keypoint_scoring import build_truth, read_examples
from benchmarks.measuring import show
from limbwise.analysis.scoring.coco_ap import keypoint_ap
from limbwise.app.cli.terminal import run_job
from limbwise.app.jobs.evaluation.predict import predict
from limbwise.app.jobs.inference.model_cache import ModelCache
from limbwise.app.jobs.runtime.settings import ComputeDevice
from limbwise.io.formats.coco.dataset import read_dataset
from limbwise.models.training.holdout import CalibrationSamples, collect_calibration_samples

_EDGES = np.array([0, 0.15, 0.25, 0.35, 0.45, 0.55, 0.65, 0.75, 0.85, 0.95, 1])


def reliability(trials: CalibrationSamples) -> list[tuple[int, float, float]]:
    """Return, for each band of scores: its points, their mean score, and the share of them that were right."""
    bands = [np.digitize(trials.scores, _EDGES[1:-1]) == band for band in range(len(_EDGES) - 1)]
    return [(int(b.sum()), float(trials.scores[b].mean()), float(trials.correct[b].mean())) for b in bands if b.any()]


def draw(bands: list[tuple[int, float, float]], out: Path) -> None:
    counts, scores, right = np.array(bands).T
    figure = Figure(figsize=(4.4, 4.4), dpi=130, layout="constrained")
    axes = figure.subplots()
    axes.plot([0, 100], [0, 100], "--", color="0.55", linewidth=1, label="Perfect calibration")
    error = 196 * np.sqrt(right * (1 - right) / counts)
    label = f"{counts.sum():,.0f} points, with 95% intervals"
    axes.errorbar(100 * scores, 100 * right, error, marker="o", markersize=4, capsize=2, color="#0072b2", label=label)
    axes.set(xlabel="Score (%)", ylabel="Within tolerance (%)", xlim=(0, 100), ylim=(0, 100), aspect=1)
    axes.spines[["top", "right"]].set_visible(False)
    axes.legend(frameon=False, loc="upper left")
    figure.savefig(out)


def main(
    data: Path, model: str = "starter", plot: Path | None = None, device: ComputeDevice = ComputeDevice.AUTO
) -> None:
    toolbox, rows, crops = ModelCache(device), [], data / "pose" / "coco-val.zip"
    for title, path, flip_test in (
        ("Crops", crops, False),
        ("Crops, with the flip test", crops, True),
        ("Whole photographs", data / "scenes" / "annotations.json", False),
    ):
        results = run_job(predict(read_dataset(path), model, toolbox, flip_test))
        rows.append([title, str(len(results)), *(f"{x:.1f}" for x in keypoint_ap(build_truth(path), results).values())])
    show(model, ["Set", "People", "AP", "AP50", "AP75", "AR"], rows)

    bands = reliability(run_job(collect_calibration_samples(run_job(toolbox.estimator(model)), read_examples(crops))))
    gap = sum(count * abs(score - right) for count, score, right in bands) / sum(count for count, *_ in bands)
    rows = [[str(count), f"{score:.3f}", f"{right:.3f}"] for count, score, right in bands]
    show(f"Reliability: the mean gap is {gap:.3f}", ["Points", "Mean score", "Within tolerance"], rows)
    if plot:
        draw(bands, plot)


if __name__ == "__main__":
    typer.run(main)
