"""What a reader should know of a recording. A remark never stands in for leaving out a wrong figure."""

import itertools

from limbwise.analysis.gait.spatiotemporal import SpatiotemporalMeasures
from limbwise.analysis.gait.trial import GaitTrial
from limbwise.analysis.gait.view import Viewpoint
from limbwise.core.trajectories import SIDES
from limbwise.progress import format_count

_ADVISED_STRIDES_PER_SIDE = 5
_MAX_DOUBTFUL_FRACTION = 0.1
_MAX_STRIDE_TIME_CV_PERCENT = 12
_MAX_REPEATED_STRIKE_FRACTION = 0.1
_REPEATED_STRIKE_SECONDS = 2
"""Two strikes of one foot that are further apart than this have a pause between them."""


def list_remarks(
    trial: GaitTrial, gait: SpatiotemporalMeasures, viewpoint: Viewpoint, *, steps_backwards: bool
) -> list[str]:
    """Return sentences for the reader of the results."""
    remarks = list(trial.remarks)
    if trial.is_video and not trial.anatomy.declared:
        taken = "the limbs are as suggested" if trial.anatomy.is_inferred else "all limbs are taken to be intact"
        remarks.append(f"The anatomy is not declared, so {taken}.")
    if viewpoint is Viewpoint.OBLIQUE:
        remarks.append("The view is oblique, so angles and events come from poses that a model has lifted to 3D.")
    if steps_backwards and gait.strides:
        remarks.append("The person also steps backwards. Only the strides that go forwards are measured.")
    counts = [count for side in SIDES if (count := sum(stride.side == side for stride in gait.strides))]
    if counts and min(counts) < _ADVISED_STRIDES_PER_SIDE:
        remarks.append(
            f"A side has only {format_count(min(counts), 'whole stride')}. "
            f"Record {_ADVISED_STRIDES_PER_SIDE} or more a side to see how this person usually moves."
        )
    if _has_uneven_strides(gait) or _has_repeated_strikes(gait):
        remarks.append("The steps are irregular. Check the events, and that left and right are never swapped.")
    points = trial.point_counts
    if points and not points.placed + points.accepted:
        remarks.append("No person has checked the points. The model can take one leg for the other.")
    elif points and points.doubtful > _MAX_DOUBTFUL_FRACTION * points.total:
        remarks.append(f"The model doubts {points.doubtful:,} of the points, which no person has checked.")
    return remarks


def _has_uneven_strides(gait: SpatiotemporalMeasures) -> bool:
    variations = [
        100 * (gait.standard_deviation("stride_time", side) or 0) / (gait.mean("stride_time", side) or 1)
        for side in SIDES
    ]
    return max(variations) > _MAX_STRIDE_TIME_CV_PERCENT


def _has_repeated_strikes(gait: SpatiotemporalMeasures) -> bool:
    """Say whether one foot often strikes twice running, although both feet take steps."""
    strikes = [event for event in gait.events if event.kind == "strike"]
    repeats = sum(
        earlier.side == later.side and later.time - earlier.time < _REPEATED_STRIKE_SECONDS
        for earlier, later in itertools.pairwise(strikes)
    )
    return len({strike.side for strike in strikes}) > 1 and repeats > _MAX_REPEATED_STRIKE_FRACTION * len(strikes)
