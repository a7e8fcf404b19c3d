"""Anatomies as 25 flags: in InclusiveVidPose's `pose_mask.json`, and in the `presence` field of our exports."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

import msgspec

from limbwise.core.anatomy import Anatomy
from limbwise.core.pose import Track
from limbwise.core.skeleton import BENCHMARK_SKELETON
from limbwise.errors import LimbwiseError
from limbwise.io.bundle import normalise_id
from limbwise.io.image_files import ImageFileFinder
from limbwise.io.json_stream import compact_json
from limbwise.io.safe_read import Flag, InvalidDataError, Scalar, convert, parse_errors, read_json
from limbwise.store.edits.imported import ImportedPerson, ImportedPose

POSE_MASKS = "pose_mask.json"


class _PoseMask(msgspec.Struct):
    track_id: Scalar
    pose_mask: list[Flag]


def presence_flags(track: Track) -> list[int]:
    """Return 1 for each of the benchmark's keypoints that the person has, and 0 for the others."""
    return [int(name in track.anatomy.present) for name in BENCHMARK_SKELETON]


def parse_presence(flags: Sequence[Flag]) -> frozenset[str]:
    """Return the names of the keypoints whose flag is set."""
    if len(flags) != len(BENCHMARK_SKELETON):
        raise InvalidDataError(f"its mask has {len(flags)} values, not {len(BENCHMARK_SKELETON)}")
    return frozenset(BENCHMARK_SKELETON.select(flags))


def add_presence(pose: ImportedPose, flags: Sequence[Flag] | None, *, is_declared: bool) -> None:
    """Give the pose's person the anatomy that the flags state, unless it is only the assumed, intact one."""
    if not flags:
        return
    try:
        anatomy = Anatomy(parse_presence(flags), declared=is_declared)
    except LimbwiseError as error:
        raise InvalidDataError(str(error).removesuffix(".")) from error
    if anatomy != Anatomy():
        pose.person = pose.person or ImportedPerson()
        pose.person.anatomy = anatomy


def format_pose_masks(tracks: Iterable[Track]) -> str:
    """Return the text of `pose_mask.json`. It cannot say that an anatomy was only assumed, so those are left out."""
    declared = (track for track in tracks if track.anatomy.declared and not track.loose)
    return compact_json([{"track_id": track.id, "pose_mask": presence_flags(track)} for track in declared]) + "\n"


def read_pose_masks(labels: Path) -> Any:
    """Return the parsed JSON of the `pose_mask.json` beside a COCO file, in any letter case, or an empty list."""
    file = ImageFileFinder().find_at(POSE_MASKS, labels.absolute().parent)
    return read_json(file) if file else []


def parse_pose_masks(data: object, path: Path, contradictions: list[str]) -> dict[str, Anatomy]:
    """Return each track's anatomy from the parsed JSON. One that no body could have goes to `contradictions`."""
    anatomies = {}
    with parse_errors(path, f"a {POSE_MASKS}") as cursor:
        for number, entry in enumerate(convert(data or [], list[Any]), 1):
            cursor.place = f"entry {number}"
            mask = convert(entry, _PoseMask)
            track = normalise_id(mask.track_id)
            try:
                anatomies[track] = Anatomy(parse_presence(mask.pose_mask), declared=True)
            except LimbwiseError as error:
                contradictions.append(f"{path.name}, track {track}: {error} The mask was not used.")
    return anatomies
