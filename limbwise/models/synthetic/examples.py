"""Synthetic limb differences for any training set, as `limbwise train --synthetic` makes them.

Such a set has no masks and no real prostheses to cut out, so limbs are found from the keypoints, and prostheses drawn.
"""

from dataclasses import replace

import numpy as np

from limbwise.core.examples import Example
from limbwise.core.skeleton import COCO_SKELETON, FULL_SKELETON, STANDS_IN_FOR
from limbwise.models.synthetic import edits
from limbwise.models.synthetic.portrait import Portrait

_DECOY_CHANCE = 0.4


def retouch(example: Example, random: np.random.Generator, fraction: float) -> Example:
    """Shorten limbs in about this fraction of the whole-bodied people who can take it. Some also get decoys."""
    if set(example.skeleton.select(example.absent)).intersection(COCO_SKELETON):
        return example
    hidden = set(example.skeleton.select(example.occluded))
    portrait = Portrait(example.picture().copy(), example.box, example.labelled_points, hidden)
    portrait.assign_parts()
    if random.random() < _DECOY_CHANCE:
        edits.add_decoys(portrait, random)
    if random.random() < fraction:
        edits.add_limb_difference(portrait, (), random)
    return _relabel(replace(example, picture=lambda: portrait.picture, box=portrait.box), portrait)


def _relabel(example: Example, portrait: Portrait) -> Example:
    """Return the example with the portrait's labels on each limb that was shortened."""
    if not portrait.levels:
        return example
    example = example.with_skeleton(FULL_SKELETON)
    points = example.points.copy()
    placed, absent, occluded, outside = (
        flags.copy() for flags in (example.placed, example.absent, example.occluded, example.outside)
    )
    present = portrait.list_present_points()
    places = {STANDS_IN_FOR[name]: place for name, place in portrait.points.items() if name in STANDS_IN_FOR}
    places |= portrait.points
    for name in (name for limb in portrait.levels for name in FULL_SKELETON.on_limb(limb)[1:]):
        row = FULL_SKELETON.index(name)
        points[row] = places.get(name, 0)
        placed[row] = name in places
        absent[row] = name not in present
        occluded[row] = name in portrait.hidden
        outside[row] = False
    return replace(example, points=points, placed=placed, absent=absent, occluded=occluded, outside=outside)
