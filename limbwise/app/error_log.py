"""Log unexpected errors to a file that is safe to send: it names modules and lines, but no path on this machine."""

import logging
import platform
import re
import traceback
from contextlib import closing
from logging.handlers import RotatingFileHandler
from pathlib import Path

from limbwise import __version__, user
from limbwise.errors import LimbwiseError

_PATH_AND_REST_OF_LINE = re.compile(r"""[^\s'"(]*[/\\].*""")
"""A path may hold spaces and a patient's name, so everything after its start is left out."""
_MAX_ENTRY_LINES = 500
_MAX_LOG_BYTES = 1 << 20


def log_path() -> Path:
    return user.data_folder() / "errors.log"


def report_error(error: BaseException) -> str:
    """Return one line for the user. An error that they can do nothing about is logged too."""
    if isinstance(error, LimbwiseError | OSError):
        return str(error)
    if isinstance(error, MemoryError) or "can't allocate memory" in str(error):
        return "There is not enough memory. Finished edits are saved: close other programs, and try again."
    message = f"Something unexpected went wrong: {type(error).__name__}: {error}. Finished edits are saved."
    try:
        _write_entry(_format_entry(error))
    except OSError:
        return f"{message} The details could not be written to {log_path()}."
    return f"{message} The details are in {log_path()}."


def _format_entry(error: BaseException) -> str:
    lines = [f"Limbwise {__version__}, Python {platform.python_version()}, {platform.platform()}"]
    cause: BaseException | None = error
    while cause and len(lines) < _MAX_ENTRY_LINES:
        lines.append(f"{type(cause).__name__}: {_PATH_AND_REST_OF_LINE.sub('(a path)', str(cause))}")
        for frame, line in traceback.walk_tb(cause.__traceback__):
            lines.append(f"  {frame.f_globals.get('__name__')}, line {line}, in {frame.f_code.co_name}")
        cause = cause.__cause__ or cause.__context__
    return "\n".join(lines).encode(errors="replace").decode()  # A file's name may hold lone surrogates.


def _write_entry(entry: str) -> None:
    log_path().parent.mkdir(parents=True, exist_ok=True)
    with closing(RotatingFileHandler(log_path(), maxBytes=_MAX_LOG_BYTES, backupCount=1, encoding="utf-8")) as log:
        log.setFormatter(logging.Formatter("%(asctime)s %(message)s"))
        log.emit(logging.makeLogRecord({"msg": entry}))
