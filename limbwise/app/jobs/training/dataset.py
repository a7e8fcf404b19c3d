"""Read the labels that a training run learns from, out of a COCO set or a project."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

from limbwise.core.examples import Example, add_extra_points
from limbwise.core.skeleton import Skeleton
from limbwise.errors import LimbwiseError
from limbwise.io.examples import build_example
from limbwise.io.exporting import releases
from limbwise.io.exporting.splits import assign_splits
from limbwise.io.formats.coco.dataset import read_dataset
from limbwise.io.writer import ExportFilter, iter_export_frames
from limbwise.store.project import Project
from limbwise.video.source import MultiVideoReader


@dataclass
class TrainingSet:
    """The examples of one COCO set or project."""

    name: str
    examples: list[Example] = field(default_factory=list)
    validation: list[Example] = field(default_factory=list)
    """Those that a release of the data set has put in its val split."""
    notes: list[str] = field(default_factory=list)
    """What was assumed or skipped in reading it."""

    def with_skeleton(self, skeleton: Skeleton) -> "TrainingSet":
        """Return it with only these keypoints, and without the examples that then have no label."""

        def convert(examples: list[Example]) -> list[Example]:
            converted = (example.with_skeleton(skeleton) for example in examples)
            return [example for example in converted if example.placed.any()]

        result = TrainingSet(self.name, convert(self.examples), convert(self.validation))
        if not result.examples:
            raise LimbwiseError(f"{self.name}: has labels only of keypoints that this model lacks. Give --extras.")
        return result


def read_training_set(path: Path, pictures: MultiVideoReader, *, extras: bool = False) -> TrainingSet:
    """Return every labelled person, with rows for the benchmark's keypoints or, with `extras`, for all of them.

    A project's frames are read through `pictures`, when they are needed.
    """
    result = TrainingSet(path.resolve().name)
    if path.is_dir():
        with Project(path) as project, project.transaction():
            for split, example in _project_examples(project, pictures, extras=extras):
                (result.validation if split == "val" else result.examples).append(example)
    else:
        entries = read_dataset(path, extras=extras, notes=result.notes)
        result.examples = [entry.example for entry in entries if entry.example.placed.any()]
    if not result.examples:
        raise LimbwiseError(f"{path}: has no labelled keypoints to learn from. Proposals count once they are accepted.")
    return result


def _project_examples(project: Project, pictures: MultiVideoReader, *, extras: bool) -> Iterator[tuple[str, Example]]:
    """Yield each labelled pose outside the test split, with the name of its split."""
    splits = _held_back_splits(project)
    videos = [video.id for video in project.videos.all() if splits.get(video.id) != "test"]
    sources = {}
    for frame in iter_export_frames(project, ExportFilter(videos=videos, splits=splits)):
        if frame.video not in sources:
            sources[frame.video] = project.videos.source(frame.video.id)
        for pose in frame.poses:
            example = build_example(frame, pose, partial(pictures.read, sources[frame.video], frame.frame))
            if not (example.placed.any() and frame.outlines[pose.track.id].box):
                continue
            if extras:
                labels = {name: (point.state, point.place) for name, point in pose.points.items()}
                example = add_extra_points(example, labels, pose.worn, pose.kinds)
            yield frame.split, example


def _held_back_splits(project: Project) -> dict[int, str]:
    """Return the split of each video that a release has kept out of training, and of its people's other videos."""
    released = {uuid for uuid, split in releases.released_splits(project.folder).items() if split != "train"}
    if not released:
        return {}
    held_back = {video.id for video in project.videos.all() if video.uuid in released}
    held_back = held_back.union(*(videos for videos in project.people.videos_by_person() if videos & held_back))
    return {video: split for video, split in assign_splits(project).items() if video in held_back}
