"""What a project remembers of each video outside its history: its scene cuts, and how far labelling has come."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from limbwise.store.db.settings import scene_cuts_setting
from limbwise.store.project import Project
from limbwise.store.tables.poses import Coverage
from limbwise.store.tables.videos import Video


def read_stored_cuts(project: Project, video: int) -> list[int] | None:
    """Return the first frame of each new scene, or None if the video has not been searched yet."""
    stored: list[int] | None = project.setting(scene_cuts_setting(video))
    return stored


def store_cuts(project: Project, video: int, frames: list[int]) -> None:
    project.set_setting(scene_cuts_setting(video), frames)


def record_progress(project: Project, video: Video) -> None:
    """Keep how many of a video's frames have anything, and how many labels, for the list of videos."""
    frames = range(video.frame_count)
    covered = [project.poses.coverage(track.id, frames) for track in project.people.tracks(video.id)]
    project.set_setting(f"progress of {video.id}", count_progress([*covered, project.poses.loose_coverage(video)]))


def count_progress(coverages: Sequence[NDArray[np.uint8]]) -> tuple[int, int]:
    best = np.max(coverages, axis=0)
    return int(np.count_nonzero(best)), int(np.count_nonzero(best == Coverage.LABELLED))
