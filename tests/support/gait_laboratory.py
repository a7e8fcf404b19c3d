"""The gait laboratories' walks, and how well events match theirs."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from limbwise.arrays import Floats
from limbwise.core.trajectories import GaitEvent, Trajectories

NEAR = 0.2


@dataclass(frozen=True)
class LaboratoryWalk:
    person: str
    paths: Trajectories
    events: list[GaitEvent]
    angles: dict[str, Floats]
    figures: dict[str, Floats]

    def at(self, rate: float, without: Sequence[str] = ("heel", "toe", "shoulder")) -> Trajectories:
        times, own = np.arange(0, self.paths.times[-1], 1 / rate), self.paths.times
        points = {
            name: np.stack([np.interp(times, own, axis) for axis in path.T], 1)
            for name, path in self.paths.points.items()
            if not name.endswith(tuple(without))
        }
        return replace(self.paths, points=points, fps=rate)

    @property
    def side_on(self) -> float:
        """The azimuth of a camera that sees them walk from left to right."""
        x, _, z = self.paths.midpoint("hip")[-1] - self.paths.midpoint("hip")[0]
        return float(np.arctan2(-z, x))

    def angle_error(self, name: str, found: Floats, times: Floats) -> float:
        return float(np.nanmean(abs(found - np.interp(times, self.paths.times, self.angles[name]))))


def read_walks(folder: Path) -> list[LaboratoryWalk]:
    walks = []
    for path in sorted(folder.glob("*.npz")):
        with np.load(path) as file:
            points = dict(zip(file["names"].tolist(), file["joints"].astype(float).swapaxes(0, 1), strict=True))
            events = list(map(GaitEvent, *(file[f"event_{part}"].tolist() for part in ("time", "side", "kind"))))
            angles = dict(zip(file["angle_names"].tolist(), file["angles"].T, strict=True))
            figures = {key.removeprefix("lab_"): file[key] for key in file if key.startswith("lab_")}
            walks.append(
                LaboratoryWalk(path.stem[:3], Trajectories(points, float(file["rate"])), events, angles, figures)
            )
    return walks


@dataclass(frozen=True)
class EventMatch:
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
    """Each label takes the nearest event of its side and kind within 200 ms. Beyond the labels, none is false."""
    errors, missed, false = [], 0, 0
    for walk, events in pairs:
        spare = [event for event in events if event.kind == kind]
        for label in (event for event in walk.events if event.kind == kind):
            near = [e for e in spare if e.side == label.side and abs(e.time - label.time) <= NEAR]
            missed += not near
            for best in sorted(near, key=lambda event: abs(event.time - label.time))[:1]:
                spare.remove(best)
                errors.append(best.time - label.time)
        false += sum(walk.events[0].time <= event.time <= walk.events[-1].time for event in spare)
    return EventMatch(errors, missed, false)
