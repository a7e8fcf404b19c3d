"""Loop over a job's steps, and keep the value that it returns."""

from collections.abc import Generator, Iterator
from typing import Generic, Self, TypeVar

Event = TypeVar("Event")
Result = TypeVar("Result")


class JobSteps(Generic[Event, Result]):
    """Iterates over what a job yields. A plain `for` loop would throw away what it returns.

    Leaving the `with` block early cancels the job:

        with JobSteps(job) as steps:
            for progress in steps:
                show(progress)
        return steps.result
    """

    result: Result
    """Set once the job has run to its end."""

    def __init__(self, job: Generator[Event, None, Result]) -> None:
        self._job = job

    def __iter__(self) -> Iterator[Event]:
        self.result = yield from self._job

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._job.close()
