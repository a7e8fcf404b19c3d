"""Notice that two tracks are one person. That happens when someone is found where their track has not yet reached."""

import numpy as np

from limbwise.app.jobs.inference.video_context import VideoContext
from limbwise.app.jobs.runtime.results import Job, TracksMerged
from limbwise.app.jobs.tracking.track_state import TrackState
from limbwise.core.mask import Mask

_MIN_DUPLICATE_IOU = 0.6


class DuplicateTracks:
    """Collects pairs of tracks of one person: one runs straight into the other, and no frame has them both."""

    def __init__(self, context: VideoContext) -> None:
        self._context = context
        self._pairs: list[frozenset[int]] = []

    def note_overlap(self, state: TrackState, other: int, mask: Mask) -> None:
        """Note that a track has predicted the `mask` of another. If they are known duplicates, it stops there."""
        if not state.tracker or state.body_mask.iou(mask) <= _MIN_DUPLICATE_IOU:
            return
        pair = frozenset((state.track.id, other))
        if pair in self._pairs:
            state.superseded = True
        elif not state.tracker.missed and self._removable_track(pair):
            self._pairs.append(pair)

    def join(self) -> Job[dict[int, int]]:
        """Join each pair, and return the track that each duplicate went into."""
        joined: dict[int, int] = {}
        for noted in self._pairs:
            pair = frozenset(joined.get(track, track) for track in noted)
            duplicate = self._removable_track(pair) if len(pair) == 2 else None
            if duplicate:
                (kept,) = pair - {duplicate}
                yield TracksMerged(duplicate, kept)
                joined = {old: kept if new == duplicate else new for old, new in joined.items()}
                joined[duplicate] = kept
        return joined

    def _removable_track(self, pair: frozenset[int]) -> int | None:
        """Return the one that can go: the newer, and never one that somebody has worked on."""
        project = self._context.project
        frames = range(len(self._context.source.index))
        first, second = (project.poses.coverage(track, frames) for track in pair)
        if np.logical_and(first, second).any():
            return None
        return max(filter(project.people.is_untouched, pair), default=None)
