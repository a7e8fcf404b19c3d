"""How long the window takes to show a project's frame, beside an empty Qt window: python -m benchmarks.startup"""

import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from benchmarks.measuring import print_table
from limbwise.app.cli.terminal import run_job
from limbwise.app.jobs.library.sample_clip import open_sample
from limbwise.store.project import Project

_RUNS = 5
EMPTY_WINDOW_SCRIPT = """
from PySide6.QtWidgets import QApplication, QMainWindow
app, window = QApplication(), QMainWindow()
window.show()
app.processEvents()
print(flush=True)
"""
FIRST_PICTURE_SCRIPT = """
from limbwise.app.cli.main import main
from limbwise.app.window.canvas.canvas import Canvas
paint = Canvas.paintEvent
def first_picture(canvas, event):
    paint(canvas, event)
    if canvas.window().app.player.picture is not None:
        print(flush=True)
        canvas.window().close()
Canvas.paintEvent = first_picture
main()
"""


def time_first_output(script: str, folder: str) -> float:
    """Time a new process from its start until it prints."""
    environment = {"QT_QPA_PLATFORM": "offscreen", **os.environ, "XDG_DATA_HOME": folder}
    start = time.perf_counter()
    with subprocess.Popen([sys.executable, "-c", script, folder], stdout=subprocess.PIPE, env=environment) as process:
        if not (process.stdout and process.stdout.readline()):
            sys.exit("The window did not open.")
        return time.perf_counter() - start


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        with Project(Path(folder), writable=True) as project:
            project.videos.add(run_job(open_sample()))
        empty = statistics.median(time_first_output(EMPTY_WINDOW_SCRIPT, folder) for _ in range(_RUNS))
        ours = statistics.median(time_first_output(FIRST_PICTURE_SCRIPT, folder) for _ in range(_RUNS))
    rows = [
        ["An empty Qt window", f"{empty:.2f}", "1.0"],
        ["Limbwise, to the first picture", f"{ours:.2f}", f"{ours / empty:.1f}"],
    ]
    print_table(f"Opening, median of {_RUNS}", ["Program", "Seconds", "Ratio"], rows)


if __name__ == "__main__":
    main()
