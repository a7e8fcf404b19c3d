"""Faults planted in real tracks, and how soon N reaches them: python -m benchmarks.quality_checks PROJECT

PROJECT holds tracked videos, such as from `limbwise add` and `limbwise propose`. It is not changed.
"""

import math
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np
import typer

from benchmarks.keypoint_scoring import percent
from benchmarks.measuring import show
from limbwise.analysis.quality.checks import NEAR, flag_poses, rank_flags
from limbwise.core.labels import PointProposal
from limbwise.core.pose import Pose
from limbwise.core.skeleton import Limb, mirror_name
from limbwise.store.project import Project

_FAULTY = 0.03


def tracks_of(folder: Path) -> Iterator[list[Pose]]:
    with Project(folder) as project:
        for video in project.videos.all():
            for track in project.people.tracks(video.id):
                frames = np.flatnonzero(project.poses.coverage(track.id, range(video.frame_count))).tolist()
                yield [project.poses.for_track(track, frame) for frame in range(frames[0], frames[-1] + 1)]


def plant(tracks: list[list[Pose]], random: np.random.Generator) -> list[tuple[str, int, set[int]]]:
    """Spoil the tracks in place. Return each fault's kind, track and frames."""
    faults: list[tuple[str, int, set[int]]] = []
    total = sum(map(len, tracks))
    while sum(len(frames) for *_, frames in faults) < _FAULTY * total:
        poses = tracks[random.choice(len(tracks), p=[len(one) / total for one in tracks])]
        length, angle, share = random.integers(1, 11), random.uniform(0, 2 * math.pi), random.uniform(0.1, 0.3)
        rows = range(len(poses))[random.integers(max(len(poses) - int(length), 1)) :][:length]
        if not all(len(poses[row].placed) >= 17 for row in rows):
            continue
        name, limb = random.choice(list(poses[rows[0]].placed)), list(Limb)[random.integers(4)]
        kind = "A limb swapped" if random.random() < 0.3 else "A point moved"
        for row in rows:
            pose = poses[row]
            assert pose.box
            if kind == "A point moved":
                shift = share * (pose.box[3] - pose.box[1]) * np.array([math.cos(angle), math.sin(angle)])
                place, point = tuple((pose.placed[name] + shift).tolist()), pose.points[name]
                assert isinstance(point.source, PointProposal)
                changed = {name: replace(point, place=place, source=replace(point.source, place=place))}
            else:
                changed = {one: pose.points[mirror_name(one)] for one in (*limb.joints[1:], *limb.opposite.joints[1:])}
            poses[row] = replace(pose, points={**pose.points, **changed})
        faults.append((kind, poses[0].track.id, {poses[row].frame for row in rows}))
    return faults


def main(project: Path, rounds: int = 40, seed: int = 0) -> None:
    clean, random = list(tracks_of(project)), np.random.default_rng(seed)
    tenth, outcomes = sum(map(len, clean)) // 10, []
    for _ in range(rounds):
        tracks = [list(poses) for poses in clean]
        faults = plant(tracks, random)
        found = sorted((doubt for poses in tracks for doubt in flag_poses(poses)), key=lambda doubt: -doubt.weight)
        visits = rank_flags(found, NEAR)
        for kind, track, frames in faults:
            by_n, by_weight = (
                {d.frame for d in first if d.track == track} for first in (visits[: len(visits) // 10], found[:tenth])
            )
            outcomes.append((kind, bool(frames & by_n), [frame in by_weight for frame in frames]))
    rows = []
    for kind in ("A point moved", "A limb swapped", ""):
        some = [outcome for outcome in outcomes if kind in outcome[0]]
        rows.append(
            [
                kind or "All",
                str(len(some)),
                percent(hit for _, hit, _ in some),
                percent(x for *_, hits in some for x in hits),
            ]
        )
    header = ["Fault", "Count", "In the first tenth of N's queue, %", "Frames in the most doubtful tenth, %"]
    show(f"{len(clean)} tracks, {sum(map(len, clean))} poses", header, rows)


if __name__ == "__main__":
    typer.run(main)
