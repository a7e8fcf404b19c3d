"""Check the API's arguments, with messages that name them as Python does."""

from collections.abc import Iterable, Mapping
from enum import StrEnum
from typing import TypeVar

from limbwise.core.anatomy import Anatomy, Level
from limbwise.core.skeleton import Limb, normalise_name
from limbwise.errors import LimbwiseError
from limbwise.video.index import VideoIndex

Choice = TypeVar("Choice", bound=StrEnum)


def parse_choice(choices: type[Choice], value: str) -> Choice:
    """Return the member with this value, whatever its letter case and separators."""
    for choice in choices:
        if normalise_name(choice) == normalise_name(str(value)):
            return choice
    raise LimbwiseError(f"{value!r} is not one of {', '.join(choices)}.")


def parse_levels(limbs: Mapping[str, str] | None) -> Anatomy | None:
    """Return the anatomy of {"left_leg": "below"}, or None if no limb is given."""
    levels = [(parse_choice(Limb, limb), parse_choice(Level, level)) for limb, level in (limbs or {}).items()]
    return Anatomy.from_levels(levels) if levels else None


def parse_worn(prostheses: Iterable[str], anatomy: Anatomy | None) -> list[Limb]:
    """Return the limbs that wear a prosthesis. One name may stand alone."""
    limbs = [parse_choice(Limb, limb) for limb in ([prostheses] if isinstance(prostheses, str) else prostheses)]
    for limb in limbs:
        if anatomy and not anatomy.can_wear(limb):
            raise LimbwiseError(f"{limb} is intact, so it wears no prosthesis. Say in limbs where it ends.")
    return limbs


def check_frames(frames: range | None, index: VideoIndex) -> None:
    """Refuse anything but None, or a range of a video's frames that follow each other."""
    if frames is None:
        return
    if not (
        isinstance(frames, range) and frames and frames.step == 1 and 0 <= frames.start < frames.stop <= len(index)
    ):
        raise LimbwiseError(f"frames is {frames!r}. Give a range within range({len(index)}), without a step.")
