"""The keypoints that Limbwise knows, and `Skeleton`, which is an ordered choice of them.

There are 41 keypoints: COCO's 17 joints, the 8 residual limb ends that complete the benchmark's 25, and 16 extra
points for prostheses and feet. The tables here relate keypoints by name. Only a `Skeleton` gives them row numbers.
"""

import itertools
import math
import re
import unicodedata
from collections.abc import Container, Iterable, Iterator, Mapping
from dataclasses import dataclass
from enum import StrEnum
from functools import cache, cached_property

import numpy as np

from limbwise.arrays import Bitmap


class Limb(StrEnum):
    """An arm or a leg. Left is the person's left."""

    LEFT_ARM = "left_arm"
    RIGHT_ARM = "right_arm"
    LEFT_LEG = "left_leg"
    RIGHT_LEG = "right_leg"

    @cached_property
    def side(self) -> str:
        """Either "left" or "right"."""
        return self.value.partition("_")[0]

    @cached_property
    def is_arm(self) -> bool:
        """Whether it is an arm."""
        return self.value.endswith("arm")

    @cached_property
    def opposite(self) -> "Limb":
        """The same limb on the other side."""
        return Limb(mirror_name(self))

    @cached_property
    def joints(self) -> tuple[str, str, str]:
        """The root, middle and far joints: shoulder, elbow and wrist, or hip, knee and ankle."""
        root, middle, far = ("shoulder", "elbow", "wrist") if self.is_arm else ("hip", "knee", "ankle")
        return f"{self.side}_{root}", f"{self.side}_{middle}", f"{self.side}_{far}"

    @cached_property
    def ends(self) -> tuple[str, str]:
        """The residual limb's end above the middle joint, and the one below it."""
        middle = self.joints[1]
        return f"above_{middle}_end", f"below_{middle}_end"

    @cached_property
    def device_joints(self) -> Mapping[str, str]:
        """For each joint that the limb can lack, the prosthesis's joint that stands in for it."""
        return {joint: joint.replace("_", "_device_") for joint in self.joints[1:]}

    @cached_property
    def device_tip(self) -> str:
        """The far end of the limb's prosthesis."""
        return f"{self.value}_device_tip"

    @cached_property
    def device_points(self) -> tuple[str, ...]:
        """The prosthesis's two joints and its tip."""
        return *self.device_joints.values(), self.device_tip

    @cached_property
    def foot_points(self) -> tuple[str, ...]:
        """A leg's heel and toe, which may be on a prosthetic foot. An arm has none."""
        return () if self.is_arm else (f"{self.side}_heel", f"{self.side}_toe")

    @cached_property
    def extra_points(self) -> tuple[str, ...]:
        """The limb's keypoints that are not among the benchmark's 25."""
        return self.device_points + self.foot_points


JOINT_GROUPS: dict[str, tuple[str, ...]] = {
    "Head": ("nose", "left_eye", "right_eye", "left_ear", "right_ear"),
    "Shoulder": ("left_shoulder", "right_shoulder"),
    "Elbow": ("left_elbow", "right_elbow"),
    "Wrist": ("left_wrist", "right_wrist"),
    "Hip": ("left_hip", "right_hip"),
    "Knee": ("left_knee", "right_knee"),
    "Ankle": ("left_ankle", "right_ankle"),
    "ArmUp": ("above_left_elbow_end", "above_right_elbow_end"),
    "ArmLow": ("below_left_elbow_end", "below_right_elbow_end"),
    "LegUp": ("above_left_knee_end", "above_right_knee_end"),
    "LegLow": ("below_left_knee_end", "below_right_knee_end"),
}
"""The benchmark's 25 keypoints in its own order, grouped as in the 11 columns of InclusiveVidPose's tables."""

DEVICE_POINTS = tuple(name for limb in Limb for name in limb.device_points)
FOOT_POINTS = ("left_heel", "right_heel", "left_toe", "right_toe")
FOOT_REACH = {name: 0.11 if name.endswith("heel") else 0.18 for name in FOOT_POINTS}
"""How far from its ankle each can be, as a fraction of the person's size."""

END_SEGMENT = {end: limb.joints[segment : segment + 2] for limb in Limb for segment, end in enumerate(limb.ends)}
"""For each end: the joint that it hangs from, and the joint that a whole segment would reach."""

RULES_OUT: dict[str, tuple[str, ...]] = {
    **{limb.ends[0]: (*limb.joints[1:], limb.ends[1]) for limb in Limb},
    **{limb.ends[1]: (limb.joints[2], limb.ends[0]) for limb in Limb},
}
"""For each end, the keypoints that a body with that end cannot have."""

STANDS_IN_FOR = {device: joint for limb in Limb for joint, device in limb.device_joints.items()}
"""For each joint of a prosthesis, the body's joint that it replaces."""

LIMB_OF = {name: limb for limb in Limb for name in (*limb.joints, *limb.ends, *limb.device_points)}
"""The limb of each joint, end and device point. `limb_of` also knows the heels and toes."""

_BENCHMARK_NAMES = tuple(name for group in JOINT_GROUPS.values() for name in group)
_EXTRA_NAMES = DEVICE_POINTS + FOOT_POINTS
_ALL_NAMES = _BENCHMARK_NAMES + _EXTRA_NAMES
_LIMB_OF_ANY = LIMB_OF | {name: limb for limb in Limb for name in limb.foot_points}

_COCO_SIGMAS = {
    "nose": 0.026,
    "eye": 0.025,
    "ear": 0.035,
    "shoulder": 0.079,
    "elbow": 0.072,
    "wrist": 0.062,
    "hip": 0.107,
    "knee": 0.087,
    "ankle": 0.089,
}
_CORRECT_OKS = 0.75
_BOX_FILL = 0.53
"""The fraction of their box that COCO's people fill, on average."""

_EDGES = (
    ("nose", "left_eye"),
    ("nose", "right_eye"),
    ("left_eye", "left_ear"),
    ("right_eye", "right_ear"),
    ("left_shoulder", "right_shoulder"),
    ("left_hip", "right_hip"),
    ("left_shoulder", "left_hip"),
    ("right_shoulder", "right_hip"),
    *(pair for limb in Limb for pair in itertools.pairwise(limb.joints)),
    *((END_SEGMENT[name][0], name) for name in _BENCHMARK_NAMES if name in END_SEGMENT),
)


@dataclass(frozen=True)
class Skeleton:
    """An ordered set of keypoints. An array that belongs to it has one row for each name, in this order.

    It can be iterated over, measured with `len`, and asked whether a name is `in` it.
    """

    names: tuple[str, ...]

    def __post_init__(self) -> None:
        if unknown := set(self.names).difference(_ALL_NAMES):
            raise ValueError(f"there is no keypoint called {min(unknown)!r}")
        if len(set(self.names)) < len(self.names):
            raise ValueError("a keypoint is listed twice")

    def __len__(self) -> int:
        return len(self.names)

    def __iter__(self) -> Iterator[str]:
        return iter(self.names)

    def __contains__(self, name: object) -> bool:
        return name in self._rows

    @cached_property
    def _rows(self) -> dict[str, int]:
        return {name: row for row, name in enumerate(self.names)}

    def index(self, name: str) -> int:
        """Return a keypoint's row. Raises KeyError if this skeleton lacks it."""
        return self._rows[name]

    def indices(self, names: Iterable[str]) -> list[int]:
        """Return these keypoints' rows, in the order in which they are given."""
        return [self._rows[name] for name in names]

    def mask(self, names: Container[str]) -> Bitmap:
        """Return one flag for each row, which is true if its keypoint is among `names`."""
        return np.array([name in names for name in self.names], bool)

    def select(self, flags: Iterable[object]) -> tuple[str, ...]:
        """Return the names of the rows whose flag is true. This is the inverse of `mask`."""
        return tuple(name for name, flag in zip(self.names, flags, strict=True) if flag)

    @property
    def flip_indices(self) -> list[int]:
        """For each row, the row of the same keypoint on the other side of the body."""
        return self.indices(map(mirror_name, self.names))

    @cached_property
    def sigmas(self) -> tuple[float, ...]:
        """Each keypoint's constant in COCO's object keypoint similarity (OKS)."""
        return tuple(map(oks_sigma, self.names))

    @cached_property
    def edges(self) -> tuple[tuple[str, str], ...]:
        """The pairs of keypoints that a bone joins."""
        return tuple((first, second) for first, second in _EDGES if first in self and second in self)

    @cached_property
    def ends(self) -> tuple[str, ...]:
        """Its residual limb ends."""
        return tuple(name for name in self.names if name in END_SEGMENT)

    @cached_property
    def extras(self) -> tuple[str, ...]:
        """Its device points, heels and toes: the keypoints that are not among the benchmark's 25."""
        return tuple(name for name in self.names if name in _EXTRA_NAMES)

    def on_limb(self, limb: Limb) -> tuple[str, ...]:
        """Return its keypoints on one limb, with the shoulder or hip."""
        return tuple(name for name in self.names if limb_of(name) is limb)

    def subset(self, names: Container[str]) -> "Skeleton":
        """Return the skeleton of those of its keypoints that are among `names`, in the same order."""
        return Skeleton(tuple(name for name in self.names if name in names))

    def extended_with(self, names: Iterable[str]) -> "Skeleton":
        """Return it with any of these keypoints that it lacks appended, in the order of `FULL_SKELETON`."""
        added = sorted(set(names).difference(self.names), key=_ALL_NAMES.index)
        return Skeleton((*self.names, *added))


COCO_SKELETON = Skeleton(tuple(name for name in _BENCHMARK_NAMES if name not in END_SEGMENT))
"""COCO's 17 joints. Every model has them, as its first rows."""

BENCHMARK_SKELETON = Skeleton(_BENCHMARK_NAMES)
"""The 25 keypoints of InclusiveVidPose: COCO's 17 and the 8 limb ends. Anatomies, scores and exports use these."""

FULL_SKELETON = Skeleton(_ALL_NAMES)
"""Every keypoint that can be labelled: the benchmark's 25, then the device points, heels and toes."""


def limb_of(name: str) -> Limb | None:
    """Return the limb that a keypoint is on, or None for the head's."""
    return _LIMB_OF_ANY.get(name)


def nearest_joints(name: str) -> tuple[str, ...]:
    """Return the COCO joints that a keypoint is, lies between, or lies beside."""
    if name in END_SEGMENT:
        return END_SEGMENT[name]
    if name in STANDS_IN_FOR:
        return (STANDS_IN_FOR[name],)
    if name in _EXTRA_NAMES:
        return (_LIMB_OF_ANY[name].joints[2],)
    return (name,)


def bones_to_draw(placed: Container[str]) -> list[tuple[str, str]]:
    """Return the lines to draw: the bones, and each prosthesis from the limb's end outwards, and the feet."""
    edges = [(first, second) for first, second in _EDGES if first in placed and second in placed]
    for limb in Limb:
        edges += itertools.pairwise(name for name in (*limb.ends, *limb.device_points) if name in placed)
        ankle = limb.joints[2]
        foot = [name for name in (ankle, limb.device_joints[ankle], *limb.foot_points) if name in placed]
        edges += itertools.pairwise(foot)
    return edges


def mirror_name(name: str) -> str:
    """Return the name of the same keypoint or limb on the other side."""
    return name.replace("left", "right") if "left" in name else name.replace("right", "left")


def oks_sigma(name: str) -> float:
    """Return a keypoint's constant in COCO's object keypoint similarity.

    An end takes that of the joint beyond it. None has been measured for the extra points, so each takes that of its
    limb's wrist or ankle.
    """
    joint = _LIMB_OF_ANY[name].joints[2] if name in _EXTRA_NAMES else nearest_joints(name)[-1]
    return _COCO_SIGMAS[joint.rpartition("_")[2]]


@cache
def oks_radius(name: str) -> float:
    """Return how far from its label a keypoint still counts as correct, in square roots of the box's area.

    At that distance, its object keypoint similarity is 0.75 for a person of COCO's average build.
    """
    return 2 * oks_sigma(name) * math.sqrt(-2 * math.log(_CORRECT_OKS) * _BOX_FILL)


def normalise_name(name: str) -> str:
    """Return a name without its letter case and separators, which other tools spell in their own ways."""
    return re.sub(r"[\W_]", "", unicodedata.normalize("NFKC", name).lower())


def display_name(name: str) -> str:
    """Return a keypoint's or limb's name as the window shows it, such as "Left end below knee"."""
    if name in END_SEGMENT:
        level, side, joint, _ = name.split("_")
        return f"{side.capitalize()} end {level} {joint}"
    return name.replace("_", " ").capitalize()


def short_name(name: str) -> str:
    """Return a keypoint's name for a crowded axis, such as "L below knee"."""
    return re.sub(r"^(L|R)(eft|ight)", r"\1", display_name(name)).replace(" end ", " ")
