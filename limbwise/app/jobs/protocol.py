"""What the window and its worker say to each other. Both ends are this program, joined by a private pipe."""

import pickle
import struct
from dataclasses import dataclass
from typing import Any

from limbwise.app.jobs.runtime.request import Request
from limbwise.app.jobs.runtime.results import ProjectUpdate
from limbwise.progress import Progress

GRACE_SECONDS = 1
IDLE_FLAG = "--idle"
"""Tells a worker to run at the lowest priority."""
_LENGTH = struct.Struct("<Q")


@dataclass(frozen=True)
class StepOrder:
    """Take the job's next step. Its first order brings the request. Each order gets one reply."""

    job: int
    request: Request[object] | None = None
    cancel: bool = False


@dataclass(frozen=True)
class JobFinished:
    """The job has returned this value, or was cancelled."""

    value: Any


@dataclass(frozen=True)
class JobFailed:
    """The job has raised an error, which this message explains to the user."""

    message: str


Reply = Progress | ProjectUpdate | JobFinished | JobFailed


def encode_reply(reply: Reply) -> bytes:
    """Pickle a reply behind its length, so that the window can tell when all of it has arrived."""
    body = pickle.dumps(reply)
    return _LENGTH.pack(len(body)) + body


def decode_reply(data: bytearray) -> Reply | None:
    """Return the reply, once all of it has arrived."""
    if len(data) < _LENGTH.size or len(data) < _LENGTH.size + _LENGTH.unpack_from(data)[0]:
        return None
    reply: Reply = pickle.loads(data[_LENGTH.size :])
    return reply
