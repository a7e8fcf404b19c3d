"""Where the time of tracking goes. The clock starts after the prompted frame, and stops when the tracks are steady."""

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
from limbwise.models.sam import tracker
from limbwise.models.sam.network import Sam
from limbwise.video.cache import FrameCache

KEYPOINT_STAGES = ("Keypoints", "Steadying")
_TIMED: list[tuple[Any, str, str]] = [
    (Sam, "embed_all", "SAM's encoder"),
    (Sam, "follow", "SAM's memory and decoder"),
    (Sam, "remember", "SAM's memory and decoder"),
    (tracker, "carried", "Optical flow"),
    (Proposer, "points", "Keypoints"),
    (multi_person, "steady", "Steadying"),
    (FrameCache, "get", "Waiting for frames"),
    (UpdateRecorder, "record", "Saving"),
    (multi_person.MultiPersonTracker, "sweep", "The rest"),
]
STAGES = list(dict.fromkeys(stage for *_, stage in _TIMED))


class Stages(ExitStack):
    def __enter__(self) -> Self:
        self.seconds: dict[str, float] = defaultdict(float)
        self._open: list[str] = []
        self._since: float | None = None
        for owner, name, stage in _TIMED:
            self.enter_context(patch.object(owner, name, self._timed(getattr(owner, name), stage)))
        return self

    def _timed(self, function: Callable[..., Any], stage: str) -> Callable[..., Any]:
        def call(*arguments: Any, **options: Any) -> Any:
            with self._within(stage):
                return function(*arguments, **options)

        def job(*arguments: Any, **options: Any) -> Generator[Any, None, Any]:
            with self._within(stage):
                return (yield from function(*arguments, **options))

        return job if inspect.isgeneratorfunction(function) else call

    @contextmanager
    def _within(self, stage: str) -> Iterator[None]:
        if not self._open and stage != "The rest":
            yield
            return
        self._book()
        self._open.append(stage)
        yield
        self._book()
        if self._open.pop() == "Keypoints" and self._since is None:
            self._since = time.perf_counter()

    def _book(self) -> None:
        if self._since is not None and self._open:
            stage = "Steadying" if "Steadying" in self._open else self._open[-1]
            self.seconds[stage] += time.perf_counter() - self._since
            self._since = time.perf_counter()
