"""Read the gait laboratories' walks, and match detected gait events to the laboratories' own."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from limbwise.analysis.gait.events import WALKING_FRACTIONS, FootPart, SpeedFractions, find_events
from limbwise.analysis.gait.filtering import find_runs, lowpass_filter
from limbwise.arrays import Floats
from limbwise.core.trajectories import EVENT_KINDS, EventKind, GaitEvent, Side, Trajectories
from limbwise.io.formats.marker_file import read_marker_file

MAX_MATCH_SECONDS = 0.2
VIDEO_FPS = 30
_CANDIDATE_FRACTIONS = np.arange(-0.5, 0.95, 0.1).round(1).tolist()
_LOADED_NEWTONS = 20
_PLATE_COLUMNS: dict[Side, str] = {"right": "ground_force_vy", "left": "1_ground_force_vy"}
_MIN_PHASE_SECONDS = 0.1
"""A plate that is loaded or unloaded for less than this is only ringing."""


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


def read_plate_trial(folder: Path, name: str) -> LaboratoryWalk:
    """Read one of OpenSim's treadmill trials, with an event wherever a plate's vertical force passes 20 N."""
    paths = read_marker_file(folder / f"{name}.trc", {}).paths
    titles, *rows = (folder / f"{name}-forces.mot").read_text().partition("endheader")[2].strip().splitlines()
    columns = dict(zip(titles.split(), np.loadtxt(rows).T, strict=True))
    times = columns["time"]
    events = []
    for side, title in _PLATE_COLUMNS.items():
        force = columns[title]
        for run in find_runs(force > _LOADED_NEWTONS):
            is_cut = run.start == 0 or run.stop == len(force)
            if times[run.stop - 1] - times[run.start] < _MIN_PHASE_SECONDS and not is_cut:
                continue
            for kind, after in zip(EVENT_KINDS, (run.start, run.stop), strict=True):
                if 0 < after < len(force):
                    share = (_LOADED_NEWTONS - force[after - 1]) / (force[after] - force[after - 1])
                    events.append(GaitEvent(times[after - 1] + share * (times[after] - times[after - 1]), side, kind))
    inside = sorted(event for event in events if event.time <= paths.times[-1])
    return LaboratoryWalk(name, paths, inside, angles={}, figures={})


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


def fit_speed_fractions(walks: Sequence[LaboratoryWalk]) -> tuple[dict[str, SpeedFractions], SpeedFractions]:
    """Return each person's fractions as fitted to all the other people, and the fractions fitted to everyone."""
    inputs: dict[FootPart, list[Trajectories]] = {
        "sole": [lowpass_filter(walk.resample(VIDEO_FPS, without=("shoulder", "ankle"))) for walk in walks],
        "ankle": [lowpass_filter(walk.resample(VIDEO_FPS)) for walk in walks],
    }
    detected = {
        (part, fraction): [find_events(paths, dict.fromkeys(WALKING_FRACTIONS, fraction)) for paths in recordings]
        for part, recordings in inputs.items()
        for fraction in _CANDIDATE_FRACTIONS
    }

    def fit(kind: EventKind, part: FootPart, left_out: str | None) -> float:
        def error(fraction: float) -> float:
            pairs = zip(walks, detected[part, fraction], strict=True)
            return match_events(
                [(walk, events) for walk, events in pairs if walk.person != left_out], kind
            ).milliseconds

        return float(min(_CANDIDATE_FRACTIONS, key=error))

    def fit_all(left_out: str | None) -> SpeedFractions:
        return {(kind, part): fit(kind, part, left_out) for kind, part in WALKING_FRACTIONS}

    return {person: fit_all(person) for person in {walk.person for walk in walks}}, fit_all(None)
