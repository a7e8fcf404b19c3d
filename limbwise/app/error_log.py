"""Unexpected errors, in a file that is fit to send: it names modules, and no path on this machine."""

import logging
import platform
import re
import traceback
from contextlib import closing
from logging.handlers import RotatingFileHandler
from pathlib import Path

from limbwise import __version__, user
from limbwise.errors import LimbwiseError

_FROM_A_PATH_ON = re.compile(r"""[^\s'"(]*[/\\].*""")


def log_path() -> Path:
    return user.data_folder() / "errors.log"


def report_error(error: BaseException) -> str:
    """Return one line for the user. An error that they can do nothing about is logged too."""
    if isinstance(error, LimbwiseError | OSError):
        return str(error)
    if isinstance(error, MemoryError) or "can't allocate memory" in str(error):
        return "There is not enough memory. Finished edits are saved: close other programs, and try again."
    said = f"Something unexpected went wrong: {type(error).__name__}: {error}. Finished edits are saved."
    try:
        _write(error)
    except OSError:
        return f"{said} The details could not be written to {log_path()}."
    return f"{said} The details are in {log_path()}."


def _write(error: BaseException) -> None:
    lines = [f"Limbwise {__version__}, Python {platform.python_version()}, {platform.platform()}"]
    cause: BaseException | None = error
    while cause and len(lines) < 500:
        lines.append(f"{type(cause).__name__}: {_FROM_A_PATH_ON.sub('(a path)', str(cause))}")
        for frame, line in traceback.walk_tb(cause.__traceback__):
            lines.append(f"  {frame.f_globals.get('__name__')}, line {line}, in {frame.f_code.co_name}")
        cause = cause.__cause__ or cause.__context__
    log_path().parent.mkdir(parents=True, exist_ok=True)
    with closing(RotatingFileHandler(log_path(), maxBytes=1 << 20, backupCount=1, encoding="utf-8")) as log:
        log.setFormatter(logging.Formatter("%(asctime)s %(message)s"))
        log.emit(logging.makeLogRecord({"msg": "\n".join(lines).encode(errors="replace").decode()}))
