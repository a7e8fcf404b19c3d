"""What a training sample teaches of each keypoint, given what its pack's labels mean."""

import numpy as np

from limbwise.arrays import Floats
from limbwise.core.skeleton import FULL_SKELETON, Limb
from limbwise.models.synthetic.portrait import Portrait
from scripts.starter.packs import VIDEO_FRAMES, WEARERS

KEYPOINTS = FULL_SKELETON.names
ROW = {name: row for row, name in enumerate(KEYPOINTS)}
X, Y, PLACE_WEIGHT, NOWHERE_WEIGHT, PRESENT, PRESENCE_WEIGHT, VISIBLE, VISIBILITY_WEIGHT = range(8)
"""The columns of a target."""

FACE = ("nose", "left_eye", "right_eye", "left_ear", "right_ear")
_PLACE_WEIGHTS = {"lspet-train": 0.7, "coco-small-train": 0.8, VIDEO_FRAMES: 0.7}
"""These packs' labels are noisier, or their pictures distorted."""
_OCCLUDED_WEIGHT = 0.7
_STAND_IN_WEIGHT = 0.5
_GUESSED_END_WEIGHT = 0.06


def make_targets(portrait: Portrait, pack: str, random: np.random.Generator) -> Floats:
    """Return keypoints x columns, with places in the portrait's pixels."""
    targets = np.zeros((len(KEYPOINTS), 8), np.float32)
    for name, place in portrait.points.items():
        # JHMDB's puppet has its shoulders and hips elsewhere than COCO has.
        if not (pack == VIDEO_FRAMES and name.endswith(("shoulder", "hip"))):
            weight = _PLACE_WEIGHTS.get(pack, 1) * (_OCCLUDED_WEIGHT if name in portrait.hidden else 1)
            targets[ROW[name], : PLACE_WEIGHT + 1] = (*place, weight)

    present = portrait.list_present_points()
    targets[[ROW[name] for name in present], PRESENT] = 1
    targets[:, PRESENCE_WEIGHT] = 1
    for limb in Limb:
        _teach_lacking_points(targets, portrait, limb, random)

    for name in _list_flagged_points(portrait, pack):
        if targets[ROW[name], PRESENT]:
            targets[ROW[name], VISIBLE:] = name in portrait.points and name not in portrait.hidden, 1
    return targets


def list_limb_rows(limb: Limb) -> list[int]:
    """Return the rows of everything on a limb beyond its shoulder or hip."""
    return [ROW[name] for name in (*limb.joints[1:], *limb.ends, *limb.extra_points)]


def _teach_lacking_points(targets: Floats, portrait: Portrait, limb: Limb, random: np.random.Generator) -> None:
    """Teach where a point would be if the limb had it, since the user's word on the anatomy overrides the model's.

    A prosthesis under trousers then gets the points that a leg would. With nothing there, a point is taught to favour
    no place, so that it does not borrow the other side's.
    """
    pairs = [*limb.device_joints.items(), *([] if limb.is_arm else [(f"{limb.side}_toe", limb.device_tip)])]
    for first, second in (*pairs, *(pair[::-1] for pair in pairs)):
        if first in portrait.points and not targets[ROW[second], PRESENT]:
            targets[ROW[second], : PLACE_WEIGHT + 1] = targets[ROW[first], : PLACE_WEIGHT + 1] * (
                1,
                1,
                _STAND_IN_WEIGHT,
            )

    joints = portrait.find_joints(limb)
    for end, start, stop in zip(limb.ends, joints, joints[1:], strict=False):
        if start is not None and stop is not None and not targets[ROW[end], PRESENT]:
            guess = start + (stop - start) * random.uniform(*((0.55, 0.8) if end == limb.ends[0] else (0.35, 0.6)))
            targets[ROW[end], : PLACE_WEIGHT + 1] = (*guess, _GUESSED_END_WEIGHT)

    if limb in portrait.levels and limb not in portrait.kinds:
        for row in list_limb_rows(limb):
            targets[row, NOWHERE_WEIGHT] = not (targets[row, PRESENT] or targets[row, PLACE_WEIGHT])


def _list_flagged_points(portrait: Portrait, pack: str) -> list[str]:
    """Return the points of which the pack tells whether they can be seen. It leaves some hidden ones unlabelled."""
    limb_joints = [joint for limb in Limb for joint in limb.joints]
    ends = [name for name in portrait.points if name.endswith("_end")]
    if pack == WEARERS:
        return ["nose", *limb_joints, *portrait.points]
    if pack.startswith("coco"):
        feet = [
            f"{side}_{name}"
            for side in ("left", "right")
            for name in ("heel", "toe")
            if f"{side}_ankle" in portrait.hidden or f"{side}_ankle" not in portrait.points
            if not any(limb.side == side and not limb.is_arm for limb in portrait.levels)
        ]
        return [*FACE, *limb_joints, *feet, *portrait.points]
    return ends
