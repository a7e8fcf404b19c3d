"""The `limbwise` entry point: it lists the commands, runs one, and turns a failure into one line."""

import io
import os
import signal
import sys
from collections.abc import Callable, Sequence
from functools import cache
from typing import Annotated

import typer

from limbwise import __version__
from limbwise.app import error_log
from limbwise.app.cli.commands import (
    attention,
    backup,
    correction,
    dataset,
    evaluation,
    exchange,
    gait,
    installation,
    library,
    merge,
    people,
    tracking,
    training,
    videos,
    window,
)
from limbwise.app.cli.terminal import print_message
from limbwise.errors import LimbwiseError

_EXIT_FAILURE = 1
_EXIT_USAGE = 2

app = typer.Typer(add_completion=False, rich_markup_mode=None, pretty_exceptions_enable=False)
_COMMANDS = {
    "open": window.open_window,
    "demo": window.demo,
    "annotate": tracking.annotate,
    "frames": exchange.frames,
    "import": exchange.import_labels,
    "export": exchange.export,
    "release": dataset.release,
    "stats": dataset.stats,
    "evaluate": evaluation.evaluate,
    "attention": attention.attention,
    "lift": gait.lift,
    "gait": gait.gait,
    "add": videos.add,
    "propose": tracking.propose,
    "refresh": tracking.refresh,
    "refine": correction.refine,
    "clear": tracking.clear,
    "relink": videos.relink,
    "roster": people.roster,
    "fields": people.fields,
    "handout": merge.hand_out,
    "merge": merge.merge,
    "check": backup.check,
    "restore": backup.restore,
    "copy": backup.copy,
    "erase": backup.erase,
    "predict": evaluation.predict,
    "train": training.train,
    "learn": training.learn,
    "doctor": installation.doctor,
    "launcher": installation.add_launcher,
}
for _name, _command in _COMMANDS.items():
    app.command(_name)(_command)  # type: ignore[type-var]
app.add_typer(library.app, name="models")


@app.callback(invoke_without_command=True, context_settings={"help_option_names": ["-h", "--help"]})
def _handle_global_options(
    *, version: Annotated[bool, typer.Option("--version", help="Print the version.")] = False
) -> None:
    """Label and analyse video of people with limb differences. 'limbwise [VIDEO or PROJECT]' opens the window."""
    if version:
        typer.echo(f"Limbwise {__version__}")
        raise typer.Exit


def run_command(arguments: Sequence[str]) -> int:
    """Return the exit status: 0, 1 for a failure, 2 for a mistake in the command line, 130 if interrupted."""
    try:
        return int(_build_parser()(_add_default_command(arguments), prog_name="limbwise", standalone_mode=False) or 0)
    except (LimbwiseError, OSError) as error:
        _print_error(str(error))
        return _EXIT_FAILURE
    except typer.TyperException as error:
        _print_error(error.format_message())
        return _EXIT_USAGE


def main() -> None:
    _use_utf8()
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # So that unfinished output is cleared away.
    try:
        sys.exit(run_command(sys.argv[1:]))
    except Exception as error:
        _print_error(error_log.report_error(error))
        sys.exit(_EXIT_FAILURE)


@cache
def _build_parser() -> Callable[..., int | None]:
    """Typer would otherwise read every command's signature again for each one that is run."""
    return typer.main.get_command(app)


def _add_default_command(arguments: Sequence[str]) -> list[str]:
    """Open the window, unless the first argument is a command, or an option such as --help."""
    first = arguments[0] if arguments else ""
    is_global_option = first.startswith("-") and not first.startswith("--device")
    if is_global_option or first in (*_COMMANDS, "models"):
        return list(arguments)
    return ["open", *arguments]


def _use_utf8() -> None:
    """Use UTF-8 for file names and for output, here and in the workers.

    Python fixes the encoding of file names when it starts, and no setting changes it afterwards. It is UTF-8 on
    Windows, on macOS and in the C locale. In an older locale, such as Latin-1, the pictures that a file of labels names
    might be impossible to open, so Python is started again in its UTF-8 mode.
    """
    os.environ["PYTHONUTF8"] = "1"
    if sys.getfilesystemencoding() != "utf-8":
        os.execv(sys.executable, [sys.executable, "-X", "utf8", *sys.orig_argv[1:]])
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="replace")


def _print_error(message: str) -> None:
    print_message(f"limbwise: {' '.join(message.splitlines())}")
