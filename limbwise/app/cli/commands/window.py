"""`limbwise open` and `demo`, which start the window."""

import os
from pathlib import Path
from typing import Annotated

import typer

from limbwise.app.cli import diagnostics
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
    if not (diagnostics.is_display_named() or os.environ.get("QT_QPA_PLATFORM")):
        raise LimbwiseError("There is no display for the window. 'limbwise --help' lists what works without one.")
    _start_window(path, device, demo=False)


def demo(
    out: Annotated[Path | None, typer.Option(help="Write COCO here, and open no window.")] = None,
    device: DeviceOption = ComputeDevice.AUTO,
) -> None:
    """Run the main job on the sample clip: in the window, or without one if there is no display."""
    print_message(DEMO_NOTE)
    if out is None and diagnostics.can_show_window():
        _start_window(None, device, demo=True)
    else:
        sample = run_job(open_sample())
        annotate(sample.path, out or DEMO_OUT, frames=f"{DEMO_FRAMES.start}:{DEMO_FRAMES.stop}", device=device)


def _start_window(path: Path | None, device: ComputeDevice, *, demo: bool) -> None:
    try:
        from limbwise.app.window.launch import launch
    except ImportError as error:
        raise LimbwiseError(f"The window cannot start: {error}. 'limbwise doctor' names what to install.") from error
    launch(path, device, demo=demo)
