"""What a training run learns from: COCO sets, and the labels of projects."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

import numpy as np

from limbwise.arrays import Image
from limbwise.core.examples import Example, impossible_keypoints
from limbwise.core.labels import PointState
from limbwise.core.pose import Pose
from limbwise.core.skeleton import NAMES, STANDS_IN_FOR
from limbwise.errors import LimbwiseError
from limbwise.io.exporting import releases
from limbwise.io.exporting.splits import assign_splits
from limbwise.io.formats.coco.dataset import read_dataset
from limbwise.io.writer import ExportFilter, ExportFrame, iter_export_frames
from limbwise.store.project import Project
from limbwise.video.source import MultiVideoReader


@dataclass
class TrainingSet:
    name: str
    examples: list[Example] = field(default_factory=list)
    validation: list[Example] = field(default_factory=list)
    """Those that a release has set aside for it."""


def read_training_set(path: Path, pictures: MultiVideoReader) -> TrainingSet:
    result = TrainingSet(path.resolve().name)
    if path.is_dir():
        with Project(path) as project, project.transaction():
            for split, example in _labelled(project, pictures):
                (result.validation if split == "val" else result.examples).append(example)
    else:
        result.examples = [entry.example for entry in read_dataset(path) if entry.example.placed.any()]
    if not result.examples:
        raise LimbwiseError(f"{path}: has no labelled keypoints to learn from. Proposals count once they are accepted.")
    return result


def build_example(shot: ExportFrame, pose: Pose, picture: Callable[[], Image]) -> Example:
    """The box only frames the crop, as it will when the model is used, so a proposed one serves."""
    own, track = np.isin(NAMES, list(pose.placed)), pose.track
    absent = np.array([track.anatomy.declared and name not in pose.points for name in NAMES]) | impossible_keypoints(
        own
    )
    places = {STANDS_IN_FOR[name]: place for name, place in pose.placed.items() if name in STANDS_IN_FOR} | pose.placed
    states = np.array([pose.state(name) for name in NAMES])
    return Example(
        *(picture, shot.box(pose), np.array([places.get(name, (0, 0)) for name in NAMES], float)),
        placed=own | (absent & np.isin(NAMES, list(places))),
        absent=absent & ~own,
        occluded=states == PointState.OCCLUDED,
        outside=(states == PointState.OUTSIDE) & ~absent,
        origin=track.person.uuid if track.person else f"{shot.video.uuid}:{shot.frame}",
        moment=(shot.video.uuid, shot.frame) if track.person else None,
    )


def _labelled(project: Project, pictures: MultiVideoReader) -> Iterator[tuple[str, Example]]:
    """Once there is a release, its test videos are never learned from, nor others of their people."""
    released = {uuid for uuid, split in releases.released_splits(project.folder).items() if split != "train"}
    aside, splits = {video.id for video in project.videos.all() if video.uuid in released}, dict[int, str]()
    if released:
        aside.update(*(videos for videos in project.people.videos_by_person() if videos & aside))
        splits = {video: split for video, split in assign_splits(project).items() if video in aside}
    videos, sources = [video.id for video in project.videos.all() if splits.get(video.id) != "test"], {}
    for shot in iter_export_frames(project, ExportFilter(videos=videos, splits=splits)):
        if shot.video not in sources:
            sources[shot.video] = project.videos.source(shot.video.id)
        for pose in shot.poses:
            example = build_example(shot, pose, partial(pictures.read, sources[shot.video], shot.frame))
            if example.placed.any() and shot.outlines[pose.track.id].box:
                yield shot.split, example
