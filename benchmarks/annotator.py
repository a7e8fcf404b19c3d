"""A simulated annotator, who corrects a JHMDB clip from its labels. It works any version of Limbwise alike."""

import shutil
import tempfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from benchmarks.jhmdb import JOINTS, Clip, Places

GOAL = 0.05
"""The annotator stops once no more than this share of a clip's joints is wrong."""
_SAME_STOP_FRAMES = 6


class Workbench(Protocol):
    """An open project with one tracked person."""

    def read_joints(self) -> Places: ...

    def read_masks(self) -> NDArray[np.bool_]: ...

    def list_stops(self) -> list[tuple[int, str | None, bool]]:
        """Return N's stops in order: each one's frame and point, and whether the timeline marks it."""

    def correct(self, frame: int, name: str, place: Sequence[float]) -> None:
        """Place a point, and let the correction spread as it does in the window."""

    def refine(self, frame: int, places: dict[str, Sequence[float]]) -> None:
        """Place many points, and then spread them all."""

    def close(self) -> None: ...


def measure_clip(clip: Clip, project: Path, open_bench: Callable[[Path], Workbench], out: Path) -> None:
    """Save what was proposed in a project, and what comes of correcting copies of it."""

    @contextmanager
    def open_copy() -> Iterator[Workbench]:
        with tempfile.TemporaryDirectory() as folder:
            copy = Path(shutil.copytree(project, Path(folder, "project")))
            with closing(open_bench(copy)) as bench:
                yield bench

    with open_copy() as bench:
        proposed, masks = bench.read_joints(), bench.read_masks()
        rows = np.flatnonzero(clip.is_scored[clip.middle])
        bench.refine(clip.middle, {JOINTS[row]: clip.joints[clip.middle, row].tolist() for row in rows})
        refined = bench.read_joints()
    with open_copy() as bench:
        corrections = follow_n(clip, bench)
    np.savez_compressed(
        out,
        proposed=proposed,
        masks=masks,
        refined=refined,
        corrections=corrections,
    )


def follow_n(clip: Clip, bench: Workbench) -> NDArray[np.int64]:
    """Go where N goes, and put the named joint on its label, until the clip is good enough.

    A stop at a point that JHMDB does not label is passed over, and not counted. Where N has no stop left, the annotator
    finds the worst joint unaided. Return a row for each correction: whether N led there, whether the joint was wrong,
    and how many joints it mended and spoiled.
    """
    visited: list[tuple[int, str]] = []
    rows = []
    places = bench.read_joints()
    while (wrong := clip.find_wrong(places)).sum() > GOAL * clip.is_scored.sum():
        stops = [
            (frame, JOINTS.index(name))
            for frame, name, _ in bench.list_stops()
            if name in JOINTS and clip.is_scored[frame, JOINTS.index(name)]
            if not any(name == other and abs(frame - seen) <= _SAME_STOP_FRAMES for seen, other in visited)
        ]
        frame, row = (
            stops[0] if stops else divmod(int((clip.measure_errors(places).clip(0, 9) * wrong).argmax()), len(JOINTS))
        )
        if stops:
            visited.append((frame, JOINTS[row]))
        bench.correct(frame, JOINTS[row], clip.joints[frame, row].tolist())
        places = bench.read_joints()
        now_wrong = clip.find_wrong(places)
        rows.append([bool(stops), wrong[frame, row], (wrong & ~now_wrong).sum(), (now_wrong & ~wrong).sum()])
    return np.array(rows, np.int64).reshape(-1, 4)


def count_interpolated(clip: Clip, step: int) -> tuple[int, int]:
    """Label every joint in every `step`th frame and the last, with straight lines between, as CVAT does.

    Return how many points were placed, and how many joints are then wrong.
    """
    frames = np.arange(len(clip.joints))
    keys = np.union1d(frames[::step], frames[-1:])
    places = np.apply_along_axis(lambda values: np.interp(frames, keys, values), 0, clip.joints[keys])
    return int(clip.is_scored[keys].sum()), int(clip.find_wrong(places).sum())
