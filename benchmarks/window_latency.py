"""The window on a small project and a large one: python -m benchmarks.window_latency

Each time is from the input until the window has been drawn again, off screen at 1366 x 768.
"""

import resource
import statistics
import tempfile
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

import numpy as np
import typer
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest

from benchmarks import large_project, startup
from benchmarks.measuring import show
from limbwise.app.window.features.people.feature import PeopleFeature
from limbwise.app.window.features.tracking.feature import TrackingFeature
from limbwise.core.anatomy import Level
from limbwise.core.skeleton import Limb
from tests.support.window_driver import WindowDriver

_TIMES = 60


def measure(project: Path) -> dict[str, float]:
    """Run in a process of its own, so that its memory is the window's alone."""
    driver, times = WindowDriver(project, project), dict[str, list[float]]()
    actions: dict[str, Callable[[], None]] = {
        "Step": lambda: driver.key(Qt.Key.Key_Right),
        "Accept": lambda: driver.key(Qt.Key.Key_Return),
        "Undo": lambda: driver.key(Qt.Key.Key_Z, Qt.KeyboardModifier.ControlModifier),
    }
    for _ in range(_TIMES):
        for name, action in actions.items():
            times.setdefault(name, []).append(driver.timed(action))
    for _ in range(_TIMES):
        actions["Step"]()
        driver.rest(0.05)
        times.setdefault("Drag", []).append(driver.timed(driver.drag))
    driver.settle()
    for _ in range(_TIMES):
        driver.rest(0.5)  # A person looks at the frame.
        times.setdefault("N", []).append(driver.timed(lambda: driver.key(Qt.Key.Key_N)))
    result = {f"{name}, ms": float(np.percentile(taken, 95)) for name, taken in times.items()}

    driver.player.go(0)
    driver.rest(0.5)
    shown: list[int] = []
    driver.player.shown.connect(lambda: shown.append(driver.player.frame))
    driver.key(Qt.Key.Key_Space)
    driver.rest(5)
    driver.key(Qt.Key.Key_Space)
    result["Frames shown a second, playing"] = len(shown) / 5

    driver.player.go(107)
    driver.rest(0.5)
    driver.app.feature(TrackingFeature).controller.track_everyone()
    driver.wait(
        lambda: any(job.progress and job.progress.stage == "Tracking" for job in driver.app.workers.models.jobs)
    )
    result["Step while tracking, ms"] = float(np.percentile([driver.timed(actions["Step"]) for _ in range(_TIMES)], 95))
    result["Memory, MB"] = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
    driver.window.close()
    return result


def count_inputs(clip: Path, data: Path) -> tuple[int, int]:
    """Return the inputs and dialogs from an open video to one accepted pose, with a limb difference declared."""
    driver = WindowDriver(clip, data)
    diagram = driver.app.feature(PeopleFeature).panel.limbs.diagram
    QTest.mouseClick(diagram, Qt.MouseButton.LeftButton, pos=diagram.spot(Limb.LEFT_LEG, Level.BELOW).toPoint())
    driver.inputs += 1
    driver.key(Qt.Key.Key_Return)
    pose, dialogs = driver.app.selection.pose, sum(one.isVisible() for one in driver.qt_app.topLevelWidgets()) - 1
    assert pose
    assert (pose.track.anatomy.declared, pose.has_proposals) == (True, False)
    driver.window.close()
    return driver.inputs, dialogs


def main(keep: Path | None = None) -> None:
    """With --keep, the clip and the projects are made in that folder once, and used again."""
    with tempfile.TemporaryDirectory() as scratch:
        folder, columns = keep or Path(scratch), []
        with ProcessPoolExecutor(1, get_context("spawn"), max_tasks_per_child=1) as apart:
            if not (clip := folder / "clip.mp4").exists():
                apart.submit(large_project.write_clip, clip).result()
            for videos in (1, 313):
                if not (project := folder / str(videos)).exists():
                    apart.submit(large_project.write_project, project, clip, videos).result()
                opening = statistics.median(startup.seconds(startup.LIMBWISE, str(project)) for _ in range(3))
                columns.append({"Opening, s": opening} | apart.submit(measure, project).result())
            inputs, dialogs = apart.submit(count_inputs, clip, Path(scratch)).result()
    small, large = columns
    rows = [[name, f"{small[name]:.1f}", f"{large[name]:.1f}", f"{large[name] / small[name]:.2f}"] for name in small]
    show("Times are the 95th percentile", ["", "1,056 poses", "330,528 poses", "Ratio"], rows)
    typer.echo(f"From an open video to one accepted pose with declared anatomy: {inputs} inputs and {dialogs} dialogs.")


if __name__ == "__main__":
    typer.run(main)
