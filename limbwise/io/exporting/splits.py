"""Divide a project's videos 7:1:2 into train, val and test. Videos that share a person stay together."""

import random
from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence

from limbwise.errors import LimbwiseError
from limbwise.io.exporting.releases import released_splits
from limbwise.store.project import Project

SPLIT_FRACTIONS = {"train": 0.7, "val": 0.1, "test": 0.2}


def assign_splits(project: Project, seed: int = 0) -> dict[int, str]:
    """Return each kept video's split, by id. A video that was in a release keeps the split that it had there."""
    videos = project.videos.ever_added()
    released = released_splits(project.folder)
    kept = {video.id for video in project.videos.all() if project.curation.kept_segments(video)}
    pinned = {video.id: released[video.uuid] for video in videos if video.uuid in released}
    # Sorted by their contents, so that the order in which they were added changes nothing.
    ordered = sorted(
        (video.id for video in videos if video.id in kept or video.id in pinned), key=project.videos.fingerprint
    )
    groups = group_videos(ordered, project.people.videos_by_person())
    for group in groups:
        by_split = {pinned[video]: video for video in group if video in pinned and video in kept}
        if len(by_split) > 1:
            names = " and ".join(f"{project.videos.get(video).name} ({split})" for split, video in by_split.items())
            raise LimbwiseError(f"{names} were released apart, but now share a person. Exclude one of them.")
        pinned |= {video: split for split in by_split for video in group}
    # The labelled videos are divided first, so that the fractions hold for them too.
    labelled = {video.id for video in videos if video.id in kept and project.kept_frames(video, proposals=False)}
    pinned |= distribute_groups(groups, pinned, labelled, seed)
    return {video: split for video, split in distribute_groups(groups, pinned, kept, seed).items() if video in kept}


def group_videos(videos: Sequence[int], together: Iterable[Collection[int]]) -> list[list[int]]:
    """Return the smallest groups of the videos that keep each of `together` in one group."""
    groups = {video: [video] for video in videos}
    for linked in together:
        union = list(dict.fromkeys(other for video in linked for other in groups.get(video, ())))
        groups |= dict.fromkeys(union, union)
    return list({id(group): group for group in groups.values()}.values())


def distribute_groups(
    groups: Sequence[Sequence[int]], pinned: Mapping[int, str], counted: Collection[int], seed: int
) -> dict[int, str]:
    """Return the split of each video in a group that has one of the `counted` videos.

    A group with a `pinned` video has that one's split. The others go, the largest first, to the split that is
    furthest short of its fraction.
    """
    sizes = {row: size for row, group in enumerate(groups) if (size := sum(video in counted for video in group))}
    shuffled = random.Random(seed).sample(list(sizes), len(sizes))
    chosen: dict[int, str] = {}
    held = Counter[str]()
    free = []
    for row in sorted(shuffled, key=lambda row: -sizes[row]):
        if pinned_splits := [pinned[video] for video in groups[row] if video in pinned]:
            chosen[row] = pinned_splits[0]
            held[chosen[row]] += sizes[row]
        else:
            free.append(row)
    for done, row in enumerate(free):
        # The last groups fill the splits that would otherwise stay empty.
        empty = [split for split in SPLIT_FRACTIONS if not held[split]]
        candidates = empty if len(free) - done <= len(empty) else list(SPLIT_FRACTIONS)
        chosen[row] = max(candidates, key=lambda split: SPLIT_FRACTIONS[split] * len(counted) - held[split])
        held[chosen[row]] += sizes[row]
    return {video: split for row, split in chosen.items() for video in groups[row]}
