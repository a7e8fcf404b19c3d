"""Look at a folder's pictures, to tell photographs from the frames of a video."""

from limbwise.app.jobs.runtime.results import Task
from limbwise.app.jobs.videos.requests import ComparePicturesRequest
from limbwise.progress import Progress
from limbwise.store.project import Project


def compare_pictures(request: ComparePicturesRequest) -> Task[bool | None]:
    yield Progress("Comparing the pictures")
    with Project(request.project) as project:
        return project.photographs.decide(request.video)
