"""Find a video's scene cuts, or read them from the project if they were found before."""

from contextlib import closing

from limbwise.app.jobs.runtime.results import Task
from limbwise.app.jobs.videos.requests import SceneCutsRequest
from limbwise.progress import Progress
from limbwise.store.project import Project
from limbwise.store.video_state import read_stored_cuts, store_cuts
from limbwise.video import scene_cuts
from limbwise.video.source import VideoSource

_FRAMES_PER_REPORT = 10


def find_cuts(request: SceneCutsRequest) -> Task[list[int]]:
    """Search a whole video."""
    with Project(request.project) as project:
        source = project.videos.source(request.video)
    return (yield from search_frames_for_cuts(source, range(len(source.index))))


def ensure_cuts_stored(project: Project, video: int) -> Task[None]:
    """Search a video once, so that its cuts are known even when the file is no longer at hand."""
    if read_stored_cuts(project, video) is None:
        source = project.videos.source(video)
        store_cuts(project, video, (yield from search_frames_for_cuts(source, range(len(source.index)))))


def find_cuts_within(project: Project, video: int, frames: range) -> Task[list[int]]:
    """Return the cuts among these frames. The answer is the same whether or not they were stored before."""
    stored = read_stored_cuts(project, video)
    if stored is None:
        return (yield from search_frames_for_cuts(project.videos.source(video), frames))
    return [cut for cut in stored if cut in frames]


def search_frames_for_cuts(source: VideoSource, frames: range) -> Task[list[int]]:
    """Decode these frames, and enough on either side to find exactly the cuts that a search of the whole would."""
    context = scene_cuts.NEIGHBOURS + 1
    decoded = range(max(frames.start - context, 0), min(frames.stop + context, len(source.index)))
    changes = []
    previous = None
    with closing(source.open_reader()) as reader:
        for done, frame in enumerate(decoded):
            if done % _FRAMES_PER_REPORT == 0:
                yield Progress("Looking for scene cuts", done, len(decoded))
            thumbnail = scene_cuts.make_thumbnail(reader.read(frame))
            if previous is not None:
                changes.append(scene_cuts.measure_change(previous, thumbnail))
            previous = thumbnail
    found = (decoded.start + offset for offset in scene_cuts.detect_cuts(changes))
    return [cut for cut in found if cut in frames]
