"""Whether training slows the window: python -m benchmarks.background_training

Each time is from the input until the window has been drawn again, off screen at 1366 x 768.
"""

import statistics
import tempfile
import time
from collections import defaultdict
from pathlib import Path

import typer
from PySide6.QtCore import Qt

from benchmarks.measuring import print_table
from benchmarks.sample_walker import WALKER_PROJECT, copy_with_corrections, track_walker
from limbwise.app.jobs.inference.model_cache import ModelCache
from limbwise.app.window.features.tracking.feature import TrackingFeature
from limbwise.app.window.features.training.feature import TrainingFeature
from limbwise.app.window.state.selection import Tool
from limbwise.core.labels import Click
from tests.support.window_driver import WindowDriver

_ROUNDS = 4
_EDITS_PER_ROUND = 10


def time_edits(driver: WindowDriver, milliseconds: dict[str, list[float]]) -> None:
    """Add one round's times to `milliseconds`."""
    for _ in range(_EDITS_PER_ROUND):
        milliseconds["Step"].append(driver.time_input(lambda: driver.press(Qt.Key.Key_Right)))
        milliseconds["Drag"].append(driver.time_input(driver.drag_knee))
        milliseconds["Accept"].append(driver.time_input(lambda: driver.press(Qt.Key.Key_Return)))
        driver.wait_until_idle()
    selection = driver.app.selection
    prompts = driver.app.feature(TrackingFeature).prompts
    selection.use_tool(Tool.MASK)
    for name in ("First click on a mask", "Next click"):
        assert selection.pose
        start = time.perf_counter()
        prompts.add_click(Click(*selection.pose.placed["right_shoulder"]))
        driver.wait_until(lambda: not prompts.pending)
        milliseconds[name].append(1000 * (time.perf_counter() - start))
    selection.use_tool(Tool.POINTS)


def main() -> None:
    frames = track_walker(ModelCache())
    while_paused: dict[str, list[float]] = defaultdict(list)
    while_training: dict[str, list[float]] = defaultdict(list)
    with tempfile.TemporaryDirectory() as scratch:
        project = copy_with_corrections(WALKER_PROJECT, Path(scratch, "project"), frames[::3], hips=["left_hip"])
        driver = WindowDriver(project, Path(scratch))
        training = driver.app.feature(TrainingFeature).controller
        driver.player.go(frames[20])
        driver.app.actions["train"].trigger()
        driver.wait_until(lambda: training.curves)
        for milliseconds in (while_paused, while_training) * _ROUNDS:
            training.toggle_pause()
            driver.pause(1.5)
            time_edits(driver, milliseconds)
            assert training.job, "Training ended too soon for the comparison."
        driver.window.close()
    rows = []
    for name in while_paused:
        paused = statistics.median(while_paused[name])
        during = statistics.median(while_training[name])
        rows.append([name, f"{paused:.0f}", f"{during:.0f}", f"{during / paused:.2f}"])
    print_table("Median milliseconds", ["", "Paused", "Training", "Ratio"], rows)


if __name__ == "__main__":
    typer.run(main)
