"""Read the gait laboratories' walks, and match detected gait events to the laboratories' own."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from limbwise.analysis.gait.events import find_events
from limbwise.analysis.gait.filtering import lowpass_filter
from limbwise.arrays import Floats
from limbwise.core.trajectories import EVENT_KINDS, EventKind, GaitEvent, Trajectories

MAX_MATCH_SECONDS = 0.2
VIDEO_FPS = 30
EventConstants = dict[EventKind, float]
"""The two constants of `find_events`."""
_CANDIDATE_CONSTANTS = np.arange(0.05, 0.96, 0.05).tolist()


@dataclass(frozen=True)
class LaboratoryWalk:
    """One walk's joint paths in metres, with the laboratory's own events, angles in degrees, and measures."""

    person: str
    paths: Trajectories
    events: list[GaitEvent]
    angles: dict[str, Floats]
    figures: dict[str, Floats]

    def resample(self, fps: float, without: Sequence[str] = ("heel", "toe", "shoulder")) -> Trajectories:
        """Return the paths at a video's frame rate."""
        times = np.arange(0, self.paths.times[-1], 1 / fps)
        points = {
            name: np.stack([np.interp(times, self.paths.times, axis) for axis in path.T], 1)
            for name, path in self.paths.points.items()
            if not name.endswith(tuple(without))
        }
        return replace(self.paths, points=points, fps=fps)

    @property
    def side_on(self) -> float:
        """The azimuth in radians of a camera that sees them walk from left to right."""
        pelvis = self.paths.midpoint("hip")
        x, _, z = pelvis[-1] - pelvis[0]
        return float(np.arctan2(-z, x))

    def angle_error(self, name: str, found: Floats, times: Floats) -> float:
        """Return the mean absolute difference in degrees from the laboratory's angle."""
        return float(np.nanmean(abs(found - np.interp(times, self.paths.times, self.angles[name]))))


def read_walks(folder: Path) -> list[LaboratoryWalk]:
    return [_read_walk(path) for path in sorted(folder.glob("*.npz"))]


def _read_walk(path: Path) -> LaboratoryWalk:
    with np.load(path) as file:
        points = dict(zip(file["names"].tolist(), file["joints"].astype(float).swapaxes(0, 1), strict=True))
        events = zip(*(file[f"event_{part}"].tolist() for part in ("time", "side", "kind")), strict=True)
        return LaboratoryWalk(
            person=path.stem[:3],
            paths=Trajectories(points, float(file["rate"])),
            events=[GaitEvent(time, side, kind) for time, side, kind in events],
            angles=dict(zip(file["angle_names"].tolist(), file["angles"].T, strict=True)),
            figures={key.removeprefix("lab_"): file[key] for key in file if key.startswith("lab_")},
        )


@dataclass(frozen=True)
class EventMatch:
    """The errors in seconds of the events that matched, and the counts of those that did not."""

    errors: list[float]
    missed: int
    false: int

    @property
    def found_share(self) -> float:
        return len(self.errors) / (len(self.errors) + self.missed)

    @property
    def false_share(self) -> float:
        return self.false / max(len(self.errors) + self.false, 1)

    @property
    def milliseconds(self) -> float:
        return 1000 * float(np.mean(np.abs(self.errors)))


def match_events(pairs: Iterable[tuple[LaboratoryWalk, list[GaitEvent]]], kind: str) -> EventMatch:
    """Give each of the laboratory's events the nearest detected one of its side and kind, within 200 ms.

    A detected event counts as false only within the stretch of time that the laboratory labelled.
    """
    errors = []
    missed = false = 0
    for walk, events in pairs:
        unmatched = [event for event in events if event.kind == kind]
        for label in (event for event in walk.events if event.kind == kind):
            same_side = [event for event in unmatched if event.side == label.side]
            nearest = min(same_side, key=lambda event: abs(event.time - label.time), default=None)
            if nearest and abs(nearest.time - label.time) <= MAX_MATCH_SECONDS:
                unmatched.remove(nearest)
                errors.append(nearest.time - label.time)
            else:
                missed += 1
        false += sum(walk.events[0].time <= event.time <= walk.events[-1].time for event in unmatched)
    return EventMatch(errors, missed, false)


def fit_event_constants(walks: Sequence[LaboratoryWalk]) -> tuple[dict[str, EventConstants], EventConstants]:
    """Return each person's constants as fitted to all the other people, and the constants fitted to everyone."""
    filtered = [(walk, lowpass_filter(walk.resample(VIDEO_FPS))) for walk in walks]
    detected = {
        constant: [(walk, find_events(paths, dict.fromkeys(EVENT_KINDS, constant))) for walk, paths in filtered]
        for constant in _CANDIDATE_CONSTANTS
    }

    def fit(kind: EventKind, left_out: str | None) -> float:
        def error(constant: float) -> float:
            others = [(walk, events) for walk, events in detected[constant] if walk.person != left_out]
            return match_events(others, kind).milliseconds

        return float(min(detected, key=error))

    by_person = {walk.person: {kind: fit(kind, walk.person) for kind in EVENT_KINDS} for walk in walks}
    return by_person, {kind: fit(kind, None) for kind in EVENT_KINDS}
