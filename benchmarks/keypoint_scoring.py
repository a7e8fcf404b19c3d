"""What the benchmarks of keypoints share."""

import json
import math
import zipfile
from collections.abc import Collection, Iterable, Mapping
from pathlib import Path
from typing import Any

import numpy as np

from limbwise.arrays import Box, Image
from limbwise.core.examples import Example
from limbwise.core.labels import PointProposal
from limbwise.core.mask import Mask
from limbwise.core.skeleton import INDEX, NAMES, Limb, oks_radius
from limbwise.io.formats.coco.dataset import read_dataset
from limbwise.models.keypoints.estimator import box_scale
from limbwise.models.sam.network import BOTTOM_RIGHT, TOP_LEFT, Sam
from limbwise.models.sam.region import Region

MOCAP_JOINTS = {"right_hip": 1, "right_knee": 2, "right_ankle": 3, "left_hip": 4, "left_knee": 5, "left_ankle": 6} | {
    name: 11 + index for index, name in enumerate((*Limb.LEFT_ARM.joints, *Limb.RIGHT_ARM.joints))
}


def read_examples(path: Path) -> list[Example]:
    return [entry.example for entry in read_dataset(path)]


def hits(example: Example, points: Mapping[str, PointProposal], names: Collection[str] = NAMES) -> list[bool]:
    """Say, for each of these points that is labelled, whether it was found within its tolerance."""
    return [
        math.dist(points[name].place, example.points[INDEX[name]]) <= oks_radius(name) * box_scale(example.box)
        for name in names
        if example.placed[INDEX[name]] and not example.absent[INDEX[name]]
    ]


def percent(values: Iterable[float]) -> str:
    return f"{100 * np.mean(list(values)):.1f}"


def quick_mask(sam: Sam, picture: Image, box: Box) -> Mask:
    """Outline a boxed person at the size that tracking works at."""
    region = Region.around(box, 1.4, picture)
    markers = [(*region.to_fractions(*box[:2]), TOP_LEFT), (*region.to_fractions(*box[2:]), BOTTOM_RIGHT)]
    return region.logits_to_mask(
        sam.quantised.segment(sam.quantised.embed(region.cut(picture, 384)), markers)[0].logits
    )


def build_truth(path: Path) -> dict[str, Any]:
    root = zipfile.Path(path, "annotations.json") if path.suffix == ".zip" else path
    document: dict[str, Any] = json.loads(root.read_bytes())
    return document
