"""What a few labels of one person teach, against truth that no model of ours made: python -m benchmarks.learning DATA

A few of each clip's or shoot's poses are labelled, a model is trained and judged on those as the window would, and
both models are then scored on the rest. JHMDB's labels are by people, and the wearers' are model-labelled.
"""

import tempfile
import zipfile
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np
import typer

from benchmarks.keypoint_scoring import read_examples
from benchmarks.measuring import format_numbers, print_table
from limbwise.app.cli.terminal import run_job
from limbwise.app.jobs.inference.model_cache import ModelCache
from limbwise.app.jobs.runtime.settings import ComputeDevice
from limbwise.app.jobs.training.assess import measure_errors
from limbwise.app.jobs.training.dataset import TrainingSet
from limbwise.app.jobs.training.plan import TrainRequest, load_base_model
from limbwise.app.jobs.training.train import fit
from limbwise.core.examples import Example, impossible_keypoints
from limbwise.core.mask import Mask
from limbwise.core.skeleton import BENCHMARK_SKELETON
from limbwise.models.training.distributed import ProcessGroup
from limbwise.video.source import open_source

_LABELLED = 5
_CONSECUTIVE = 17
_MIN_SCORED = 3
_JHMDB_JOINTS = [f"{side}_{joint}" for joint in ("elbow", "knee", "wrist", "ankle") for side in ("right", "left")]
"""The last eight of its 15. Its shoulders and hips are not COCO's."""


@dataclass(frozen=True)
class LearningOutcome:
    """One person's mean errors on the poses that were not labelled, in percent of the box's longer side."""

    before: float
    after: float
    is_judged: bool
    """If not, the window asks for more labels and trains nothing."""
    is_adopted: bool


def read_clips(pack: Path, scratch: Path) -> Iterator[list[Example]]:
    """Yield each JHMDB clip's frames, boxed by their masks."""
    with zipfile.ZipFile(pack) as archive:
        for name in sorted(name for name in archive.namelist() if name.endswith(".mp4")):
            source = run_job(open_source(Path(archive.extract(name, scratch))))
            with np.load(archive.extract(name.removesuffix("mp4") + "npz", scratch)) as arrays:
                joints = arrays["joints"][:, -len(_JHMDB_JOINTS) :]
                masks = np.unpackbits(arrays["masks"], axis=2).astype(bool)
            with closing(source.open_reader()) as reader:
                pictures = [reader.read(frame) for frame in range(min(len(source.index), len(joints)))]
            placed = BENCHMARK_SKELETON.mask(_JHMDB_JOINTS)
            examples = []
            for frame in range(len(pictures)):
                points = np.zeros((len(BENCHMARK_SKELETON), 2))
                points[BENCHMARK_SKELETON.indices(_JHMDB_JOINTS)] = joints[frame]
                example = Example(
                    picture=partial(pictures.__getitem__, frame),
                    box=Mask.from_bitmap(masks[frame]).box,
                    points=points,
                    placed=placed,
                    absent=impossible_keypoints(placed),
                    origin=name,
                    moment=(name, frame),
                    time=(name, source.index.timestamp(frame)),
                )
                examples.append(example)
            yield examples


def read_shoots(pack: Path) -> list[list[Example]]:
    shoots = defaultdict(list)
    for example in read_examples(pack, extras=True):
        shoots[example.origin].append(example)
    return [shoot for shoot in shoots.values() if len(shoot) >= _LABELLED + _MIN_SCORED]


def learn_person(
    examples: Sequence[Example], labelled: Sequence[int], request: TrainRequest, models: ModelCache
) -> LearningOutcome:
    """Train even where the window would refuse, to show what refusing has saved or lost."""
    labels = TrainingSet("labels", [examples[index] for index in labelled])
    result = run_job(fit(request, run_job(load_base_model(request)), [labels], models.device, ProcessGroup()))
    comparison = result.comparison if result else None
    rest = [example for index, example in enumerate(examples) if index not in labelled]
    before, after = (
        float(np.nanmean(measure_errors(run_job(models.estimator(model)), rest)))
        for model in (request.model, str(request.out))
    )
    return LearningOutcome(before, after, comparison is not None, bool(comparison and comparison.is_better))


def summarise(title: str, outcomes: Sequence[LearningOutcome]) -> list[str]:
    counts = [
        len(outcomes),
        sum(not one.is_judged for one in outcomes),
        sum(one.is_adopted for one in outcomes),
        sum(one.is_adopted and one.after > one.before for one in outcomes),
    ]
    errors = np.mean([(one.before, one.after if one.is_adopted else one.before, one.after) for one in outcomes], axis=0)
    return [title, *map(str, counts), *format_numbers(errors, 2)]


def main(
    data: Path,
    model: str = "starter",
    people: int | None = None,
    steps: int | None = None,
    device: ComputeDevice = ComputeDevice.AUTO,
) -> None:
    """`--people` and `--steps` shorten the run."""
    models = ModelCache(device)
    rows = []
    with tempfile.TemporaryDirectory() as scratch:
        request = TrainRequest([], Path(scratch, "model"), model, steps=steps)
        request.out.mkdir()
        shoots = read_shoots(data / "pose" / "prostheses-val.zip")[:people]
        clips = list(read_clips(data / "pose" / "jhmdb-val.zip", Path(scratch)))[:people]
        for title, subjects in (("Wearers", shoots), ("JHMDB", clips)):
            outcomes = []
            for examples in subjects:
                spread = np.linspace(0, len(examples) - 1, _LABELLED).round().astype(int).tolist()
                outcomes.append(learn_person(examples, spread, request, models))
            rows.append(summarise(f"{title}, {_LABELLED} spread out", outcomes))
        long_clips = [clip for clip in clips if len(clip) >= _CONSECUTIVE + _MIN_SCORED]
        outcomes = [learn_person(clip, range(_CONSECUTIVE), request, models) for clip in long_clips]
        rows.append(summarise(f"JHMDB, the first {_CONSECUTIVE}", outcomes))
    header = ["Labels", "People", "Asked for more", "Adopted", "Adopted but worse", "Before", "After", "If all adopted"]
    print_table("Error on the other poses, in % of the person's size", header, rows)


if __name__ == "__main__":
    typer.run(main)
