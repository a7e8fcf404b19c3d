"""What a few corrected poses teach, and what they cost on other people: python -m benchmarks.fine_tuning DATA"""

import tempfile
import time
from collections.abc import Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import typer
from matplotlib.figure import Figure

from benchmarks.keypoint_scoring import score_model
from benchmarks.measuring import format_numbers, print_table
from benchmarks.sample_walker import LIMB_END, WALKER_PROJECT, copy_with_corrections, track_person, track_walker
from limbwise.app.cli.terminal import run_job
from limbwise.app.jobs.inference.model_cache import ModelCache
from limbwise.app.jobs.runtime.settings import ComputeDevice
from limbwise.app.jobs.training.dataset import read_training_set
from limbwise.app.jobs.training.plan import TrainRequest
from limbwise.app.jobs.training.train import train
from limbwise.core.examples import Example
from limbwise.core.skeleton import COCO_SKELETON
from limbwise.models.keypoints.estimator import BoxedPerson
from limbwise.video.source import MultiVideoReader, open_source

_LABORATORY_PROJECT = Path("build", "fine-tuning-laboratory")
_LABORATORY_FRAME = 50
_LABORATORY_BOX = (431, 825, 1024, 1759)
_STRETCH_FRAMES = 10
_MAX_MINUTES = 5


@dataclass(frozen=True)
class Experiment:
    """A tracked video, the hips that its corrections move, and the runs: how many poses, and what is trained."""

    title: str
    project: Path
    frames: Sequence[int]
    hips: Sequence[str]
    runs: Sequence[tuple[int, str | None]]


@dataclass(frozen=True)
class RunScores:
    """One run's errors in percent of the person's height, on frames that it never saw, and its AP on COCO."""

    poses: int
    reach: str | None
    minutes: float
    hip: float
    end: float
    others: float
    ap: float


def measure_errors(model: str, examples: Sequence[Example], hips: Sequence[str], models: ModelCache) -> list[float]:
    """Return the mean error of the hips, the end and the other points, in percent of the person's height."""
    estimator = run_job(models.estimator(model))
    errors = []
    for example in examples:
        (pose,) = estimator.estimate([BoxedPerson(example.picture(), example.box)])
        height = example.box[3] - example.box[1]
        for name, label in example.labelled_points.items():
            errors.append((name, 100 * np.linalg.norm(pose[name].place - label) / height))
    groups = (set(hips), {LIMB_END}, set(COCO_SKELETON).difference(hips))
    return [float(np.mean([error for name, error in errors if name in group])) for group in groups]


def run_experiment(experiment: Experiment, coco: Path, models: ModelCache) -> Iterator[RunScores]:
    """Every third stretch of frames is kept for scoring, and the corrections are spread evenly over the others."""
    unseen = [frame for number, frame in enumerate(experiment.frames) if number // _STRETCH_FRAMES % 3 == 1]
    pool = [frame for frame in experiment.frames if frame not in unseen]
    with tempfile.TemporaryDirectory() as scratch, closing(MultiVideoReader()) as reader:
        truth = copy_with_corrections(experiment.project, Path(scratch, "truth"), unseen, experiment.hips)
        examples = read_training_set(truth, reader).examples
        for poses, reach in experiment.runs:
            model = "starter"
            start = time.monotonic()
            if poses:
                frames = [pool[number * len(pool) // poses] for number in range(poses)]
                assert len(set(frames)) == poses
                project = copy_with_corrections(
                    experiment.project, Path(scratch, f"{poses}-{reach}"), frames, experiment.hips
                )
                request = TrainRequest([project], project / "model", model, minutes=_MAX_MINUTES, reach=reach)
                run_job(train(request, models.device))
                model = str(project / "model")
            minutes = (time.monotonic() - start) / 60
            hip, end, others = measure_errors(model, examples, experiment.hips, models)
            ap = score_model(model, coco, models)["ap"]
            yield RunScores(poses, reach, minutes, hip=hip, end=end, others=others, ap=ap)


def plot_learning(runs: Sequence[RunScores], out: Path) -> None:
    poses = [run.poses for run in runs]
    figure = Figure(figsize=(7, 2.9), dpi=130, layout="constrained")
    left, right = figure.subplots(1, 2)
    left.plot(poses, [run.end for run in runs], "s-", color="#7b3fbf", label="Limb end")
    left.plot(poses, [run.hip for run in runs], "o-", color="#0072b2", label="Hip")
    left.set(ylabel="Error (% of height)", ylim=(0, None))
    left.legend(frameon=False)
    right.plot(poses, [run.ap for run in runs], "o-", color="0.25")
    right.set(ylabel="AP on other people", ylim=(runs[0].ap - 5, runs[0].ap + 2))
    for axes in (left, right):
        axes.set(xlabel="Corrected poses", xticks=poses)
        axes.spines[["top", "right"]].set_visible(False)
    figure.savefig(out)


def main(data: Path, plot: Path | None = None, device: ComputeDevice = ComputeDevice.AUTO) -> None:
    models = ModelCache(device)
    video = run_job(open_source(data / "videos" / "pose2sim_multi_cam01.mp4"))
    walking = Experiment(
        "Walking",
        WALKER_PROJECT,
        track_walker(models),
        hips=["left_hip"],
        runs=[(0, None), (10, None), (25, None), (50, None), (100, None), (50, "head")],
    )
    laboratory = Experiment(
        "Laboratory",
        _LABORATORY_PROJECT,
        track_person(video, _LABORATORY_BOX, _LABORATORY_FRAME, _LABORATORY_PROJECT, models),
        hips=["left_hip", "right_hip"],
        runs=[(0, None), (50, None)],
    )
    rows = []
    for experiment in (walking, laboratory):
        runs = list(run_experiment(experiment, data / "pose" / "coco-val.zip", models))
        for run in runs:
            poses = f"{run.poses}, the whole head" if run.reach else str(run.poses)
            errors = format_numbers((run.hip, run.end, run.others), 2)
            rows.append([experiment.title, poses, f"{run.minutes:.1f}", *errors, f"{run.ap:.1f}"])
        if plot and experiment is walking:
            plot_learning([run for run in runs if not run.reach], plot)
    header = ["Clip", "Poses", "Minutes", "Hip", "End", "Others", "AP"]
    print_table("Error on other frames, in % of height", header, rows)


if __name__ == "__main__":
    typer.run(main)
