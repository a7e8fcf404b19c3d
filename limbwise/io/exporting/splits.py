"""Divide the videos 7:1:2 into train, val and test. Those that share a person stay together."""

import random
from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence

from limbwise.errors import LimbwiseError
from limbwise.io.exporting import releases
from limbwise.store.project import Project

SPLIT_FRACTIONS = {"train": 0.7, "val": 0.1, "test": 0.2}


def assign_splits(project: Project, seed: int = 0) -> dict[int, str]:
    """Return each kept video's split. One that was in a release keeps it. Those with labels are dealt first."""
    videos, released = project.videos.ever_added(), releases.released_splits(project.folder)
    kept = {video.id for video in project.videos.all() if project.curation.kept_segments(video)}
    pinned = {video.id: released[video.uuid] for video in videos if video.uuid in released}
    order = sorted(
        (video.id for video in videos if video.id in kept or video.id in pinned), key=project.videos.fingerprint
    )
    groups = group_videos(order, project.people.videos_by_person())
    for group in groups:
        if len(apart := {pinned[video]: video for video in group if video in pinned and video in kept}) > 1:
            names = " and ".join(f"{project.videos.get(video).name} ({split})" for split, video in apart.items())
            raise LimbwiseError(f"{names} were released apart, but now share a person. Exclude one of them.")
        pinned |= {video: split for split in apart for video in group}
    labelled = {video.id for video in videos if video.id in kept and project.kept_frames(video, proposals=False)}
    result = distribute_groups(groups, pinned, labelled, seed)
    return {
        video: split for video, split in distribute_groups(groups, pinned | result, kept, seed).items() if video in kept
    }


def group_videos(videos: Sequence[int], together: Iterable[Collection[int]]) -> list[list[int]]:
    groups = {video: [video] for video in videos}
    for some in together:
        union = list(dict.fromkeys(other for video in some for other in groups.get(video, ())))
        groups |= dict.fromkeys(union, union)
    return list({id(group): group for group in groups.values()}.values())


def distribute_groups(
    groups: Sequence[Sequence[int]], pinned: Mapping[int, str], counted: Collection[int], seed: int
) -> dict[int, str]:
    """Each group that has a counted video goes, the largest first, to the split that is furthest short of its share."""
    sizes = {row: size for row, group in enumerate(groups) if (size := sum(video in counted for video in group))}
    rows = sorted(random.Random(seed).sample(list(sizes), len(sizes)), key=lambda row: -sizes[row])
    chosen = {row: split for row in rows if (split := next((pinned[v] for v in groups[row] if v in pinned), None))}
    held, free = Counter[str](), [row for row in rows if row not in chosen]
    for row, split in chosen.items():
        held[split] += sizes[row]
    for count, row in enumerate(free):
        # The last groups fill the splits that would else stay empty.
        empty = [split for split in SPLIT_FRACTIONS if not held[split]]
        open_ones = empty if len(free) - count <= len(empty) else list(SPLIT_FRACTIONS)
        chosen[row] = max(open_ones, key=lambda split: SPLIT_FRACTIONS[split] * len(counted) - held[split])
        held[chosen[row]] += sizes[row]
    return {video: split for row, split in chosen.items() for video in groups[row]}
