"""The `limbwise` entry point."""

import io
import os
import signal
import sys
from collections.abc import Sequence
from typing import Annotated

import typer

from limbwise import __version__
from limbwise.app import error_log
from limbwise.app.cli.commands import (
    attention,
    backup,
    evaluation,
    exchange,
    gait,
    installation,
    library,
    people,
    tracking,
    training,
    videos,
    window,
)
from limbwise.app.cli.terminal import print_message
from limbwise.errors import LimbwiseError

app = typer.Typer(add_completion=False, rich_markup_mode=None, pretty_exceptions_enable=False)
_COMMANDS = {
    "open": window.open_window,
    "demo": window.demo,
    "annotate": tracking.annotate,
    "frames": tracking.frames,
    "import": exchange.import_labels,
    "export": exchange.export,
    "release": exchange.release,
    "stats": evaluation.stats,
    "evaluate": evaluation.evaluate,
    "attention": attention.attention,
    "lift": gait.lift,
    "gait": gait.gait,
    "add": videos.add,
    "propose": videos.propose,
    "refresh": videos.refresh,
    "clear": videos.clear,
    "relink": videos.relink,
    "roster": people.roster,
    "fields": people.fields,
    "handout": videos.handout,
    "merge": videos.merge,
    "check": backup.check,
    "restore": backup.restore,
    "copy": backup.copy,
    "erase": backup.erase,
    "predict": training.predict,
    "train": training.train,
    "learn": training.learn,
    "doctor": installation.doctor,
    "launcher": installation.add_launcher,
}
for _name, _command in _COMMANDS.items():
    app.command(_name)(_command)  # type: ignore[type-var]
app.add_typer(library.app, name="models")


@app.callback(invoke_without_command=True, context_settings={"help_option_names": ["-h", "--help"]})
def _options(version: Annotated[bool, typer.Option("--version", help="Print the version.")] = False) -> None:
    """Label and analyse video of people with limb differences. 'limbwise [VIDEO or PROJECT]' opens the window."""
    if version:
        typer.echo(f"Limbwise {__version__}")
        raise typer.Exit


def run_command(arguments: Sequence[str]) -> int:
    """Return the exit status: 0, 1 for a failure, 2 for a mistake in the command line, 130 if interrupted."""
    first = arguments[0] if arguments else ""
    if first.startswith("--device") or not (first in (*_COMMANDS, "models") or first.startswith("-")):
        arguments = ["open", *arguments]
    try:
        return int(app(list(arguments), prog_name="limbwise", standalone_mode=False) or 0)
    except (LimbwiseError, OSError) as error:
        message, status = str(error), 1
    except typer.TyperException as error:
        message, status = error.format_message(), 2
    _complain(message)
    return status


def _complain(message: str) -> None:
    print_message(f"limbwise: {' '.join(message.splitlines())}")


def main() -> None:
    os.environ["PYTHONUTF8"] = "1"  # For the workers too.
    if sys.getfilesystemencoding() != "utf-8":  # Else a file that a set of labels names may be impossible to open.
        os.execv(sys.executable, [sys.executable, "-X", "utf8", *sys.orig_argv[1:]])
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="replace")
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # So that unfinished output is cleared away.
    try:
        sys.exit(run_command(sys.argv[1:]))
    except Exception as error:
        _complain(error_log.report_error(error))
        sys.exit(1)
