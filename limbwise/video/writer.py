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


@contextmanager
def mp4_writer(path: Path, size: tuple[int, int], fps: float, padding: int = 0) -> Iterator[Callable[[Image], None]]:
    """A picture of another size is shrunk to fit, and padded."""
    width, height = (side + side % 2 for side in size)
    with av.open(f"file:{path.absolute()}", "w", "mp4", options={"movflags": "faststart"}) as container:
        container.metadata.update(FILM_TAGS)
        stream = container.add_stream(
            "libx264", Fraction(fps).limit_denominator(1001), {"crf": "20", "preset": "veryfast"}
        )
        stream.width, stream.height, stream.pix_fmt = width, height, "yuv420p"
        stream.thread_type = "AUTO"
        # Untagged, it would be stored as BT.601, which players show as BT.709 in a large picture.
        stream.codec_context.colorspace, stream.codec_context.color_range = Colorspace.ITU709, ColorRange.MPEG

        def write(picture: Image) -> None:
            if (scale := min(width / picture.shape[1], height / picture.shape[0])) < 1:
                fitted = max(int(picture.shape[1] * scale), 1), max(int(picture.shape[0] * scale), 1)
                picture = np.asarray(cv2.resize(picture, fitted, interpolation=cv2.INTER_AREA))
            padded = np.pad(
                picture,
                ((0, height - picture.shape[0]), (0, width - picture.shape[1]), (0, 0)),
                constant_values=padding,
            )
            frame = av.VideoFrame.from_ndarray(padded, "rgb24")
            container.mux(
                stream.encode(
                    frame.reformat(format="yuv420p", dst_colorspace=Colorspace.ITU709, dst_color_range=ColorRange.MPEG)
                )
            )

        yield write
        container.mux(stream.encode())
