"""A model on synthetic limb differences: python -m benchmarks.limb_differences coco-val.zip [--sheet a.png]"""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import PIL.Image
import typer

from benchmarks.keypoint_scoring import error_in_tolerances, read_examples, segment_box, shorten_limbs, to_boxed_people
from benchmarks.measuring import format_percent, print_table
from limbwise.analysis.scoring.licc import compute_licc
from limbwise.app.cli.terminal import run_job
from limbwise.app.jobs.inference.model_cache import ModelCache
from limbwise.app.jobs.inference.proposer import fit_to_masks
from limbwise.app.jobs.runtime.settings import ComputeDevice, SamSize
from limbwise.core.anatomy import Anatomy, Level
from limbwise.core.examples import Example
from limbwise.core.skeleton import BENCHMARK_SKELETON, COCO_SKELETON, RULES_OUT
from limbwise.models.crop import Crop
from limbwise.models.keypoints.estimator import Estimator, KeypointCandidates
from limbwise.models.keypoints.postprocess.device_points import place_device_points
from limbwise.models.keypoints.postprocess.mask_constraints import PersonMasks
from limbwise.models.sam.network import Sam
from limbwise.models.synthetic.edits import Edited, edit

_SHEET_ROWS = 4
_SHEET_COLUMNS = 8
_TILE_SIZE = (200, 270)


def score_confidences(title: str, people: Sequence[Example], predictions: Sequence[KeypointCandidates]) -> list[str]:
    """Return a row with LiCC, LiCC on the ends, and how often an end that is not there beats all that it rules out."""
    skeleton = BENCHMARK_SKELETON
    labelled = np.array([skeleton.mask(person.labelled_points) for person in people])
    confidence = np.array([[pose[name].scores[0] * pose[name].presence for name in skeleton] for pose in predictions])
    has_false_end = np.zeros(len(people), bool)
    for end in skeleton.ends:
        is_absent = np.array([person.absent[person.skeleton.index(end)] for person in people])
        rivals = confidence[:, skeleton.indices(RULES_OUT[end])].max(1)
        has_false_end |= is_absent & (confidence[:, skeleton.index(end)] > rivals)
    on_ends = ""
    if labelled[:, skeleton.indices(skeleton.ends)].any():
        on_ends = f"{compute_licc(labelled, confidence, ends_only=True):.1f}"
    return [
        title,
        str(len(people)),
        f"{compute_licc(labelled, confidence):.1f}",
        on_ends,
        format_percent(has_false_end),
    ]


def print_without_anatomy(
    estimator: Estimator,
    examples: Sequence[Example],
    edits: Sequence[Edited],
    predictions: Sequence[KeypointCandidates],
) -> None:
    groups = {
        "Shortened": list(range(len(edits))),
        "  bare": [number for number, edited in enumerate(edits) if not edited.devices],
        "  with a prosthesis": [number for number, edited in enumerate(edits) if edited.devices],
    }
    rows = [
        score_confidences(title, [edits[n].example for n in numbers], [predictions[n] for n in numbers])
        for title, numbers in groups.items()
    ]
    random = np.random.default_rng(8)
    decoys = [edit(example, random, 0, 1).example for example in examples]
    for title, people in (("Retouched, nothing removed", decoys), ("Untouched", examples)):
        rows.append(score_confidences(title, people, estimator.predict_candidates(to_boxed_people(people))))
    header = ["People", "Count", "LiCC", "LiCC, ends", "With a false end, %"]
    print_table("Synthetic, not told the anatomy", header, rows)


@dataclass
class PlacementScores:
    """How well ends and device points are placed when the anatomy is known, by the model and by geometry alone."""

    errors: dict[tuple[str, str], list[float]] = field(default_factory=lambda: defaultdict(list))
    """In tolerances, by the kind of point and the method."""
    on_device: list[bool] = field(default_factory=list)
    strays_before: list[bool] = field(default_factory=list)
    strays_after: list[bool] = field(default_factory=list)
    """Whether each of the other side's joints lies on the prosthesis, before and after the masks are applied."""

    def add(self, edited: Edited, candidates: KeypointCandidates, masks: PersonMasks) -> None:
        example = edited.example
        anatomy = Anatomy.from_levels((site.limb, (Level.ABOVE, Level.BELOW)[site.segment]) for site in edited.sites)
        by_model = fit_to_masks(candidates, masks, anatomy)
        by_geometry = fit_to_masks({name: candidates[name] for name in COCO_SKELETON}, masks, anatomy)
        replaced_joints = example.skeleton.select(example.placed & example.absent)
        for site in edited.sites:
            limb = site.limb
            device = edited.devices.get(limb)
            kind = "Bare ends" if device is None else "Ends in a socket"
            self.errors[kind, "model"].append(error_in_tolerances(example, site.end, by_model[site.end]))
            self.errors[kind, "geometry"].append(error_in_tolerances(example, site.end, by_geometry[site.end]))
            if device is None:
                continue
            along_axis = place_device_points(limb, {}, by_model, masks, anatomy)
            for joint, name in limb.device_joints.items():
                if joint in replaced_joints:
                    self.errors["Device joints", "model"].append(error_in_tolerances(example, joint, by_model[name]))
                    self.errors["Device joints", "geometry"].append(
                        error_in_tolerances(example, joint, along_axis[name])
                    )
            self.on_device += [device.contains(*by_model[name].place) for name in (*limb.device_points, site.end)]
            for joint in set(limb.opposite.joints[1:]) & anatomy.present:
                self.strays_before.append(masks.is_on_opposite_device(joint, candidates[joint].proposal().place))
                self.strays_after.append(masks.is_on_opposite_device(joint, by_model[joint].place))


def print_with_anatomy(sam: Sam, edits: Sequence[Edited], predictions: Sequence[KeypointCandidates]) -> None:
    """The body's mask is SAM's. A prosthesis's is the one that it was drawn with."""
    scores = PlacementScores()
    for edited, candidates in zip(edits, predictions, strict=True):
        if body := segment_box(sam, edited.example.picture(), edited.example.box):
            scores.add(edited, candidates, PersonMasks(body, edited.devices))
    rows = [
        [kind, method, str(len(errors)), f"{np.median(errors):.2f}", format_percent(error <= 1 for error in errors)]
        for (kind, method), errors in sorted(scores.errors.items())
    ]
    header = ["Points", "By", "Count", "Median error, in tolerances", "Within it, %"]
    print_table("Synthetic, told the anatomy", header, rows)
    row = [format_percent(flags) for flags in (scores.on_device, scores.strays_before, scores.strays_after)]
    print_table("Prostheses, %", ["Their points on them", "The other side's joints on them, unguided", "guided"], [row])


def save_contact_sheet(edits: Sequence[Edited], out: Path) -> None:
    examples = [edited.example for edited in edits[: _SHEET_ROWS * _SHEET_COLUMNS]]
    tiles = [Crop.around(example.box, _TILE_SIZE, 1.2).cut(example.picture()) for example in examples]
    rows = [np.hstack(tiles[start : start + _SHEET_COLUMNS]) for start in range(0, len(tiles), _SHEET_COLUMNS)]
    PIL.Image.fromarray(np.vstack(rows)).save(out)


def main(
    dataset: Path, model: str = "starter", sheet: Path | None = None, device: ComputeDevice = ComputeDevice.AUTO
) -> None:
    examples = read_examples(dataset)
    edits = shorten_limbs(examples)
    if sheet:
        save_contact_sheet(edits, sheet)
    models = ModelCache(device)
    estimator = run_job(models.estimator(model))
    predictions = estimator.predict_candidates(to_boxed_people([edited.example for edited in edits]))
    print_without_anatomy(estimator, examples, edits, predictions)
    print_with_anatomy(run_job(models.segmenter(SamSize.TINY)).sam, edits[::3], predictions[::3])


if __name__ == "__main__":
    typer.run(main)
