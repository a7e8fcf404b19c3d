"""Plant faults in real tracks, and see how soon the N key reaches them: python -m benchmarks.quality_checks PROJECT

PROJECT holds tracked videos, such as from `limbwise add` and `limbwise propose`. It is not changed.
"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import typer

from benchmarks.measuring import format_percent, print_table
from limbwise.analysis.quality.checks import SAME_FLAG_FRAMES, QualityFlag, flag_poses, rank_flags
from limbwise.arrays import Floats
from limbwise.core.labels import PointProposal
from limbwise.core.pose import Pose
from limbwise.core.skeleton import COCO_SKELETON, Limb, mirror_name
from limbwise.store.project import Project

_MOVED = "A point moved"
_SWAPPED = "A limb swapped"
_FAULTY_FRACTION = 0.03
_SWAP_PROBABILITY = 0.3
_MAX_FAULT_FRAMES = 10
_SHIFT_IN_HEIGHTS = (0.1, 0.3)


@dataclass(frozen=True)
class PlantedFault:
    """A fault that was put into consecutive frames of one track."""

    kind: str
    track: int
    frames: set[int]


@dataclass(frozen=True)
class FaultOutcome:
    """Whether the first tenth of the queue reaches a fault, and which of its frames are in the most flagged tenth."""

    kind: str
    is_reached: bool
    frames_flagged: list[bool]


def read_tracks(folder: Path) -> Iterator[list[Pose]]:
    with Project(folder) as project:
        for video in project.videos.all():
            for track in project.people.tracks(video.id):
                frames = np.flatnonzero(project.poses.coverage(track.id, range(video.frame_count))).tolist()
                yield [project.poses.for_track(track, frame) for frame in range(frames[0], frames[-1] + 1)]


def move_point(pose: Pose, name: str, shift_in_heights: Floats) -> Pose:
    point = pose.points[name]
    assert pose.box
    assert isinstance(point.source, PointProposal)
    place = tuple((pose.placed[name] + shift_in_heights * (pose.box[3] - pose.box[1])).tolist())
    moved = replace(point, place=place, source=replace(point.source, place=place))
    return replace(pose, points={**pose.points, name: moved})


def swap_limb(pose: Pose, limb: Limb) -> Pose:
    """Exchange the limb's two outer joints with the other side's."""
    swapped = {name: pose.points[mirror_name(name)] for name in (*limb.joints[1:], *limb.opposite.joints[1:])}
    return replace(pose, points={**pose.points, **swapped})


def plant_faults(tracks: list[list[Pose]], random: np.random.Generator) -> list[PlantedFault]:
    """Spoil the tracks in place."""
    faults: list[PlantedFault] = []
    total = sum(map(len, tracks))
    while sum(len(fault.frames) for fault in faults) < _FAULTY_FRACTION * total:
        poses = tracks[random.choice(len(tracks), p=[len(track) / total for track in tracks])]
        length = int(random.integers(1, _MAX_FAULT_FRAMES + 1))
        angle = random.uniform(0, 2 * math.pi)
        shift = random.uniform(*_SHIFT_IN_HEIGHTS) * np.array([math.cos(angle), math.sin(angle)])
        start = int(random.integers(max(len(poses) - length, 1)))
        rows = range(start, min(start + length, len(poses)))
        if any(len(poses[row].placed) < len(COCO_SKELETON) for row in rows):
            continue
        name = random.choice(list(poses[start].placed))
        limb = list(Limb)[random.integers(len(Limb))]
        kind = _SWAPPED if random.random() < _SWAP_PROBABILITY else _MOVED
        for row in rows:
            poses[row] = swap_limb(poses[row], limb) if kind == _SWAPPED else move_point(poses[row], name, shift)
        faults.append(PlantedFault(kind, poses[0].track.id, {poses[row].frame for row in rows}))
    return faults


def run_round(clean: Sequence[list[Pose]], random: np.random.Generator) -> Iterator[FaultOutcome]:
    def flagged_frames(flags: Sequence[QualityFlag], track: int) -> set[int]:
        return {flag.frame for flag in flags if flag.track == track}

    tracks = [list(poses) for poses in clean]
    faults = plant_faults(tracks, random)
    flags = sorted((flag for poses in tracks for flag in flag_poses(poses)), key=lambda flag: -flag.weight)
    queue = rank_flags(flags, SAME_FLAG_FRAMES)
    for fault in faults:
        early_in_queue = flagged_frames(queue[: len(queue) // 10], fault.track)
        most_flagged = flagged_frames(flags[: sum(map(len, clean)) // 10], fault.track)
        yield FaultOutcome(
            fault.kind, bool(fault.frames & early_in_queue), [frame in most_flagged for frame in fault.frames]
        )


def main(project: Path, rounds: int = 40, seed: int = 0) -> None:
    clean = list(read_tracks(project))
    random = np.random.default_rng(seed)
    outcomes = [outcome for _ in range(rounds) for outcome in run_round(clean, random)]
    groups = {kind: [outcome for outcome in outcomes if outcome.kind == kind] for kind in (_MOVED, _SWAPPED)}
    groups["All"] = outcomes
    rows = []
    for title, group in groups.items():
        reached = format_percent(outcome.is_reached for outcome in group)
        flagged = format_percent(is_flagged for outcome in group for is_flagged in outcome.frames_flagged)
        rows.append([title, str(len(group)), reached, flagged])
    header = ["Fault", "Count", "In the first tenth of N's queue, %", "Frames in the most doubtful tenth, %"]
    print_table(f"{len(clean)} tracks, {sum(map(len, clean))} poses", header, rows)


if __name__ == "__main__":
    typer.run(main)
