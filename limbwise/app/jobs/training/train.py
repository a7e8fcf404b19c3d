"""The training job: fine-tune a keypoint model, or train a new one, into a folder."""

import hashlib
import shutil
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from dataclasses import asdict, dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import torch

from limbwise.analysis.scoring.model_comparison import ModelComparison
from limbwise.app.jobs.runtime.results import Task
from limbwise.app.jobs.runtime.steps import JobSteps
from limbwise.app.jobs.training import assess, crop_cache
from limbwise.app.jobs.training.dataset import TrainingSet, read_training_set
from limbwise.app.jobs.training.plan import TrainRequest, choose_recipe, load_base_model
from limbwise.app.library import user_models
from limbwise.core.examples import Example
from limbwise.core.model_header import FILE_NAME
from limbwise.core.skeleton import BENCHMARK_SKELETON, FULL_SKELETON, Skeleton, mirror_name
from limbwise.errors import LimbwiseError
from limbwise.filesystem.atomic import atomic_write, output_folder
from limbwise.io.outputs import check_outputs
from limbwise.models.keypoints.estimator import Estimator
from limbwise.models.keypoints.network import PoseNetwork
from limbwise.models.keypoints.weights import KeypointModel, load_model
from limbwise.models.synthetic.examples import retouch
from limbwise.models.training import holdout, trainer, validation
from limbwise.models.training.augmentation import Augmentation, SampleSource
from limbwise.models.training.distributed import ProcessGroup, init_distributed
from limbwise.models.training.htpe_augmentation import HTPEAugmentation
from limbwise.models.training.validation import ValidationSplit
from limbwise.progress import Progress, TrainingProgress, format_count
from limbwise.video.source import MultiVideoReader

_WORK_FOLDER_PREFIX = "unfinished-"
_DIGEST_LENGTH = 12
_MAX_COMPARED_POSES = 400
_MAX_POSES_CHECKED_WHILE_TRAINING = 32
_NO_IMAGENET_NOTE = "ImageNet's HRNet-W32 could not be downloaded, so B began with none. Give its file with --backbone."


@dataclass(frozen=True)
class TrainResult:
    """What the user is told at the end of a run."""

    trained: trainer.TrainingSummary
    held_out: str
    comparison: ModelComparison | None = None
    notes: Sequence[str] = ()


@dataclass(frozen=True)
class _SplitData:
    """A run's sets, each split into training and validation examples."""

    sets: list[TrainingSet]
    """As they were named, so one may be here twice."""
    turns: list[list[Example]]
    """The training examples of each of `sets`."""
    training: list[Example]
    """Every training example, once."""
    validation: list[Example]
    calibration: list[Example]
    """The first set's held-out examples, if that set is large enough to calibrate on."""
    description: str
    """What was held out, in words."""


def train(request: TrainRequest, device: torch.device) -> Task[TrainResult | None]:
    """Read the data and train. A run that is interrupted leaves its work, and the same request resumes it.

    Of several processes, only the main one has a result.
    """
    check_outputs([request.out / FILE_NAME], [*request.data, *filter(None, [request.model, request.backbone])])
    with (
        init_distributed(device) as (processes, device),
        closing(MultiVideoReader()) as pictures,
        output_folder(request.out),
        ExitStack() as work_folders,
    ):
        torch.manual_seed(request.seed)
        base = yield from load_base_model(request)
        yield Progress("Reading the labels")
        sets = {path: read_training_set(path, pictures, extras=True) for path in dict.fromkeys(request.data)}
        for project in filter(Path.is_dir, sets):
            folder = work_folders.enter_context(_work_folder(request, [sets[project]], processes.rank))
            cached = crop_cache.load_cached_crops(folder)
            sets[project] = cached or (yield from crop_cache.cache_crops(sets[project], folder))
        return (yield from fit(request, base, [sets[path] for path in request.data], device, processes))


def fit(
    request: TrainRequest,
    base: KeypointModel,
    sets: Sequence[TrainingSet],
    device: torch.device,
    processes: ProcessGroup,
) -> Task[TrainResult | None]:
    """Train on sets that have been read, and write the model. A set that is listed twice weighs double."""
    rival = (yield from load_model(user_models.resolve_model(request.rival))) if request.rival else None
    skeleton = FULL_SKELETON if request.extras else BENCHMARK_SKELETON.extended_with(base.network.skeleton)
    data = _split_sets(sets, skeleton, request.holdout, rival or base)
    network = base.network.with_keypoints(_keypoints_to_learn(request, skeleton, data.training))
    model = replace(base, network=network)
    epoch_length = sum(map(len, data.turns)) if request.recipe == "paper" else len(data.training)
    recipe = choose_recipe(request, base, epoch_length, processes.size)

    result = None
    settings = recipe, base.identity, network.config, request.synthetic, request.holdout, rival and rival.identity
    with _work_folder(request, data.sets, settings) as work:
        work.mkdir(exist_ok=True)
        samples = _augment(request, network, data.turns)
        validate = _validator(model, data.validation, device)
        training = trainer.train(network, samples, recipe, device, work, validate=validate, processes=processes)
        summary = yield from _report_held_out(training, data.description)
        if processes.is_main:
            # Assess a copy that is loaded and optimised just as the saved model will be.
            (work / FILE_NAME).write_bytes(replace(model, calibration=None).to_bytes())
            saved = Estimator((yield from load_model(str(work))), device)
            if data.calibration:
                fitting = assess.fit_calibration(saved, data.calibration, synthetic_ends=request.synthetic > 0)
                model = replace(model, calibration=(yield from fitting))
            comparison = None
            if data.validation and (rival or base.identity):
                baseline = Estimator(rival or (yield from load_base_model(request)), device)
                title = user_models.model_title(request.rival or request.model)
                comparison = yield from assess.compare_models(baseline, saved, title, data.validation, data.description)
            notes = list(dict.fromkeys(note for training_set in sets for note in training_set.notes))
            notes += [_NO_IMAGENET_NOTE] if base.training.get("imagenet") is False else []
            result = TrainResult(summary, data.description, comparison, notes)
            with atomic_write(request.out / FILE_NAME) as file:
                file.write_bytes(replace(model, training=_training_record(request, base, data, result)).to_bytes())
        processes.broadcast(None)  # No process may remove the work folder until the main one has finished with it.
    return result


def _split_sets(sets: Sequence[TrainingSet], skeleton: Skeleton, mode: str, baseline: KeypointModel) -> _SplitData:
    distinct = {id(original): original.with_skeleton(skeleton) for original in sets}
    splits = {key: _split_set(training_set, mode, baseline) for key, training_set in distinct.items()}
    per_set = _MAX_COMPARED_POSES // len(splits)
    descriptions = [split.description for split in splits.values()]
    if len(splits) > 1:
        descriptions = [f"{distinct[key].name}: {split.description}" for key, split in splits.items()]
    first = id(sets[0])
    return _SplitData(
        sets=[distinct[id(original)] for original in sets],
        turns=[splits[id(original)].training for original in sets],
        training=[example for split in splits.values() for example in split.training],
        validation=[
            example for split in splits.values() for example in crop_cache.subsample_examples(split.validation, per_set)
        ],
        calibration=splits[first].validation if len(distinct[first].examples) >= holdout.MIN_LARGE_SET else [],
        description="; ".join(descriptions),
    )


def _split_set(training_set: TrainingSet, mode: str, baseline: KeypointModel) -> ValidationSplit:
    """Split one set as --holdout says, unless a release has split it already."""
    if training_set.validation:
        description = f"the released val split ({format_count(len(training_set.validation), 'pose')})"
        return ValidationSplit(training_set.examples, training_set.validation, description)
    if mode == "none":
        return ValidationSplit(training_set.examples, [], "nothing")
    return validation.split(training_set.examples, validation.trained_on(baseline.training), by_time=mode == "time")


def _keypoints_to_learn(request: TrainRequest, skeleton: Skeleton, examples: Sequence[Example]) -> set[str]:
    """Return the keypoints that are labelled on either side of the body, or that synthetic edits will label."""
    labelled = skeleton.select(np.any([example.placed for example in examples], axis=0))
    names = {*labelled, *map(mirror_name, labelled)}
    if request.synthetic:
        names.update(skeleton.ends)
    if request.extras and names.isdisjoint(skeleton.extras):
        raise LimbwiseError("--extras: the training data has no labelled heel, toe or prosthesis point.")
    return names


def _augment(request: TrainRequest, network: PoseNetwork, turns: Sequence[Sequence[Example]]) -> SampleSource:
    edit = partial(retouch, fraction=request.synthetic) if request.synthetic else None
    if request.recipe == "paper":
        regresses = network.training_defaults.regresses_coordinates
        return HTPEAugmentation(turns, network.crop, request.seed, edit, regresses_coordinates=regresses)
    return Augmentation(turns, network.crop, request.seed, edit)


def _validator(model: KeypointModel, examples: list[Example], device: torch.device) -> Callable[[], float] | None:
    """Return the function that gives the model's mean error so far, on a few of the held-out examples."""
    if not examples:
        return None
    estimator = Estimator(model, device, optimise=False)
    few = examples[:: len(examples) // _MAX_POSES_CHECKED_WHILE_TRAINING + 1]
    return lambda: float(np.nanmean(assess.measure_errors(estimator, few)))


def _report_held_out(training: Task[trainer.TrainingSummary], held_out: str) -> Task[trainer.TrainingSummary]:
    """Pass on the trainer's progress, with what was held out added to it."""
    with JobSteps(training) as steps:
        for progress in steps:
            yield replace(progress, held_out=held_out) if isinstance(progress, TrainingProgress) else progress
    return steps.result


def _training_record(
    request: TrainRequest, base: KeypointModel, data: _SplitData, result: TrainResult
) -> dict[str, Any]:
    """Return what the model's header says about its training."""
    return {
        "base": base.identity or None,
        "data": [training_set.name for training_set in data.sets],
        "synthetic": request.synthetic,
        **validation.record_training_data(data.training, base.training),
        **asdict(result.trained),
        "recipe": request.recipe,
        "comparison": asdict(result.comparison) if result.comparison else None,
    }


@contextmanager
def _work_folder(request: TrainRequest, sets: Sequence[TrainingSet], settings: object) -> Iterator[Path]:
    """Yield the path of a folder that only a run with the same labels and settings will find again.

    It is removed when the work succeeds or is refused, and kept when it is interrupted or crashes.
    """
    digest = hashlib.sha256(repr((settings, [training_set.name for training_set in sets])).encode())
    for training_set in sets:
        for example in (*training_set.examples, *training_set.validation):
            arrays = example.box, example.points, example.placed, example.absent, example.occluded, example.outside
            digest.update(b"".join(np.asarray(array).tobytes() for array in arrays))
    folder = request.out / f"{_WORK_FOLDER_PREFIX}{digest.hexdigest()[:_DIGEST_LENGTH]}"
    try:
        yield folder
    except LimbwiseError:
        shutil.rmtree(folder, ignore_errors=True)
        raise
    shutil.rmtree(folder, ignore_errors=True)
