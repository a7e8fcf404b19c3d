"""Tell footage that Limbwise may have written from footage that came from a camera or another program."""

from contextlib import suppress
from enum import Enum, auto
from pathlib import Path

from limbwise.errors import LimbwiseError
from limbwise.video.container import read_tags
from limbwise.video.images import read_image_size

FILM_TAGS = {"comment": "Made by Limbwise"}
"""Each MP4 that Limbwise writes has these."""
_PNG_SIGNATURE = b"\x89PNG\r\n\x1a\n"


class FootageOrigin(Enum):
    """Where a video or picture may have come from."""

    RECORDING = auto()
    """A video without our tags, or a picture of a kind that we never write as a file of its own."""
    OUR_FILM = auto()
    PNG = auto()
    """It may be one of our figures or frames."""


def find_origin(path: Path) -> FootageOrigin | None:
    """Return where a video or picture came from, judged by its contents, or None for any other file."""
    if not path.is_file():
        return None
    with suppress(LimbwiseError, OSError):
        read_image_size(path)
        with path.open("rb") as file:
            return FootageOrigin.PNG if file.read(len(_PNG_SIGNATURE)) == _PNG_SIGNATURE else FootageOrigin.RECORDING
    tags = read_tags(path)
    if tags is None:
        return None
    return FootageOrigin.OUR_FILM if FILM_TAGS.items() <= tags.items() else FootageOrigin.RECORDING
