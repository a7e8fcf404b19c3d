"""Plan a training run: turn a request into the model to start from and the recipe to follow."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import safetensors
import safetensors.torch

from limbwise.app.jobs.runtime.results import Task
from limbwise.app.library import user_models
from limbwise.core.model_header import FILE_NAME
from limbwise.errors import LimbwiseError
from limbwise.models import hub
from limbwise.models.keypoints import registry
from limbwise.models.keypoints.architectures.htpe.forms import ABLATIONS
from limbwise.models.keypoints.network import PoseNetwork, TrainableScope
from limbwise.models.keypoints.spec import ImageNetBackbone, ModelSpec
from limbwise.models.keypoints.weights import KeypointModel, load_model
from limbwise.models.training import holdout
from limbwise.models.training.recipe import PAPER_BATCH_SIZE, PAPER_EPOCHS, PAPER_LR, Recipe

_SAMPLES_PER_EXAMPLE = 8
_MAX_SAMPLES = 12_000
_PAPER_GPUS = 2
"""Each of the paper's GPUs normalises its own half of a batch, so a batch is split at least this many ways."""

_BATCH_SIZE = 16
_MIN_SAMPLES = 64
_MIN_STEPS = 100
_STEPS_PER_SAMPLE = 5, 24
"""Five steps for every 24 samples, which shows each sample a little over three times."""
_FINE_TUNING_LR = 4e-4

_ADAPTER_BATCH_SIZE = 8
_ADAPTER_MIN_SAMPLES = 160
_ADAPTER_MIN_STEPS = 300
_ADAPTER_STEPS_PER_EXAMPLE = 2
_ADAPTER_MAX_STEPS = 2000
_ADAPTER_LR = 1e-3
_ADAPTER_PENALTY = 35
"""Divided by the number of examples, this is the weight of the adapter's regularisation, within the range below."""
_ADAPTER_MIN_PENALTY = 0.4
_ADAPTER_MAX_PENALTY = 3


@dataclass(frozen=True)
class TrainRequest:
    """The options of `limbwise train`. Whatever is None is chosen to suit the model and the data."""

    data: Sequence[Path]
    out: Path
    model: str
    minutes: float | None = None
    crops: int | None = None
    steps: int | None = None
    rate: float | None = None
    reach: str | None = None
    synthetic: float = 0
    """The fraction of samples in which a limb is shortened, where one can be."""
    form: str | None = None
    ablation: str | None = None
    seed: int = 0
    recipe: str = "quick"
    epochs: int | None = None
    batch: int | None = None
    precision: str = "auto"
    holdout: str = "auto"
    backbone: str | None = None
    rival: str | None = None
    """The model to compare with, if not the one to start from."""
    gives_way: bool = False
    """Whether time in which other programs had the processor is left out of `minutes`."""
    extras: bool = False
    """Whether the model gains the device points, heels and toes that the data has labels for."""


def load_base_model(request: TrainRequest) -> Task[KeypointModel]:
    """Return the model to start from. An untrained one has no identity."""
    source = user_models.resolve_model(request.model)
    specs = registry.scratch_specs()
    spec = None if Path(source).exists() else {name.lower(): spec for name, spec in specs.items()}.get(source.lower())
    if request.backbone and not (spec and spec.imagenet_backbone):
        raise LimbwiseError("--backbone gives a new B its ImageNet weights. Give it with --model B.")
    if spec is None:
        if request.form or request.ablation:
            first, *others = (name for name, spec in specs.items() if spec.default_form is not None)
            raise LimbwiseError(
                f"--form and --ablation shape a new model, and {request.model} is a trained one. "
                f"Give --model {first} or one of {', '.join(others)}."
            )
        return (yield from load_model(source))
    network = yield from registry.build(spec.name, _new_config(request, spec))
    training = {}
    if spec.imagenet_backbone and (request.backbone or request.recipe == "paper"):
        training["imagenet"] = yield from _load_imagenet_backbone(network, spec.imagenet_backbone, request.backbone)
    return KeypointModel(network, "", training)


def _new_config(request: TrainRequest, spec: ModelSpec) -> dict[str, Any]:
    if spec.default_form is None:
        if request.form or request.ablation:
            raise LimbwiseError(f"--form and --ablation shape HTPE's position encodings, and {spec.title} has none.")
        return {}
    form = dict(spec.default_form)
    if request.form:
        form["released"] = request.form == "released"
    if request.ablation:
        if request.ablation not in ABLATIONS:
            raise LimbwiseError(f"--ablation {request.ablation}: unknown. Give one of {', '.join(ABLATIONS)}.")
        form |= ABLATIONS[request.ablation]
    return {"form": form}


def choose_recipe(request: TrainRequest, base: KeypointModel, examples: int, processes: int) -> Recipe:
    """Return the recipe for this many examples, choosing whatever the request leaves open."""
    follows_paper = request.recipe == "paper"
    scope = _choose_scope(request, base, examples)
    adapts = scope is TrainableScope.ADAPTER

    batch_size = _ADAPTER_BATCH_SIZE if adapts else _BATCH_SIZE
    batch_size = request.batch or (PAPER_BATCH_SIZE if follows_paper else batch_size)
    if batch_size < processes:
        raise LimbwiseError(f"--batch {batch_size}: is fewer views than there are processes, {processes}.")

    min_samples = _ADAPTER_MIN_SAMPLES if adapts else _MIN_SAMPLES
    samples = request.crops or min(_MAX_SAMPLES, max(min_samples, _SAMPLES_PER_EXAMPLE * examples))
    if request.steps:
        steps = request.steps
    elif request.epochs or follows_paper:
        steps = math.ceil((request.epochs or PAPER_EPOCHS) * examples / batch_size)
    elif adapts:
        steps = min(_ADAPTER_MIN_STEPS + _ADAPTER_STEPS_PER_EXAMPLE * examples, _ADAPTER_MAX_STEPS)
    else:
        steps = max(_MIN_STEPS, samples * _STEPS_PER_SAMPLE[0] // _STEPS_PER_SAMPLE[1])
    if not request.crops and (scope is TrainableScope.ALL or follows_paper):
        # Repeating a sample saves only the frozen layers' work, so where little is frozen, every sample is new.
        samples = steps * batch_size

    penalty = min(max(_ADAPTER_PENALTY / examples, _ADAPTER_MIN_PENALTY), _ADAPTER_MAX_PENALTY)
    return Recipe(
        samples=samples,
        steps=steps,
        lr=request.rate or _default_lr(request, base, scope),
        scope=scope,
        max_seconds=math.inf if request.minutes is None else 60 * request.minutes,
        seed=request.seed,
        batch_size=batch_size,
        micro_batches=max(min(_PAPER_GPUS, batch_size) if follows_paper else 1, processes),
        follows_paper=follows_paper,
        regularisation_weight=penalty if adapts else 0,
        precision=request.precision,
        counts_cpu_time=request.gives_way,
    )


def _choose_scope(request: TrainRequest, base: KeypointModel, examples: int) -> TrainableScope:
    defaults = base.network.training_defaults
    if request.extras and request.reach == TrainableScope.ADAPTER:
        raise LimbwiseError("--extras: the adapter cannot learn new keypoints. Give --reach head or --reach all.")
    if request.reach:
        return TrainableScope(request.reach)
    if request.recipe == "paper":
        return defaults.paper_recipe_scope
    is_small_fine_tuning = base.identity and examples < holdout.MIN_LARGE_SET and not request.extras
    if defaults.few_labels_scope and is_small_fine_tuning:
        return defaults.few_labels_scope
    return defaults.scope


def _default_lr(request: TrainRequest, base: KeypointModel, scope: TrainableScope) -> float:
    if request.recipe == "paper":
        return PAPER_LR
    if scope is TrainableScope.ADAPTER:
        return _ADAPTER_LR
    return _FINE_TUNING_LR if base.identity else base.network.training_defaults.scratch_lr


def _load_imagenet_backbone(network: PoseNetwork, backbone: ImageNetBackbone, file: str | None) -> Task[bool]:
    """Load the tensors whose names and shapes match. Return False if there is no file and none can be downloaded."""
    try:
        path = Path(file) if file else (yield from hub.fetch(backbone.source, [FILE_NAME])) / FILE_NAME
    except LimbwiseError:
        return False
    try:
        given = safetensors.torch.load(path.read_bytes())
    except (OSError, safetensors.SafetensorError) as error:
        raise LimbwiseError(f"{path}: is not a safetensors file that can be read.") from error
    module = backbone.module_of(network)
    own = module.state_dict()
    matching = {name: tensor for name, tensor in given.items() if name in own and own[name].shape == tensor.shape}
    if len(matching) < len(own) / 2:
        raise LimbwiseError(f"{path}: does not hold {backbone.source.title}'s weights.")
    module.load_state_dict(matching, strict=False)
    return True
