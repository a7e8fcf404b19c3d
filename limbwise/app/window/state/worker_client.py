"""The window's end of a worker process: it chooses which job takes the next step, and never waits for one."""

import itertools
import pickle
import sys
from collections.abc import Callable
from dataclasses import dataclass, field
from enum import Enum, auto
from typing import Any, Generic

from PySide6.QtCore import QObject, QProcess, QTimer, Signal

from limbwise.app.jobs import protocol
from limbwise.app.jobs.runtime.request import Request
from limbwise.app.jobs.runtime.results import ProjectUpdate, T
from limbwise.errors import LimbwiseError
from limbwise.progress import Progress

_numbers = itertools.count()


def do_nothing(*_: object) -> None:
    pass


class JobStatus(Enum):
    DONE = auto()
    CANCELLED = auto()
    FAILED = auto()
    STOPPED = auto()
    """Its worker was stopped, as when the window closes."""


@dataclass(eq=False)
class JobHandle(Generic[T]):
    """`on_result` hears each result and `on_done` the job's value. `on_end` always comes, last."""

    title: str
    request: Request[T]
    urgent: bool = False
    idle: bool = False
    """Whether it waits for all others."""
    on_result: Callable[[ProjectUpdate], None] = do_nothing
    on_done: Callable[[T], None] = do_nothing
    on_end: Callable[[JobStatus], None] = do_nothing
    on_failure: Callable[[str], None] | None = None
    """Hears why the job could not be done, in place of the user."""
    progress: Progress | None = None
    started: bool = False
    paused: bool = False
    number: int = field(default_factory=_numbers.__next__)


class WorkerClient(QObject):
    """Urgent jobs go ahead of the others at their next step. The process starts when needed, also after it has died."""

    changed = Signal()
    failed = Signal(str)

    def __init__(self, idle: bool = False, lingers: bool = True) -> None:
        """An `idle` worker gets only the time that nothing else wants. Unless it `lingers`, it ends with its jobs."""
        super().__init__()
        self._lingers = lingers
        self._arguments = ["-P", "-m", "limbwise.app.jobs.worker", *[protocol.IDLE_FLAG] * idle]
        self.jobs: list[JobHandle[Any]] = []
        self._stepping: JobHandle[Any] | None = None
        self._cancelled: list[JobHandle[Any]] = []
        self._received = bytearray()
        self._process: QProcess | None = None

    @property
    def process_id(self) -> int | None:
        return self._process.processId() if self._process else None

    def submit(self, job: JobHandle[Any]) -> None:
        self.jobs.append(job)
        self._order()

    def pause(self, job: JobHandle[Any], paused: bool) -> None:
        job.paused = paused
        self._order()

    def cancel(self, job: JobHandle[Any], how: JobStatus = JobStatus.CANCELLED) -> None:
        """End a job at once as far as the window goes. The worker drops it after the step that it is in."""
        if job in self.jobs:
            self._cancelled += [job] * job.started
            self._end(job, how)
            self._order()

    def cancel_all(self, how: JobStatus = JobStatus.CANCELLED) -> None:
        while self.jobs:
            self.cancel(self.jobs[-1], how)

    def stop(self, how: JobStatus = JobStatus.STOPPED) -> None:
        process, self._process = self._process, None
        self._stepping, self._cancelled, self._received = None, [], bytearray()
        while self.jobs:
            self._end(self.jobs[-1], how)
        if process:
            process.blockSignals(True)
            process.closeWriteChannel()
            if process.waitForFinished(1000 * protocol.GRACE_SECONDS) or not process.processId():
                process.deleteLater()
            else:  # On a busy machine, an idle process can take long even to end.
                for signal in (process.readyReadStandardOutput, process.finished, process.errorOccurred):
                    signal.disconnect()
                process.blockSignals(False)
                process.finished.connect(process.deleteLater)
                process.kill()
        self.changed.emit()

    def _order(self) -> None:
        ready = [job for job in self.jobs if not job.paused]
        if not self._stepping and (self._cancelled or ready):
            if self._cancelled:
                self._stepping = self._cancelled.pop()
                order = protocol.StepOrder(self._stepping.number, cancel=True)
            else:
                job = self._stepping = min(ready, key=lambda job: (not job.urgent, job.idle))
                order = protocol.StepOrder(job.number, None if job.started else job.request)
                job.started = True
            (self._process or self._start()).write(pickle.dumps(order))
        self.changed.emit()

    def _start(self) -> QProcess:
        process = self._process = QProcess(self)
        process.setProcessChannelMode(QProcess.ProcessChannelMode.ForwardedErrorChannel)
        process.readyReadStandardOutput.connect(self._read)
        process.finished.connect(self._died)
        process.errorOccurred.connect(self._died)
        process.start(sys.executable, self._arguments)
        return process

    def _read(self) -> None:
        assert self._process
        self._received += bytes(self._process.readAllStandardOutput().data())
        reply, job = protocol.decode_reply(self._received), self._stepping
        if reply is None or job is None:
            return
        self._received = bytearray()
        try:
            if job in self.jobs:
                self._take(job, reply)
        except BaseException as error:
            self.cancel(job, JobStatus.FAILED)
            if not isinstance(error, LimbwiseError):
                raise
            self.failed.emit(str(error))
        finally:
            self._stepping = None
            self._order()

    def _take(self, job: JobHandle[Any], reply: protocol.Reply) -> None:
        match reply:
            case Progress():
                job.progress = reply
            case protocol.JobFinished(value):
                job.on_done(value)
                self._end(job, JobStatus.DONE)
            case protocol.JobFailed(message) if job.on_failure:
                job.on_failure(message)
                self._end(job, JobStatus.FAILED)
            case protocol.JobFailed(message):
                raise LimbwiseError(message)
            case _:
                job.on_result(reply)

    def _end(self, job: JobHandle[Any], how: JobStatus) -> None:
        if job in self.jobs:
            self.jobs.remove(job)
            if not self._lingers:
                QTimer.singleShot(0, self, lambda: None if self.jobs else self.stop())
            try:
                job.on_end(how)
            except LimbwiseError as error:
                self.failed.emit(str(error))

    def _died(self) -> None:
        titles = [job.title for job in self.jobs]
        self.stop(JobStatus.FAILED)
        if titles:
            self.failed.emit(
                f"{titles[0]} stopped: the background process ended, perhaps for lack of memory. "
                "Everything finished so far is saved. Start it again to go on."
            )
