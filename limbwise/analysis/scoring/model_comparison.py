"""Decide whether a newly trained model is better than the current one, from their errors on held-out labels."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from limbwise.analysis.tables import Table
from limbwise.arrays import Floats
from limbwise.core.examples import Example
from limbwise.core.labels import PointProposal
from limbwise.core.skeleton import DEVICE_POINTS, FOOT_POINTS, FULL_SKELETON, JOINT_GROUPS

# Errors are in percent of the longer side of the person's box.
_MIN_ERROR = 1.0
"""An accepted label is the current model's own answer, which no other model could match exactly."""
_MAX_ERROR = 25.0
_MIN_RELATIVE_GAIN = 0.03

# A group of keypoints is clearly worse if it has enough labels, and its error rises by more than all three margins.
_MIN_LABELS = 5
_ABSOLUTE_MARGIN = 1.0
_RELATIVE_MARGIN = 0.5
_STANDARD_ERRORS_MARGIN = 2

_ALL_POINTS = "All points"
_GROUPS = {_ALL_POINTS: FULL_SKELETON.names, **JOINT_GROUPS, "Prosthesis": DEVICE_POINTS, "Heel and toe": FOOT_POINTS}
_GROUP_TITLES = {
    "ArmUp": "End above elbow",
    "ArmLow": "End below elbow",
    "LegUp": "End above knee",
    "LegLow": "End below knee",
}


def compute_errors(examples: Sequence[Example], poses: Sequence[Mapping[str, PointProposal]]) -> Floats:
    """Return poses x `FULL_SKELETON`, in percent of the box's longer side, with NaN where there is no label."""
    errors = np.full((len(examples), len(FULL_SKELETON)), np.nan)
    for row, (labelled, pose) in enumerate(zip(examples, poses, strict=True)):
        example = labelled.with_skeleton(FULL_SKELETON)
        predicted = np.array([pose[name].place if name in pose else (np.inf, np.inf) for name in FULL_SKELETON])
        left, top, right, bottom = example.box
        distances = 100 * np.linalg.norm(predicted - example.points, axis=1) / max(right - left, bottom - top)
        errors[row] = np.where(example.placed & ~example.absent, distances.clip(_MIN_ERROR, _MAX_ERROR), np.nan)
    return errors


@dataclass(frozen=True)
class ModelComparison:
    """A new model's errors beside the current one's. It is stored in the new model's header, under these names."""

    current: str
    """The current model's name."""
    held_out: str
    """Which labels were held out, in words."""
    groups: Mapping[str, tuple[int, float, float]]
    """For each group of keypoints: its number of labels, the current model's mean error, and the new one's."""
    worse: Sequence[str] = ()
    """The groups in which the new model is clearly worse."""

    @classmethod
    def from_errors(cls, current: str, held_out: str, old: Floats, new: Floats) -> Self:
        """Compare two results of `compute_errors` on the same examples."""
        groups = {}
        worse = []
        for group, names in _GROUPS.items():
            is_counted = ~np.isnan(old) & FULL_SKELETON.mask(names)
            if not is_counted.any():
                continue
            title = _GROUP_TITLES.get(group, group)
            old_errors, new_errors = old[is_counted], new[is_counted]
            groups[title] = len(old_errors), round(float(old_errors.mean()), 3), round(float(new_errors.mean()), 3)
            if group != _ALL_POINTS and _is_clearly_worse(old_errors, new_errors):
                worse.append(title.lower())
        return cls(current, held_out, groups, worse)

    @classmethod
    def from_stored(cls, fields: Any) -> Self | None:
        """Read it from a model's header, which anyone may have written. Return None if it is not there, or unsound."""
        try:
            groups = {
                str(title): (int(count), float(old), float(new))
                for title, (count, old, new) in fields["groups"].items()
            }
            comparison = cls(str(fields["current"]), str(fields["held_out"]), groups, list(map(str, fields["worse"])))
            _, old_error, _ = groups[_ALL_POINTS]
        except (KeyError, TypeError, ValueError, AttributeError):
            return None
        return comparison if old_error > 0 else None

    @property
    def is_better(self) -> bool:
        """Whether the new model's mean error is enough lower, and no group of keypoints is clearly worse."""
        _, old, new = self.groups[_ALL_POINTS]
        return new < old * (1 - _MIN_RELATIVE_GAIN) and not self.worse

    @property
    def verdict(self) -> str:
        """The outcome in a sentence."""
        _, old, new = self.groups[_ALL_POINTS]
        change = f"its error is {new:.1f} against {old:.1f}"
        if self.is_better:
            return f"The new model is better than {self.current}: {change}."
        cause = f"it is clearly worse at {', '.join(self.worse)}" if self.worse else change
        return f"The new model is no better than {self.current}: {cause}."

    def table(self) -> Table:
        """Return both models' errors for each group of keypoints."""
        rows = [(title, *values) for title, values in self.groups.items()]
        note = f"Mean error, in percent of the person's size. Held out: {self.held_out}."
        return Table("comparison", "Held-out error", ["Keypoints", "Labels", "Before", "New"], rows, note)


def _is_clearly_worse(old: Floats, new: Floats) -> bool:
    """Say whether the errors on one group's labels rose by too much to blame on a stray point or two."""
    standard_error = float((new - old).std()) / len(old) ** 0.5
    margin = max(_ABSOLUTE_MARGIN, _RELATIVE_MARGIN * float(old.mean()), _STANDARD_ERRORS_MARGIN * standard_error)
    return len(old) >= _MIN_LABELS and float(new.mean()) - float(old.mean()) > margin
