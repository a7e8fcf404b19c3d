"""A model on synthetic limb differences: python -m benchmarks.limb_differences coco-val.zip [--sheet a.png]"""

import math
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import PIL.Image
import typer

from benchmarks.keypoint_scoring import percent, quick_mask, read_examples
from benchmarks.measuring import show
from limbwise.analysis.scoring.licc import compute_licc
from limbwise.app.cli.terminal import run_job
from limbwise.app.jobs.inference.model_cache import ModelCache
from limbwise.app.jobs.inference.proposer import fit_to_masks
from limbwise.app.jobs.runtime.settings import ComputeDevice, SamSize
from limbwise.arrays import Floats
from limbwise.core.anatomy import Anatomy, Level
from limbwise.core.examples import Example
from limbwise.core.labels import PointProposal
from limbwise.core.skeleton import COCO_NAMES, END_NAMES, INDEX, NAMES, RULES_OUT, oks_radius
from limbwise.models.crop import Crop
from limbwise.models.keypoints.estimator import BoxedPerson, Estimator, KeypointCandidates, box_scale
from limbwise.models.keypoints.postprocess.device_points import place_device_points
from limbwise.models.keypoints.postprocess.mask_constraints import PersonMasks
from limbwise.models.sam.network import Sam
from limbwise.models.synthetic.edits import Edited, edit


def shortened(examples: Sequence[Example], seed: int = 7) -> list[Edited]:
    """Edit everyone who can take it twice: with one limb shortened, and with up to two."""
    random = np.random.default_rng(seed)
    edited = (edit(example, random, limbs, int(random.random() < 0.4)) for limbs in (1, 2) for example in examples)
    return [one for one in edited if one.sites]


def look(estimator: Estimator, examples: Sequence[Example]) -> list[KeypointCandidates]:
    return estimator.predict_candidates([BoxedPerson(example.picture(), example.box) for example in examples])


def confidences(sights: Sequence[KeypointCandidates]) -> Floats:
    return np.array([[sight[name].scores[0] * sight[name].presence for name in NAMES] for sight in sights])


def not_told(
    estimator: Estimator, examples: Sequence[Example], edited: Sequence[Edited], sights: list[KeypointCandidates]
) -> None:
    def row(title: str, people: Sequence[Example], seen: Sequence[KeypointCandidates]) -> list[str]:
        labelled, sure = np.array([one.placed & ~one.absent for one in people]), confidences(seen)
        ends = f"{compute_licc(labelled, sure, ends_only=True):.1f}" if labelled[:, len(COCO_NAMES) :].any() else ""
        false = [
            any(
                one.absent[INDEX[end]] and pose[INDEX[end]] > pose[[INDEX[n] for n in RULES_OUT[end]]].max()
                for end in END_NAMES
            )
            for one, pose in zip(people, sure, strict=True)
        ]
        return [title, str(len(people)), f"{compute_licc(labelled, sure):.1f}", ends, percent(false)]

    rows = []
    for title, wanted in (("Shortened", (False, True)), ("  bare", (False,)), ("  with a prosthesis", (True,))):
        chosen = [index for index, one in enumerate(edited) if bool(one.devices) in wanted]
        rows.append(row(title, [edited[index].example for index in chosen], [sights[index] for index in chosen]))
    random = np.random.default_rng(8)
    decoys = [edit(example, random, 0, 1).example for example in examples]
    rows += [
        row("Retouched, nothing removed", decoys, look(estimator, decoys)),
        row("Untouched", examples, look(estimator, examples)),
    ]
    show("Synthetic, not told the anatomy", ["People", "Count", "LiCC", "LiCC, ends", "With a false end, %"], rows)


def told(sam: Sam, edited: Sequence[Edited], sights: Sequence[KeypointCandidates]) -> None:
    """The body's mask is SAM's. A prosthesis's is the one that it was drawn with."""
    errors: dict[tuple[str, str], list[float]] = defaultdict(list)
    on_device, strays = [], defaultdict(list)
    for one, sight in zip(edited, sights, strict=True):
        example = one.example
        outline = PersonMasks(quick_mask(sam, example.picture(), example.box), one.devices)
        if not outline.body:
            continue
        anatomy = Anatomy.from_levels((site.limb, (Level.ABOVE, Level.BELOW)[site.segment]) for site in one.sites)
        learned = fit_to_masks(sight, outline, anatomy)
        guessed = fit_to_masks({name: sight[name] for name in COCO_NAMES}, outline, anatomy)
        for site in one.sites:
            worn, limb = site.limb in one.devices, site.limb
            for method, points in (("model", learned), ("geometry", guessed)):
                errors["Ends in a socket" if worn else "Bare ends", method].append(
                    error(example, site.end, points[site.end])
                )
            if not worn:
                continue
            by_axis = place_device_points(limb, {}, learned, outline, anatomy)
            for joint, name in limb.device_joints.items():
                if example.placed[INDEX[joint]] and example.absent[INDEX[joint]]:
                    errors["Device joints", "model"].append(error(example, joint, learned[name]))
                    errors["Device joints", "geometry"].append(error(example, joint, by_axis[name]))
            on_device += [one.devices[limb].contains(*learned[name].place) for name in (*limb.device_points, site.end)]
            for joint in set(limb.opposite.joints[1:]) & anatomy.present:
                strays["before"].append(outline.is_on_opposite_device(joint, sight[joint].proposal().place))
                strays["after"].append(outline.is_on_opposite_device(joint, learned[joint].place))
    rows = [
        [kind, method, str(len(values)), f"{np.median(values):.2f}", percent(value <= 1 for value in values)]
        for (kind, method), values in sorted(errors.items())
    ]
    show("Synthetic, told the anatomy", ["Points", "By", "Count", "Median error, in tolerances", "Within it, %"], rows)
    row = [percent(on_device), percent(strays["before"]), percent(strays["after"])]
    show("Prostheses, %", ["Their points on them", "The other side's joints on them, unguided", "guided"], [row])


def error(example: Example, name: str, point: PointProposal) -> float:
    return math.dist(point.place, example.points[INDEX[name]]) / (oks_radius(name) * box_scale(example.box))


def save_sheet(edited: Sequence[Edited], out: Path) -> None:
    tiles = [Crop.around(one.example.box, (200, 270), 1.2).cut(one.example.picture()) for one in edited[:32]]
    PIL.Image.fromarray(np.vstack([np.hstack(tiles[row : row + 8]) for row in range(0, 32, 8)])).save(out)


def main(
    dataset: Path, model: str = "starter", sheet: Path | None = None, device: ComputeDevice = ComputeDevice.AUTO
) -> None:
    examples, toolbox = read_examples(dataset), ModelCache(device)
    edited, estimator = shortened(examples), run_job(toolbox.estimator(model))
    if sheet:
        save_sheet(edited, sheet)
    sights = look(estimator, [one.example for one in edited])
    not_told(estimator, examples, edited, sights)
    told(run_job(toolbox.segmenter(SamSize.TINY)).sam, edited[::3], sights[::3])


if __name__ == "__main__":
    typer.run(main)
