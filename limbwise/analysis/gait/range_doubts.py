"""Decide which of the limbs' ranges of motion a recording does not support."""

from collections.abc import Iterator, Mapping

from limbwise.analysis.gait import support
from limbwise.analysis.gait.angles import LEG_ANGLES
from limbwise.analysis.gait.omissions import Cause
from limbwise.analysis.gait.range_of_motion import RangeOfMotion
from limbwise.analysis.gait.spatiotemporal import MeasureKey
from limbwise.analysis.gait.view import Viewpoint, find_nearer_side
from limbwise.core.trajectories import SIDES, Side

_FLEXIONS = ("hip", "knee", "thigh", "residual_leg")
_ARM_ANGLES = ("shoulder", "elbow", "residual_arm")
_MAX_ANKLE_SD = 10
"""In degrees, between strides. Blur at toe-off alone can give 7."""
_UNSTEADY_ANKLE = Cause(
    "The ankle's extremes vary too much between strides to be trusted.",
    "Measure only steady strides, or place the heel and toe.",
)
_OBLIQUE_ARM = Cause(
    "From this angle, unchecked points can miss an arm's extremes by 20° or more.",
    "Film from the side, or check and accept the poses.",
)


def doubt_ranges(
    evidence: support.Evidence,
    left_out: Mapping[MeasureKey, Cause],
    ranges: Mapping[tuple[str, str], RangeOfMotion | None],
    *,
    has_strides: bool,
) -> dict[tuple[str, str], Cause]:
    """Return a cause for each joint and side that is doubted. `left_out` has those of the gait measures."""
    trial = evidence.trial
    is_oblique = evidence.viewpoint is Viewpoint.OBLIQUE

    def list_rules(side: Side) -> Iterator[support.Rule]:
        yield evidence.are_legs_confused, LEG_ANGLES, support.CONFUSED
        peak_doubt = left_out.get(("knee_swing_peak", side))
        yield peak_doubt is support.STRAYING_LEG, LEG_ANGLES, support.STRAYING_LEG
        yield peak_doubt is support.UNSTEADY_KNEE, ("knee", "ankle"), support.UNSTEADY_KNEE
        yield is_oblique and has_strides and trial.is_mostly_proposed, _FLEXIONS, support.OBLIQUE_PEAKS
        yield is_oblique and not has_strides and side == find_nearer_side(evidence.paths), _FLEXIONS, support.NEARER_LEG
        yield is_oblique and trial.is_mostly_proposed, _ARM_ANGLES, _OBLIQUE_ARM
        if side in trial.followed_feet and (ankle := ranges.get(("ankle", side))):
            yield ankle.spread > _MAX_ANKLE_SD, ["ankle"], _UNSTEADY_ANKLE

    causes: dict[tuple[str, str], Cause] = {}
    for side in SIDES:
        for applies, joints, cause in list_rules(side):
            if applies:
                causes = {(joint, side): cause for joint in joints} | causes
    return causes
