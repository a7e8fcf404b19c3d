"""Write pictures as an MP4 that any player shows. It has no sound, and no metadata of the source's."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from fractions import Fraction
from pathlib import Path

import av
import cv2
import numpy as np
from av.video.reformatter import ColorRange, Colorspace

from limbwise.arrays import Image
from limbwise.video.origin import FILM_TAGS

_ENCODER_OPTIONS = {"crf": "20", "preset": "veryfast"}
_MAX_RATE_DENOMINATOR = 1001
"""Enough for NTSC's rates, such as 30000/1001."""
_PIXEL_FORMAT = "yuv420p"


@contextmanager
def mp4_writer(path: Path, size: tuple[int, int], fps: float, padding: int = 0) -> Iterator[Callable[[Image], None]]:
    """Yield a function that appends one picture to a film of this width and height.

    A picture of another size is shrunk to fit if need be, and padded with the grey level `padding`.
    """
    width, height = (side + side % 2 for side in size)  # This pixel format needs even sides.
    with av.open(f"file:{path.absolute()}", "w", "mp4", options={"movflags": "faststart"}) as container:
        container.metadata.update(FILM_TAGS)
        rate = Fraction(fps).limit_denominator(_MAX_RATE_DENOMINATOR)
        stream = container.add_stream("libx264", rate, dict(_ENCODER_OPTIONS))
        stream.width = width
        stream.height = height
        stream.pix_fmt = _PIXEL_FORMAT
        stream.thread_type = "AUTO"
        # Untagged, it would be stored as BT.601, which players show as BT.709 in a large picture.
        stream.codec_context.colorspace = Colorspace.ITU709
        stream.codec_context.color_range = ColorRange.MPEG

        def write(picture: Image) -> None:
            frame = av.VideoFrame.from_ndarray(_fit(picture, width, height, padding), "rgb24")
            frame = frame.reformat(
                format=_PIXEL_FORMAT, dst_colorspace=Colorspace.ITU709, dst_color_range=ColorRange.MPEG
            )
            container.mux(stream.encode(frame))

        yield write
        container.mux(stream.encode())


def _fit(picture: Image, width: int, height: int, padding: int) -> Image:
    """Return the picture at exactly this size: shrunk if it is larger, and padded at the right and the bottom."""
    old_height, old_width = picture.shape[:2]
    scale = min(width / old_width, height / old_height)
    if scale < 1:
        size = max(int(old_width * scale), 1), max(int(old_height * scale), 1)
        picture = np.asarray(cv2.resize(picture, size, interpolation=cv2.INTER_AREA))
    margins = (0, height - picture.shape[0]), (0, width - picture.shape[1]), (0, 0)
    return np.pad(picture, margins, constant_values=padding)
