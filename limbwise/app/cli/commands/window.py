"""Commands that open the window."""

import os
import subprocess
import sys
from pathlib import Path
from typing import Annotated

import typer

from limbwise.app.cli.commands.tracking import annotate
from limbwise.app.cli.options import DeviceOption
from limbwise.app.cli.terminal import print_message, run_job
from limbwise.app.jobs.library.sample_clip import open_sample
from limbwise.app.jobs.runtime.settings import ComputeDevice
from limbwise.app.jobs.videos.requests import DEMO_FRAMES, DEMO_NOTE
from limbwise.errors import LimbwiseError

DEMO_OUT = Path("limbwise-demo.json")


def open_window(
    path: Annotated[Path | None, typer.Argument(help="A video, a folder of images, or a project.")] = None,
    device: DeviceOption = ComputeDevice.AUTO,
) -> None:
    """Open the window. This is what 'limbwise' does when no command is named."""
    if path and not path.exists():
        raise LimbwiseError(f"{path}: there is no such file, folder or command. 'limbwise --help' lists the commands.")
    if not (_names_a_display() or os.environ.get("QT_QPA_PLATFORM")):
        raise LimbwiseError("There is no display for the window. 'limbwise --help' lists what works without one.")
    _show(path, device, demo=False)


def demo(
    out: Annotated[Path | None, typer.Option(help="Write COCO here, and open no window.")] = None,
    device: DeviceOption = ComputeDevice.AUTO,
) -> None:
    """Run the main job on the sample clip: in the window, or without one if there is no display."""
    print_message(DEMO_NOTE)
    if out is None and can_show_a_window():
        _show(None, device, demo=True)
    else:
        annotate(
            run_job(open_sample()).path,
            out or DEMO_OUT,
            frames=f"{DEMO_FRAMES.start}:{DEMO_FRAMES.stop}",
            device=device,
        )


def _names_a_display() -> bool:
    return sys.platform in ("win32", "darwin") or bool(os.environ.get("DISPLAY") or os.environ.get("WAYLAND_DISPLAY"))


def can_show_a_window() -> bool:
    """Try it in another process, since Qt aborts when the display does not answer."""
    probe = (
        "import sys, PySide6.QtGui as gui; sys.exit(gui.QGuiApplication().platformName() in ('offscreen', 'minimal'))"
    )
    return _names_a_display() and not subprocess.run([sys.executable, "-Pc", probe], capture_output=True).returncode


def _show(path: Path | None, device: ComputeDevice, demo: bool) -> None:
    try:
        from limbwise.app.window.launch import launch
    except ImportError as error:
        raise LimbwiseError(f"The window cannot start: {error}. 'limbwise doctor' names what to install.") from error
    launch(path, device, demo)
