"""Fine-tune a keypoint model, or train a new one, into a folder."""

import hashlib
import shutil
from collections.abc import Sequence
from contextlib import closing
from dataclasses import asdict, dataclass, replace
from functools import partial
from pathlib import Path

import numpy as np
import torch

from limbwise.analysis.scoring.model_comparison import ModelComparison, compute_errors
from limbwise.app.jobs.runtime.results import Task
from limbwise.app.jobs.training import crop_cache
from limbwise.app.jobs.training.dataset import TrainingSet, read_training_set
from limbwise.app.jobs.training.plan import TrainRequest, choose_recipe, load_base_model
from limbwise.app.library import user_models
from limbwise.arrays import Floats
from limbwise.core.examples import Example
from limbwise.core.model_header import FILE_NAME
from limbwise.core.skeleton import END_NAMES, NAMES, mirror_name
from limbwise.errors import LimbwiseError
from limbwise.filesystem.atomic import atomic_write, output_folder
from limbwise.io.outputs import check_outputs
from limbwise.models.keypoints.estimator import BoxedPerson, Estimator
from limbwise.models.keypoints.postprocess.calibration import Calibration
from limbwise.models.keypoints.weights import KeypointModel, load_model
from limbwise.models.synthetic import edits
from limbwise.models.training import holdout, trainer, validation
from limbwise.models.training.augmentation import Augmentation, SampleSource
from limbwise.models.training.distributed import ProcessGroup, init_distributed
from limbwise.models.training.htpe_augmentation import HTPEAugmentation
from limbwise.progress import Progress, TrainingProgress, format_count
from limbwise.video.source import MultiVideoReader

_WORK_PREFIX = "unfinished-"
_MOST_CHECKED, _MOST_COMPARED, _AT_ONCE = 32, 400, 8


@dataclass(frozen=True)
class TrainResult:
    trained: trainer.TrainingSummary
    held_out: str
    comparison: ModelComparison | None = None
    notes: Sequence[str] = ()


def train(request: TrainRequest, device: torch.device) -> Task[TrainResult | None]:
    """A run that is interrupted leaves its work in the output folder, and the same request takes it up again.

    Of several processes, only the leader has an outcome.
    """
    check_outputs([request.out / FILE_NAME], [*request.data, *filter(None, [request.model, request.backbone])])
    with (
        init_distributed(device) as (processes, device),
        closing(MultiVideoReader()) as pictures,
        output_folder(request.out),
    ):
        torch.manual_seed(request.seed)
        base = yield from load_base_model(request)
        yield Progress("Reading the labels")
        sets, folders = {path: read_training_set(path, pictures) for path in dict.fromkeys(request.data)}, []
        try:
            for path in filter(Path.is_dir, sets):
                folders.append(request.out / f"{_WORK_PREFIX}{_key([sets[path]], processes.rank)}")
                sets[path] = crop_cache.load_cached_crops(folders[-1]) or (
                    yield from crop_cache.cache_crops(sets[path], folders[-1])
                )
            outcome = yield from fit(request, base, [sets[path] for path in request.data], device, processes)
        except LimbwiseError:
            _remove(folders)
            raise
        _remove(folders)
        return outcome


def fit(
    request: TrainRequest,
    base: KeypointModel,
    sets: Sequence[TrainingSet],
    device: torch.device,
    processes: ProcessGroup,
) -> Task[TrainResult | None]:
    """A set that is there twice weighs double."""
    rival = (yield from load_model(user_models.resolve_model(request.rival))) if request.rival else None
    splits = {id(one): _split(one, request.holdout, rival or base) for one in sets}
    examples = [example for kept, *_ in splits.values() for example in kept]
    held = [
        example
        for _, some, _ in splits.values()
        for example in crop_cache.subsample_examples(some, _MOST_COMPARED // len(splits))
    ]
    how = "; ".join(
        f"{f'{one.name}: ' * (len(splits) > 1)}{splits[key][2]}" for key, one in {id(s): s for s in sets}.items()
    )
    labelled = {name for name, seen in zip(NAMES, np.any([e.placed for e in examples], 0), strict=True) if seen}
    network = base.network.with_keypoints(
        {*labelled, *map(mirror_name, labelled), *END_NAMES * (request.synthetic > 0)}
    )
    model, turns = replace(base, network=network), [splits[id(one)][0] for one in sets]
    recipe = choose_recipe(
        request, base, sum(map(len, turns)) if request.recipe == "paper" else len(examples), processes.size
    )

    edit = partial(edits.for_training, share=request.synthetic) if request.synthetic else None
    samples: SampleSource = Augmentation(turns, network.crop, recipe.seed, edit)
    if recipe.follows_paper:
        samples = HTPEAugmentation(
            turns,
            network.crop,
            recipe.seed,
            edit,
            regresses_coordinates=network.training_defaults.regresses_coordinates,
        )
    settings = recipe, base.identity, network.config, request.synthetic, request.holdout, rival and rival.identity
    (work := request.out / f"{_WORK_PREFIX}{_key(sets, settings)}").mkdir(exist_ok=True)
    live, watched = Estimator(model, device, optimise=False), held[:: len(held) // _MOST_CHECKED + 1]
    check = (lambda: float(np.nanmean(_errors(live, watched)))) if held else None
    try:
        trained = yield from _telling(
            trainer.train(network, samples, recipe, device, work, validate=check, processes=processes), how
        )
    except LimbwiseError:
        _remove([work])
        raise
    outcome = None
    if processes.is_main:
        record: dict[str, object] = {
            "base": base.identity or None,
            "data": [one.name for one in sets],
            "synthetic": request.synthetic,
        }
        record |= (
            validation.record_training_data(examples, base.training) | asdict(trained) | {"recipe": request.recipe}
        )
        (work / FILE_NAME).write_bytes(replace(model, calibration=None).to_bytes())
        saved, comparison = Estimator((yield from load_model(str(work))), device), None
        if len(sets[0].examples) >= holdout.MIN_LARGE_SET and (spare := splits[id(sets[0])][1]):
            model = replace(model, calibration=(yield from _calibration(saved, spare, request.synthetic > 0)))
        if held and (rival or base.identity):
            current = Estimator(rival or (yield from load_base_model(request)), device)
            comparison = yield from _compare(
                current, saved, user_models.model_title(request.rival or request.model), held, how
            )
        record["comparison"] = comparison and asdict(comparison)
        with atomic_write(request.out / FILE_NAME) as file:
            file.write_bytes(replace(model, training=record).to_bytes())
        lacking = ["ImageNet's HRNet-W32 could not be downloaded, so B began with none. Give its file with --backbone."]
        outcome = TrainResult(trained, how, comparison, lacking * (base.training.get("imagenet") is False))
    processes.broadcast(None)
    _remove([work])
    return outcome


def _split(one: TrainingSet, how: str, rival: KeypointModel) -> tuple[list[Example], list[Example], str]:
    if one.validation:
        return one.examples, one.validation, f"the released val split ({format_count(len(one.validation), 'pose')})"
    if how == "none":
        return one.examples, [], "nothing"
    return validation.split(one.examples, validation.trained_on(rival.training), by_time=how == "time")


def _telling(training: Task[trainer.TrainingSummary], held_out: str) -> Task[trainer.TrainingSummary]:
    with closing(training):
        while True:
            try:
                progress = next(training)
            except StopIteration as stop:
                trained: trainer.TrainingSummary = stop.value
                return trained
            yield replace(progress, held_out=held_out) if isinstance(progress, TrainingProgress) else progress


def _errors(estimator: Estimator, examples: Sequence[Example]) -> Floats:
    return compute_errors(
        examples, estimator.estimate([BoxedPerson(example.picture(), example.box) for example in examples])
    )


def _compare(current: Estimator, new: Estimator, title: str, held: list[Example], how: str) -> Task[ModelComparison]:
    """Poses that the current model was trained on are left out, while enough others remain."""
    seen = validation.trained_on(current.model.training)
    fair = [example for example in held if not seen(example)]
    if len(fair) < len(held):
        is_enough = len(fair) >= validation.MIN_POSES
        how += f", {'less' if is_enough else 'among them'} {len(held) - len(fair)} that {title} was trained on"
        held = fair if is_enough else held
    old_errors, new_errors = [], []
    for first in range(0, len(held), _AT_ONCE):
        yield Progress("Comparing with the current model", first, len(held))
        old_errors.append(_errors(current, held[first : first + _AT_ONCE]))
        new_errors.append(_errors(new, held[first : first + _AT_ONCE]))
    return ModelComparison.from_errors(title, how, np.concatenate(old_errors), np.concatenate(new_errors))


def _calibration(saved: Estimator, held: list[Example], synthetic: bool) -> Task[Calibration]:
    """`saved` is a copy that is loaded and run just as the saved model will be."""
    if synthetic:
        random = np.random.default_rng(0)
        shortened = [edits.edit(example, random, 2, 0).example for example in held]
        held = held + [replace(one, placed=one.placed & np.isin(NAMES, END_NAMES)) for one in shortened]
    trials = yield from holdout.collect_calibration_samples(
        saved, [example for example in held if example.placed.any()]
    )
    return Calibration.fit(trials.names, trials.scores, trials.correct)


def _key(sets: Sequence[TrainingSet], settings: object) -> str:
    digest = hashlib.sha256(repr((settings, [one.name for one in sets])).encode())
    for one in (example for some in sets for example in (*some.examples, *some.validation)):
        arrays = one.box, one.points, one.placed, one.absent, one.occluded, one.outside
        digest.update(b"".join(np.asarray(array).tobytes() for array in arrays))
    return digest.hexdigest()[:12]


def _remove(folders: Sequence[Path]) -> None:
    for folder in folders:
        shutil.rmtree(folder, ignore_errors=True)
