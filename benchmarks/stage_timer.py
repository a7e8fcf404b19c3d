"""Time the stages of tracking, by wrapping the functions that do them."""

import inspect
import time
from collections import defaultdict
from collections.abc import Callable, Generator, Iterator
from contextlib import ExitStack, contextmanager
from typing import Any, Self
from unittest.mock import patch

from limbwise.app.jobs.inference.proposer import Proposer
from limbwise.app.jobs.runtime.recorder import UpdateRecorder
from limbwise.app.jobs.tracking import multi_person
from limbwise.app.jobs.tracking.multi_person import MultiPersonTracker
from limbwise.app.jobs.tracking.postprocess import postprocess_track
from limbwise.models.sam import tracker
from limbwise.models.sam.flow import propagate_masks
from limbwise.models.sam.network import Sam
from limbwise.video.cache import FrameCache

_KEYPOINTS = "Keypoints"
_STEADYING = "Steadying"
_THE_REST = "The rest"
KEYPOINT_STAGES = (_KEYPOINTS, _STEADYING)
_TIMED: list[tuple[object, Callable[..., Any], str]] = [
    (Sam, Sam.embed_all, "SAM's encoder"),
    (Sam, Sam.track, "SAM's memory and decoder"),
    (Sam, Sam.encode_memory, "SAM's memory and decoder"),
    (tracker, propagate_masks, "Optical flow"),
    (Proposer, Proposer.propose_poses, _KEYPOINTS),
    (multi_person, postprocess_track, _STEADYING),
    (FrameCache, FrameCache.get, "Waiting for frames"),
    (UpdateRecorder, UpdateRecorder.record, "Saving"),
    (MultiPersonTracker, MultiPersonTracker.track, _THE_REST),
]
"""Each function, after the class or module through which it is called, and before its stage."""
STAGES = list(dict.fromkeys(stage for *_, stage in _TIMED))


class StageTimer(ExitStack):
    """While it is entered, it adds up each stage's `seconds`.

    The clock starts once the prompted frame has its keypoints, and stops when the tracks have been steadied. Time goes
    to the innermost stage, except that steadying takes all that happens within it.
    """

    def __enter__(self) -> Self:
        self.seconds: dict[str, float] = defaultdict(float)
        self._open_stages: list[str] = []
        self._last_time: float | None = None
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
        if not self._open_stages and stage != _THE_REST:  # Tracking has not begun.
            yield
            return
        self._add_elapsed()
        self._open_stages.append(stage)
        yield
        self._add_elapsed()
        self._open_stages.pop()
        if stage == _KEYPOINTS and self._last_time is None:
            self._last_time = time.perf_counter()

    def _add_elapsed(self) -> None:
        if self._last_time is not None and self._open_stages:
            stage = _STEADYING if _STEADYING in self._open_stages else self._open_stages[-1]
            now = time.perf_counter()
            self.seconds[stage] += now - self._last_time
            self._last_time = now
