"""The angles at a pose's joints, as they lie in the picture. They are true only for a limb seen from its side."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from limbwise.core.labels import LOW_SCORE, Point2D
from limbwise.core.pose import Pose
from limbwise.core.skeleton import Limb

_MIN_FACING = 0.12
"""How far the toes and the nose must point sideways, as a fraction of the trunk's length, for a side view."""
_NEUTRAL_ANKLE = 90


@dataclass(frozen=True)
class PictureAngle:
    """One joint's angle. Standing upright with straight limbs, all are 0."""

    joint: str
    """The keypoint that it is at."""
    degrees: float
    """Flexion is positive and extension negative. Where the person is not seen to face sideways, it is only a size."""
    neutral: float
    """The direction that the segment below the joint would have at 0 degrees, in radians clockwise from the right."""
    turn: float
    """Radians clockwise from `neutral` to that segment."""
    is_doubtful: bool


def measure_joint_angles(pose: Pose) -> list[PictureAngle]:
    """Return the hips', knees', ankles' and elbows' angles. A prosthesis or a residual limb counts as a segment."""
    facing = _find_facing(pose.placed)
    return [angle for limb in Limb for angle in _measure_limb(pose, limb, facing)]


def direction_of(start: Point2D, stop: Point2D) -> float:
    """Return a line's direction in radians, clockwise from the right, since y runs downwards."""
    return math.atan2(stop[1] - start[1], stop[0] - start[0])


def turn_between(first: float, second: float) -> float:
    """Return the shorter turn from one direction to another, in radians."""
    return math.remainder(second - first, math.tau)


def _measure_limb(pose: Pose, limb: Limb, facing: int) -> Iterator[PictureAngle]:
    placed = pose.placed

    def first_placed(*names: str) -> str:
        return next((name for name in names if name in placed), "")

    root, middle, far = limb.joints
    above_end, below_end = limb.ends
    middle = first_placed(middle, limb.device_joints[middle])
    far = first_placed(far, limb.device_joints[far])
    forwards = -facing  # Swinging a hanging segment forwards turns it anticlockwise, for someone who faces right.
    hinges = [(root, middle, far or first_placed(below_end), forwards if limb.is_arm else -forwards)]
    if not limb.is_arm:
        hinges.append((f"{limb.side}_shoulder", root, middle or first_placed(above_end), forwards))
    for above, joint, below, sign in hinges:
        if {above, joint, below} <= placed.keys():
            neutral = direction_of(placed[above], placed[joint])
            turn = turn_between(neutral, direction_of(placed[joint], placed[below]))
            degrees = math.degrees(turn * sign if sign else abs(turn))
            yield PictureAngle(joint, degrees, neutral, turn, _is_doubtful(pose, above, joint, below))
    if limb.foot_points and all(name in placed for name in (middle, far, *limb.foot_points)):
        heel, toe = limb.foot_points
        shank = direction_of(placed[middle], placed[far])
        to_sole = turn_between(shank, direction_of(placed[heel], placed[toe]))
        square = math.copysign(math.radians(_NEUTRAL_ANKLE), to_sole)
        degrees = math.degrees(abs(to_sole)) - _NEUTRAL_ANKLE
        yield PictureAngle(far, degrees, shank + square, to_sole - square, _is_doubtful(pose, middle, far, heel, toe))


def _is_doubtful(pose: Pose, *names: str) -> bool:
    return any(pose.points[name].score < LOW_SCORE for name in names)


def _find_facing(placed: Mapping[str, Point2D]) -> int:
    """Return 1 for someone who faces the picture's right, -1 for its left, and 0 if that is not clear."""
    pointers = []
    trunks = []
    for side in ("left", "right"):
        for back, front in ((f"{side}_heel", f"{side}_toe"), (f"{side}_ear", "nose")):
            if back in placed and front in placed:
                pointers.append(placed[front][0] - placed[back][0])
        if f"{side}_shoulder" in placed and f"{side}_hip" in placed:
            trunks.append(math.dist(placed[f"{side}_shoulder"], placed[f"{side}_hip"]))
    if not (pointers and trunks):
        return 0
    reach = sum(pointers) / len(pointers)
    return int(math.copysign(1, reach)) if abs(reach) > _MIN_FACING * max(trunks) else 0
