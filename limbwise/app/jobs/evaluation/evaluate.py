"""Score results, or models in the true boxes, against a COCO set or a project's labels."""

from collections.abc import Callable, Sequence
from contextlib import closing
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from limbwise.analysis.scoring.pose_arrays import parse_ground_truth, parse_predictions
from limbwise.analysis.scoring.report import build_score_report
from limbwise.app.jobs.evaluation.match_results import (
    LabelledImage,
    MatchedResults,
    match_results,
    read_results_dataset,
)
from limbwise.app.jobs.evaluation.requests import EvaluateRequest, EvaluateResult, PoseLocation
from limbwise.app.jobs.runtime.results import Task
from limbwise.app.jobs.training.dataset import build_example
from limbwise.app.library import user_models
from limbwise.core.labels import PointLabel
from limbwise.core.skeleton import NAMES
from limbwise.errors import LimbwiseError
from limbwise.io.exporting.splits import assign_splits
from limbwise.io.formats.coco import write
from limbwise.io.formats.coco.dataset import DatasetEntry, parse_entries, read_document
from limbwise.io.formats.coco.image_numbering import ImageNumbering
from limbwise.io.safe_read import read_json
from limbwise.io.writer import ExportFilter, ExportFrame, iter_export_frames
from limbwise.progress import Progress, format_count
from limbwise.store.project import Project
from limbwise.video.source import MultiVideoReader


def evaluate(request: EvaluateRequest) -> Task[EvaluateResult]:
    """Only a model needs the pictures, and torch."""
    with closing(MultiVideoReader()) as pictures:
        places, notes = list[PoseLocation](), list[str]()
        matched: dict[str, MatchedResults] = {}
        if request.truth.is_dir():
            with Project(request.truth) as project, project.transaction():
                document, entries = yield from _labels(request, project, pictures, places, matched)
            if left_out := set[int]().union(*(one.not_offered for one in matched.values())):
                notes.append(
                    f"Left out {format_count(len(left_out), 'labelled frame')} that the results were not made for."
                )
        elif request.dataset:
            raise LimbwiseError(f"{request.truth}: --dataset matches results to a project's frames, not a file's.")
        elif request.split or request.every > 1:
            raise LimbwiseError(f"{request.truth}: --split and --every choose among a project's labels, not a file's.")
        else:
            document, source = read_document(request.truth)
            entries = partial(parse_entries, document, source)
        truth, models = parse_ground_truth(document, request.truth), {}
        for name, title in zip(request.results, _titles(request.results), strict=True):
            keypoint_names = truth.names
            if name in matched:
                results, keypoint_names = matched[name].results, matched[name].keypoint_names
            elif _is_file_of_results(name):
                results = read_json(Path(name))
            else:
                from limbwise.app.jobs.evaluation.predict import predict
                from limbwise.app.jobs.inference.model_cache import shared_model_cache

                estimator = yield from shared_model_cache(request.device).estimator(name)
                results = yield from predict(
                    boxed := entries(), name, shared_model_cache(request.device), request.flip_test
                )
                people = set(estimator.model.training.get("people", ()))
                if seen := sum(entry.example.origin in people for entry in boxed):
                    notes.append(
                        f"{title} was trained on the people of {format_count(seen, 'pose')}, which flatters it."
                    )
            models[title] = parse_predictions(results, Path(name), replace(truth, names=keypoint_names))
    return EvaluateResult((yield from build_score_report(truth, models, " ".join(notes))), places)


def _titles(names: Sequence[str]) -> list[str]:
    short = [user_models.model_title(name).removesuffix(".json") for name in names]
    long = [name if short.count(title) > 1 else title for name, title in zip(names, short, strict=True)]
    return [f"{title} ({row + 1})" if long.count(title) > 1 else title for row, title in enumerate(long)]


def _is_file_of_results(name: str) -> bool:
    return Path(name).suffix.lower() == ".json"


def _labels(
    request: EvaluateRequest,
    project: Project,
    pictures: MultiVideoReader,
    places: list[PoseLocation],
    matched: dict[str, MatchedResults],
) -> Task[tuple[Any, Callable[[], list[DatasetEntry]]]]:
    """Return the labels as their export would have them, and fill in `places` and `matched`.

    All results are scored on the same frames: those that every file of them was made for.
    """
    splits = assign_splits(project, request.seed) if request.split else {}
    videos = [video for video, split in splits.items() if split == request.split] if request.split else None
    files = list(filter(_is_file_of_results, request.results))
    needs_pictures = len(files) < len(request.results)
    images, annotations, entries = list[dict[str, Any]](), list[dict[str, Any]](), list[DatasetEntry]()
    numbering, labelled, sources = ImageNumbering(project), dict[int, LabelledImage](), {}
    for shot in iter_export_frames(project, ExportFilter(every=request.every, videos=videos)):
        if len(images) % 200 == 0:
            yield Progress("Reading the labels", detail=shot.video.name)
        image_id = numbering.id_of(shot.video.id, shot.frame)
        images.append({"id": image_id, "file_name": shot.name} | write.build_image(shot))
        labelled[image_id] = LabelledImage(shot.name, _first_labelled(shot))
        if needs_pictures and shot.video not in sources:
            sources[shot.video] = project.videos.source(shot.video.id)
        for pose in shot.poses:
            annotations.append({"image_id": image_id} | write.build_annotation(shot, pose))
            title = f"{pose.track.name}, frame {shot.frame} of {shot.video.name}"
            places.append(PoseLocation(shot.video.id, shot.frame, pose.track.id, title))
            if needs_pictures and pose.placed:
                example = build_example(shot, pose, partial(pictures.read, sources[shot.video], shot.frame))
                entries.append(DatasetEntry(image_id, 1, tuple(range(len(NAMES))), example))
    if not any(annotation["num_keypoints"] for annotation in annotations):
        where = f" in the {request.split} split" if request.split else ""
        raise LimbwiseError(f"{request.truth}: has no labelled keypoints{where} to score against.")

    dataset = (yield from read_results_dataset(request.dataset, project)) if request.dataset else None
    for name in files:
        matched[name] = yield from match_results(Path(name), project, labelled, dataset)
    left_out = set[int]().union(*(one.not_offered for one in matched.values()))
    places[:] = [place for place, one in zip(places, annotations, strict=True) if one["image_id"] not in left_out]
    annotations = [one for one in annotations if one["image_id"] not in left_out]
    entries = [entry for entry in entries if entry.image_id not in left_out]
    for name, one in matched.items():
        matched[name] = one.without(left_out)
    images = [image for image in images if image["id"] not in left_out]
    return {"images": images, "annotations": annotations, "categories": [write.CATEGORY]}, lambda: entries


def _first_labelled(shot: ExportFrame) -> float:
    sources = (point.source for pose in shot.poses for point in pose.points.values())
    return min((source.stamp.time for source in sources if isinstance(source, PointLabel)), default=float("inf"))
