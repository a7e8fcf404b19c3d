"""Parse the values of command-line options: frame ranges, boxes, limbs and names."""

import math
import re
from collections.abc import Sequence
from pathlib import Path

from limbwise.arrays import Box
from limbwise.core.anatomy import Anatomy, Level
from limbwise.core.skeleton import Limb
from limbwise.errors import LimbwiseError
from limbwise.io.formats.marker_names import match_marker_role
from limbwise.io.keypoint_layouts import LAYOUTS, KeypointLayout, find_layout
from limbwise.io.keypoint_names import has_no_counterpart, match_imported_name, match_keypoint_name
from limbwise.video.source import VideoSource

_FRAME_RANGE = re.compile(r"\s*(?P<start>\d{0,18})\s*:\s*(?P<stop>\d{0,18})\s*")
_MIN_BOX_SIDE_PIXELS = 2
_MIN_BOX_FRACTION_IN_FRAME = 0.5


def parse_frame_range(text: str | None, source: VideoSource) -> range:
    """Parse `--frames A:B`. Either end may be left out, and None stands for the whole video."""
    count = len(source.index)
    if text is None:
        return range(count)
    match = _FRAME_RANGE.fullmatch(text)
    if not match:
        raise LimbwiseError(f"--frames {text}: give A:B, such as 10:50. Frames count from 0, and B is left out.")
    frames = range(int(match["start"] or 0), int(match["stop"] or count))
    if frames.start >= count or frames.stop > count:
        raise LimbwiseError(f"{source.path}: --frames {text} goes past the end. The video has {count} frames.")
    if not frames:
        raise LimbwiseError(f"--frames {text}: holds no frame. B must be greater than A.")
    return frames


def parse_frame_list(text: str) -> list[int]:
    """Parse `--at N,N,...`."""
    try:
        return [int(number) for number in text.strip(", ").split(",")]
    except ValueError:
        raise LimbwiseError(f"--at {text}: give frame numbers with commas between them, such as 7,3,119.") from None


def parse_box(text: str, source: VideoSource, frame: int) -> Box:
    """Parse X0,Y0,X1,Y1. A box that sticks out of the frame is trimmed, and one that is mostly outside is refused."""
    try:
        left, top, right, bottom = map(float, text.split(","))
    except ValueError:
        raise LimbwiseError(f"The box {text} is not four numbers, X0,Y0,X1,Y1.") from None
    area = (right - left) * (bottom - top)
    if not math.isfinite(area) or min(right - left, bottom - top) < _MIN_BOX_SIDE_PIXELS:
        raise LimbwiseError(f"The box {text} is empty. Give its top left corner, then its bottom right: X0,Y0,X1,Y1.")
    width, height = source.index.size(frame)
    left, top, right, bottom = max(left, 0), max(top, 0), min(right, width), min(bottom, height)
    area_in_frame = max(right - left, 0) * max(bottom - top, 0)
    if area_in_frame < _MIN_BOX_FRACTION_IN_FRAME * area:
        raise LimbwiseError(f"{source.path}: the box {text} lies outside the frame, which is {width} x {height}.")
    return left, top, right, bottom


def parse_anatomy(values: Sequence[str]) -> Anatomy | None:
    """Parse each `--limb LIMB=LEVEL`. Return None if there is none."""
    levels: dict[Limb, Level] = {}
    for value in values:
        limb_text, _, level_text = value.partition("=")
        limb = _parse_limb(limb_text, f"--limb {value}")
        try:
            level = Level(level_text.strip().lower())
        except ValueError:
            raise LimbwiseError(f"--limb {value}: unknown level. After the = give one of {', '.join(Level)}.") from None
        if levels.setdefault(limb, level) != level:
            raise LimbwiseError(f"--limb {value}: that limb was already given as {levels[limb]}.")
    return Anatomy.from_levels(levels.items()) if levels else None


def parse_prostheses(
    values: Sequence[str], anatomy: Anatomy | None, source: VideoSource, frame: int
) -> dict[Limb, Box | None]:
    """Parse each `--prosthesis LIMB[=BOX]`."""
    boxes = {}
    for value in values:
        name, has_box, box_text = value.partition("=")
        limb = _parse_limb(name, f"--prosthesis {value}")
        if anatomy and not anatomy.can_wear(limb):
            raise LimbwiseError(f"--prosthesis {value}: that limb is intact. Say where it ends: --limb {name}=below.")
        boxes[limb] = parse_box(box_text, source, frame) if has_box else None
    return boxes


def parse_limbs(values: Sequence[str]) -> list[Limb]:
    """Parse each `--prosthesis LIMB`, where no box may be given."""
    return [_parse_limb(value, f"--prosthesis {value}") for value in values]


def parse_markers(values: Sequence[str]) -> dict[str, str]:
    """Parse each `--marker POINT=NAME` into our keypoint and the file's marker, which is empty if it has none."""
    markers = {}
    for value in values:
        point, has_equals, marker = value.partition("=")
        keypoint = match_marker_role(point)
        if not (has_equals and keypoint):
            raise LimbwiseError(f"--marker {value}: give POINT=NAME, such as LHip=L_GT, or POINT= if there is none.")
        markers[keypoint] = marker.strip()
    return markers


def parse_layout(value: str) -> KeypointLayout:
    """Parse `--layout`, which is a known layout, or the points' names in order. An empty name leaves a point out."""
    if layout := find_layout(value):
        return layout
    given = [name.strip() for name in value.split(",")]
    unknown = [name for name in given if name and not (match_imported_name(name) or has_no_counterpart(name))]
    if unknown or len(given) == 1:
        raise LimbwiseError(
            f"--layout: {(unknown or given)[0]!r} is unknown. Give one of {', '.join(one.name for one in LAYOUTS)}, "
            "or the points in order, such as nose,left_eye,right_eye."
        )
    names = (match_imported_name(name) or name or str(number) for number, name in enumerate(given, 1))
    return KeypointLayout("given", "your list", tuple(names))


def parse_name_map(values: Sequence[str]) -> dict[str, str | None]:
    """Parse each `--map NAME=KEYPOINT` into the file's name and our keypoint, which is None to leave it out."""
    names = {}
    for value in values:
        theirs, has_equals, ours = value.rpartition("=")
        keypoint = match_keypoint_name(ours)
        if not has_equals or (ours.strip() and not keypoint):
            raise LimbwiseError(f"--map {value}: give NAME=KEYPOINT, such as lk=left_knee, or NAME= to leave it out.")
        names[theirs] = keypoint
    return names


def check_suffix(path: Path, suffixes: Sequence[str]) -> None:
    """Refuse an output whose name does not say which of these formats it is to have."""
    if path.suffix.lower() not in suffixes:
        choices = suffixes[0] if len(suffixes) == 1 else f"one of {', '.join(suffixes)}"
        raise LimbwiseError(f"{path}: its name must end in {choices}.")


def _parse_limb(text: str, option: str) -> Limb:
    try:
        return Limb(re.sub(r"[-\s]", "_", text.strip().lower()))
    except ValueError:
        raise LimbwiseError(f"{option}: unknown limb. Give one of {', '.join(Limb).replace('_', '-')}.") from None
