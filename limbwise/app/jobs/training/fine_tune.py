"""Fine-tune a model on a project's labels, and save it in the project. The front end decides whether to use it."""

import json
import shutil
from contextlib import closing
from pathlib import Path

from limbwise.app.jobs.runtime.results import Task
from limbwise.app.jobs.training import crop_cache
from limbwise.app.jobs.training.dataset import TrainingSet, read_training_set
from limbwise.app.jobs.training.plan import TrainRequest, load_base_model
from limbwise.app.jobs.training.requests import FineTuneRequest
from limbwise.app.jobs.training.train import fit
from limbwise.app.library import project_models, user_models
from limbwise.app.library.project_models import ORIGIN, FineTunedModel
from limbwise.core.model_header import FILE_NAME, STARTER
from limbwise.errors import LimbwiseError
from limbwise.filesystem.atomic import atomic_write, reporting_write_errors
from limbwise.models.devices import choose_device
from limbwise.models.training import validation
from limbwise.models.training.distributed import ProcessGroup
from limbwise.models.training.validation import MIN_POSES, WHAT_TO_LABEL_NEXT
from limbwise.progress import Progress, format_count
from limbwise.video.source import MultiVideoReader

_MAX_POSES = 1500
_DEFAULT_MINUTES = 5
_CROPS_FOLDER = "labels"


def fine_tune(request: FineTuneRequest) -> Task[FineTunedModel]:
    """Train a new model, or finish the run that was cut short. A run that fails is discarded."""
    project = request.project
    run_folder = project_models.unfinished_run_folder(project)
    labels = None
    if project_models.has_unfinished_run(project):
        labels = crop_cache.load_cached_crops(run_folder / _CROPS_FOLDER)
    try:
        if not labels:
            labels = yield from _cache_labels(project, run_folder, by_time=request.by_time)
            _write_origin(request, run_folder)
        if not (run_folder / FILE_NAME).exists():
            yield Progress("Loading the keypoint model")
            plan = _read_plan(request, run_folder)
            base = yield from load_base_model(plan)
            yield from fit(plan, base, [labels], choose_device(request.device), ProcessGroup())
    except LimbwiseError:
        project_models.discard_unfinished_run(project)
        raise
    number = 1 + max((model.number for model in project_models.list_models(project)), default=0)
    with reporting_write_errors(run_folder):
        shutil.rmtree(run_folder / _CROPS_FOLDER)
        run_folder.rename(run_folder.with_name(f"fine-tuned-{number}"))
    return project_models.list_models(project)[-1]


def _cache_labels(project: Path, run_folder: Path, *, by_time: bool) -> Task[TrainingSet]:
    """Start a run afresh, with a copy of the labelled crops that later edits cannot change."""
    yield Progress("Reading the labels")
    project_models.discard_unfinished_run(project)
    with closing(MultiVideoReader()) as reader:
        labels = read_training_set(project, reader, extras=True)
        if len(labels.examples) < MIN_POSES:
            raise LimbwiseError(
                f"{format_count(len(labels.examples), 'pose')} cannot both train a model and test it. "
                f"Correct or accept at least {MIN_POSES}, and better 50."
            )
        examples = crop_cache.subsample_examples(labels.examples, _MAX_POSES)
        if not (labels.validation or validation.split(examples, lambda _: False, by_time=by_time).validation):
            raise LimbwiseError(
                f"The {len(examples)} labelled poses are too close in time and too alike to both train a model and "
                f"test it, so nothing has changed. {WHAT_TO_LABEL_NEXT}."
            )
        sampled = TrainingSet(labels.name, examples, crop_cache.subsample_examples(labels.validation, _MAX_POSES))
        return (yield from crop_cache.cache_crops(sampled, run_folder / _CROPS_FOLDER))


def _write_origin(request: FineTuneRequest, run_folder: Path) -> None:
    """Record the run's settings. It starts from the same model as the first run, so drift cannot build up."""
    current = Path(request.current)
    if current.parent == run_folder.parent:
        rival = current.name
        base = project_models.read_origin(current).get("base", rival)
    else:
        base = rival = request.current
    limits = {"minutes": request.minutes, "steps": request.steps, "by_time": request.by_time}
    with atomic_write(run_folder / ORIGIN) as file:
        file.write_text(json.dumps({"base": base, "rival": rival, **limits}))


def _read_plan(request: FineTuneRequest, run_folder: Path) -> TrainRequest:
    """Return the settings that the run was started with. A missing or unusable one gets its default."""
    origin = project_models.read_origin(run_folder)
    minutes = origin.get("minutes")
    steps = origin.get("steps")
    return TrainRequest(
        data=[request.project],
        out=run_folder,
        model=_find_local_model(request.project, origin.get("base")) or request.current,
        minutes=minutes if isinstance(minutes, int | float) else _DEFAULT_MINUTES,
        steps=steps if isinstance(steps, int) and steps > 0 else None,
        holdout="time" if origin.get("by_time") else "auto",
        rival=_find_local_model(request.project, origin.get("rival")) or request.current,
        gives_way=True,
    )


def _find_local_model(project: Path, name: object) -> str | None:
    """A project may be from anyone, so it can name only a model that is on this machine."""
    models = {model.name: str(model.folder) for model in project_models.list_models(project)}
    models |= {str(model.folder): str(model.folder) for model in user_models.list_models()}
    models[STARTER] = STARTER
    return models.get(name) if isinstance(name, str) else None
