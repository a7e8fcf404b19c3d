"""Tell whether the group numbers of a set of labels follow people from picture to picture, and if so make tracks.

X-AnyLabeling's trackers keep a person's `group_id` through a video. Elsewhere that field only tells apart the people
in one picture, and taking it for a track would make one person, with one anatomy, out of many.
"""

import itertools
from collections import defaultdict
from collections.abc import Sequence
from statistics import median

from limbwise.core.mask import box_iou
from limbwise.core.pose import bounding_box
from limbwise.core.skeleton import RULES_OUT
from limbwise.io.bundle import ImportBundle
from limbwise.io.image_files import split_frame_number
from limbwise.io.importing.thumbnails import is_same_scene, make_thumbnail
from limbwise.io.keypoint_names import match_imported_name
from limbwise.store.edits.imported import ImportedImage, ImportedPerson, ImportedPose, ImportedTrack
from limbwise.video.images import read_image
from limbwise.video.index import FolderIndex

_MIN_OVERLAP = 0.2
_CLEARLY_MORE_OVERLAP = 0.3
_MAX_EXCHANGED_FRACTION = 0.05
_MAX_OTHER_BODY_FRACTION = 0.2
_PICTURE_PAIRS_COMPARED = 7

_Groups = dict[str, ImportedPose]
"""The poses of one picture, by their group."""


def track_groups(bundle: ImportBundle) -> None:
    """Give a track to each located pose whose `group` is the same person throughout its video, and say so."""
    outcomes = set()
    for part in bundle.parts:
        for frames in _list_sequences(part):
            if len(set().union(*frames)) == sum(map(len, frames)):  # No number comes twice.
                continue
            is_tracked = _follow_people(frames)
            outcomes.add(is_tracked)
            if is_tracked:
                _make_tracks(frames)
    if True in outcomes:
        bundle.notes.append("Group numbers that follow a person from picture to picture were taken as tracks.")
    if False in outcomes:
        bundle.notes.append("Group numbers that do not seem to follow a person through a video were left out.")


def _list_sequences(poses: Sequence[ImportedPose]) -> list[list[_Groups]]:
    """Return each video's pictures in order. One folder may hold the frames of several, under different names."""
    sequences: dict[object, dict[int, _Groups]] = defaultdict(lambda: defaultdict(dict))
    for pose in poses:
        image = pose.image
        if pose.group is not None and not pose.track:
            stem = "" if _is_in_video_file(image) else split_frame_number(image.name)[0]
            sequences[image.video, stem, image.size][image.frame or 0][pose.group] = pose
    return [[frames[frame] for frame in sorted(frames)] for frames in sequences.values()]


def _make_tracks(frames: Sequence[_Groups]) -> None:
    tracks: dict[str, tuple[ImportedTrack, ImportedPerson]] = {}
    for groups in frames:
        for group, pose in groups.items():
            pose.track, pose.person = tracks.setdefault(group, (ImportedTrack(f"group {group}"), ImportedPerson()))


def _follow_people(frames: Sequence[_Groups]) -> bool:
    steps = [
        (before, after, group) for before, after in itertools.pairwise(frames) for group in before if group in after
    ]
    if not steps:
        return False
    exchanged = sum(_is_exchanged(*step) for step in steps)
    other_bodies = sum(_have_different_limbs(before[group], after[group]) for before, after, group in steps)
    if exchanged > _MAX_EXCHANGED_FRACTION * len(steps) or other_bodies > _MAX_OTHER_BODY_FRACTION * len(steps):
        return False
    stay_in_place = (
        median(_measure_overlap(before[group], after[group]) for before, after, group in steps) > _MIN_OVERLAP
    )
    images = [next(iter(groups.values())).image for groups in frames]
    is_one_video = _show_one_scene(images)
    if sum(map(_is_counted_afresh, frames)) < len(frames) / 2:
        return stay_in_place or bool(is_one_video)
    is_alone_in_video = _is_in_video_file(images[0]) and all(len(groups) == 1 for groups in frames)
    return is_alone_in_video or (stay_in_place and is_one_video is not False)


def _is_counted_afresh(groups: _Groups) -> bool:
    """Say whether a picture's groups are just 0, 1, 2 or 1, 2, 3, as they would be with no tracking."""
    return any(groups.keys() == set(map(str, range(first, first + len(groups)))) for first in (0, 1))


def _is_exchanged(before: _Groups, after: _Groups, group: str) -> bool:
    """Say whether someone with another number is clearly the one who is now where this group was."""
    overlaps = {other: _measure_overlap(before[group], pose) for other, pose in after.items()}
    return max(overlaps.values()) > overlaps[group] + _CLEARLY_MORE_OVERLAP


def _have_different_limbs(first: ImportedPose, second: ImportedPose) -> bool:
    """Say whether one has a limb's end where the other has a joint beyond it."""
    names, other_names = ({match_imported_name(name) or name for name in pose.points} for pose in (first, second))
    return any(
        not (those - these).isdisjoint(RULES_OUT[end])
        for these, those in ((names, other_names), (other_names, names))
        for end in (these - those) & RULES_OUT.keys()
    )


def _measure_overlap(first: ImportedPose, second: ImportedPose) -> float:
    box, other_box = (
        pose.box or bounding_box(point.place for point in pose.points.values() if point.place)
        for pose in (first, second)
    )
    return box_iou(box, other_box) if box and other_box else 0


def _is_in_video_file(image: ImportedImage) -> bool:
    return image.video is not None and not isinstance(image.video.source.index, FolderIndex)


def _show_one_scene(images: Sequence[ImportedImage]) -> bool | None:
    """Say whether most pictures look like the one before, or None if they are missing."""
    source = images[0].video.source if images[0].video else None
    if not (source and isinstance(source.index, FolderIndex)):
        return True
    files = [source.index.file(source.path, image.frame or 0) for image in images]
    pairs = list(itertools.pairwise(files))[:: len(files) // _PICTURE_PAIRS_COMPARED + 1]
    alike = [
        is_same_scene(*(make_thumbnail(read_image(file, str(file))) for file in pair))
        for pair in pairs
        if all(file.is_file() for file in pair)
    ]
    return sum(alike) > len(alike) / 2 if alike else None
