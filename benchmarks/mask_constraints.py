"""What masks and turning do for keypoints in single pictures, on and off: python -m benchmarks.mask_constraints DATA"""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import typer

from benchmarks.keypoint_scoring import hits, percent, quick_mask, read_examples
from benchmarks.measuring import show
from limbwise.app.cli.terminal import run_job
from limbwise.app.jobs.inference.model_cache import ModelCache
from limbwise.app.jobs.runtime.settings import ComputeDevice, SamSize
from limbwise.core.examples import Example
from limbwise.core.mask import box_iou
from limbwise.core.skeleton import COCO_NAMES, INDEX
from limbwise.models.keypoints.estimator import BoxedPerson, Estimator
from limbwise.models.keypoints.postprocess import mask_constraints
from limbwise.models.keypoints.postprocess.rotation_search import predict_upright
from limbwise.models.sam.network import Sam
from limbwise.models.training import holdout

_PEOPLE = 100


def by_masks(estimator: Estimator, sam: Sam, photographs: Sequence[Sequence[Example]]) -> None:
    right: dict[tuple[str, str], list[bool]] = defaultdict(list)
    shared: dict[tuple[str, str], list[bool]] = defaultdict(list)
    for people in photographs:
        picture = people[0].picture()
        masks = [quick_mask(sam, picture, person.box) for person in people]
        sights = estimator.predict_candidates([BoxedPerson(picture, person.box) for person in people])
        for person, mask, sight in zip(people, masks, sights, strict=True):
            others = tuple(other for other in masks if other is not mask)
            crowded = any(box_iou(person.box, other.box) > 0.1 for other in people if other is not person)
            plain = {name: peaks.proposal() for name, peaks in sight.items()}
            outline = mask_constraints.PersonMasks(mask, {}, others)
            (apart,) = estimator.predict_candidates(
                [BoxedPerson(mask_constraints.hide_neighbours(picture, outline), person.box)]
            )
            guided = mask_constraints.choose_peaks(apart, outline) if mask else plain
            for group in ("All", "Overlapping another")[: 1 + crowded]:
                for switch, points in (("off", plain), ("on", guided)):
                    right[group, switch] += hits(person, points)
                    places = [points[name].place for name in COCO_NAMES if person.placed[INDEX[name]]]
                    shared[group, switch] += [
                        not mask.contains(*at) and any(other.contains(*at) for other in others) for at in places
                    ]
    rows = [[*key, str(len(right[key])), percent(right[key]), percent(shared[key])] for key in right]
    show("Guided by SAM's masks", ["People", "Guidance", "Points", "Within tolerance, %", "On someone else, %"], rows)


def quarter_turned(example: Example) -> Example:
    picture, (left, top, right, bottom) = np.rot90(example.picture()).copy(), example.box
    last = len(picture) - 1
    points = np.column_stack([example.points[:, 1], last - example.points[:, 0]])
    return replace(example, picture=lambda: picture, box=(top, last - right, bottom, last - left), points=points)


def leans(example: Example) -> bool:
    """Say whether the trunk is more than 60 degrees from upright."""
    rows = [INDEX[f"{side}_{joint}"] for joint in ("shoulder", "hip") for side in ("left", "right")]
    x, y = example.points[rows[2:]].mean(0) - example.points[rows[:2]].mean(0)
    return bool(example.placed[rows].all() and y < 0.5 * np.hypot(x, y))


def sits(example: Example) -> bool:
    """Say whether both thighs are nearer to level than to upright."""
    hips, knees = ([INDEX[f"{side}_{joint}"] for side in ("left", "right")] for joint in ("hip", "knee"))
    x, y = (example.points[knees] - example.points[hips]).T
    return bool(example.placed[hips + knees].all() and (y < np.abs(x)).all() and not leans(example))


def by_turning(estimator: Estimator, people: Sequence[Example], athletes: Sequence[Example]) -> None:
    lying = [quarter_turned(person) for person in people[:_PEOPLE]]
    groups = {
        "As photographed": people[:_PEOPLE],
        "Sitting": [person for person in people if sits(person)],
        "Turned on their side (synthetic)": lying,
        "Turned upside down (synthetic)": [quarter_turned(person) for person in lying],
        "Athletes who lie or hang": [person for person in athletes if leans(person)][:_PEOPLE],
    }
    rows = []
    for title, group in groups.items():
        subjects, row = [BoxedPerson(person.picture(), person.box) for person in group], [title, str(len(group))]
        for search in (False, True):
            sights = predict_upright(estimator, subjects, [search] * len(group))
            poses = ({name: peaks.proposal() for name, peaks in sight.items()} for sight in sights)
            row.append(percent(hit for person, pose in zip(group, poses, strict=True) for hit in hits(person, pose)))
        rows.append(row)
    show("Points within tolerance, %", ["People", "Count", "Turning off", "Turning on"], rows)


def main(data: Path, model: str = "starter", device: ComputeDevice = ComputeDevice.AUTO) -> None:
    toolbox, photographs = ModelCache(device), defaultdict(list)
    estimator = run_job(toolbox.estimator(model))
    for example in read_examples(data / "scenes" / "annotations.json"):
        photographs[example.origin].append(example)
    by_masks(estimator, run_job(toolbox.segmenter(SamSize.TINY)).sam, list(photographs.values()))
    _, athletes = holdout.split(read_examples(data / "pose" / "lspet-train.zip"))
    by_turning(estimator, read_examples(data / "pose" / "coco-val.zip"), athletes)


if __name__ == "__main__":
    typer.run(main)
