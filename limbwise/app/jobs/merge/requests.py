"""Requests for the merge jobs. The window imports these, so each imports its job only when started."""

from dataclasses import dataclass
from pathlib import Path

from limbwise.app.jobs.runtime.request import Request
from limbwise.app.jobs.runtime.results import Task
from limbwise.store.merge.plan import MergePlan


@dataclass(frozen=True)
class HandOutRequest(Request[None]):
    """Make a new project of these videos, for a colleague to work on."""

    project: Path
    out: Path
    videos: tuple[int, ...]

    def start(self) -> Task[None]:
        from limbwise.app.jobs.merge.teamwork import hand_out

        return hand_out(self)


@dataclass(frozen=True)
class MergePreviewRequest(Request[MergePlan]):
    """Work out what merging `other` into `project` would do, without changing either."""

    project: Path
    other: Path

    def start(self) -> Task[MergePlan]:
        from limbwise.app.jobs.merge.teamwork import preview_merge

        return preview_merge(self)
