"""Whether a new model has earned its place: its errors against the current one's, on held-out labels."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from limbwise.analysis.tables import Table
from limbwise.arrays import Floats
from limbwise.core.examples import Example
from limbwise.core.labels import PointProposal
from limbwise.core.skeleton import JOINT_GROUPS, NAMES

NEAREST, FURTHEST = 1.0, 25.0
"""Errors are held between these. An accepted label is the current model's own answer, which no other could match."""
_GAIN = 0.03
_WORSE_BY, _ENOUGH = 1.0, 5
_ALL = "All points"
_WORDS = {
    "ArmUp": "End above elbow",
    "ArmLow": "End below elbow",
    "LegUp": "End above knee",
    "LegLow": "End below knee",
}


def compute_errors(examples: Sequence[Example], poses: Sequence[Mapping[str, PointProposal]]) -> Floats:
    """Return poses x 25, in percent of the box's longer side, and NaN where there is no label."""
    errors = np.full((len(examples), len(NAMES)), np.nan)
    for row, (example, pose) in enumerate(zip(examples, poses, strict=True)):
        places = np.array([pose[name].place if name in pose else (np.inf, np.inf) for name in NAMES])
        size = max(example.box[2] - example.box[0], example.box[3] - example.box[1])
        distances = np.clip(100 * np.linalg.norm(places - example.points, axis=1) / size, NEAREST, FURTHEST)
        errors[row] = np.where(example.placed & ~example.absent, distances, np.nan)
    return errors


@dataclass(frozen=True)
class ModelComparison:
    current: str
    held_out: str
    groups: Mapping[str, tuple[int, float, float]]
    """For each: its labelled points, the current model's mean error, and the new one's."""
    worse: Sequence[str] = ()
    """The groups that are much worse, and not by a stray point or two."""

    @classmethod
    def from_errors(cls, current: str, held_out: str, old: Floats, new: Floats) -> Self:
        groups, worse = {}, []
        for title, names in {_ALL: NAMES, **JOINT_GROUPS}.items():
            if (counts := ~np.isnan(old) & np.isin(NAMES, names)).any():
                before, after, count = float(old[counts].mean()), float(new[counts].mean()), int(counts.sum())
                groups[title := _WORDS.get(title, title)] = count, round(before, 3), round(after, 3)
                noise = 2 * float((new - old)[counts].std()) / count**0.5
                if count >= _ENOUGH and title != _ALL and after - before > max(_WORSE_BY, before / 2, noise):
                    worse.append(title.lower())
        return cls(current, held_out, groups, worse)

    @classmethod
    def from_stored(cls, fields: Any) -> Self | None:
        """Read it from a model's header, which may be anyone's."""
        try:
            groups = {str(title): (int(n), float(old), float(new)) for title, (n, old, new) in fields["groups"].items()}
            worse = list(map(str, fields["worse"]))
            return cls(str(fields["current"]), str(fields["held_out"]), groups, worse) if groups[_ALL][1] > 0 else None
        except (KeyError, TypeError, ValueError, AttributeError):
            return None

    @property
    def is_better(self) -> bool:
        _, old, new = self.groups[_ALL]
        return new < old * (1 - _GAIN) and not self.worse

    @property
    def verdict(self) -> str:
        _, old, new = self.groups[_ALL]
        change = f"its error is {new:.1f} against {old:.1f}"
        if self.is_better:
            return f"The new model is better than {self.current}: {change}."
        cause = f"it is clearly worse at {', '.join(self.worse)}" if self.worse else change
        return f"The new model is no better than {self.current}: {cause}."

    def table(self) -> Table:
        rows = [(title, *figures) for title, figures in self.groups.items()]
        note = f"Mean error, in percent of the person's size. Held out: {self.held_out}."
        return Table("comparison", "Held-out error", ["Keypoints", "Labels", "Before", "New"], rows, note)
