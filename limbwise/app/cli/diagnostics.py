"""The checks of `limbwise doctor`: the display, Qt, the models, the GPU and the data folder."""

import os
import shutil
import subprocess
import sys
from collections.abc import Iterator
from enum import StrEnum
from typing import NamedTuple

from limbwise import offline, user
from limbwise.app import error_log, qt_libraries

_BYTES_PER_GIB = 1 << 30
_OPEN_DISPLAY = (
    "import sys, PySide6.QtGui as gui; sys.exit(gui.QGuiApplication().platformName() in ('offscreen', 'minimal'))"
)


class Grade(StrEnum):
    """How much a finding matters. Only `MISSING` keeps Limbwise from working."""

    OK = "ok"
    NOTE = "note"
    MISSING = "MISSING"


class Finding(NamedTuple):
    """One line of the report."""

    grade: Grade
    text: str


def check_installation() -> list[Finding]:
    return [_check_window(), *_check_downloads(), _check_device(), *_check_data_folder()]


def is_display_named() -> bool:
    """Say whether the environment names a display. It may still not answer."""
    return sys.platform in ("win32", "darwin") or bool(os.environ.get("DISPLAY") or os.environ.get("WAYLAND_DISPLAY"))


def can_show_window() -> bool:
    return is_display_named() and not _find_failure(_OPEN_DISPLAY)


def _check_window() -> Finding:
    if missing := qt_libraries.find_missing():
        return Finding(Grade.MISSING, qt_libraries.install_advice(missing))
    if cause := _find_failure("import PySide6.QtWidgets"):
        return Finding(Grade.MISSING, f"Qt does not load: {cause}. Install Limbwise again, in a new environment.")
    if can_show_window():
        return Finding(Grade.OK, "The window can open.")
    advice = "Start Limbwise from a desktop; the commands work without one."
    return Finding(Grade.NOTE, f"Qt is whole, but no display answers. {advice}")


def _check_downloads() -> Iterator[Finding]:
    from limbwise.app.jobs.library import fetch, sample_clip
    from limbwise.models import hub

    findings = [
        _describe_download(model.repository, is_present=hub.is_downloaded(model), is_required=True)
        for model in fetch.required_models()
    ]
    has_sample = bool(sample_clip.cached_sample())
    findings.append(_describe_download("The sample clip", is_present=has_sample, is_required=False))
    yield from findings
    if offline.find_offline_folder() or all(finding.grade is Grade.OK for finding in findings):
        return
    if hub.is_switched_off():
        cause = "HF_HUB_OFFLINE (or TRANSFORMERS_OFFLINE) is set"
        yield Finding(Grade.NOTE, f"{cause}, so no model can be downloaded. Unset it.")
    advice = f"fetch them on another, and copy them to {offline.default_folder()}"
    yield Finding(Grade.NOTE, f"If this machine is never online, {advice}")


def _describe_download(name: str, *, is_present: bool, is_required: bool) -> Finding:
    if is_present:
        return Finding(Grade.OK, f"{name} is on this machine.")
    if folder := offline.find_offline_folder():  # Nothing is downloaded while there is such a folder.
        advice = "Make that folder with 'limbwise models fetch', on a machine online."
        return Finding(Grade.MISSING if is_required else Grade.NOTE, f"{name} is not in {folder}. {advice}")
    return Finding(Grade.NOTE, f"{name} is missing. It is downloaded on first use, or now by 'limbwise models fetch'.")


def _check_device() -> Finding:
    if cause := _find_failure("import torch"):
        return Finding(Grade.MISSING, f"PyTorch does not load: {cause}. Install it again, as pytorch.org says.")
    from limbwise.models.devices import choose_device, explain_cpu_fallback

    if reason := explain_cpu_fallback():
        return Finding(Grade.NOTE, reason)
    device = choose_device()
    if device.type == "cpu":
        return Finding(Grade.NOTE, _explain_missing_gpu())
    return Finding(Grade.OK, f"Models run on the GPU, through {device.type.upper()}.")


def _explain_missing_gpu() -> str:
    import torch

    if not shutil.which("nvidia-smi"):
        return "No GPU was found, so models run on the CPU. That needs no fix."
    if torch.version.cuda:
        return f"PyTorch cannot use the NVIDIA GPU. Install a driver for CUDA {torch.version.cuda} or newer."
    return "There is an NVIDIA GPU, but PyTorch is for the CPU alone. See pytorch.org for its CUDA build."


def _check_data_folder() -> Iterator[Finding]:
    folder = user.data_folder()
    existing = next(path for path in (folder, *folder.parents) if path.exists())
    if os.access(existing, os.W_OK):
        free = shutil.disk_usage(existing).free // _BYTES_PER_GIB
        yield Finding(Grade.OK, f"Projects and settings are in {folder}, with {free} GiB free.")
    else:
        advice = "Projects and settings go there, so get the right to write to it."
        yield Finding(Grade.MISSING, f"{existing} is read-only. {advice}")
    if error_log.log_path().exists():
        yield Finding(Grade.NOTE, f"Unexpected errors were logged in {error_log.log_path()}")


def _find_failure(script: str) -> str:
    """Run Python code, and return why it failed, or "" if it did not.

    It runs in another process, since a broken library or a display that does not answer can abort the one that tries.
    """
    result = subprocess.run([sys.executable, "-Pc", script], capture_output=True, text=True, errors="replace")
    if not result.returncode:
        return ""
    lines = result.stderr.strip().splitlines()
    return lines[-1] if lines else "it crashed"
