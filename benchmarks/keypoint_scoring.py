"""What the benchmarks of keypoints share: labelled people, and scoring predictions against them."""

import json
import math
import zipfile
from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np

from limbwise.analysis.scoring.coco_ap import score_coco_results
from limbwise.app.cli.terminal import run_job
from limbwise.app.jobs.evaluation.predict import predict
from limbwise.app.jobs.inference.model_cache import ModelCache
from limbwise.arrays import Box, Image
from limbwise.core.examples import Example
from limbwise.core.labels import PointProposal
from limbwise.core.mask import Mask
from limbwise.core.skeleton import Limb, oks_radius
from limbwise.core.skeleton_3d import JOINTS
from limbwise.io.formats.coco.dataset import read_dataset
from limbwise.models.keypoints.estimator import BoxedPerson, KeypointCandidates, box_scale
from limbwise.models.sam.decoder import BOTTOM_RIGHT, TOP_LEFT
from limbwise.models.sam.network import Sam
from limbwise.models.sam.region import Region
from limbwise.models.synthetic.examples import retouch

MOCAP_JOINTS = {
    name: JOINTS.index(name)
    for limb in (Limb.RIGHT_LEG, Limb.LEFT_LEG, Limb.LEFT_ARM, Limb.RIGHT_ARM)
    for name in limb.joints
}
"""The row of each limb's joint in the motion capture, which is in Human3.6M's order."""

_TRACKING_MARGIN = 1.4
_TRACKING_PIXELS = 384


def read_examples(path: Path, *, extras: bool = False) -> list[Example]:
    return [entry.example for entry in read_dataset(path, extras=extras)]


def to_boxed_people(examples: Sequence[Example]) -> list[BoxedPerson]:
    return [BoxedPerson(example.picture(), example.box) for example in examples]


def best_proposals(candidates: KeypointCandidates) -> dict[str, PointProposal]:
    return {name: peaks.proposal() for name, peaks in candidates.items()}


def shorten_limbs(examples: Sequence[Example], seed: int = 7) -> list[Example]:
    """Give synthetic limb differences to everyone who can take them."""
    random = np.random.default_rng(seed)
    edited = [retouch(example, random, fraction=1) for example in examples]
    return [example for example in edited if example.labelled_points.keys() & example.skeleton.ends]


def error_in_tolerances(example: Example, name: str, point: PointProposal) -> float:
    """Return a point's distance from the label called `name`. Up to 1 counts as correct."""
    label = example.points[example.skeleton.index(name)]
    return math.dist(point.place, label) / (oks_radius(name) * box_scale(example.box))


def check_points(example: Example, points: Mapping[str, PointProposal]) -> list[bool]:
    """Say, for each labelled point, whether it was found within its tolerance."""
    return [error_in_tolerances(example, name, points[name]) <= 1 for name in example.labelled_points]


def score_model(model: str, dataset: Path, models: ModelCache, *, flip_test: bool = False) -> dict[str, float]:
    """Return `ap`, `ap50`, `ap75` and `ar` in the true boxes of a COCO set, which is a JSON file or a zip."""
    annotations = zipfile.Path(dataset, "annotations.json") if dataset.suffix == ".zip" else dataset
    results = run_job(predict(read_dataset(dataset), model, models, flip_test=flip_test))
    return score_coco_results(json.loads(annotations.read_bytes()), results)


def segment_box(sam: Sam, picture: Image, box: Box) -> Mask:
    """Outline a boxed person at the size that tracking works at."""
    region = Region.around(box, _TRACKING_MARGIN, picture)
    corners = [(*region.to_fractions(*box[:2]), TOP_LEFT), (*region.to_fractions(*box[2:]), BOTTOM_RIGHT)]
    embedding = sam.quantised.embed(region.cut(picture, _TRACKING_PIXELS))
    return region.logits_to_mask(sam.quantised.segment(embedding, corners)[0].logits)
