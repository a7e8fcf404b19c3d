"""Search a video for the frames that look like some pictures, in one pass over it."""

from collections.abc import Generator, Sequence
from contextlib import closing, suppress
from dataclasses import dataclass, field

import numpy as np

from limbwise.arrays import Floats, Indices
from limbwise.errors import LimbwiseError
from limbwise.io.importing.thumbnails import Thumbnails, describe_thumbnails, make_thumbnail, measure_distances
from limbwise.progress import Progress
from limbwise.video.source import VideoSource

NEGLIGIBLE_DISTANCE = 1e-5
_MAX_DISTANCE = 0.4
_TIE_RATIO = 1.1
"""Compression and resizing move a picture's distance from every frame by about this much."""
_COARSE_SHRINK = 6
_COARSE_RATIO = 3
_COARSE_MARGIN = 1e-3
_FRAMES_PER_BATCH = 128
_PICTURES_PER_BATCH = 1024
_FRAMES_PER_REPORT = 8


@dataclass(eq=False)
class FrameCandidates:
    """The frames that are most like one picture. There are several where nothing moves, and none if all are unlike."""

    picture: Thumbnails
    frames: Indices = field(default_factory=lambda: np.zeros(0, np.int32))
    distances: Floats = field(default_factory=lambda: np.zeros(0, np.float32))
    best_frame: int = 0
    best_distance: float = _MAX_DISTANCE
    best_thumbnail: Thumbnails | None = None

    def add(self, frames: Indices, thumbnails: Thumbnails, distances: Floats) -> None:
        """Take in some more frames, with the distance of each from the picture."""
        nearest = int(distances.argmin())
        if distances[nearest] < self.best_distance:
            self.best_frame = int(frames[nearest])
            self.best_distance = float(distances[nearest])
            self.best_thumbnail = thumbnails[nearest].copy()
        if self.best_thumbnail is not None:
            distances = np.concatenate([self.distances, distances])
            is_tied = distances <= self.best_distance * _TIE_RATIO + NEGLIGIBLE_DISTANCE
            self.frames = np.concatenate([self.frames, frames])[is_tied]
            self.distances = distances[is_tied]

    def measure_excess(self, frame: int) -> float | None:
        """Return how much further a frame is than the best one, or None if it is not among these."""
        position = int(np.searchsorted(self.frames, frame))
        if position == len(self.frames) or self.frames[position] != frame:
            return None
        return float(self.distances[position]) - self.best_distance


def search_video(source: VideoSource, pictures: Sequence[FrameCandidates]) -> Generator[Progress, None, None]:
    """Fill in each picture's candidates. A coarse comparison first rules out most frames cheaply."""
    coarse_pictures = np.vstack([describe_thumbnails(one.picture, _COARSE_SHRINK) for one in pictures])
    coarse_best = np.full(len(pictures), _MAX_DISTANCE, np.float32)
    frame_count = len(source.index)
    with closing(source.open_reader()) as reader:
        for first in range(0, frame_count, _FRAMES_PER_BATCH):
            batch = {}
            for frame in range(first, min(first + _FRAMES_PER_BATCH, frame_count)):
                if frame % _FRAMES_PER_REPORT == 0:
                    yield Progress("Finding the pictures in the video", frame, frame_count)
                with suppress(LimbwiseError):  # A damaged frame is nobody's picture.
                    batch[frame] = make_thumbnail(reader.read(frame))
            if not batch:
                continue
            thumbnails = np.stack(list(batch.values()))
            nearest = measure_distances(coarse_pictures, describe_thumbnails(thumbnails, _COARSE_SHRINK)).min(axis=1)
            coarse_best = np.minimum(coarse_best, nearest)
            rows = np.flatnonzero(nearest <= np.minimum(coarse_best * _COARSE_RATIO + _COARSE_MARGIN, _MAX_DISTANCE))
            _compare_finely([pictures[row] for row in rows.tolist()], np.array(list(batch), np.int32), thumbnails)


def _compare_finely(pictures: Sequence[FrameCandidates], frames: Indices, thumbnails: Thumbnails) -> None:
    vectors = describe_thumbnails(thumbnails)
    for first in range(0, len(pictures), _PICTURES_PER_BATCH):
        some = pictures[first : first + _PICTURES_PER_BATCH]
        distances = measure_distances(describe_thumbnails(np.stack([one.picture for one in some])), vectors)
        for picture, of_picture in zip(some, distances, strict=True):
            picture.add(frames, thumbnails, of_picture)
