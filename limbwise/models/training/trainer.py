"""The training loop of a keypoint network. A run that is stopped resumes from its last checkpoint."""

import math
import time
from collections.abc import Callable, Generator, Iterator
from contextlib import AbstractContextManager, closing, nullcontext, suppress
from dataclasses import asdict, dataclass, field
from pathlib import Path

import torch
from torch import Tensor, nn
from torch.nn.parallel import DistributedDataParallel

from limbwise.errors import LimbwiseError
from limbwise.filesystem.atomic import atomic_write
from limbwise.models.devices import choose_training_dtype
from limbwise.models.keypoints.network import PoseNetwork, TrainableScope
from limbwise.models.training.augmentation import SampleSource, shuffled_order
from limbwise.models.training.batches import Batch, BatchLoader
from limbwise.models.training.distributed import ProcessGroup
from limbwise.models.training.optimisers import Muon, build_adam, set_lr
from limbwise.models.training.recipe import Recipe
from limbwise.progress import Progress, TrainingProgress

CHECKPOINT = "checkpoint.pt"

_MIN_CHECKPOINT_SECONDS = 10
_MAX_CHECKPOINT_TIME_FRACTION = 0.01
"""Checkpoints are spaced so that saving them takes no more of the run's time than this."""
_LOSS_CURVE_POINTS = 200
_LOSS_SMOOTHING_STEPS = 20
_VALIDATIONS = 10
_ONE_PROCESS = ProcessGroup()


@dataclass(frozen=True)
class TrainingSummary:
    """What a run did. A model's header stores these fields."""

    crops: int
    """How many different samples it saw."""
    steps: int
    loss: float


@dataclass
class _TrainingState:
    step: int = 0
    progress: float = 0
    """The fraction of the run that is done, by steps or by time."""
    seconds: float = 0
    """The time spent working. A pause does not count."""
    smoothed_loss: float = 0
    losses: list[tuple[int, float]] = field(default_factory=list)
    validation_errors: list[tuple[int, float]] = field(default_factory=list)


def train(
    network: PoseNetwork,
    samples: SampleSource,
    recipe: Recipe,
    device: torch.device,
    work_folder: Path,
    *,
    validate: Callable[[], float] | None = None,
    processes: ProcessGroup = _ONE_PROCESS,
) -> Generator[Progress, None, TrainingSummary]:
    """Train a network in place, yielding after each step.

    `work_folder` holds the checkpoint and the cache of samples. `validate` returns the error on held-out labels.
    """
    trainer = _Trainer(network, samples, recipe, device, work_folder, processes=processes)
    state = trainer.state
    if not processes.is_main:
        validate = None
    next_checkpoint = state.seconds + _MIN_CHECKPOINT_SECONDS
    with closing(trainer.loader):
        while state.progress < 1:
            stopwatch = _Stopwatch(counts_cpu_time=recipe.counts_cpu_time)
            if validate and len(state.validation_errors) <= state.progress * _VALIDATIONS:
                trainer.record_validation(validate)
            trainer.step(stopwatch)
            is_finished = state.progress >= 1
            if validate and is_finished:
                trainer.record_validation(validate)
            if is_finished or state.seconds >= next_checkpoint:
                saving = _Stopwatch()
                trainer.save_checkpoint()
                interval = max(_MIN_CHECKPOINT_SECONDS, saving.seconds() / _MAX_CHECKPOINT_TIME_FRACTION)
                next_checkpoint = state.seconds + interval
            try:
                yield _report(state)
            except GeneratorExit:
                with suppress(LimbwiseError):  # The last checkpoint will do, or the run's folder has been deleted.
                    trainer.save_checkpoint()
                raise
    network.eval()
    return TrainingSummary(min(recipe.samples, state.step * recipe.batch_size), state.step, state.smoothed_loss)


def _report(state: _TrainingState) -> TrainingProgress:
    detail = f"step {state.step}, loss {state.smoothed_loss:.4g}"
    seconds_left = state.seconds * max(1 / state.progress - 1, 0)
    curves = tuple(state.losses), tuple(state.validation_errors)
    return TrainingProgress("Training", min(state.progress, 1), 1, detail, seconds_left, *curves)


class _Stopwatch:
    def __init__(self, *, counts_cpu_time: bool = False) -> None:
        self._counts_cpu_time = counts_cpu_time
        self._wall_start = time.monotonic()
        self._cpu_start = time.process_time()

    def seconds(self) -> float:
        wall = time.monotonic() - self._wall_start
        return min(wall, time.process_time() - self._cpu_start) if self._counts_cpu_time else wall


class _LossModule(nn.Module):
    """Makes a network's loss its `forward`, which is the call that DistributedDataParallel watches."""

    def __init__(self, network: PoseNetwork) -> None:
        super().__init__()
        self.network = network

    def forward(self, batch: Batch) -> Tensor:
        return self.network.loss(batch.pixels, batch.encoded, batch.targets)


class _Trainer:
    """One process's network, optimiser and place in the run."""

    def __init__(
        self,
        network: PoseNetwork,
        samples: SampleSource,
        recipe: Recipe,
        device: torch.device,
        work_folder: Path,
        *,
        processes: ProcessGroup,
    ) -> None:
        self._network = network
        self._recipe = recipe
        self._device = device
        self._processes = processes
        self._checkpoint = work_folder / CHECKPOINT
        self.state = _TrainingState()

        lr_scales = network.prepare_for_training(recipe.scope, device)
        uses_adam = recipe.follows_paper or recipe.scope is TrainableScope.ADAPTER
        self._optimiser = build_adam(lr_scales) if uses_adam else Muon(lr_scales)
        self._autocast_type = choose_training_dtype(device, recipe.precision)
        self._scaler = torch.GradScaler(device.type, enabled=self._autocast_type is torch.float16)
        repeats_samples = recipe.samples < recipe.steps * recipe.batch_size
        self.loader = BatchLoader(samples, network, device, cache=work_folder if repeats_samples else None)
        self._load_checkpoint()
        network.train()

        self._loss: nn.Module = _LossModule(network)
        self._without_sync: Callable[[], AbstractContextManager[object]] = nullcontext
        if processes.size > 1:
            # Each process keeps its own batch norm statistics, as each of the paper's GPUs does.
            self._loss = DistributedDataParallel(self._loss, broadcast_buffers=False, find_unused_parameters=True)
            self._without_sync = self._loss.no_sync

    def step(self, stopwatch: _Stopwatch) -> None:
        """Take one optimiser step. Every process goes by the main one's clock, so that all stop together."""
        state, recipe, processes = self.state, self._recipe, self._processes
        own_loss = self._accumulate_gradients()
        self.loader.prefetch([number for numbers in self._micro_batches(state.step + 1).values() for number in numbers])
        own_seconds = stopwatch.seconds() if processes.is_main else 0
        loss, main_seconds = processes.all_reduce([own_loss.item(), own_seconds], self._device)
        if not math.isfinite(loss):
            raise LimbwiseError(f"Training broke down at step {state.step + 1}. Try a lower --rate than {recipe.lr:g}.")
        set_lr(self._optimiser, recipe.lr_at(state.step, state.progress))
        self._scaler.step(self._optimiser)
        self._scaler.update()
        self._network.zero_grad()

        state.step += 1
        state.seconds += main_seconds if processes.size > 1 else stopwatch.seconds()
        state.smoothed_loss += (loss - state.smoothed_loss) / min(state.step, _LOSS_SMOOTHING_STEPS)
        state.progress = max(state.step / recipe.steps, state.seconds / recipe.max_seconds)
        if len(state.losses) <= state.progress * _LOSS_CURVE_POINTS:
            state.losses.append((state.step, state.smoothed_loss))

    def _accumulate_gradients(self) -> Tensor:
        """Give the parameters the whole batch's gradient, and return this process's part of the loss."""
        recipe = self._recipe
        if recipe.regularisation_weight:
            self._backward(recipe.regularisation_weight * self._network.regularisation_loss())
        total = torch.zeros((), device=self._device)
        for batch, is_last in self._own_batches():
            with nullcontext() if is_last else self._without_sync():
                with torch.autocast(self._device.type, self._autocast_type, enabled=self._autocast_type is not None):
                    loss = self._loss(batch) * len(batch.pixels) / recipe.batch_size
                self._backward(loss * self._processes.size)  # The processes' gradients are averaged, not summed.
            total += loss.detach()
        return total

    def _backward(self, loss: Tensor) -> None:
        torch.autograd.backward(self._scaler.scale(loss))

    def _own_batches(self) -> Iterator[tuple[Batch, bool]]:
        """Yield this process's batches of the step, each with whether it is the last.

        Each micro-batch has its own seed, so it gives the same gradient in whichever process it is computed.
        """
        recipe = self._recipe
        micro_batches = self._micro_batches(self.state.step)
        for index, numbers in micro_batches.items():
            torch.manual_seed(recipe.seed + self.state.step * recipe.micro_batches + index)
            batches = list(self.loader.batches(numbers))
            for batch in batches:
                yield batch, index == max(micro_batches) and batch is batches[-1]

    def _micro_batches(self, step: int) -> dict[int, list[int]]:
        """Return the sample numbers of this process's micro-batches in a step, by micro-batch index."""
        recipe = self._recipe
        positions = range(step * recipe.batch_size, (step + 1) * recipe.batch_size)
        return {
            index: [_sample_number(recipe, position) for position in positions[index :: recipe.micro_batches]]
            for index in range(self._processes.rank, recipe.micro_batches, self._processes.size)
        }

    def record_validation(self, validate: Callable[[], float]) -> None:
        self._network.eval()
        self.state.validation_errors.append((self.state.step, validate()))
        self._network.train()

    def save_checkpoint(self) -> None:
        """Save the run, leaving out the frozen weights."""
        if not self._processes.is_main:
            return
        frozen = {name for name, parameter in self._network.named_parameters() if not parameter.requires_grad}
        checkpoint = {
            "network": {name: tensor for name, tensor in self._network.state_dict().items() if name not in frozen},
            "optimiser": self._optimiser.state_dict(),
            "scaler": self._scaler.state_dict(),
            "state": asdict(self.state),
        }
        with atomic_write(self._checkpoint) as partial, partial.open("wb") as file:
            torch.save(checkpoint, file)

    def _load_checkpoint(self) -> None:
        checkpoint = None
        if self._processes.is_main and self._checkpoint.exists():
            checkpoint = torch.load(self._checkpoint, weights_only=True, map_location="cpu")
        if checkpoint := self._processes.broadcast(checkpoint):
            self._network.load_state_dict(checkpoint["network"], strict=False)
            self._optimiser.load_state_dict(checkpoint["optimiser"])
            self._scaler.load_state_dict(checkpoint["scaler"])
            self.state = _TrainingState(**checkpoint["state"])


def _sample_number(recipe: Recipe, position: int) -> int:
    """Return the sample at a position in the run: first all of them in order, and then again, shuffled."""
    repeat, index = divmod(position, recipe.samples)
    return shuffled_order(recipe.samples, recipe.seed, repeat)[index] if repeat else index
