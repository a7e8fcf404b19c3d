"""Choose and group the frames that tracking works on."""

import itertools
from collections.abc import Iterable

from limbwise.errors import LimbwiseError
from limbwise.store.project import Project


def select_frames_to_track(project: Project, video_id: int, requested: range) -> list[int]:
    """Return the requested frames that lie in a kept segment. There must be some."""
    video = project.videos.get(video_id)
    frames = project.curation.frames_in_segments(video, requested)
    if not frames:
        raise LimbwiseError(
            f"{video.name}: frames {requested[0]} to {requested[-1]} are all left out, so there is nothing to track. "
            "Keep them first, or choose other frames."
        )
    return frames


def detection_frames(frames: range, gap: int) -> list[int]:
    """Return the frames in which to look for people: one in every `gap`, and the last."""
    return sorted({*frames[::gap], frames[-1]})


def group_into_runs(frames: Iterable[int]) -> list[range]:
    """Group frames into ascending runs of consecutive ones."""
    runs = []
    for _, run in itertools.groupby(enumerate(sorted(frames)), lambda numbered: numbered[1] - numbered[0]):
        members = [frame for _, frame in run]
        runs.append(range(members[0], members[-1] + 1))
    return runs
