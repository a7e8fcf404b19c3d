"""Time the stages of `annotate` in processor seconds, by wrapping the functions that do them."""

import inspect
import time
from collections import defaultdict
from collections.abc import Callable, Generator, Iterator
from contextlib import ExitStack, contextmanager
from typing import Any, Self
from unittest.mock import patch

from limbwise.app.jobs.inference import keypoint_batcher
from limbwise.app.jobs.inference.proposer import Proposer, fit_pose
from limbwise.app.jobs.tracking import multi_person
from limbwise.app.jobs.tracking.postprocess import postprocess_track
from limbwise.models.detector import PersonDetector
from limbwise.models.keypoints.carrying import carry_prediction
from limbwise.models.sam.network import Sam
from limbwise.models.sam.span import Span

FIRST_OUTLINES = "The first outlines"
_KEYPOINTS = "Keypoints"
_STEADYING = "Steadying"
_THE_REST = "Decoding, saving and the rest"
KEYPOINT_STAGES = (_KEYPOINTS, _STEADYING)
_TIMED: list[tuple[object, Callable[..., Any], str]] = [
    (PersonDetector, PersonDetector.detect, "Finding people"),
    (Proposer, Proposer.propose_mask, FIRST_OUTLINES),
    *((Sam, method, "SAM's tracking") for method in (Sam.embed_all, Sam.track, Sam.encode_memory, Sam.encode_anchor)),
    *((Span, method, "Carrying masks") for method in (Span.add, Span.carry_forwards, Span.interpolate)),
    (Proposer, Proposer.predict_poses, _KEYPOINTS),
    (keypoint_batcher, carry_prediction, _KEYPOINTS),
    (keypoint_batcher, fit_pose, _KEYPOINTS),
    (multi_person, postprocess_track, _STEADYING),
]
"""Each function, after the class or module through which it is called, and before its stage."""
STAGES = [*dict.fromkeys(stage for *_, stage in _TIMED), _THE_REST]


class StageTimer(ExitStack):
    """While it is entered, it adds up each stage's `seconds`. A stage takes all that happens within it."""

    def __enter__(self) -> Self:
        self.seconds: dict[str, float] = defaultdict(float)
        self._stage = _THE_REST
        self._last_time = time.process_time()
        self.callback(self._switch_to, _THE_REST)
        for owner, function, stage in _TIMED:
            self.enter_context(patch.object(owner, function.__name__, self._wrap(function, stage)))
        return self

    def _wrap(self, function: Callable[..., Any], stage: str) -> Callable[..., Any]:
        def call(*arguments: Any, **options: Any) -> Any:
            with self._timing(stage):
                return function(*arguments, **options)

        def job(*arguments: Any, **options: Any) -> Generator[Any, None, Any]:
            with self._timing(stage):
                return (yield from function(*arguments, **options))

        return job if inspect.isgeneratorfunction(function) else call

    @contextmanager
    def _timing(self, stage: str) -> Iterator[None]:
        outer = self._stage
        self._switch_to(stage if outer == _THE_REST else outer)
        yield
        self._switch_to(outer)

    def _switch_to(self, stage: str) -> None:
        now = time.process_time()
        self.seconds[self._stage] += now - self._last_time
        self._stage = stage
        self._last_time = now
