"""Run a job in the terminal, with its progress on stderr."""

import time
from collections.abc import Iterable
from typing import TYPE_CHECKING, TypeVar

import typer

from limbwise.app.jobs.runtime.steps import JobSteps
from limbwise.progress import Progress

if TYPE_CHECKING:
    from limbwise.app.jobs.runtime.results import Task

Result = TypeVar("Result")

_LOG_INTERVAL_SECONDS = 15


def print_message(message: str) -> None:
    """Write a line to stderr. Stdout is kept for what a script may want to read."""
    typer.echo(message, err=True)


def run_job(task: "Task[Result]") -> Result:
    """Run a job to its end, and return its result. Where stderr is not a terminal, lines replace the progress bar."""
    with JobSteps(task) as steps:
        _show_progress(steps)
    return steps.result


def _show_progress(steps: Iterable[Progress]) -> None:
    from rich import progress as rich_progress  # It is slow to import, and `limbwise --help` does not need it.
    from rich.console import Console

    console = Console(stderr=True)
    if not console.is_terminal:
        _log_progress(steps)
        return
    with rich_progress.Progress(
        rich_progress.TextColumn("{task.description}", markup=False),
        rich_progress.BarColumn(),
        rich_progress.TaskProgressColumn(),
        rich_progress.TimeRemainingColumn(),
        console=console,
        transient=True,
    ) as display:
        stage = ""
        bar = display.add_task("Starting", total=None)
        for progress in steps:
            if progress.stage != stage:
                stage = progress.stage
                display.remove_task(bar)
                bar = display.add_task(progress.text, total=progress.total or None)
            display.update(bar, description=progress.text, completed=progress.done)


def _log_progress(steps: Iterable[Progress]) -> None:
    last_logged = time.monotonic()
    for progress in steps:
        if progress.total and time.monotonic() - last_logged > _LOG_INTERVAL_SECONDS:
            last_logged = time.monotonic()
            print_message(f"{progress.text}: {progress.done / progress.total:.0%}")
