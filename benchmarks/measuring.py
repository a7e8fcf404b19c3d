"""Measure a command's time and memory, and print a benchmark's results as a Markdown table."""

import os
import platform
import subprocess
import sys
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np
from rich import box
from rich.console import Console
from rich.table import Table

# A child's ru_maxrss starts from its parent's, so the child reads its own peak.
_RUN_AND_PRINT_PEAK_KB = """
import atexit, pathlib, re
from limbwise.app.cli.main import main
atexit.register(lambda: print("", re.search(r"VmHWM:\\s*(\\d+)", pathlib.Path("/proc/self/status").read_text())[1]))
main()
"""


@dataclass(frozen=True)
class CommandCost:
    """The processor time that a command used, and its peak resident memory."""

    seconds: float
    megabytes: float


def measure_cost(*arguments: object) -> CommandCost:
    """Run `limbwise` with these arguments in a new process. It needs Linux."""
    start = _children_seconds()
    printed = subprocess.check_output([sys.executable, "-c", _RUN_AND_PRINT_PEAK_KB, *map(str, arguments)])
    peak_kb = int(printed.split()[-1])
    return CommandCost(_children_seconds() - start, peak_kb / 1024)


def _children_seconds() -> float:
    times = os.times()
    return times.children_user + times.children_system


def format_percent(values: Iterable[float]) -> str:
    """Return the mean of fractions or booleans, as a percentage."""
    return f"{100 * np.mean(list(values)):.1f}"


def format_numbers(values: Iterable[float], decimals: int) -> list[str]:
    return [f"{value:,.{decimals}f}" for value in values]


def print_table(title: str, header: Sequence[str], rows: Sequence[Sequence[str]]) -> None:
    table = Table(*header, box=box.MARKDOWN)
    for row in rows:
        table.add_row(*row)
    Console(width=140).print(f"{title} ({platform.machine()}, {os.cpu_count()} cores)", table)
