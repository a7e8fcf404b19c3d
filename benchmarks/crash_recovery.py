"""Kill the process that has a project open, at random moments: python -m benchmarks.crash_recovery [--count 200]

The process does real work, and between its steps edits as a user would. It reports each edit once that has returned,
which is when the window shows it as saved. It needs a system that can fork.
"""

import itertools
import json
import os
import random
import shutil
import signal
import tempfile
import time
import traceback
from collections import Counter
from contextlib import closing
from pathlib import Path

import typer

from benchmarks.crash_trials import TRIALS, CrashTrial
from benchmarks.measuring import print_table
from limbwise.store.db.connection import verify_format
from limbwise.store.db.folder import FILE_NAME
from limbwise.store.project import Project

_EDITED_FRAMES = range(50, 100)
_PIXELS_PER_EDIT = 0.01
"""Each edit moves the nose in the next of those frames, to an x that tells which edit it was."""


def frame_of_edit(number: int) -> int:
    return _EDITED_FRAMES[number % len(_EDITED_FRAMES)]


def work_and_edit(trial: CrashTrial, folder: Path, reports: int) -> None:
    """Write one byte to the file descriptor `reports` after each edit."""
    with Project(folder, writable=True) as project, closing(step for step in trial.work(project)) as steps:
        track = project.people.track(trial.edited_track)
        for number in itertools.count():
            project.labelling("A").place_point(track, frame_of_edit(number), "nose", (number * _PIXELS_PER_EDIT, 1))
            os.write(reports, b".")
            if next(steps, StopIteration) is StopIteration:
                return


def run_and_kill(trial: CrashTrial, folder: Path, seconds: float | None) -> tuple[int, bool]:
    """Return how many edits were reported, and whether the kill came before the work was done. None does not kill."""
    reading, writing = os.pipe()
    child = os.fork()
    if child == 0:
        try:
            work_and_edit(trial, folder, writing)
            os._exit(0)
        except BaseException:
            traceback.print_exc()
        os._exit(1)
    os.close(writing)
    if seconds is not None:
        time.sleep(seconds)
        os.kill(child, signal.SIGKILL)
    with os.fdopen(reading, "rb") as reports:
        edits = len(reports.read())
    status = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
    assert status in (0, -signal.SIGKILL), "the work failed by itself"
    return edits, status != 0


def read_saved_edits(project: Project, track: int) -> dict[int, int]:
    """Return the number of the last edit in each frame."""
    saved = {}
    for frame in _EDITED_FRAMES:
        label = project.poses.read_record(track, frame).point_labels.get("nose")
        if label and label.place:
            saved[frame] = round(label.place[0] / _PIXELS_PER_EDIT)
    return saved


def verify_project(trial: CrashTrial, folder: Path, edits: int) -> None:
    """Raise unless the store is sound, holds every reported edit, and can undo them all."""
    with Project(folder, writable=True) as project:
        verify_format(folder / FILE_NAME, "integrity_check")
        # The edit after the last that was reported may have been saved too.
        expected = [{frame_of_edit(number): number for number in range(count)} for count in (edits, edits + 1)]
        assert read_saved_edits(project, trial.edited_track) in expected
        trial.verify(project)
        while project.history.undo():
            pass
        assert not read_saved_edits(project, trial.edited_track)


def run_trial(name: str, kills: int, chance: random.Random) -> Counter[str]:
    """Count the kills, the edits before them, and the runs that finished first. A failure leaves its project."""
    scratch = Path(tempfile.mkdtemp())
    folder = scratch / "victim"
    trial = TRIALS[name](scratch)
    max_seconds = trial.max_seconds
    counts = Counter(kills=0, edits=0, finished=0)
    while counts["kills"] < kills:
        shutil.copytree(trial.start, folder)
        if max_seconds is None:
            start = time.perf_counter()
            edits, is_killed = run_and_kill(trial, folder, None)
            max_seconds = time.perf_counter() - start
        else:
            edits, is_killed = run_and_kill(trial, folder, chance.uniform(0, max_seconds))
        verify_project(trial, folder, edits)
        if is_killed:
            counts.update(kills=1, edits=edits)
        else:
            counts.update(finished=1)
        shutil.rmtree(folder)
    shutil.rmtree(scratch)
    return counts


def main(*, count: int = 200, only: list[str] | None = None, seed: int = 0, as_json: bool = False) -> None:
    names = only or list(TRIALS)
    chance = random.Random(seed)
    kills = Counter(itertools.islice(itertools.cycle(names), count))
    results = {name: run_trial(name, kills[name], chance) for name in names}
    if as_json:
        print(json.dumps(results))
        return
    rows = [[name, *map(str, counts.values())] for name, counts in results.items()]
    header = ["During", "Kills", "Edits shown as saved", "Runs that ended before their kill"]
    print_table("Nothing was lost", header, rows)


if __name__ == "__main__":
    typer.run(main)
