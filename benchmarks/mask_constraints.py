"""What masks and turning do for keypoints in single pictures, on and off: python -m benchmarks.mask_constraints DATA"""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import typer

from benchmarks.keypoint_scoring import best_proposals, check_points, read_examples, segment_box, to_boxed_people
from benchmarks.measuring import format_percent, print_table
from limbwise.app.cli.terminal import run_job
from limbwise.app.jobs.inference.model_cache import ModelCache
from limbwise.app.jobs.runtime.settings import ComputeDevice, SamSize
from limbwise.core.examples import Example
from limbwise.core.mask import box_iou
from limbwise.models.keypoints.estimator import BoxedPerson, Estimator
from limbwise.models.keypoints.postprocess.mask_constraints import PersonMasks, choose_peaks, hide_neighbours
from limbwise.models.keypoints.postprocess.rotation_search import predict_upright
from limbwise.models.sam.network import Sam
from limbwise.models.training import holdout

_MAX_PEOPLE = 100
_OVERLAPPING_IOU = 0.1
_LEANING_DEGREES = 60
_SHOULDERS = ("left_shoulder", "right_shoulder")
_HIPS = ("left_hip", "right_hip")
_KNEES = ("left_knee", "right_knee")


def print_mask_table(estimator: Estimator, sam: Sam, photographs: Sequence[Sequence[Example]]) -> None:
    correct: dict[tuple[str, str], list[bool]] = defaultdict(list)
    on_someone_else: dict[tuple[str, str], list[bool]] = defaultdict(list)
    for people in photographs:
        picture = people[0].picture()
        bodies = [segment_box(sam, picture, person.box) for person in people]
        predictions = estimator.predict_candidates([BoxedPerson(picture, person.box) for person in people])
        for person, body, candidates in zip(people, bodies, predictions, strict=True):
            others = tuple(other for other in bodies if other is not body)
            masks = PersonMasks(body, {}, others)
            unguided = best_proposals(candidates)
            (alone,) = estimator.predict_candidates([BoxedPerson(hide_neighbours(picture, masks), person.box)])
            guided = choose_peaks(alone, masks) if body else unguided
            groups = ["All"]
            if any(box_iou(person.box, other.box) > _OVERLAPPING_IOU for other in people if other is not person):
                groups.append("Overlapping another")
            for switch, points in (("off", unguided), ("on", guided)):
                places = [points[name].place for name in person.labelled_points]
                strays = [not body.contains(*at) and any(other.contains(*at) for other in others) for at in places]
                for group in groups:
                    correct[group, switch] += check_points(person, points)
                    on_someone_else[group, switch] += strays
    rows = [
        [*key, str(len(correct[key])), format_percent(correct[key]), format_percent(on_someone_else[key])]
        for key in correct
    ]
    header = ["People", "Guidance", "Points", "Within tolerance, %", "On someone else, %"]
    print_table("Guided by SAM's masks", header, rows)


def turn_a_quarter(example: Example) -> Example:
    """Turn the picture and its labels anticlockwise."""
    picture = np.rot90(example.picture()).copy()
    left, top, right, bottom = example.box
    last_row = len(picture) - 1
    points = np.column_stack([example.points[:, 1], last_row - example.points[:, 0]])
    return replace(
        example, picture=lambda: picture, box=(top, last_row - right, bottom, last_row - left), points=points
    )


def is_leaning(example: Example) -> bool:
    """Say whether the trunk is more than 60 degrees from upright."""
    shoulders, hips = example.skeleton.indices(_SHOULDERS), example.skeleton.indices(_HIPS)
    x, y = example.points[hips].mean(0) - example.points[shoulders].mean(0)
    return bool(example.placed[shoulders + hips].all() and y < np.cos(np.radians(_LEANING_DEGREES)) * np.hypot(x, y))


def is_sitting(example: Example) -> bool:
    """Say whether both thighs are nearer to level than to upright."""
    hips, knees = example.skeleton.indices(_HIPS), example.skeleton.indices(_KNEES)
    x, y = (example.points[knees] - example.points[hips]).T
    return bool(example.placed[hips + knees].all() and (y < np.abs(x)).all() and not is_leaning(example))


def print_turning_table(estimator: Estimator, people: Sequence[Example], athletes: Sequence[Example]) -> None:
    on_their_side = [turn_a_quarter(person) for person in people[:_MAX_PEOPLE]]
    groups = {
        "As photographed": people[:_MAX_PEOPLE],
        "Sitting": [person for person in people if is_sitting(person)],
        "Turned on their side (synthetic)": on_their_side,
        "Turned upside down (synthetic)": [turn_a_quarter(person) for person in on_their_side],
        "Athletes who lie or hang": [person for person in athletes if is_leaning(person)][:_MAX_PEOPLE],
    }
    rows = []
    for title, group in groups.items():
        boxed = to_boxed_people(group)
        row = [title, str(len(group))]
        for search in (False, True):
            correct = []
            for person, prediction in zip(group, predict_upright(estimator, boxed, [search] * len(group)), strict=True):
                correct += check_points(person, best_proposals(prediction.candidates))
            row.append(format_percent(correct))
        rows.append(row)
    print_table("Points within tolerance, %", ["People", "Count", "Turning off", "Turning on"], rows)


def main(data: Path, model: str = "starter", device: ComputeDevice = ComputeDevice.AUTO) -> None:
    models = ModelCache(device)
    estimator = run_job(models.estimator(model))
    photographs = defaultdict(list)
    for example in read_examples(data / "scenes" / "annotations.json"):
        photographs[example.origin].append(example)
    print_mask_table(estimator, run_job(models.segmenter(SamSize.TINY)).sam, list(photographs.values()))
    _, some_athletes = holdout.split(read_examples(data / "pose" / "lspet-train.zip"))
    print_turning_table(estimator, read_examples(data / "pose" / "coco-val.zip"), some_athletes)


if __name__ == "__main__":
    typer.run(main)
