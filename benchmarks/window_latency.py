"""The window's speed on a small project and a large one: python -m benchmarks.window_latency

Each time is from the input until the window has been drawn again, off screen at 1366 x 768.
`--edits-only` times only the five inputs, and runs no model. `--processor-time` counts the time that the window's
process ran, for a machine that is busy with other work.
"""

import resource
import statistics
import tempfile
import time
from collections import defaultdict
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from multiprocessing import get_context
from pathlib import Path

import numpy as np
import typer
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest

from benchmarks.large_project import FRAMES, PEOPLE, write_clip, write_project
from benchmarks.measuring import print_table
from benchmarks.sample_walker import WALKER_FRAME
from benchmarks.startup import FIRST_PICTURE_SCRIPT, time_first_output
from limbwise.app.window.features.people.feature import PeopleFeature
from limbwise.app.window.features.tracking.feature import TrackingFeature
from limbwise.core.anatomy import Level
from limbwise.core.skeleton import Limb
from tests.support.window_driver import WindowDriver

_VIDEO_COUNTS = (1, 313)
_REPEATS = 60
_PLAYING_SECONDS = 5


def time_edits(driver: WindowDriver) -> dict[str, list[float]]:
    step = partial(driver.press, Qt.Key.Key_Right)
    accept = partial(driver.press, Qt.Key.Key_Return)
    undo = partial(driver.press, Qt.Key.Key_Z, Qt.KeyboardModifier.ControlModifier)
    milliseconds = defaultdict(list)
    for _ in range(_REPEATS):
        milliseconds["Step"].append(driver.time_input(step))
        milliseconds["Accept"].append(driver.time_input(accept))
        milliseconds["Undo"].append(driver.time_input(undo))
    for _ in range(_REPEATS):
        step()
        driver.pause(0.05)
        milliseconds["Drag"].append(driver.time_input(driver.drag_knee))
    driver.wait_until_idle()
    for _ in range(_REPEATS):
        driver.pause(0.5)  # A person looks at the frame.
        milliseconds["N"].append(driver.time_input(partial(driver.press, Qt.Key.Key_N)))
    return milliseconds


def measure_playback_fps(driver: WindowDriver) -> float:
    driver.player.go(0)
    driver.pause(0.5)
    shown: list[int] = []
    driver.player.shown.connect(lambda: shown.append(driver.player.frame))
    driver.press(Qt.Key.Key_Space)
    driver.pause(_PLAYING_SECONDS)
    driver.press(Qt.Key.Key_Space)
    return len(shown) / _PLAYING_SECONDS


def time_steps_while_tracking(driver: WindowDriver) -> list[float]:
    driver.player.go(WALKER_FRAME)
    driver.pause(0.5)
    driver.app.feature(TrackingFeature).controller.track_everyone()
    worker = driver.app.workers.models
    driver.wait_until(lambda: any(job.progress and job.progress.stage == "Tracking" for job in worker.jobs))
    return [driver.time_input(partial(driver.press, Qt.Key.Key_Right)) for _ in range(_REPEATS)]


def measure_window(project: Path, *, edits_only: bool, processor_time: bool) -> dict[str, float]:
    """Run this in a process of its own, so that the memory is the window's alone."""
    clock = time.process_time if processor_time else time.perf_counter
    driver = WindowDriver(project, project, clock=clock, loads_models=not edits_only)
    results = {f"{name}, ms": float(np.percentile(times, 95)) for name, times in time_edits(driver).items()}
    if not edits_only:
        results["Frames shown a second, playing"] = measure_playback_fps(driver)
        results["Step while tracking, ms"] = float(np.percentile(time_steps_while_tracking(driver), 95))
    results["Memory, MB"] = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
    driver.window.close()
    return results


def count_inputs(clip: Path, data: Path) -> tuple[int, int]:
    """Return the inputs and dialogs from an open video to one accepted pose, with a limb difference declared."""
    driver = WindowDriver(clip, data)
    diagram = driver.app.feature(PeopleFeature).panel.limbs.diagram
    QTest.mouseClick(diagram, Qt.MouseButton.LeftButton, pos=diagram.spot(Limb.LEFT_LEG, Level.BELOW).toPoint())
    driver.inputs += 1
    driver.press(Qt.Key.Key_Return)
    pose = driver.app.selection.pose
    assert pose
    assert pose.track.anatomy.declared
    assert not pose.has_proposals
    dialogs = sum(widget.isVisible() and widget is not driver.window for widget in driver.qt_app.topLevelWidgets())
    driver.window.close()
    return driver.inputs, dialogs


def main(keep: Path | None = None, *, edits_only: bool = False, processor_time: bool = False) -> None:
    """With --keep, the clip and the projects are made in that folder once, and used again."""
    columns = []
    with (
        tempfile.TemporaryDirectory() as scratch,
        ProcessPoolExecutor(1, get_context("spawn"), max_tasks_per_child=1) as new_process,
    ):
        folder = keep or Path(scratch)
        clip = folder / "clip.mp4"
        if not clip.exists():
            new_process.submit(write_clip, clip).result()
        for videos in _VIDEO_COUNTS:
            project = folder / str(videos)
            if not project.exists():
                new_process.submit(write_project, project, clip, videos).result()
            column = {}
            if not edits_only:
                openings = [time_first_output(FIRST_PICTURE_SCRIPT, str(project)) for _ in range(3)]
                column["Opening, s"] = statistics.median(openings)
            measure = partial(measure_window, project, edits_only=edits_only, processor_time=processor_time)
            columns.append(column | new_process.submit(measure).result())
        if not edits_only:
            inputs, dialogs = new_process.submit(count_inputs, clip, Path(scratch)).result()
            print(f"From an open video to one accepted pose with anatomy: {inputs} inputs and {dialogs} dialogs.")
    small, large = columns
    rows = [[name, f"{small[name]:.1f}", f"{large[name]:.1f}", f"{large[name] / small[name]:.2f}"] for name in small]
    sizes = [f"{PEOPLE * FRAMES * videos:,} poses" for videos in _VIDEO_COUNTS]
    print_table("Times are the 95th percentile", ["", *sizes, "Ratio"], rows)


if __name__ == "__main__":
    typer.run(main)
