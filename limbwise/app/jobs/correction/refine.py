"""Spread all of a video's labels to the frames round them, as the window does for each correction."""

from limbwise.app.jobs.correction.requests import RefineRequest
from limbwise.app.jobs.inference.spreading import spread_labels
from limbwise.app.jobs.runtime.results import Job
from limbwise.store.project import Project


def refine(request: RefineRequest) -> Job[int]:
    """Return how many poses changed."""
    changed = 0
    with Project(request.project) as project:
        if not project.photographs.decide(request.video):
            everywhere = range(project.videos.get(request.video).frame_count)
            for track in project.people.tracks(request.video):
                changed += yield from spread_labels(project, track, everywhere)
    return changed
