"""Interlaced video, each frame of which weaves together two fields that were taken at different moments."""

import itertools
from collections.abc import Iterable, Sequence
from contextlib import suppress
from fractions import Fraction
from pathlib import Path

import av
import numpy as np
from av.filter import Graph
from av.video.frame import VideoFrame

from limbwise.video.container import decode_frames, find_video_stream, open_container

_PROGRESSIVE = 1
"""A value of FFmpeg's AVFieldOrder."""
_FRAMES_TIMED = 8
_SAME_FRAME_FRACTION = 0.75
"""A second field follows half a frame after the first, and the next frame a whole one."""


def is_top_field_first(frame: VideoFrame) -> bool:
    """Say whether the even rows, counted from 0, were taken before the odd ones.

    A file's header is often wrong about that, and PyAV shows the frame's own flag only to a filter.
    """
    graph = Graph()
    source = graph.add_buffer(width=frame.width, height=frame.height, format=frame.format, time_base=Fraction(1))
    graph.link_nodes(source, graph.add("select", "eq(interlace_type,TOPFIRST)"), graph.add("buffersink")).configure()
    graph.push(frame)
    try:
        graph.pull()
    except av.BlockingIOError:
        return False
    return True


def measure_frame_ticks(path: Path) -> int | None:
    """Return the time between frames, for a video in which each field may be a packet of its own. Otherwise None.

    Camcorders write such H.264. Nothing but decoding tells whether two packets are one frame.
    """
    with open_container(path) as container, suppress(av.FFmpegError):
        stream = find_video_stream(container, path)
        if stream.codec_context.name == "h264" and stream.codec_context.field_order != _PROGRESSIVE:
            return _find_shortest_interval(itertools.islice(decode_frames(container, stream), _FRAMES_TIMED))
    return None


def _find_shortest_interval(frames: Iterable[VideoFrame]) -> int | None:
    first_frames = [(frame.pts, frame.interlaced_frame) for frame in frames]
    if not any(is_interlaced for _, is_interlaced in first_frames):
        return None
    ticks = sorted({tick for tick, _ in first_frames if tick is not None})
    return min((later - earlier for earlier, later in itertools.pairwise(ticks)), default=None)


def find_second_fields(ticks: Sequence[int], keyframes: Iterable[Sequence[int]], frame_ticks: int) -> set[int]:
    """Return those of the packets' ascending times that belong to a second field. A video may mix frames and fields."""
    keyframe_ticks = {shown for shown, _ in keyframes}
    second_fields = set()
    frame_start = ticks[0]
    for tick in ticks[1:]:
        # A keyframe starts a frame, which puts the pairs right again after a lost packet.
        starts_afresh = tick in keyframe_ticks and frame_start not in keyframe_ticks
        if tick - frame_start < _SAME_FRAME_FRACTION * frame_ticks and not starts_afresh:
            second_fields.add(tick)
        else:
            frame_start = tick
    return second_fields


def deinterlace(frame: VideoFrame, *, keep_top: bool) -> VideoFrame:
    """Return a frame that shows the moment of one field.

    Each pixel of the other field is held between those above and below it. That removes combing, keeps the detail
    of what is still, and needs no other frame, so that a frame is the same however it was reached.
    """
    if frame.format.has_palette:
        return frame
    copy = VideoFrame(frame.width, frame.height, frame.format.name)
    for tag in ("colorspace", "color_range", "color_trc", "color_primaries"):
        setattr(copy, tag, getattr(frame, tag))
    sample = np.dtype(np.uint8 if frame.format.components[0].bits <= 8 else np.uint16)
    for source, target in zip(frame.planes, copy.planes, strict=True):
        source_rows = np.frombuffer(source, sample).reshape(source.height, -1)  # type: ignore[call-overload]
        rows = np.frombuffer(target, sample).reshape(target.height, -1)  # type: ignore[call-overload]
        length = min(rows.shape[1], source_rows.shape[1])  # The ends of rows are padded differently.
        rows[:, :length] = source_rows[:, :length]
        first = 1 if keep_top else 0
        other_field = rows[first::2]
        padded = np.pad(rows, ((1, 1), (0, 0)), "reflect")
        above, below = padded[first:-2:2], padded[first + 2 :: 2]
        np.maximum(other_field, np.minimum(above, below), out=other_field)
        np.minimum(other_field, np.maximum(above, below), out=other_field)
    return copy
