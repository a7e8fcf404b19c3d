"""Open a video file with FFmpeg, and read its packets and frames past any damage."""

import itertools
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import av
from av.container import InputContainer
from av.stream import Disposition
from av.video.frame import VideoFrame
from av.video.stream import VideoStream

from limbwise.errors import LimbwiseError
from limbwise.video.index import check_size

# FFmpeg plays these too, but they are text: drawn as pictures, or naming other files.
_NOT_VIDEO = {"tty", "bin", "concat", "hls", "dash"}


def open_container(path: Path) -> InputContainer:
    try:
        return av.open(f"file:{path.absolute()}", options={"protocol_whitelist": "file"}, metadata_errors="replace")
    except OSError as error:
        raise LimbwiseError(f"{path}: cannot be read: {error.strerror}.") from error
    except av.FFmpegError as error:
        raise LimbwiseError(f"{path}: not a video, or damaged, or its recording was never finished.") from error


def read_packets(container: InputContainer, stream: VideoStream) -> Iterator["av.Packet[VideoStream]"]:
    """Yield whole packets, up to the end of the file or to damage that the demuxer cannot pass."""
    with suppress(av.InvalidDataError, av.EOFError):
        yield from (packet for packet in container.demux(stream) if packet.size and not packet.is_corrupt)


def decode_frames(container: InputContainer, stream: VideoStream) -> Iterator[VideoFrame]:
    """Yield the frames from the next keyframe on, skipping those that cannot be decoded."""
    packets = itertools.dropwhile(lambda packet: not packet.is_keyframe, read_packets(container, stream))
    for packet in itertools.chain(packets, [None]):  # None flushes the decoder.
        with suppress(av.InvalidDataError):
            yield from stream.codec_context.decode(packet)


def find_video_stream(container: InputContainer, path: Path) -> VideoStream:
    streams = [stream for stream in container.streams.video if not stream.disposition & Disposition.attached_pic]
    if not streams or container.format.name in _NOT_VIDEO:
        contents = "no video, only sound" if container.streams.audio else "no video"
        raise LimbwiseError(f"{path}: holds {contents}.")
    if streams[0].codec_context is None:
        raise LimbwiseError(f"{path}: its video is in a format that cannot be decoded.")
    check_size(path, streams[0].width, streams[0].height)
    return streams[0]


def read_tags(path: Path) -> dict[str, str] | None:
    """Return a video's metadata, or None if the file is no video."""
    with suppress(LimbwiseError), open_container(path) as container:
        stream = find_video_stream(container, path)
        # FFmpeg also opens a drawing, and anything that is merely named like a picture, but finds no size in them.
        return dict(container.metadata) if stream.width else None
    return None
