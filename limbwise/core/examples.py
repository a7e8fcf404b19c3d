"""A training example: one labelled person in one picture, as arrays with a row for each keypoint."""

import zlib
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from limbwise.arrays import Bitmap, Box, Floats, Image
from limbwise.core.anatomy import BLADE
from limbwise.core.labels import Point2D, PointState
from limbwise.core.skeleton import BENCHMARK_SKELETON, FULL_SKELETON, RULES_OUT, Limb, Skeleton


def _no_flags() -> Bitmap:
    return np.zeros(len(BENCHMARK_SKELETON), bool)


@dataclass(frozen=True)
class Example:
    """One labelled person. Each array has a row for each keypoint of `skeleton`.

    A keypoint that is not placed, outside or absent is unlabelled, and teaches nothing. One that is both placed and
    absent is a joint that the person lacks, with their prosthesis's joint in its place.
    """

    picture: Callable[[], Image]
    """Reads the picture when it is needed, so that a large set does not have to fit in memory."""
    box: Box
    points: Floats
    """Keypoints x 2: x and y in the picture's pixels. Only the rows that are placed mean anything."""
    placed: Bitmap
    absent: Bitmap
    """The keypoints that this body does not have."""
    occluded: Bitmap = field(default_factory=_no_flags)
    outside: Bitmap = field(default_factory=_no_flags)
    """The keypoints that the body has, but that lie beyond the picture's edge."""
    origin: str = ""
    """The person or, where that is not known, the photograph. Examples of one origin are held out together."""
    moment: tuple[str, int | str] | None = None
    """If the person is known: the video, and the frame number or the picture's name."""
    skeleton: Skeleton = BENCHMARK_SKELETON
    """With another skeleton than the default, give `occluded` and `outside` too."""
    time: tuple[str, float] | None = None
    """If it is a frame of a video file: the video, and the seconds from its start."""

    @property
    def key(self) -> int:
        """A stable hash of whose pose this is and when, by which a model records what it was trained on."""
        return zlib.crc32(repr((self.origin, self.moment)).encode())

    @property
    def labelled_points(self) -> dict[str, Floats]:
        """The position of each keypoint that is placed and that the body has, by name."""
        names = self.skeleton.select(self.placed & ~self.absent)
        return {name: self.points[self.skeleton.index(name)] for name in names}

    def with_skeleton(self, skeleton: Skeleton) -> "Example":
        """Return it with the rows of another skeleton. Keypoints that are new to it are unlabelled."""
        if skeleton == self.skeleton:
            return self
        shared = skeleton.subset(self.skeleton)

        def reorder(array: NDArray[Any]) -> NDArray[Any]:
            result = np.zeros((len(skeleton), *array.shape[1:]), array.dtype)
            result[skeleton.indices(shared)] = array[self.skeleton.indices(shared)]
            return result

        return replace(
            self,
            points=reorder(self.points),
            placed=reorder(self.placed),
            absent=reorder(self.absent),
            occluded=reorder(self.occluded),
            outside=reorder(self.outside),
            skeleton=skeleton,
        )


def impossible_keypoints(placed: Bitmap, skeleton: Skeleton = BENCHMARK_SKELETON) -> Bitmap:
    """Return a flag for each keypoint that a body cannot have, given those that are placed on the body itself."""
    present = set(skeleton.select(placed))
    absent = set[str]()
    for end, excluded in RULES_OUT.items():
        if end in present:
            absent.update(excluded)
        if present.intersection(excluded):
            absent.add(end)
    for limb in Limb:
        absent.update(device for joint, device in limb.device_joints.items() if joint in present)
        if present.issuperset(limb.joints[1:]):
            absent.add(limb.device_tip)
    return skeleton.mask(absent)


def add_extra_points(
    example: Example,
    labels: Mapping[str, tuple[PointState, Point2D | None]],
    worn: Mapping[Limb, bool | None],
    prosthesis_kinds: Mapping[str, str],
) -> Example:
    """Return a benchmark example with rows for the device points, heels and toes too.

    `labels` gives the state and position of the extra points that are labelled. Any other is absent if the body or
    its prosthesis is known to lack it, and is otherwise unlabelled.
    """
    skeleton = FULL_SKELETON
    example = example.with_skeleton(skeleton)
    states = {name: state for name, (state, _) in labels.items() if name in skeleton.extras}
    points = example.points.copy()
    is_placed = skeleton.mask(())
    for name, state in states.items():
        if state.has_place and (position := labels[name][1]) is not None:
            points[skeleton.index(name)] = position
            is_placed[skeleton.index(name)] = True
    is_outside = skeleton.mask({name for name, state in states.items() if state is PointState.OUTSIDE})
    is_occluded = skeleton.mask({name for name, state in states.items() if state is PointState.OCCLUDED})

    lacking = set(skeleton.select(impossible_keypoints(example.placed & ~example.absent, skeleton)))
    for limb in Limb:
        far_joint = limb.joints[2]
        if worn.get(limb) is False:
            lacking.update(limb.device_points)
            if example.absent[skeleton.index(far_joint)]:
                lacking.update(limb.foot_points)
        elif worn.get(limb) and prosthesis_kinds.get(limb) == BLADE:
            lacking.update((limb.device_joints[far_joint], *limb.foot_points))
    is_absent = skeleton.mask(lacking.intersection(skeleton.extras)) & ~is_placed & ~is_outside

    return replace(
        example,
        points=points,
        placed=example.placed | is_placed,
        absent=example.absent | is_absent,
        occluded=example.occluded | is_occluded,
        outside=example.outside | is_outside,
    )
