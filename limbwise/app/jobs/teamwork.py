"""Hand videos out, and compare a project that has come back."""

from limbwise.annotation.outputs import write_folder
from limbwise.annotation.store.merge_plan import Merge
from limbwise.annotation.store.project import Project
from limbwise.app.jobs.answers import Task
from limbwise.app.jobs.messages import Compare, HandOut
from limbwise.errors import LimbwiseError


def hand_out(request: HandOut) -> Task[None]:
    """The new project appears whole, or not at all."""
    out = request.out
    if out.exists():
        raise LimbwiseError(f"{out}: already exists. Give the hand-out a new name.")
    # The hidden folder is beside the final one, so its paths to the videos hold there.
    with (
        Project(request.project) as source,
        write_folder(out) as partial,
        Project(partial, writable=True, staged=True) as new,
    ):
        yield from new.team.fill_from(source.team, request.videos)


def compare(request: Compare) -> Task[Merge]:
    with Project(request.project) as ours, Project(request.other) as theirs:
        return (yield from ours.team.compare(theirs.team))
