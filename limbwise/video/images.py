"""Read still images upright, and save them without metadata."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

import numpy as np
import pi_heif
import PIL.Image
from PIL import ExifTags, ImageOps

from limbwise.arrays import Image
from limbwise.errors import LimbwiseError
from limbwise.video.index import check_size

WRITTEN_SUFFIXES = frozenset({".jpg", ".jpeg", ".png", ".bmp", ".tif", ".tiff", ".webp"})
IMAGE_SUFFIXES = WRITTEN_SUFFIXES | {".jfif", ".heic", ".heif", ".hif", ".avif"}
IMAGE_KINDS = "JPEG, PNG, HEIC, AVIF, BMP, TIFF or WebP"
SIDEWAYS_ORIENTATIONS = (5, 6, 7, 8)
"""The EXIF orientations that exchange width and height."""
_FORMATS = ("JPEG", "PNG", "BMP", "TIFF", "WEBP", "HEIF", "AVIF")
_SAVE_OPTIONS = {"JPEG": {"quality": 95}, "WEBP": {"quality": 95}, "PNG": {"compress_level": 3}}
_UPRIGHT = 1

pi_heif.register_heif_opener(thumbnails=False, depth_images=False, aux_images=False)


@contextmanager
def _open_image(file: Path | IO[bytes], name: str) -> Iterator[PIL.Image.Image]:
    try:
        with PIL.Image.open(file, formats=_FORMATS) as picture:
            check_size(name, *picture.size)
            yield picture
    except FileNotFoundError as error:
        raise LimbwiseError(f"{name}: the picture is missing.") from error
    except PIL.UnidentifiedImageError as error:
        raise LimbwiseError(f"{name}: not a {IMAGE_KINDS} picture.") from error
    except (OSError, EOFError, ValueError, SyntaxError, RuntimeError, PIL.Image.DecompressionBombError) as error:
        raise LimbwiseError(f"{name}: the picture cannot be read: {error}") from error


def read_image(file: Path | IO[bytes], name: str) -> Image:
    """Return the picture as height x width x RGB, with its EXIF orientation applied. Errors call it `name`."""
    with _open_image(file, name) as picture:
        upright = ImageOps.exif_transpose(picture)
        if upright.mode.startswith("I;16"):  # Pillow would clip these to white.
            upright = PIL.Image.fromarray((np.asarray(upright) >> 8).astype(np.uint8))
        return np.array(upright.convert("RGB"))


def save_image(picture: Image, path: Path) -> None:
    """Save in the format that the suffix names, or else as JPEG. None of the source's metadata goes with it."""
    path.parent.mkdir(parents=True, exist_ok=True)
    suffix = path.suffix.lower()
    file_format = PIL.Image.registered_extensions()[suffix] if suffix in WRITTEN_SUFFIXES else "JPEG"
    PIL.Image.fromarray(picture).save(path, file_format, **_SAVE_OPTIONS.get(file_format, {}))


def read_image_size(path: Path) -> tuple[int, int]:
    """Return the upright width and height."""
    with _open_image(path, str(path)) as picture:
        width, height = picture.size
        # Pillow has already turned a TIFF's size.
        turned = picture.format != "TIFF" and picture.getexif().get(ExifTags.Base.Orientation) in SIDEWAYS_ORIENTATIONS
        return (height, width) if turned else (width, height)


def read_orientation(path: Path) -> int:
    """Return a picture's EXIF orientation, from 1 to 8."""
    with _open_image(path, str(path)) as picture:
        return int(picture.getexif().get(ExifTags.Base.Orientation) or _UPRIGHT)
