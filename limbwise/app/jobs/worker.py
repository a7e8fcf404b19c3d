"""The process that runs the window's jobs. It takes one step of one job at a time, as it is told to."""

import ctypes
import importlib
import os
import pickle
import queue
import sys
import threading
from collections.abc import Callable
from functools import lru_cache
from typing import IO, TYPE_CHECKING, Any

from limbwise.annotation.video.source import open_source
from limbwise.app import error_log
from limbwise.app.jobs import messages, wire
from limbwise.app.jobs.answers import Job
from limbwise.app.jobs.messages import Device, Request
from limbwise.app.jobs.sample import open_sample

if TYPE_CHECKING:
    from limbwise.app.jobs.toolbox import Toolbox

_JOBS: dict[type, str] = {
    messages.Relink: "relink.relink",
    messages.CopyProject: "copy_project.copy_project",
    messages.Export: "export.export",
    messages.ReadImport: "importing.read_import",
    messages.Count: "release.count",
    messages.MakeRelease: "release.release",
    messages.HandOut: "teamwork.hand_out",
    messages.Compare: "teamwork.compare",
    messages.BackUp: "safekeeping.back_up",
    messages.Check: "safekeeping.check",
    messages.Spread: "spread.spread",
    messages.FindDoubts: "survey.find_doubts",
    messages.FindCuts: "scene_cuts.find_cuts",
    messages.AddModel: "add_model.add_model",
    messages.Learn: "learn.learn",
    messages.OpenFolder: "folders.open_folder",
    messages.Evaluate: "evaluate.evaluate",
    messages.Segment: "segment.segment",
    messages.FindPeople: "find.find_people",
    messages.TrackPeople: "track.track_people",
    messages.Refresh: "refresh.refresh",
    messages.Attend: "attend.attend",
    messages.MeasureShares: "attend.measure_shares",
    messages.Illustrate: "illustrate.illustrate",
    messages.Measure: "measure.measure",
    messages.AttendInTime: "measure.attend_in_time",
    messages.ReportGait: "gait_files.report_gait",
}
"""Each is imported when it is first asked for, so that a worker which only handles files never waits for torch."""


@lru_cache(maxsize=1)
def _toolbox(device: Device) -> "Toolbox":
    from limbwise.app.jobs.toolbox import Toolbox

    return Toolbox(device)


def _job(request: Request) -> Job[Any]:
    match request:
        case messages.OpenVideo(path):
            return open_source(path) if path else open_sample()
        case messages.LoadModels(choice):
            return _toolbox(choice.device).load(choice)
    module, _, name = _JOBS[type(request)].partition(".")
    start: Callable[..., Job[Any]] = getattr(importlib.import_module(f"limbwise.app.jobs.{module}"), name)
    match request:
        case messages.OpenFolder(folder):
            return start(folder)
        case messages.Evaluate():
            return start(request, _toolbox)
        case messages.Illustrate():
            return start(request, _toolbox(request.device))
    target = getattr(request, "target", None)
    return start(request, _toolbox(target.choice.device)) if target else start(request)


def _give_way(entirely: bool) -> None:
    """The window goes first. Training gets only the time that nothing else wants."""
    if sys.platform == "win32":
        idle, below_normal, kernel = 0x40, 0x4000, ctypes.windll.kernel32
        kernel.SetPriorityClass(ctypes.c_void_p(-1), idle if entirely else below_normal)
        return
    os.nice(19 if entirely else 5)


def _step(order: wire.Order, jobs: dict[int, Job[Any]]) -> wire.Reply:
    try:
        if order.cancel:
            if job := jobs.pop(order.job, None):
                job.close()
            return wire.Finished(None)
        if order.request:
            jobs[order.job] = _job(order.request)
        return next(jobs[order.job])
    except StopIteration as stop:
        reply: wire.Reply = wire.Finished(stop.value)
    except Exception as error:
        reply = wire.Failed(error_log.message_for(error))
    jobs.pop(order.job, None)
    return reply


def _listen(stream: IO[bytes], orders: "queue.SimpleQueue[wire.Order | None]") -> None:
    """Pass orders on. When the window is gone, give the main thread a moment to tidy up, and then end regardless."""
    try:
        while True:
            orders.put(pickle.load(stream))
    except (EOFError, pickle.UnpicklingError):
        orders.put(None)
        threading.Event().wait(wire.GRACE_SECONDS)
        os._exit(0)


def main() -> None:
    # Replies get the real stdout to themselves, so that nothing a library prints can garble them.
    replies = os.fdopen(os.dup(1), "wb")
    os.dup2(os.open(os.devnull, os.O_WRONLY), 1)
    _give_way(entirely=wire.IDLE in sys.argv)
    orders: queue.SimpleQueue[wire.Order | None] = queue.SimpleQueue()
    threading.Thread(target=_listen, args=(sys.stdin.buffer, orders), daemon=True).start()
    jobs: dict[int, Job[Any]] = {}
    try:
        while order := orders.get():
            replies.write(wire.framed(_step(order, jobs)))
            replies.flush()
    finally:
        for job in jobs.values():
            job.close()
        os._exit(0)


if __name__ == "__main__":
    main()
