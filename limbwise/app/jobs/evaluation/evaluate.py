"""Score results, or models in the true boxes, against a COCO set or a project's labels."""

from collections.abc import Callable, Sequence
from contextlib import closing
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Any

from limbwise.analysis.scoring.pose_arrays import parse_ground_truth, parse_predictions
from limbwise.analysis.scoring.report import build_score_report
from limbwise.app.jobs.evaluation.ground_truth import read_project_labels
from limbwise.app.jobs.evaluation.match_results import (
    MatchedResults,
    match_results,
    read_results_dataset,
)
from limbwise.app.jobs.evaluation.requests import EvaluateRequest, EvaluateResult, PoseLocation
from limbwise.app.jobs.runtime.results import Task
from limbwise.app.library import user_models
from limbwise.errors import LimbwiseError
from limbwise.io.formats.coco.dataset import DatasetEntry, parse_entries, read_document
from limbwise.io.safe_read import read_json
from limbwise.progress import format_count
from limbwise.store.project import Project
from limbwise.video.source import MultiVideoReader


@dataclass
class _Reference:
    """What is scored against."""

    document: Any
    """The ground truth in COCO's form."""
    load_entries: Callable[[], list[DatasetEntry]]
    """Return the people that a model is to predict. This is slow, and files of results do not need it."""
    locations: list[PoseLocation] = field(default_factory=list)
    matched: dict[str, MatchedResults] = field(default_factory=dict)
    """The files of results, by name, if they had to be matched to a project's frames."""
    notes: list[str] = field(default_factory=list)


def evaluate(request: EvaluateRequest) -> Task[EvaluateResult]:
    """Score each file of results and each model. Only a model needs the pictures, and torch."""
    with closing(MultiVideoReader()) as reader:
        if request.truth.is_dir():
            reference = yield from _read_project(request, reader)
        else:
            reference = _read_coco_set(request)
        truth = parse_ground_truth(reference.document, request.truth)
        predictions = {}
        for name, title in zip(request.results, _make_titles(request.results), strict=True):
            keypoint_names = truth.names
            if name in reference.matched:
                results = reference.matched[name].results
                keypoint_names = reference.matched[name].keypoint_names
            elif _is_results_file(name):
                results = read_json(Path(name))
            else:
                results = yield from _run_model(request, name, title, reference)
            layout = request.layout if _is_results_file(name) else None
            predictions[title] = parse_predictions(results, Path(name), replace(truth, names=keypoint_names), layout)
            reference.notes += predictions[title].notes
    report = yield from build_score_report(truth, predictions, " ".join([*truth.notes, *reference.notes]))
    return EvaluateResult(report, reference.locations)


def _read_coco_set(request: EvaluateRequest) -> _Reference:
    if request.dataset:
        raise LimbwiseError(f"{request.truth}: --dataset matches results to a project's frames, not a file's.")
    if request.split or request.every > 1:
        raise LimbwiseError(f"{request.truth}: --split and --every choose among a project's labels, not a file's.")
    document, source = read_document(request.truth)
    return _Reference(document, partial(parse_entries, document, source))


def _read_project(request: EvaluateRequest, reader: MultiVideoReader) -> Task[_Reference]:
    """All results are scored on the same frames: those that every file of them was made for."""
    files = list(filter(_is_results_file, request.results))
    has_model = len(files) < len(request.results)
    matched = {}
    with Project(request.truth) as project, project.transaction():
        labels = yield from read_project_labels(request, project, reader if has_model else None)
        dataset = (yield from read_results_dataset(request.dataset, project)) if request.dataset else None
        for name in files:
            matched[name] = yield from match_results(Path(name), project, labels.labelled_images, dataset)
    left_out = {image_id for results in matched.values() for image_id in results.not_offered}
    labels = labels.without(left_out)
    matched = {name: results.without(left_out) for name, results in matched.items()}
    reference = _Reference(labels.document, lambda: labels.entries, labels.locations, matched)
    if left_out:
        frames = format_count(len(left_out), "labelled frame")
        reference.notes.append(f"Left out {frames} that the results were not made for.")
    return reference


def _run_model(request: EvaluateRequest, model: str, title: str, reference: _Reference) -> Task[list[dict[str, Any]]]:
    """Return a model's results in the true boxes, and add a note if it was trained on any of these people."""
    from limbwise.app.jobs.evaluation.predict import predict
    from limbwise.app.jobs.inference.model_cache import shared_model_cache

    models = shared_model_cache(request.device)
    estimator = yield from models.estimator(model)
    entries = reference.load_entries()
    results = yield from predict(entries, model, models, flip_test=request.flip_test)
    trained_on = set(estimator.model.training.get("people", ()))
    if seen := sum(entry.example.origin in trained_on for entry in entries):
        reference.notes.append(f"{title} was trained on the people of {format_count(seen, 'pose')}, which flatters it.")
    return results


def _make_titles(names: Sequence[str]) -> list[str]:
    """Return a different title for each row: its short name, else its whole path, else that with a number."""
    short = [user_models.model_title(name).removesuffix(".json") for name in names]
    titles = [name if short.count(title) > 1 else title for name, title in zip(names, short, strict=True)]
    return [f"{title} ({number})" if titles.count(title) > 1 else title for number, title in enumerate(titles, 1)]


def _is_results_file(name: str) -> bool:
    return Path(name).suffix.lower() == ".json"
