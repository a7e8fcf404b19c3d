"""Fine-tune on a project's labels, and leave the model in the project for its user to be told of."""

import json
import shutil
from contextlib import closing
from pathlib import Path

from limbwise.annotation.files import replacing, writing
from limbwise.annotation.model_file import FILE_NAME, STARTER
from limbwise.annotation.video.source import Pictures
from limbwise.app.jobs import model_library, project_models, stills
from limbwise.app.jobs.answers import Task
from limbwise.app.jobs.messages import Learn
from limbwise.app.jobs.project_models import ORIGIN, Learned
from limbwise.app.jobs.train import fit
from limbwise.app.jobs.train_plan import Train, base_of
from limbwise.app.jobs.training_data import TrainingSet, read_training_set
from limbwise.errors import LimbwiseError
from limbwise.models.devices import choose_device
from limbwise.models.training.distributed import ProcessGroup
from limbwise.models.training.validation import MIN_POSES
from limbwise.progress import Progress, counted

_MOST_POSES = 1500


def learn(request: Learn) -> Task[Learned]:
    """Each run starts from the model that the first did, with all the labels, so that drift cannot build up."""
    project, work = request.project, project_models.unfinished(request.project)
    labels = project_models.is_unfinished(project) and stills.kept(work / "labels")
    try:
        if not labels:
            labels = yield from _begin(request, work)
        origin = project_models.origin_of(work)
        base, rival = (_found(project, origin.get(name)) or request.current for name in ("base", "rival"))
        holdout, minutes = "time" if origin.get("by_time") else "auto", origin.get("minutes")
        plan = Train(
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
            yield from fit(plan, (yield from base_of(plan)), [labels], choose_device(request.device), ProcessGroup())
    except LimbwiseError:
        project_models.abandon(project)
        raise
    number = 1 + max((model.number for model in project_models.listed(project)), default=0)
    with writing(work):
        shutil.rmtree(work / "labels")
        work.rename(work.with_name(f"fine-tuned-{number}"))
    return project_models.listed(project)[-1]


def _begin(request: Learn, work: Path) -> Task[TrainingSet]:
    yield Progress("Reading the labels")
    project_models.abandon(request.project)
    with closing(Pictures()) as pictures:
        labels = read_training_set(request.project, pictures)
        if len(labels.examples) < MIN_POSES:
            raise LimbwiseError(
                f"{counted(len(labels.examples), 'pose')} cannot both train a model and test it. "
                f"Correct or accept at least {MIN_POSES}, and better 50."
            )
        some = (stills.thinned(examples, _MOST_POSES) for examples in (labels.examples, labels.validation))
        labels = yield from stills.cut(TrainingSet(labels.name, *some), work / "labels")
    current = Path(request.current)
    is_own = current.parent == work.parent
    rival = current.name if is_own else request.current
    base = project_models.origin_of(current).get("base", rival) if is_own else rival
    with replacing(work / ORIGIN) as file:
        limits = {"minutes": request.minutes, "steps": request.steps, "by_time": request.by_time}
        file.write_text(json.dumps({"base": base, "rival": rival, **limits}))
    return labels


def _found(project: Path, name: object) -> str | None:
    """A project may be from anyone, so it can name only a model that is on this machine."""
    folders = {model.name: model.folder for model in project_models.listed(project)}
    folders |= {str(model.folder): model.folder for model in model_library.listed()}
    return STARTER if name == STARTER else str(folders[name]) if isinstance(name, str) and name in folders else None
