"""Notice that two tracks are one person. That happens when someone is found where their track has not yet reached."""

import numpy as np

from limbwise.app.jobs.inference.video_context import VideoContext
from limbwise.app.jobs.runtime.results import Job, TracksMerged
from limbwise.app.jobs.tracking.track_state import TrackState
from limbwise.core.labels import BODY
from limbwise.core.mask import Mask

_SAME = 0.6


class DuplicateTracks:
    """The evidence is that one track runs straight into the other, and that no frame has them both."""

    def __init__(self, scene: VideoContext) -> None:
        self._scene = scene
        self._pairs: dict[frozenset[int], None] = {}

    def note_overlap(self, pursuit: TrackState, other: int, mask: Mask) -> None:
        """Hear that a pursuit wants another track's mask. It is stopped where that track carries its person on."""
        pair = frozenset((pursuit.track.id, other))
        if not pursuit.follower or pursuit.masks.get(BODY, Mask()).iou(mask) <= _SAME:
            return
        if pair in self._pairs:
            pursuit.superseded = True
        elif not pursuit.follower.missed and self._spare(pair):
            self._pairs[pair] = None

    def join(self) -> Job[dict[int, int]]:
        """Join them, and return the track that each spare one went into."""
        joined: dict[int, int] = {}
        for found in self._pairs:
            pair = frozenset(joined.get(track, track) for track in found)
            if len(pair) == 2 and (spare := self._spare(pair)):
                (kept,) = pair - {spare}
                yield TracksMerged(spare, kept)
                joined = {old: kept if new == spare else new for old, new in joined.items()} | {spare: kept}
        return joined

    def _spare(self, pair: frozenset[int]) -> int | None:
        """Return the one that can go: the newer, and never one that somebody has worked on."""
        project, frames = self._scene.project, range(len(self._scene.source.index))
        if np.logical_and(*(project.poses.coverage(track, frames) for track in pair)).any():
            return None
        return max(filter(project.people.is_untouched, pair), default=None)
