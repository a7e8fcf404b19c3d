"""Run a job in the terminal, with its progress on stderr."""

import time
from typing import TYPE_CHECKING

import typer

from limbwise.app.jobs.runtime.steps import JobSteps

if TYPE_CHECKING:
    from limbwise.app.jobs.runtime.results import T, Task

_LOG_SECONDS = 15


def print_message(message: str) -> None:
    typer.echo(message, err=True)


def run_job(task: "Task[T]") -> "T":
    """Show a bar. Where stderr is not a terminal, write a line now and then instead."""
    from rich import progress as bars
    from rich.console import Console

    console = Console(stderr=True)
    text = bars.TextColumn("{task.description}", markup=False)
    columns = text, bars.BarColumn(), bars.TaskProgressColumn(), bars.TimeRemainingColumn()
    stage, next_line = "", time.monotonic() + _LOG_SECONDS
    with (
        JobSteps(task) as steps,
        bars.Progress(*columns, console=console, transient=True, disable=not console.is_terminal) as bar,
    ):
        row = bar.add_task("Starting", total=None)
        for progress in steps:
            if progress.stage != stage:
                bar.remove_task(row)
                stage, row = progress.stage, bar.add_task(progress.text, total=progress.total or None)
            bar.update(row, description=progress.text, completed=progress.done)
            if not console.is_terminal and progress.total and time.monotonic() > next_line:
                next_line = time.monotonic() + _LOG_SECONDS
                print_message(f"{progress.text}: {progress.done / progress.total:.0%}")
    return steps.result
