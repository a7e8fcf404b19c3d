"""Whether training slows the window: python -m benchmarks.background_training

Each time is from the input until the window has been drawn again, off screen at 1366 x 768.
"""

import tempfile
import time
from collections import defaultdict
from pathlib import Path

import numpy as np
import typer
from PySide6.QtCore import Qt

from benchmarks.fine_tuning import WALKER, corrected, tracked
from benchmarks.measuring import show
from limbwise.app.cli.terminal import run_job
from limbwise.app.jobs.inference.model_cache import ModelCache
from limbwise.app.jobs.library.sample_clip import open_sample
from limbwise.app.window.features.tracking.feature import TrackingFeature
from limbwise.app.window.features.training.feature import TrainingFeature
from limbwise.app.window.state.selection import Tool
from limbwise.core.labels import Click
from tests.support.window_driver import WindowDriver

_ROUNDS, _TIMES = 4, 10


def measure(driver: WindowDriver, times: dict[str, list[float]]) -> None:
    app = driver.app
    prompts = app.feature(TrackingFeature).prompts
    for _ in range(_TIMES):
        times["Step"].append(driver.timed(lambda: driver.key(Qt.Key.Key_Right)))
        times["Drag"].append(driver.timed(driver.drag))
        times["Accept"].append(driver.timed(lambda: driver.key(Qt.Key.Key_Return)))
        driver.settle()
    app.selection.use_tool(Tool.MASK)
    for name in ("First click on a mask", "Next click"):
        assert app.selection.pose
        start = time.perf_counter()
        prompts.add_click(Click(*app.selection.pose.placed["right_shoulder"]))
        driver.wait(lambda: not prompts.pending)
        times[name].append(1000 * (time.perf_counter() - start))
    app.selection.use_tool(Tool.POINTS)


def main() -> None:
    frames = tracked(run_job(open_sample()), WALKER, 107, tracks := Path("build", "fine-tuning-walking"), ModelCache())
    with tempfile.TemporaryDirectory() as scratch:
        driver = WindowDriver(corrected(tracks, Path(scratch, "project"), frames[::3], ["left_hip"]), Path(scratch))
        learning = driver.app.feature(TrainingFeature).controller
        paused, training = (defaultdict[str, list[float]](list) for _ in range(2))
        driver.player.go(frames[20])
        driver.app.actions["train"].trigger()
        driver.wait(lambda: learning.curves)
        for times in (paused, training) * _ROUNDS:
            learning.toggle_pause()
            driver.rest(1.5)
            measure(driver, times)
            assert learning.job, "Training ended too soon for the comparison."
        driver.window.close()
    rows = []
    for name in paused:
        without, during = (float(np.median(times[name])) for times in (paused, training))
        rows.append([name, f"{without:.0f}", f"{during:.0f}", f"{during / without:.2f}"])
    show("Median milliseconds", ["", "Paused", "Training", "Ratio"], rows)


if __name__ == "__main__":
    typer.run(main)
