"""What the benchmarks share."""

import os
import platform
import subprocess
import sys
from collections.abc import Sequence
from dataclasses import dataclass

from rich import box
from rich.console import Console
from rich.table import Table

# A child's ru_maxrss starts from its parent's, so the child reads its own peak.
_MEASURED = """
import atexit, pathlib, re
from limbwise.app.cli.main import main
atexit.register(lambda: print("", re.search(r"VmHWM:\\s*(\\d+)", pathlib.Path("/proc/self/status").read_text())[1]))
main()
"""


@dataclass(frozen=True)
class Cost:
    seconds: float
    megabytes: float


def measure_cost(*command: object) -> Cost:
    """Run a `limbwise` command, and return its processor time and its peak memory. It needs Linux."""
    start = sum(os.times()[2:4])
    printed = subprocess.check_output([sys.executable, "-c", _MEASURED, *map(str, command)])
    return Cost(sum(os.times()[2:4]) - start, int(printed.split()[-1]) / 1024)


def show(title: str, header: Sequence[str], rows: Sequence[Sequence[str]]) -> None:
    table = Table(*header, box=box.MARKDOWN)
    for row in rows:
        table.add_row(*row)
    Console(width=140).print(f"{title} ({platform.machine()}, {os.cpu_count()} cores)", table)
