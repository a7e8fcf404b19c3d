"""The base class of every request: what a front end asks for, tied to the job that answers it."""

from abc import ABC, abstractmethod
from typing import Generic, TypeVar

from limbwise.app.jobs.runtime.results import Job

Result_co = TypeVar("Result_co", covariant=True)


class Request(ABC, Generic[Result_co]):
    """The arguments of one job. The type parameter is what the job returns.

    The window pickles requests for its workers, and must never load torch. So a request is a frozen dataclass in its
    feature's `requests.py`, and imports its job only inside `start`.
    """

    @abstractmethod
    def start(self) -> Job[Result_co]:
        """Return the job's generator. This is called in the process that will run it."""
