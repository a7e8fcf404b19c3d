"""Draw measurements on an exported picture."""

from collections.abc import Sequence
from functools import cache
from pathlib import Path

import cv2
import numpy as np
import PIL.Image
from PIL import ImageDraw, ImageFont

from limbwise.arrays import Box, Image
from limbwise.core.measurements import Stroke, list_captioned, place_caption

_FRACTION_BITS = 4
"""OpenCV takes coordinates as whole numbers, with this many bits of fraction."""
_DARK = (20, 24, 27)
_FAINT_OPACITY = 0.45
_LETTERS_PER_PICTURE = 48
"""How many times the height of a caption fits in the picture's shorter side."""
_MIN_LETTER_PIXELS = 11
_LINES_PER_LETTER = 9


def draw_strokes(picture: Image, strokes: Sequence[Stroke]) -> Image:
    """Return the picture with the strokes on it. The one that is given does not change."""
    if faint := [stroke for stroke in strokes if stroke.is_faint]:
        picture = np.asarray(cv2.addWeighted(_draw(picture, faint), _FAINT_OPACITY, picture, 1 - _FAINT_OPACITY, 0))
    solid = [stroke for stroke in strokes if not stroke.is_faint]
    return _draw(picture, solid) if solid else picture


def _draw(picture: Image, strokes: Sequence[Stroke]) -> Image:
    result = picture.copy()
    letter_pixels = max(_MIN_LETTER_PIXELS, min(picture.shape[:2]) // _LETTERS_PER_PICTURE)
    width = round(letter_pixels / _LINES_PER_LETTER)
    for stroke in strokes:
        line = [np.round(np.array(stroke.places) * 2**_FRACTION_BITS).astype(np.int32)]
        for colour, thickness in ((_DARK, width + 2), (stroke.colour, width)):
            cv2.polylines(
                result,
                line,
                isClosed=False,
                color=colour,
                thickness=thickness,
                lineType=cv2.LINE_AA,
                shift=_FRACTION_BITS,
            )
    captioned = PIL.Image.fromarray(result)
    _draw_captions(captioned, strokes, letter_pixels)
    return np.asarray(captioned)


def _draw_captions(picture: PIL.Image.Image, strokes: Sequence[Stroke], letter_pixels: int) -> None:
    """Write each caption on a dark plate, moved in from the picture's sides."""
    font = _load_font(letter_pixels)
    draw = ImageDraw.Draw(picture)
    padding = letter_pixels / 4
    plates: list[Box] = []
    for stroke in list_captioned(strokes):
        size = font.getlength(stroke.caption) + 2 * padding, letter_pixels + 2 * padding
        left, top, right, bottom = place_caption(stroke.caption_place, stroke.caption_side, size, plates)
        inwards = max(-left, 0) + min(picture.width - right, 0)
        plates.append((left + inwards, top, right + inwards, bottom))
        draw.rounded_rectangle(plates[-1], padding, _DARK)
        draw.text(((left + right) / 2 + inwards, (top + bottom) / 2), stroke.caption, stroke.colour, font, anchor="mm")


@cache
def _load_font(pixels: int) -> ImageFont.FreeTypeFont:
    import matplotlib  # It is slow to import, and only its font is wanted.

    return ImageFont.truetype(Path(matplotlib.get_data_path(), "fonts", "ttf", "DejaVuSans.ttf"), pixels)
