"""The command line's small languages: frame ranges, boxes, limbs."""

import math
import re
from collections.abc import Sequence

from limbwise.app.jobs.exchange.export import find_videos
from limbwise.app.library import project_models, user_models
from limbwise.arrays import Box
from limbwise.core.anatomy import Anatomy, Level
from limbwise.core.model_header import STARTER
from limbwise.core.pose import Track
from limbwise.core.skeleton import Limb
from limbwise.errors import LimbwiseError
from limbwise.io.keypoint_names import match_keypoint_name
from limbwise.store.project import Project
from limbwise.video.source import VideoSource


def parse_frame_range(text: str | None, source: VideoSource) -> range:
    count = len(source.index)
    match = re.fullmatch(r"\s*(\d{0,18})\s*:\s*(\d{0,18})\s*", ":" if text is None else text)
    if not match:
        raise LimbwiseError(f"--frames {text}: give A:B, such as 10:50. Frames count from 0, and B is left out.")
    frames = range(int(match[1] or 0), int(match[2] or count))
    if frames.start >= count or frames.stop > count:
        raise LimbwiseError(f"{source.path}: --frames {text} goes past the end. The video has {count} frames.")
    if not frames:
        raise LimbwiseError(f"--frames {text}: holds no frame. B must be greater than A.")
    return frames


def parse_frame_list(text: str) -> list[int]:
    try:
        return [int(piece) for piece in text.strip(", ").split(",")]
    except ValueError:
        raise LimbwiseError(f"--at {text}: give frame numbers with commas between them, such as 7,3,119.") from None


def parse_box(text: str, source: VideoSource, frame: int) -> Box:
    """Read X0,Y0,X1,Y1. A box that sticks out of the frame is trimmed, and one that is mostly outside is refused."""
    try:
        left, top, right, bottom = map(float, text.split(","))
    except ValueError:
        raise LimbwiseError(f"The box {text} is not four numbers, X0,Y0,X1,Y1.") from None
    area = (right - left) * (bottom - top)
    if not (math.isfinite(area) and right - left >= 2 and bottom - top >= 2):
        raise LimbwiseError(f"The box {text} is empty. Give its top left corner, then its bottom right: X0,Y0,X1,Y1.")
    width, height = source.index.size(frame)
    left, top, right, bottom = max(left, 0), max(top, 0), min(right, width), min(bottom, height)
    if max(right - left, 0) * max(bottom - top, 0) < area / 2:
        raise LimbwiseError(f"{source.path}: the box {text} lies outside the frame, which is {width} x {height}.")
    return left, top, right, bottom


def parse_anatomy(options: Sequence[str]) -> Anatomy | None:
    levels: dict[Limb, Level] = {}
    for option in options:
        name, _, text = option.partition("=")
        limb, level = _limb(name, f"--limb {option}"), text.strip().lower()
        if level not in list(Level):
            raise LimbwiseError(f"--limb {option}: unknown level. After the = give one of {', '.join(Level)}.")
        if levels.setdefault(limb, Level(level)) != level:
            raise LimbwiseError(f"--limb {option}: that limb was already given as {levels[limb]}.")
    return Anatomy.from_levels(levels.items()) if levels else None


def parse_prostheses(
    options: Sequence[str], body: Anatomy | None, source: VideoSource, frame: int
) -> dict[Limb, Box | None]:
    boxes = {}
    for option in options:
        name, has_box, text = option.partition("=")
        limb = _limb(name, f"--prosthesis {option}")
        if body and not body.can_wear(limb):
            raise LimbwiseError(f"--prosthesis {option}: that limb is intact. Say where it ends: --limb {name}=below.")
        boxes[limb] = parse_box(text, source, frame) if has_box else None
    return boxes


def parse_limbs(options: Sequence[str]) -> list[Limb]:
    return [_limb(option, f"--prosthesis {option}") for option in options]


def parse_markers(options: Sequence[str]) -> dict[str, str]:
    given = {}
    for option in options:
        point, has_sign, name = option.partition("=")
        if not (has_sign and (known := match_keypoint_name(point))):
            raise LimbwiseError(f"--marker {option}: give POINT=NAME, such as LHip=L_GT, or POINT= if there is none.")
        given[known] = name.strip()
    return given


def find_track(project: Project, video: str | None, person: str | None, must_be_alone: bool = False) -> Track:
    """Return the first that fits."""
    videos = {one.id: one.name for one in find_videos(project, [video] if video else [])}
    tracks = [track for one in videos for track in project.people.tracks(one)]
    if not (fitting := [one for one in tracks if person in (None, one.name)]):
        there = ", ".join(dict.fromkeys(one.name for one in tracks)) or "nobody"
        raise LimbwiseError(f"{project.folder}: has no track of {person or 'anyone'} there. It has {there}.")
    if must_be_alone and len(options := dict.fromkeys(f"{one.name} in {videos[one.video]}" for one in fitting)) > 1:
        raise LimbwiseError(
            f"{project.folder}: choose with --person and --video. It has {', '.join(list(options)[:20])}."
        )
    return fitting[0]


def choose_model(project: Project, model: str | None) -> str:
    learned = project_models.active_model(project)
    return user_models.resolve_model(model) if model else str(learned.folder) if learned else STARTER


def parse_name_map(options: Sequence[str]) -> dict[str, str | None]:
    names = {}
    for option in options:
        theirs, has_sign, ours = option.rpartition("=")
        if not has_sign or (ours.strip() and not match_keypoint_name(ours)):
            raise LimbwiseError(f"--map {option}: give NAME=KEYPOINT, such as lk=left_knee, or NAME= to leave it out.")
        names[theirs] = match_keypoint_name(ours)
    return names


def _limb(name: str, option: str) -> Limb:
    try:
        return Limb(re.sub(r"[-\s]", "_", name.strip().lower()))
    except ValueError:
        raise LimbwiseError(f"{option}: unknown limb. Give one of {', '.join(Limb).replace('_', '-')}.") from None
