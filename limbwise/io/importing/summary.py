"""`ImportSummary`: what an import took and what it left out, in words for the user."""

import itertools
from collections import Counter
from dataclasses import dataclass, field

from limbwise.io.bundle import ImportBundle
from limbwise.progress import format_count

_MAX_RUN_LISTED = 3


@dataclass
class ImportSummary:
    """It is filled in as the import goes."""

    bundle: ImportBundle
    tally: Counter[str] = field(default_factory=Counter)
    """The numbers of `poses` read, `labels` and `proposals` written, and labels `replaced` or `kept`."""
    videos: list[int] = field(default_factory=list)
    left_out: list[str] = field(default_factory=list)
    """The file's keypoint names that have none of ours."""
    is_layout_used: bool = False
    """Whether numbered points were named after the bundle's `point_order`."""
    to_confirm: list[str] = field(default_factory=list)
    """Each anatomy that was inferred, with whose it is."""
    contradictions: list[str] = field(default_factory=list)

    def summary(self) -> str:
        """Return one sentence about what was taken."""
        nouns = {"labels": "label", "proposals": "proposal", "replaced": "replacement"}
        taken = " and ".join(format_count(self.tally[key], noun) for key, noun in nouns.items() if self.tally[key])
        source = f"{self.bundle.path.name} ({self.bundle.kind})"
        return f"Took {taken or 'nothing new'} from {source}, which has {format_count(self.tally['poses'], 'pose')}."

    def details(self) -> list[str]:
        """Return a sentence for each thing that was skipped, guessed or contradicted."""
        bundle = self.bundle
        lines = [bundle.point_order.describe()] if bundle.point_order and self.is_layout_used else []
        lines += bundle.describe_skipped()
        if self.left_out:
            lines.append(f"Skipped the points with these names: {_join_names(self.left_out)}.")
        if self.tally["kept"]:
            lines.append(f"Kept {format_count(self.tally['kept'], 'label')} of the project's, where the file differs.")
        lines += bundle.notes
        lines += [f"Anatomy inferred: {anatomy}." for anatomy in self.to_confirm]
        lines += [f"Contradiction: {sentence}" for sentence in bundle.contradictions + self.contradictions]
        return lines


def _join_names(names: list[str]) -> str:
    """List the names, with a long run such as a face's 68 points as "face_0 to face_67"."""
    listed = []
    for _, group in itertools.groupby(names, lambda name: name.rstrip("0123456789") or name):
        run = list(group)
        listed += [f"{run[0]} to {run[-1]}"] if len(run) > _MAX_RUN_LISTED else run
    return ", ".join(listed)
