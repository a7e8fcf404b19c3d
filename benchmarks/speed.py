"""Whole commands beside the first release's, in processor seconds: python -m benchmarks.speed DATA

Each command is a new process, so its time includes starting and loading the models. `--mediapipe` names the Python of
an environment that has MediaPipe 0.10.14, which is then timed on the same frames.
"""

import os
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import typer

from benchmarks.measuring import format_numbers, print_table
from benchmarks.release import REPOSITORY, run_limbwise, run_python, unpack_release

_MEDIAPIPE_SCRIPT = """
import sys, cv2, mediapipe
video, pose = cv2.VideoCapture(sys.argv[1]), mediapipe.solutions.pose.Pose(enable_segmentation=True)
video.set(cv2.CAP_PROP_POS_FRAMES, int(sys.argv[2]))
for _ in range(int(sys.argv[2]), int(sys.argv[3])):
    pose.process(cv2.cvtColor(video.read()[1], cv2.COLOR_BGR2RGB))
"""


@dataclass(frozen=True)
class Case:
    """Some frames of a video in the data folder."""

    title: str
    video: str
    frames: range


_CASES = (
    Case("One walker at 30 fps", "videos/side_walk.mp4", range(100, 250)),
    Case("One person at 60 fps", "laboratory/opencap-squat.mp4", range(120, 360)),
    Case("One frame", "videos/side_walk.mp4", range(100, 101)),
)


def time_case(case: Case, data: Path, release: Path, out: Path, mediapipe: Path | None) -> Sequence[str]:
    first, stop = str(case.frames.start), str(case.frames.stop)
    command = "annotate", data / case.video, "--frames", f"{first}:{stop}", "--out"
    before = run_limbwise(release, (*command, out / f"{case.title}, release.json"))
    fast, draft = (
        run_limbwise(REPOSITORY, (*command, out / f"{case.title}, {quality}.json", "--quality", quality))
        for quality in ("fast", "draft")
    )
    row = [case.title, str(len(case.frames)), *format_numbers((before, fast, draft), 1)]
    row += format_numbers((before / fast, fast / draft), 2)
    if mediapipe:
        seconds = run_python(out, _MEDIAPIPE_SCRIPT, str(data / case.video), first, stop, python=mediapipe)
        row += format_numbers([seconds], 1)
    return row


def main(data: Path, work: Path = Path("build/speed"), mediapipe: Path | None = None) -> None:
    """What each command wrote is left in `--work`."""
    release = unpack_release(work / "release-code")
    with tempfile.TemporaryDirectory() as scratch:
        os.environ["XDG_DATA_HOME"] = scratch
        os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
        for package_folder in (release, REPOSITORY):  # So that neither side pays for compiling, or for a cold disk.
            run_limbwise(
                package_folder,
                ("annotate", data / _CASES[0].video, "--frames", "0:1", "--out", Path(scratch, "first.json")),
            )
        rows = [time_case(case, data, release, work, mediapipe) for case in _CASES]
    header = ["Video", "Frames", "The release", "fast", "draft", "fast against the release", "draft against fast"]
    print_table("Processor seconds", header + ["MediaPipe"] * bool(mediapipe), rows)


if __name__ == "__main__":
    typer.run(main)
