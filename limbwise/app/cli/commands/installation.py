"""`limbwise doctor` and `launcher`, which check this installation and add it to the system's menu."""

import platform
import sqlite3

import typer

from limbwise import __version__
from limbwise.app import launcher
from limbwise.app.cli import diagnostics
from limbwise.app.cli.terminal import print_message
from limbwise.errors import LimbwiseError


def doctor() -> None:
    """Name what this machine lacks, and how to get it. It downloads nothing."""
    versions = f"Limbwise {__version__}, Python {platform.python_version()}, SQLite {sqlite3.sqlite_version}"
    typer.echo(f"{versions}, {platform.platform()}")
    findings = diagnostics.check_installation()
    for finding in findings:
        typer.echo(f"{finding.grade:8}{finding.text}")
    for finding in findings:
        if finding.grade is diagnostics.Grade.MISSING:
            raise LimbwiseError(finding.text)


def add_launcher() -> None:
    """Put Limbwise, with its icon, in this system's menu of programs."""
    print_message(f"Made {launcher.install()}. Delete that to remove it.")
