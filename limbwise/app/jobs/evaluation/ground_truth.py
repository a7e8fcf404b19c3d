"""Read a project's labels as the ground truth to score against."""

from collections.abc import Container
from dataclasses import dataclass, field
from functools import cache, partial
from typing import Any

from limbwise.app.jobs.evaluation.match_results import LabelledImage
from limbwise.app.jobs.evaluation.requests import EvaluateRequest, PoseLocation
from limbwise.app.jobs.runtime.results import Task
from limbwise.core.labels import PointLabel
from limbwise.core.skeleton import BENCHMARK_SKELETON
from limbwise.errors import LimbwiseError
from limbwise.io.examples import build_example
from limbwise.io.exporting.splits import assign_splits
from limbwise.io.formats.coco import write
from limbwise.io.formats.coco.dataset import DatasetEntry
from limbwise.io.formats.coco.image_numbering import ImageNumbering
from limbwise.io.writer import ExportFilter, ExportFrame, iter_export_frames
from limbwise.progress import Progress
from limbwise.store.project import Project
from limbwise.video.source import MultiVideoReader

_FRAMES_PER_REPORT = 200
_PERSON_CATEGORY = 1


@dataclass
class ProjectLabels:
    """A project's labels, as their COCO export would have them."""

    images: list[dict[str, Any]] = field(default_factory=list)
    annotations: list[dict[str, Any]] = field(default_factory=list)
    locations: list[PoseLocation] = field(default_factory=list)
    """One for each annotation."""
    entries: list[DatasetEntry] = field(default_factory=list)
    """The poses that a model is to predict, with their pictures."""
    labelled_images: dict[int, LabelledImage] = field(default_factory=dict)

    @property
    def document(self) -> dict[str, Any]:
        return {"images": self.images, "annotations": self.annotations, "categories": [write.CATEGORY]}

    def without(self, image_ids: Container[object]) -> "ProjectLabels":
        rows = [row for row, annotation in enumerate(self.annotations) if annotation["image_id"] not in image_ids]
        return ProjectLabels(
            images=[image for image in self.images if image["id"] not in image_ids],
            annotations=[self.annotations[row] for row in rows],
            locations=[self.locations[row] for row in rows],
            entries=[entry for entry in self.entries if entry.image_id not in image_ids],
            labelled_images={key: image for key, image in self.labelled_images.items() if key not in image_ids},
        )


def read_project_labels(
    request: EvaluateRequest, project: Project, reader: MultiVideoReader | None
) -> Task[ProjectLabels]:
    """Read the labels of the requested split and frames. Without a `reader`, the videos need not be at hand."""
    videos = None
    if request.split:
        videos = [video for video, split in assign_splits(project, request.seed).items() if split == request.split]
    labels = ProjectLabels()
    numbering = ImageNumbering(project)
    find_source = cache(project.videos.source)
    for frame in iter_export_frames(project, ExportFilter(every=request.every, videos=videos)):
        if len(labels.images) % _FRAMES_PER_REPORT == 0:
            yield Progress("Reading the labels", detail=frame.video.name)
        image_id = numbering.id_of(frame.video.id, frame.frame)
        labels.images.append({"id": image_id, "file_name": frame.name} | write.build_image(frame))
        labels.labelled_images[image_id] = LabelledImage(frame.name, _first_labelled(frame))
        for pose in frame.poses:
            labels.annotations.append({"image_id": image_id} | write.build_annotation(frame, pose))
            title = f"{pose.track.name}, frame {frame.frame} of {frame.video.name}"
            labels.locations.append(PoseLocation(frame.video.id, frame.frame, pose.track.id, title))
            if reader and pose.placed:
                example = build_example(frame, pose, partial(reader.read, find_source(frame.video.id), frame.frame))
                rows = tuple(range(len(BENCHMARK_SKELETON)))
                labels.entries.append(DatasetEntry(image_id, _PERSON_CATEGORY, rows, example))
    if not any(annotation["num_keypoints"] for annotation in labels.annotations):
        where = f" in the {request.split} split" if request.split else ""
        raise LimbwiseError(f"{request.truth}: has no labelled keypoints{where} to score against.")
    return labels


def _first_labelled(frame: ExportFrame) -> float:
    sources = (point.source for pose in frame.poses for point in pose.points.values())
    return min((source.provenance.time for source in sources if isinstance(source, PointLabel)), default=float("inf"))
