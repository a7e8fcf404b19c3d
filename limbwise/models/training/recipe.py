"""`Recipe`: a training run's hyperparameters, and its learning rate schedule."""

import math
from dataclasses import dataclass

from limbwise.models.keypoints.network import TrainableScope

PAPER_EPOCHS = 300
PAPER_BATCH_SIZE = 64
PAPER_LR = 1e-3

_PAPER_DROP_EPOCHS = (200, 260)
_PAPER_DROP_FACTOR = 0.1
_PAPER_WARM_UP_STEPS = 500
_PAPER_WARM_UP_START = 0.001
_PAPER_MAX_WARM_UP = 0.1
"""A short run's warm-up ends at this fraction of the run, if that comes before its 500 steps."""

_QUICK_WARM_UP = 0.03
_QUICK_WARM_UP_START = 0.02
_QUICK_DECAY = 0.7
"""The quick schedule falls linearly to 0 over this last fraction of the run."""


@dataclass(frozen=True)
class Recipe:
    """How to train. Where the time limit comes before the last step, the schedule is shortened to fit it."""

    samples: int
    """How many different samples there are. A run that needs more goes through them again."""
    steps: int
    lr: float
    scope: TrainableScope
    max_seconds: float = math.inf
    seed: int = 0
    batch_size: int = 16
    micro_batches: int = 1
    """A batch's gradient is accumulated over this many parts. Each process needs at least one."""
    follows_paper: bool = False
    """Whether the optimiser, schedule and augmentation are the HTPE paper's, rather than the quick recipe's."""
    regularisation_weight: float = 0
    precision: str = "auto"
    counts_cpu_time: bool = False
    """Whether time in which other programs had the processor is left out of the limit."""

    def lr_at(self, step: int, progress: float) -> float:
        """Return the learning rate at a step. `progress` is the fraction of the run that is done."""
        if not self.follows_paper:
            return self.lr * min(_QUICK_WARM_UP_START + progress / _QUICK_WARM_UP, 1, (1 - progress) / _QUICK_DECAY)
        warm_up = min(max(step / _PAPER_WARM_UP_STEPS, progress / _PAPER_MAX_WARM_UP), 1)
        drops = sum(progress * PAPER_EPOCHS >= epoch for epoch in _PAPER_DROP_EPOCHS)
        return self.lr * (_PAPER_WARM_UP_START + (1 - _PAPER_WARM_UP_START) * warm_up) * _PAPER_DROP_FACTOR**drops
