"""Commands on this installation: what it lacks, and its launcher."""

import os
import platform
import shutil
import sqlite3
import subprocess
import sys
from collections.abc import Iterator

import typer

from limbwise import __version__, offline, user
from limbwise.app import error_log, launcher, qt_libraries
from limbwise.app.cli.commands.window import can_show_a_window
from limbwise.app.cli.terminal import print_message
from limbwise.errors import LimbwiseError

_FINE, _NOTE, _MISSING = "ok", "note", "MISSING"
_REINSTALL = "Install Limbwise again, in a new environment."
Finding = tuple[str, str]


def doctor() -> None:
    """Name what this machine lacks, and how to get it. It downloads nothing."""
    typer.echo(
        f"Limbwise {__version__}, Python {platform.python_version()}, SQLite {sqlite3.sqlite_version}, "
        f"{platform.platform()}"
    )
    findings = [*_window(), *_downloads(), *_device(), *_folder()]
    typer.echo("\n".join(f"{grade:8}{text}" for grade, text in findings))
    if missing := [text for grade, text in findings if grade == _MISSING]:
        raise LimbwiseError(missing[0])


def add_launcher() -> None:
    """Put Limbwise, with its icon, in this system's menu of programs."""
    print_message(f"Made {launcher.install()}. Delete that to remove it.")


def _window() -> Iterator[Finding]:
    if lacking := qt_libraries.find_missing():
        yield _MISSING, qt_libraries.install_advice(lacking)
    elif cause := _failure("import PySide6.QtWidgets"):
        yield _MISSING, f"Qt does not load: {cause}. {_REINSTALL}"
    elif can_show_a_window():
        yield _FINE, "The window can open."
    else:
        yield (
            _NOTE,
            "Qt is whole, but no display answers. Start Limbwise from a desktop; the commands work without one.",
        )


def _downloads() -> Iterator[Finding]:
    from limbwise.app.jobs.library import fetch, sample_clip
    from limbwise.models import hub

    there = {model.repository: hub.is_downloaded(model) for model in fetch.required_models()} | {
        "The sample clip": sample_clip.cached_sample()
    }
    folder = offline.folder()
    for name, is_there in there.items():
        if is_there:
            yield _FINE, f"{name} is on this machine."
        elif folder:
            grade = _MISSING if "/" in name else _NOTE
            yield (
                grade,
                f"{name} is not in {folder}. Make that folder with 'limbwise models fetch', on a machine online.",
            )
        else:
            yield _NOTE, f"{name} is missing. It is downloaded on first use, or now by 'limbwise models fetch'."
    if not folder and not all(there.values()):
        if hub.is_switched_off():
            yield _NOTE, "HF_HUB_OFFLINE (or TRANSFORMERS_OFFLINE) is set, so no model can be downloaded. Unset it."
        yield (
            _NOTE,
            f"If this machine is never online, fetch them on another, and copy them to {offline.default_folder()}",
        )


def _device() -> Iterator[Finding]:
    if cause := _failure("import torch, torchvision"):
        yield _MISSING, f"PyTorch does not load: {cause}. Install torch and torchvision together, from the same index."
        return
    import torch

    from limbwise.models.devices import choose_device, explain_cpu_fallback

    if reason := explain_cpu_fallback():
        yield _NOTE, reason
    elif (device := choose_device()).type != "cpu":
        yield _FINE, f"Models run on the GPU, through {device.type.upper()}."
    elif not shutil.which("nvidia-smi"):
        yield _NOTE, "No GPU was found, so models run on the CPU. That needs no fix."
    elif torch.version.cuda:
        yield _NOTE, f"PyTorch cannot use the NVIDIA GPU. Install a driver for CUDA {torch.version.cuda} or newer."
    else:
        yield _NOTE, "There is an NVIDIA GPU, but PyTorch is for the CPU alone. See pytorch.org for its CUDA build."


def _folder() -> Iterator[Finding]:
    folder = user.data_folder()
    existing = next(one for one in (folder, *folder.parents) if one.exists())
    if os.access(existing, os.W_OK):
        yield _FINE, f"Projects and settings are in {folder}, with {shutil.disk_usage(existing).free >> 30} GiB free."
    else:
        yield _MISSING, f"{existing} is read-only. Projects and settings go there, so get the right to write to it."
    if error_log.log_path().exists():
        yield _NOTE, f"Unexpected errors were logged in {error_log.log_path()}"


def _failure(script: str) -> str:
    """Try it in another process, since a broken library can end the one that loads it."""
    result = subprocess.run([sys.executable, "-Pc", script], capture_output=True, text=True, errors="replace")
    return (result.stderr.strip().splitlines() or ["it crashed"])[-1] if result.returncode else ""
