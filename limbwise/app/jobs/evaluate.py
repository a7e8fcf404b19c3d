"""Score results, or models in the true boxes, against a COCO set or a project's labels."""

from collections.abc import Callable, Sequence
from contextlib import closing
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from limbwise.analysis.scoring.poses import guesses_of, truth_of
from limbwise.analysis.scoring.report import report
from limbwise.annotation.exporting.splits import splits_of
from limbwise.annotation.formats import coco
from limbwise.annotation.formats.coco_dataset import Entry, entries_of, read_document
from limbwise.annotation.formats.documents import read_json
from limbwise.annotation.formats.image_numbering import ImageNumbering
from limbwise.annotation.formats.outgoing import Scope, Shot, shots
from limbwise.annotation.labels import PointLabel
from limbwise.annotation.skeleton import NAMES
from limbwise.annotation.store.project import Project
from limbwise.annotation.video.source import Pictures
from limbwise.app.jobs import model_library
from limbwise.app.jobs.answers import Task
from limbwise.app.jobs.match_results import LabelledImage, MatchedResults, match_results, read_dataset
from limbwise.app.jobs.messages import Device, Evaluate
from limbwise.app.jobs.scored import Evaluated, Where
from limbwise.app.jobs.training_data import example_of
from limbwise.errors import LimbwiseError
from limbwise.progress import Progress, counted

if TYPE_CHECKING:
    from limbwise.app.jobs.toolbox import Toolbox


def evaluate(request: Evaluate, toolbox: Callable[[Device], "Toolbox"]) -> Task[Evaluated]:
    """Only a model needs the pictures, and torch."""
    with closing(Pictures()) as pictures:
        places, notes = list[Where](), list[str]()
        matched: dict[str, MatchedResults] = {}
        if request.truth.is_dir():
            with Project(request.truth) as project, project.transaction():
                document, entries = yield from _labels(request, project, pictures, places, matched)
            if left_out := set[int]().union(*(one.not_offered for one in matched.values())):
                notes.append(f"Left out {counted(len(left_out), 'labelled frame')} that the results were not made for.")
        elif request.dataset:
            raise LimbwiseError(f"{request.truth}: --dataset matches results to a project's frames, not a file's.")
        elif request.split or request.every > 1:
            raise LimbwiseError(f"{request.truth}: --split and --every choose among a project's labels, not a file's.")
        else:
            document, source = read_document(request.truth)
            entries = partial(entries_of, document, source)
        truth, models = truth_of(document, request.truth), {}
        for name, title in zip(request.results, _titles(request.results), strict=True):
            keypoint_names = truth.names
            if name in matched:
                results, keypoint_names = matched[name].results, matched[name].keypoint_names
            elif _is_file_of_results(name):
                results = read_json(Path(name))
            else:
                from limbwise.app.jobs.predict import predict

                estimator = yield from toolbox(request.device).estimator(name)
                results = yield from predict(boxed := entries(), name, toolbox(request.device), request.flip_test)
                people = set(estimator.model.training.get("people", ()))
                if seen := sum(entry.example.origin in people for entry in boxed):
                    notes.append(f"{title} was trained on the people of {counted(seen, 'pose')}, which flatters it.")
            models[title] = guesses_of(results, Path(name), replace(truth, names=keypoint_names))
    return Evaluated((yield from report(truth, models, " ".join(notes))), places)


def _titles(names: Sequence[str]) -> list[str]:
    short = [model_library.title_of(name).removesuffix(".json") for name in names]
    long = [name if short.count(title) > 1 else title for name, title in zip(names, short, strict=True)]
    return [f"{title} ({row + 1})" if long.count(title) > 1 else title for row, title in enumerate(long)]


def _is_file_of_results(name: str) -> bool:
    return Path(name).suffix.lower() == ".json"


def _labels(
    request: Evaluate, project: Project, pictures: Pictures, places: list[Where], matched: dict[str, MatchedResults]
) -> Task[tuple[Any, Callable[[], list[Entry]]]]:
    """Return the labels as their export would have them, and fill in `places` and `matched`.

    All results are scored on the same frames: those that every file of them was made for.
    """
    splits = splits_of(project, request.seed) if request.split else {}
    videos = [video for video, split in splits.items() if split == request.split] if request.split else None
    files = list(filter(_is_file_of_results, request.results))
    needs_pictures = len(files) < len(request.results)
    images, annotations, entries = list[dict[str, Any]](), list[dict[str, Any]](), list[Entry]()
    numbering, labelled, sources = ImageNumbering(project), dict[int, LabelledImage](), {}
    for shot in shots(project, Scope(every=request.every, videos=videos)):
        if len(images) % 200 == 0:
            yield Progress("Reading the labels", detail=shot.video.name)
        image_id = numbering.id_of(shot.video.id, shot.frame)
        images.append({"id": image_id, "file_name": shot.name} | coco.image_of(shot))
        labelled[image_id] = LabelledImage(shot.name, _first_labelled(shot))
        if needs_pictures and shot.video not in sources:
            sources[shot.video] = project.videos.source(shot.video.id)
        for pose in shot.poses:
            annotations.append({"image_id": image_id} | coco.annotation_of(shot, pose))
            title = f"{pose.track.name}, frame {shot.frame} of {shot.video.name}"
            places.append(Where(shot.video.id, shot.frame, pose.track.id, title))
            if needs_pictures and pose.placed:
                example = example_of(shot, pose, partial(pictures.read, sources[shot.video], shot.frame))
                entries.append(Entry(image_id, 1, tuple(range(len(NAMES))), example))
    if not any(annotation["num_keypoints"] for annotation in annotations):
        where = f" in the {request.split} split" if request.split else ""
        raise LimbwiseError(f"{request.truth}: has no labelled keypoints{where} to score against.")

    dataset = (yield from read_dataset(request.dataset, project)) if request.dataset else None
    for name in files:
        matched[name] = yield from match_results(Path(name), project, labelled, dataset)
    left_out = set[int]().union(*(one.not_offered for one in matched.values()))
    places[:] = [place for place, one in zip(places, annotations, strict=True) if one["image_id"] not in left_out]
    annotations = [one for one in annotations if one["image_id"] not in left_out]
    entries = [entry for entry in entries if entry.image_id not in left_out]
    for name, one in matched.items():
        matched[name] = one.without(left_out)
    images = [image for image in images if image["id"] not in left_out]
    return {"images": images, "annotations": annotations, "categories": [coco.CATEGORY]}, lambda: entries


def _first_labelled(shot: Shot) -> float:
    sources = (point.source for pose in shot.poses for point in pose.points.values())
    return min((source.stamp.time for source in sources if isinstance(source, PointLabel)), default=float("inf"))
