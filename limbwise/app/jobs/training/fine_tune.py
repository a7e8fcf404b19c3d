"""Fine-tune on a project's labels, and leave the model in the project for its user to be told of."""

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
from limbwise.models.training.distributed import ProcessGroup
from limbwise.models.training.validation import MIN_POSES
from limbwise.progress import Progress, format_count
from limbwise.video.source import MultiVideoReader

_MOST_POSES = 1500


def fine_tune(request: FineTuneRequest) -> Task[FineTunedModel]:
    """Each run starts from the model that the first did, with all the labels, so that drift cannot build up."""
    project, work = request.project, project_models.unfinished_run_folder(request.project)
    labels = project_models.has_unfinished_run(project) and crop_cache.load_cached_crops(work / "labels")
    try:
        if not labels:
            labels = yield from _begin(request, work)
        origin = project_models.read_origin(work)
        base, rival = (_found(project, origin.get(name)) or request.current for name in ("base", "rival"))
        holdout, minutes = "time" if origin.get("by_time") else "auto", origin.get("minutes")
        plan = TrainRequest(
            [project],
            work,
            base,
            minutes if isinstance(minutes, int | float) else 5,
            steps=steps if isinstance(steps := origin.get("steps"), int) and steps > 0 else None,
            holdout=holdout,
            rival=rival,
            gives_way=True,
        )
        if not (work / FILE_NAME).exists():
            yield Progress("Loading the keypoint model")
            yield from fit(
                plan, (yield from load_base_model(plan)), [labels], choose_device(request.device), ProcessGroup()
            )
    except LimbwiseError:
        project_models.discard_unfinished_run(project)
        raise
    number = 1 + max((model.number for model in project_models.list_models(project)), default=0)
    with reporting_write_errors(work):
        shutil.rmtree(work / "labels")
        work.rename(work.with_name(f"fine-tuned-{number}"))
    return project_models.list_models(project)[-1]


def _begin(request: FineTuneRequest, work: Path) -> Task[TrainingSet]:
    yield Progress("Reading the labels")
    project_models.discard_unfinished_run(request.project)
    with closing(MultiVideoReader()) as pictures:
        labels = read_training_set(request.project, pictures, extras=True)
        if len(labels.examples) < MIN_POSES:
            raise LimbwiseError(
                f"{format_count(len(labels.examples), 'pose')} cannot both train a model and test it. "
                f"Correct or accept at least {MIN_POSES}, and better 50."
            )
        some = (
            crop_cache.subsample_examples(examples, _MOST_POSES) for examples in (labels.examples, labels.validation)
        )
        labels = yield from crop_cache.cache_crops(TrainingSet(labels.name, *some), work / "labels")
    current = Path(request.current)
    is_own = current.parent == work.parent
    rival = current.name if is_own else request.current
    base = project_models.read_origin(current).get("base", rival) if is_own else rival
    with atomic_write(work / ORIGIN) as file:
        limits = {"minutes": request.minutes, "steps": request.steps, "by_time": request.by_time}
        file.write_text(json.dumps({"base": base, "rival": rival, **limits}))
    return labels


def _found(project: Path, name: object) -> str | None:
    """A project may be from anyone, so it can name only a model that is on this machine."""
    folders = {model.name: model.folder for model in project_models.list_models(project)}
    folders |= {str(model.folder): model.folder for model in user_models.list_models()}
    return STARTER if name == STARTER else str(folders[name]) if isinstance(name, str) and name in folders else None
