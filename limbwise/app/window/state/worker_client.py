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

_job_numbers = itertools.count()


def do_nothing(*_: object) -> None:
    """The default for a callback."""


class JobStatus(Enum):
    """How a job ended."""

    DONE = auto()
    CANCELLED = auto()
    FAILED = auto()
    STOPPED = auto()
    """Its worker was stopped, as when the window closes."""


@dataclass(eq=False)
class JobHandle(Generic[T]):
    """A job that has been, or will be, submitted to a worker.

    Attributes:
        title: What the status bar calls it.
        request: The work to do.
        urgent: Whether it goes ahead of other jobs, as soon as their present step ends.
        idle: Whether it waits for all other jobs.
        on_result: Gets each update to the project that the job yields.
        on_done: Gets the job's return value.
        on_end: Always called, and last, with how the job ended.
        on_failure: If given, it gets the job's error message, which is then not shown to the user.
        progress: The last progress that the job reported.
    """

    title: str
    request: Request[T]
    urgent: bool = False
    idle: bool = False
    on_result: Callable[[ProjectUpdate], None] = do_nothing
    on_done: Callable[[T], None] = do_nothing
    on_end: Callable[[JobStatus], None] = do_nothing
    on_failure: Callable[[str], None] | None = None
    progress: Progress | None = None
    started: bool = False
    paused: bool = False
    number: int = field(default_factory=_job_numbers.__next__)


class WorkerClient(QObject):
    """Runs jobs in a process of its own, one step at a time. The process starts when needed, also after it has died.

    Args:
        idle: Whether the process gets only the processor time that nothing else wants.
        lingers: Whether the process stays when it has no jobs, with whatever it has loaded.
    """

    changed = Signal()
    """The list of jobs, or the progress of one, has changed."""
    failed = Signal(str)

    def __init__(self, *, idle: bool = False, lingers: bool = True) -> None:
        super().__init__()
        self._lingers = lingers
        self._arguments = ["-P", "-m", "limbwise.app.jobs.worker"]
        if idle:
            self._arguments.append(protocol.IDLE_FLAG)
        self.jobs: list[JobHandle[Any]] = []
        self._stepping: JobHandle[Any] | None = None
        """The job whose step the process is working on."""
        self._cancelled: list[JobHandle[Any]] = []
        """Jobs that the process has started, and has still to be told to drop."""
        self._ahead: JobHandle[None] | None = None
        self._received = bytearray()
        self._process: QProcess | None = None

    @property
    def process_id(self) -> int | None:
        return self._process.processId() if self._process else None

    @property
    def is_working_ahead(self) -> bool:
        return self._ahead is not None

    def work_ahead(self, request: Request[None] | None) -> None:
        """Do this, in place of any earlier such request, whenever a running process has no job.

        It is not listed among the jobs, and its failure is not reported: the job that it prepares for will do that.
        """
        if self._ahead and self._ahead.started:
            self._cancelled.append(self._ahead)
        self._ahead = JobHandle("Getting ready", request) if request and self._process else None
        self._send_order()

    def submit(self, job: JobHandle[Any]) -> None:
        self.jobs.append(job)
        self._order_next_step()

    def pause(self, job: JobHandle[Any], paused: bool) -> None:
        job.paused = paused
        self._order_next_step()

    def cancel(self, job: JobHandle[Any], status: JobStatus = JobStatus.CANCELLED) -> None:
        """End a job at once as far as the window goes. The worker drops it after the step that it is in."""
        if job in self.jobs:
            if job.started:
                self._cancelled.append(job)
            self._end(job, status)
            self._order_next_step()

    def cancel_all(self, status: JobStatus = JobStatus.CANCELLED) -> None:
        while self.jobs:
            self.cancel(self.jobs[-1], status)

    def stop(self, status: JobStatus = JobStatus.STOPPED) -> None:
        """End all jobs, and the process."""
        process = self._process
        self._process = None
        self._stepping = None
        self._cancelled = []
        self._ahead = None
        self._received = bytearray()
        while self.jobs:
            self._end(self.jobs[-1], status)
        if process:
            _shut_down(process)
        self.changed.emit()

    def _order_next_step(self) -> None:
        self._send_order()
        self.changed.emit()

    def _send_order(self) -> None:
        """If the process is free, tell it which step to take next."""
        if not self._stepping and (order := self._choose_step()):
            (self._process or self._start_process()).write(pickle.dumps(order))

    def _choose_step(self) -> protocol.StepOrder | None:
        if self._cancelled:
            self._stepping = self._cancelled.pop()
            return protocol.StepOrder(self._stepping.number, cancel=True)
        ready = [job for job in self.jobs if not job.paused]
        if self._ahead and not ready:
            ready = [self._ahead]
        if not ready:
            return None
        job = self._stepping = min(ready, key=lambda job: (not job.urgent, job.idle))
        order = protocol.StepOrder(job.number, None if job.started else job.request)
        job.started = True
        return order

    def _start_process(self) -> QProcess:
        process = self._process = QProcess(self)
        process.setProcessChannelMode(QProcess.ProcessChannelMode.ForwardedErrorChannel)
        process.readyReadStandardOutput.connect(self._read_reply)
        process.finished.connect(self._handle_death)
        process.errorOccurred.connect(self._handle_death)
        process.start(sys.executable, self._arguments)
        return process

    def _read_reply(self) -> None:
        assert self._process
        self._received += bytes(self._process.readAllStandardOutput().data())
        reply = protocol.decode_reply(self._received)
        job = self._stepping
        if reply is None or job is None:
            return
        self._received = bytearray()
        try:
            if job in self.jobs:
                self._deliver(job, reply)
            elif job is self._ahead and not isinstance(reply, Progress):
                self._ahead = None
        except BaseException as error:
            self.cancel(job, JobStatus.FAILED)
            if not isinstance(error, LimbwiseError):
                raise
            self.failed.emit(str(error))
        finally:
            self._stepping = None
            self._order_next_step()

    def _deliver(self, job: JobHandle[Any], reply: protocol.Reply) -> None:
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

    def _end(self, job: JobHandle[Any], status: JobStatus) -> None:
        if job in self.jobs:
            self.jobs.remove(job)
            if not self._lingers:
                QTimer.singleShot(0, self, self._stop_if_unused)
            try:
                job.on_end(status)
            except LimbwiseError as error:
                self.failed.emit(str(error))

    def _stop_if_unused(self) -> None:
        if not self.jobs:
            self.stop()

    def _handle_death(self) -> None:
        titles = [job.title for job in self.jobs]
        self.stop(JobStatus.FAILED)
        if titles:
            self.failed.emit(
                f"{titles[0]} stopped: the background process ended, perhaps for lack of memory. "
                "Everything finished so far is saved. Start it again to go on."
            )


def _shut_down(process: QProcess) -> None:
    """Close the process's input, which makes it exit. Kill it if that takes too long, as it can on a busy machine."""
    for signal in (process.readyReadStandardOutput, process.finished, process.errorOccurred):
        signal.disconnect()
    process.closeWriteChannel()
    if process.waitForFinished(1000 * protocol.GRACE_SECONDS) or not process.processId():
        process.deleteLater()
    else:
        process.finished.connect(process.deleteLater)
        process.kill()
