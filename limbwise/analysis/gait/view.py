"""Tell from where a person is seen, which decides what can be measured, and how large a pixel is on them."""

from enum import Enum, auto

import numpy as np

from limbwise.analysis.gait.filtering import fit_local_line
from limbwise.analysis.gait.heading import estimate_heading
from limbwise.arrays import Floats
from limbwise.core.trajectories import LEGS, Side, Trajectories
from limbwise.core.vectors import finite_median

MAX_SIDE_DEGREES = 25
"""Up to this far from side-on, gait is measured in the picture rather than in 3D."""
MAX_OBLIQUE_DEGREES = 70
_MAX_COURSE_DEGREES = 15
"""A lens twice as long as we assume makes the course seem half as oblique."""
_MAX_OVERRULED_DEGREES = 60
"""Someone who faces the camera more than this and crosses the picture is stepping sideways."""
_MAX_SHOULDER_SPREAD = 0.5
"""In trunk lengths. Shoulders that lie further apart than this in a flat recording are not seen from the side."""
_TRUNK_PER_HEIGHT = 0.288
_LEG_PER_HEIGHT = 0.491
"""From hip to shoulder, and from hip to ankle, as fractions of stature (Drillis and Contini, 1966)."""


class Viewpoint(Enum):
    """Where the camera stands."""

    SIDE = auto()
    OBLIQUE = auto()
    FRONT = auto()
    """Or behind."""
    ALL_ROUND = auto()
    """A laboratory's markers in 3D."""

    @classmethod
    def from_degrees(cls, degrees: float) -> "Viewpoint":
        """Return the viewpoint that is this far from side-on."""
        if degrees <= MAX_SIDE_DEGREES:
            return cls.SIDE
        return cls.OBLIQUE if degrees <= MAX_OBLIQUE_DEGREES else cls.FRONT

    @classmethod
    def from_markers(cls, paths: Trajectories) -> "Viewpoint":
        """Return the viewpoint of a marker file, which may have been made from one camera."""
        if not paths.is_2d:
            return cls.ALL_ROUND
        spread = abs(paths.trajectory("left_shoulder") - paths.trajectory("right_shoulder"))[:, 0]
        trunk = np.linalg.norm(paths.midpoint("shoulder") - paths.midpoint("hip"), axis=1)
        return cls.FRONT if finite_median(spread) > _MAX_SHOULDER_SPREAD * finite_median(trunk) else cls.SIDE


def measure_view(paths_3d: Trajectories, course_degrees: Floats) -> Floats:
    """Return the degrees from side-on at each sample, from how much the person faces towards or away from us.

    Near side-on, the 3D pose rests on a guess at the hidden hip, so a course straight across the picture overrules it.
    """
    facing = np.degrees(np.arcsin(abs(estimate_heading(paths_3d)[:, 2]).clip(0, 1)))
    is_across = (abs(course_degrees) < _MAX_COURSE_DEGREES) & (facing < _MAX_OVERRULED_DEGREES)
    return np.where(is_across, abs(course_degrees), facing)


def find_nearer_side(paths_3d: Trajectories) -> Side:
    """Return the side that is mostly turned to the camera."""
    return "right" if finite_median(estimate_heading(paths_3d)[:, 0]) > 0 else "left"


def scale_by_height(paths: Trajectories, height: float, viewpoint: Viewpoint) -> Floats:
    """Return metres per pixel at each sample, from the length of the trunk and a leg. An intact leg is preferred.

    From the front the legs are foreshortened, so only the trunk counts.
    """
    trunk_pixels = np.linalg.norm(paths.midpoint("shoulder") - paths.midpoint("hip"), axis=1)
    if viewpoint is Viewpoint.FRONT:
        return _divide_smoothly(_TRUNK_PER_HEIGHT * height, trunk_pixels, paths.fps)
    lengths = {}
    for side, leg in LEGS.items():
        hip, knee, _ = paths.limb_chain(leg)
        lengths[side] = np.linalg.norm(knee - hip, axis=1) + np.linalg.norm(paths.foot(side) - knee, axis=1)
    intact = [length for side, length in lengths.items() if paths.first_well_seen(f"{side}_ankle")]
    leg_pixels = np.mean(intact or list(lengths.values()), 0)
    return _divide_smoothly((_TRUNK_PER_HEIGHT + _LEG_PER_HEIGHT) * height, trunk_pixels + leg_pixels, paths.fps)


def _divide_smoothly(metres: float, pixels: Floats, fps: float) -> Floats:
    return fit_local_line(metres / np.where(pixels > 0, pixels, np.nan), sigma=fps)
