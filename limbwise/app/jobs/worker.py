"""The process that runs the window's jobs. It takes one step of one job at a time, as the window orders."""

import os
import pickle
import queue
import sys
import threading
import time
from typing import IO

import psutil

from limbwise.app import error_log
from limbwise.app.jobs import protocol
from limbwise.app.jobs.runtime.results import Job

if sys.platform == "win32":
    _BACKGROUND_PRIORITY = psutil.BELOW_NORMAL_PRIORITY_CLASS
    _IDLE_PRIORITY = psutil.IDLE_PRIORITY_CLASS
else:
    _IDLE_PRIORITY = 19
    _BACKGROUND_PRIORITY = min(psutil.Process().nice() + 5, _IDLE_PRIORITY)  # Niceness can only be raised.

_Orders = queue.SimpleQueue[protocol.StepOrder | None]
"""None says that the window is gone."""


def _take_step(order: protocol.StepOrder, jobs: dict[int, Job[object]]) -> protocol.Reply:
    """Start, advance or cancel one job. A job that has ended is removed from `jobs`."""
    try:
        if order.cancel:
            if job := jobs.pop(order.job, None):
                job.close()
            return protocol.JobFinished(None)
        if order.request:
            jobs[order.job] = order.request.start()
        return next(jobs[order.job])
    except StopIteration as stop:
        reply: protocol.Reply = protocol.JobFinished(stop.value)
    except Exception as error:
        reply = protocol.JobFailed(error_log.report_error(error))
    jobs.pop(order.job, None)
    return reply


def _read_orders(stream: IO[bytes], orders: _Orders) -> None:
    """Pass orders on. When the window is gone, give the main thread a moment to tidy up, and then end regardless."""
    try:
        while True:
            orders.put(pickle.load(stream))
    except (EOFError, pickle.UnpicklingError):
        orders.put(None)
        time.sleep(protocol.GRACE_SECONDS)
        os._exit(0)


def main() -> None:
    # Replies get the real stdout to themselves, so that nothing a library prints can garble them.
    replies = os.fdopen(os.dup(1), "wb")
    os.dup2(os.open(os.devnull, os.O_WRONLY), 1)
    psutil.Process().nice(_IDLE_PRIORITY if protocol.IDLE_FLAG in sys.argv else _BACKGROUND_PRIORITY)
    orders = _Orders()
    threading.Thread(target=_read_orders, args=(sys.stdin.buffer, orders), daemon=True).start()
    jobs: dict[int, Job[object]] = {}
    try:
        while order := orders.get():
            replies.write(protocol.encode_reply(_take_step(order, jobs)))
            replies.flush()
    finally:
        for job in jobs.values():
            job.close()
        os._exit(0)


if __name__ == "__main__":
    main()
