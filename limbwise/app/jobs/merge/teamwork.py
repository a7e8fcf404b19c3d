"""Hand videos out, and compare a project that has come back."""

from limbwise.app.jobs.merge.requests import HandOutRequest, MergePreviewRequest
from limbwise.app.jobs.runtime.results import Task
from limbwise.errors import LimbwiseError
from limbwise.io.outputs import write_folder
from limbwise.store.merge.plan import MergePlan
from limbwise.store.project import Project


def hand_out(request: HandOutRequest) -> Task[None]:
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


def preview_merge(request: MergePreviewRequest) -> Task[MergePlan]:
    with Project(request.project) as ours, Project(request.other) as theirs:
        return (yield from ours.team.compare(theirs.team))
