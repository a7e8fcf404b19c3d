"""Detect foot strikes and foot offs, in walking and in running.

An event lies near the point at which a foot turns back against the pelvis. It is timed by the heel for a strike and by
the toe for a foot off, or else by the ankle, when that point's speed passes a certain fraction of its usual one.
"""

from collections.abc import Iterable, Mapping
from functools import cache
from typing import Literal

import numpy as np

from limbwise.analysis.gait.activity import Activity, classify_reversals
from limbwise.analysis.gait.filtering import differentiate
from limbwise.analysis.gait.swings import MAX_DELAY_SECONDS, FootMotion, Reversal
from limbwise.arrays import Floats
from limbwise.core.trajectories import LEGS, EventKind, GaitEvent, Side, Trajectories

FootPart = Literal["sole", "ankle"]
"""The sole is the heel for a strike, and the toe or a blade's tip for a foot off."""
SpeedFractions = Mapping[tuple[EventKind, FootPart], float]
"""A speed is positive in the direction that the foot takes after the event: backwards for a strike."""

WALKING_FRACTIONS: SpeedFractions = {
    ("strike", "sole"): 0.6,
    ("strike", "ankle"): 0.6,
    ("off", "sole"): -0.1,
    ("off", "ankle"): 0.3,
}
"""Of the point's root mean square speed against the pelvis. benchmarks/marker_files.py fits them."""
_RUNNING_FRACTIONS: SpeedFractions = {
    ("strike", "sole"): 0.15,
    ("strike", "ankle"): 0.25,
    ("off", "sole"): -0.85,
    ("off", "ankle"): -0.5,
}
"""Of the ground's speed against the pelvis. A runner's foot leaves the ground well before it turns back."""
_SLOW_WALK_FRACTION = 0.8
"""Of the ground's speed. A slow walker's swing is so much quicker than it that the usual threshold is never met."""
_LANDED_FRACTION = 0.9
"""A runner's foot has surely landed when it has this fraction of the ground's speed."""
_LANDED_HEIGHT = 0.03
_LANDED_DESCENT = 0.15
"""A point has landed when it is this near to its lowest, and falls no faster than this, in leg lengths and seconds."""
_SPEED_WINDOW_SECONDS = 0.6
"""The usual speed is measured this far on either side of a turning point."""
_MAX_DISAGREEMENT_SECONDS = 0.12
"""A heel or a toe that puts an event further than this from where the ankle does is misplaced."""
_SAME_EVENT_SECONDS = 0.25
"""An event that a user placed or deleted replaces any that was detected this near to it."""


def find_events(paths: Trajectories, walking_fractions: SpeedFractions = WALKING_FRACTIONS) -> list[GaitEvent]:
    """Return both feet's events in order of time. `paths` must be filtered already."""
    motion = FootMotion(paths)
    timer = _EventTimer(motion, walking_fractions)
    events = []
    for reversal, activity in zip(motion.reversals, classify_reversals(motion), strict=False):
        if (sample := timer.time_event(reversal, activity)) is not None:
            events.append(GaitEvent(paths.start + sample / paths.fps, reversal.side, reversal.kind))
    return sorted(events)


def apply_event_edits(
    detected: Iterable[GaitEvent], placed: Iterable[GaitEvent], removed: Iterable[GaitEvent]
) -> list[GaitEvent]:
    """Return the events in order. Those that a user placed always stand, and those that they deleted stay away."""
    placed = list(placed)
    edits = [*placed, *removed]

    def is_replaced(event: GaitEvent) -> bool:
        alike = (edit for edit in edits if (edit.side, edit.kind) == (event.side, event.kind))
        return any(abs(edit.time - event.time) < _SAME_EVENT_SECONDS for edit in alike)

    return sorted([*placed, *(event for event in detected if not is_replaced(event))])


class _EventTimer:
    """Times the event that goes with each reversal of a foot. Times are samples, with decimals."""

    def __init__(self, motion: FootMotion, walking_fractions: SpeedFractions) -> None:
        self._paths = motion.paths
        self._leg_length = motion.leg_length
        self._walking_fractions = walking_fractions
        self._measure_speed = cache(motion.measure_speed)
        self._name_points = cache(self._find_point_names)
        self._max_delay = round(MAX_DELAY_SECONDS * self._paths.fps)

    def time_event(self, reversal: Reversal, activity: Activity) -> float | None:
        time_by = self._time_running if activity is Activity.RUNNING else self._time_walking
        names = self._name_points(reversal.side, reversal.kind)
        times = {part: time_by(reversal, name, part) for part, name in names.items()}
        by_sole, by_ankle = times.get("sole"), times.get("ankle")
        if by_ankle is None and "ankle" in names and self._has_landed_already(reversal, names["ankle"]):
            return None
        if by_sole is None or by_ankle is None:
            return by_ankle if by_sole is None else by_sole
        return by_sole if abs(by_sole - by_ankle) < _MAX_DISAGREEMENT_SECONDS * self._paths.fps else by_ankle

    def _has_landed_already(self, reversal: Reversal, ankle: str) -> bool:
        """Say whether a recording, or a part of it, begins with the ankle going backwards, and so in stance."""
        speed = np.r_[np.nan, self._measure_speed(ankle)]
        return reversal.kind == "strike" and bool(np.isnan(speed[reversal.sample]) and speed[reversal.sample + 1] < 0)

    def _find_point_names(self, side: Side, kind: EventKind) -> dict[FootPart, str]:
        """A foot that has no ankle is timed by the point that it steps by, as if that were one."""
        leg = LEGS[side]
        heel, toe = leg.foot_points
        sole = (
            self._paths.first_well_seen(heel) if kind == "strike" else self._paths.first_well_seen(toe, leg.device_tip)
        )
        foot = self._paths.foot_name(side)
        names: dict[FootPart, str] = {}
        if sole:
            names["sole"] = sole
        if foot and foot != sole:
            names["ankle"] = foot
        return names

    def _time_walking(self, reversal: Reversal, name: str, part: FootPart) -> float | None:
        speed = self._measure_speed(name)
        if np.isnan(speed[reversal.sample]):
            return None
        window = round(_SPEED_WINDOW_SECONDS * self._paths.fps)
        usual = np.sqrt(np.nanmean(speed[max(reversal.sample - window, 0) : reversal.sample + window + 1] ** 2))
        time = self._find_crossing(reversal, speed, self._walking_fractions[reversal.kind, part] * usual)
        if time is not None or reversal.kind == "off":
            return time
        following = speed[reversal.sample : reversal.sample + self._max_delay + 1]
        ground = -following.min() if len(following) > self._max_delay else np.nan
        return self._find_crossing(reversal, speed, _SLOW_WALK_FRACTION * ground) if ground > 0 else None

    def _time_running(self, reversal: Reversal, name: str, part: FootPart) -> float | None:
        speed = self._measure_speed(name)
        if np.isnan(speed[reversal.sample]):
            return None
        window = round(_SPEED_WINDOW_SECONDS * self._paths.fps)
        ground = -float(np.nanmin(speed[max(reversal.sample - window, 0) : reversal.sample + window + 1]))
        time = self._find_crossing(reversal, speed, _RUNNING_FRACTIONS[reversal.kind, part] * ground)
        if time is None or (reversal.kind, part) != ("strike", "sole"):
            return time
        latest = self._find_crossing(reversal, speed, _LANDED_FRACTION * ground)
        if latest is None:
            return time
        landings = [self._find_landing(point, time, latest) for point in LEGS[reversal.side].foot_points]
        return min(landings)

    def _find_landing(self, name: str, earliest: float, latest: float) -> float:
        """Return when, within these limits, a heel or a toe stops falling near the ground. Runners land on either."""
        first = max(int(earliest) - 1, 0)
        height = self._paths.trajectory(name)[first : first + self._max_delay + 3, 1] / self._leg_length
        if np.isnan(height).any():
            return latest
        descent = -differentiate(height, self._paths.fps)
        # It is under 1 where both conditions hold.
        aloft = np.maximum((height - height.min()) / _LANDED_HEIGHT, descent / _LANDED_DESCENT)
        landed = np.flatnonzero(aloft <= 1)
        if not len(landed):
            return latest
        landing = first + _interpolate_crossing(-aloft, int(landed[0]), -1) if landed[0] else earliest
        return float(np.clip(landing, earliest, latest))

    def _find_crossing(self, reversal: Reversal, forward_speed: Floats, threshold: float) -> float | None:
        """Return when the speed next rises through a threshold or, if it is above at the reversal, when it last did."""
        first = max(reversal.sample - self._max_delay, 0)
        speed = forward_speed[first : reversal.sample + self._max_delay + 1] * (1 if reversal.kind == "off" else -1)
        middle = reversal.sample - first
        crossings = np.flatnonzero((speed[:-1] < threshold) & (speed[1:] >= threshold)) + 1
        nearest = (
            crossings[crossings <= middle][-1:] if speed[middle] >= threshold else crossings[crossings > middle][:1]
        )
        return first + _interpolate_crossing(speed, int(nearest[0]), threshold) if len(nearest) else None


def _interpolate_crossing(values: Floats, after: int, threshold: float) -> float:
    """Return where the values rise through the threshold, just before the sample `after`."""
    return float(after - (values[after] - threshold) / (values[after] - values[after - 1]))
