"""Match files of results to the frames of a project that they were made for, or refuse them."""

from collections import ChainMap
from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from limbwise.app.jobs.runtime.results import Task
from limbwise.core.skeleton import BENCHMARK_SKELETON
from limbwise.errors import LimbwiseError
from limbwise.io.bundle import ImportBundle, normalise_id
from limbwise.io.formats.coco.dataset import read_document
from limbwise.io.formats.coco.image_numbering import ImageNumbering
from limbwise.io.formats.coco.read import read_coco
from limbwise.io.formats.coco.results import list_image_ids
from limbwise.io.importing.image_ids import ASK_FOR_DATASET
from limbwise.io.importing.locate import ImageLocator
from limbwise.io.safe_read import read_json
from limbwise.progress import format_count
from limbwise.store.db.folder import IMPORTED
from limbwise.store.project import Project


@dataclass(frozen=True)
class LabelledImage:
    """A frame whose labels are being scored."""

    file_name: str
    first_labelled: float
    """When its oldest keypoint was labelled, in seconds since 1970. Infinite if it has none."""


@dataclass(frozen=True)
class ResultsDataset:
    """A COCO file that results were made for."""

    path: Path
    project_ids: Mapping[str, int | None]
    """For each of its image ids, the id of the same frame in the project, if that has it."""
    keypoint_names: list[str]


@dataclass(frozen=True)
class MatchedResults:
    """One file of results, matched to a project's frames."""

    results: Any
    """As in the file, with the project's image ids or file names."""
    keypoint_names: list[str]
    not_offered: set[int]
    """Labelled images that the results cannot have been made for, which are not to count as missed."""

    def without(self, image_ids: set[int]) -> "MatchedResults":
        if isinstance(self.results, dict):  # Its images are matched by name, and those not in the truth are skipped.
            return self
        return replace(self, results=[result for result in self.results if result["image_id"] not in image_ids])


def read_results_dataset(path: Path, project: Project) -> Task[ResultsDataset]:
    return (yield from _locate_images(read_document(path)[0], path, project))


def match_results(
    path: Path, project: Project, images: Mapping[int, LabelledImage], dataset: ResultsDataset | None
) -> Task[MatchedResults]:
    """`images` are those being scored, by their ids. Results for the project's other frames are left out."""
    results = read_json(path)
    if isinstance(results, dict):
        return MatchedResults(
            (yield from _rename_images(results, path, project, images)), list(BENCHMARK_SKELETON), set()
        )
    wanted = list_image_ids(results, path)
    if dataset:
        if unknown := wanted - dataset.project_ids.keys():
            raise LimbwiseError(f"{path}: {dataset.path} has no image with the id {min(unknown)}.")
        project_ids = dataset.project_ids
    else:
        numbering = ImageNumbering(project)
        if unknown := {key for key in wanted if not numbering.frame_of(key)}:
            raise LimbwiseError(f"{path}: nothing says which frame its image {min(unknown)} is. {ASK_FOR_DATASET}")
        project_ids = {key: int(key) for key in wanted}
    matched = [
        ChainMap({"image_id": image_id, "category_id": 1}, result)  # A merged copy would unpack every pose.
        for result in results
        if (image_id := project_ids[normalise_id(result["image_id"])]) in images
    ]
    if results and not matched:
        raise LimbwiseError(f"{path}: none of its results is for a frame whose labels are being scored.")
    if dataset:
        offered = set(dataset.project_ids.values())
        return MatchedResults(matched, dataset.keypoint_names or list(BENCHMARK_SKELETON), set(images) - offered)
    answered = {image_id for key in wanted if (image_id := project_ids[key]) is not None and image_id in images}
    return MatchedResults(matched, list(BENCHMARK_SKELETON), _labelled_later(path, images, answered))


def _labelled_later(path: Path, images: Mapping[int, LabelledImage], answered: set[int]) -> set[int]:
    """Return the images without results that were first labelled after the results were saved.

    An image that was labelled no later than one with results was in the export, so the model missed it. For one that
    was labelled between those two times, only the export can say.
    """
    times = {key: image.first_labelled for key, image in images.items() if image.first_labelled < float("inf")}
    exported_after = max((time for key, time in times.items() if key in answered), default=float("inf"))
    later = {key for key, time in times.items() if time > exported_after}
    saved = path.stat().st_mtime
    if unclear := [key for key in later if times[key] <= saved]:
        raise LimbwiseError(
            f"{path}: has no results for {format_count(len(unclear), 'frame')}, "
            f"such as {images[min(unclear)].file_name}, "
            f"which may have been labelled after the export. {ASK_FOR_DATASET}"
        )
    return later


def _rename_images(
    document: dict[str, Any], path: Path, project: Project, images: Mapping[int, LabelledImage]
) -> Task[dict[str, Any]]:
    """A whole COCO file is matched by file names. Ours says which video each is from, which a name may not."""
    videos = document.get("videos")
    if not (isinstance(videos, list) and any(isinstance(video, dict) and "fingerprint" in video for video in videos)):
        return document
    project_ids = (yield from _locate_images(document, path, project)).project_ids
    names = {
        key: images[found].file_name for key, found in project_ids.items() if found is not None and found in images
    }
    if not names:
        raise LimbwiseError(f"{path}: none of its images is a frame whose labels are being scored.")
    return document | {
        "images": [image | {"file_name": names.get(normalise_id(image["id"]), "")} for image in document["images"]]
    }


def _locate_images(document: Any, path: Path, project: Project) -> Task[ResultsDataset]:
    """Find a COCO file's images among the project's frames, as an import would."""
    bundle = ImportBundle(path)
    numbering = ImageNumbering(project)
    without_poses = document | {"annotations": []} if isinstance(document, dict) else document
    read_coco(without_poses, path, bundle)
    yield from ImageLocator(project, project.folder / IMPORTED).locate(bundle)
    project_ids: dict[str, int | None] = dict.fromkeys(bundle.image_ids)
    for key, picture in bundle.image_ids.items():
        if picture.orientation != 1:
            raise LimbwiseError(f"{path}: has {picture.name} unturned, unlike the project. Score against that file.")
        if picture.video and picture.video.video_id and picture.frame is not None:
            project_ids[key] = numbering.id_of(picture.video.video_id, picture.frame)
    return ResultsDataset(path, project_ids, bundle.keypoint_names)
