"""Make the synthetic files in this folder. Unlike the tests, it needs pillow-heif.

In `field-coded.MTS`, each field is a coded picture of its own, as camcorders write and no free encoder can. So its
H.264 is written here bit by bit, with uncompressed macroblocks.
"""

from fractions import Fraction
from pathlib import Path

import av
import numpy as np
import PIL.Image
import pillow_heif

FOLDER = Path(__file__).parent
FIELDS = 12
FIELDS_PER_KEYFRAME = 6


def golomb(value):
    return f"{value + 1:b}".zfill(2 * (value + 1).bit_length() - 1)


def pack(bits):
    bits += "0" * (-len(bits) % 8)
    return int(bits, 2).to_bytes(len(bits) // 8, "big")


def code_field(number):
    """Return one field of a 32 x 32 frame, whose luma is 30 + 15 times its number."""
    position = number % FIELDS_PER_KEYFRAME
    is_idr = position == 0
    header = golomb(0) + golomb(7) + golomb(0) + f"{position // 2:04b}" + "1" + str(number % 2)
    header += golomb(number // FIELDS_PER_KEYFRAME) + "00" if is_idr else "0"
    header += golomb(0)
    samples = bytes([30 + 15 * number]) * 256 + bytes([128]) * 128
    raw_macroblock = golomb(25)
    body = pack(header + raw_macroblock) + samples + pack(raw_macroblock) + samples + b"\x80"
    start = b"\0\0\0\1"
    if not is_idr:
        return start + b"\x09\xf0" + start + b"\x61" + body
    sequence = pack("".join(map(golomb, (0, 0, 2, 2))) + "0" + golomb(1) + golomb(0) + "00100" + "1")
    picture = pack("11001110001110001")
    return start.join([b"", b"\x09\xf0", b"\x67\x4d\x00\x1e" + sequence, b"\x68" + picture, b"\x65" + body])


def make_field_coded():
    with av.open(FOLDER / "field-coded.MTS", "w", "mpegts") as container:
        stream = container.add_mux_stream("h264", rate=25, width=32, height=32)
        for number in range(FIELDS):
            packet = av.Packet(code_field(number))
            packet.stream = stream
            packet.time_base = Fraction(1, 50)
            packet.pts = packet.dts = number
            packet.is_keyframe = number % FIELDS_PER_KEYFRAME == 0
            container.mux(packet)


def make_changes_shape():
    """Write four wide frames and four upright ones, each with a white square of 32 pixels in the middle."""
    with av.open(FOLDER / "changes-shape.ts", "w") as container:
        stream = container.add_mux_stream("h264", rate=25, width=128, height=64)
        for first, (width, height) in ((0, (128, 64)), (4, (48, 64))):
            encoder = av.CodecContext.create("libx264", "w")
            encoder.width, encoder.height, encoder.pix_fmt = width, height, "yuv420p"
            encoder.time_base = Fraction(1, 25)
            encoder.options = {"bf": "0"}
            picture = np.full((height, width, 3), 90, np.uint8)
            picture[16:48, width // 2 - 16 : width // 2 + 16] = 255
            frames = [av.VideoFrame.from_ndarray(picture) for _ in range(4)]
            for number, frame in enumerate(frames, first):
                frame.pts = number
            for packet in [packet for frame in [*frames, None] for packet in encoder.encode(frame)]:
                packet.stream = stream
                container.mux(packet)


def make_tiled():
    """Write 300 x 200 pixels in tiles of 128: red rises to the right, and green downwards."""
    rows, columns = np.mgrid[:200, :300]
    picture = np.dstack([columns * 0.8, rows, np.full_like(rows, 60)]).astype(np.uint8)
    pillow_heif.from_pillow(PIL.Image.fromarray(picture)).save(FOLDER / "tiled.HEIC", quality=80, tile_size=128)


if __name__ == "__main__":
    make_field_coded()
    make_changes_shape()
    make_tiled()
