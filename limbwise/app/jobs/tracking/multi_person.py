"""Move several tracks through the frames together, so that none takes another's person."""

import itertools
from collections import defaultdict
from collections.abc import Mapping, Sequence

from limbwise.app.jobs.inference.keypoint_batcher import KeypointBatcher
from limbwise.app.jobs.inference.video_context import VideoContext
from limbwise.app.jobs.runtime.results import Job
from limbwise.app.jobs.tracking.duplicates import DuplicateTracks
from limbwise.app.jobs.tracking.postprocess import postprocess_track
from limbwise.app.jobs.tracking.track_state import TrackState
from limbwise.arrays import Image
from limbwise.core.labels import BODY
from limbwise.core.mask import Mask
from limbwise.models.sam.encoder import TRACKING_SETTINGS, ImageEncoder
from limbwise.progress import Progress

_MAX_OVERLAP = 0.3
"""True masks barely overlap. Two that share more than this of the smaller cannot both be right."""


class MultiPersonTracker:
    """Tracks people frame by frame, and decides who gets the pixels that two tracks claim. Use each one once."""

    def __init__(self, context: VideoContext) -> None:
        self._context = context
        self._encoder = ImageEncoder(context.proposer.segmenter.sam, TRACKING_SETTINGS[context.target.settings.quality])
        self._duplicates = DuplicateTracks(context)
        self._batcher = KeypointBatcher(context.proposer)
        self._overruled: dict[int, set[int]] = defaultdict(set)
        """For each track, the others whose stored masks its latest anchor has shown to be wrong."""
        self._wanted: set[int] = set()
        self._visited: dict[int, set[int]] = defaultdict(set)

    def track(
        self, starts: Mapping[int, int], frames: Sequence[int], directions: Sequence[int], stage: str
    ) -> Job[dict[int, int]]:
        """Follow each track from its starting frame, and then smooth its keypoints.

        Args:
            starts: The starting frame of each track. It need not be among `frames`.
            frames: The frames that may get proposals, in ascending order.
            directions: 1 for forwards and -1 for backwards, in the order in which to do them.
            stage: What the progress bar says.

        Returns:
            For each track that turned out to be a duplicate, the track that it was joined to.
        """
        self._wanted = set(frames)
        routes = {step: {track: _route(start, frames, step) for track, start in starts.items()} for step in directions}
        schedule = [
            (step, frame) for step in directions for frame in sorted(set[int]().union(*routes[step].values()))[::step]
        ]
        positions = {visit: position for position, visit in enumerate(schedule)}
        for step in directions:
            states = [
                TrackState(self._context, self._encoder, track, route, step)
                for track, route in routes[step].items()
                if step == directions[0] or len(route) > 1  # The first direction has done the starting frame.
            ]
            while due := [state.next_frame for state in states if state.next_frame is not None]:
                frame = min(due) if step > 0 else max(due)
                progress = Progress(stage, positions[step, frame], len(schedule), f"frame {frame}")
                active = [state for state in states if state.next_frame == frame]
                yield from self._track_frame(active, frame, step, progress)
            yield from self._batcher.flush()
        joined = yield from self._duplicates.join()
        for duplicate, kept in joined.items():
            self._visited[kept] |= self._visited.pop(duplicate, set())
        for track, visited in self._visited.items():
            yield from postprocess_track(self._context, track, visited)
        return joined

    def _track_frame(self, states: list[TrackState], frame: int, step: int, progress: Progress) -> Job[None]:
        picture = self._context.frames.get(frame, step)
        if self._encoder.sam.batcher.min_batch_size > 1:
            regions = (state.tracker.next_region(picture) for state in states if state.tracker)
            self._encoder.prefetch(picture, filter(None, regions))
        for state in states:
            yield progress
            state.predict(frame, picture)
        active = {state.track.id for state in states}
        stored = {pose.track.id: pose.mask for pose in self._context.poses(frame) if pose.track.id not in active}
        for state in states:
            self._respect_stored_masks(state, stored)
        self._resolve_overlaps(states, picture)
        everyone = stored | {state.track.id: Mask.union(state.masks.values()) for state in states}
        is_wanted = frame in self._wanted
        for state in states:
            others = [mask for track, mask in everyone.items() if track != state.track.id]
            state.commit(frame, picture, others, self._batcher, is_wanted=is_wanted)
            if is_wanted:
                self._visited[state.track.id].add(frame)
        yield from self._batcher.flush_if_full()

    def _respect_stored_masks(self, state: TrackState, stored: Mapping[int, Mask]) -> None:
        """Leave other tracks their masks, except one that this track's own anchor has shown to be wrong."""
        body = state.body_mask
        overlapping = {other for other, mask in stored.items() if mask.overlap_fraction(body) > _MAX_OVERLAP}
        if BODY in state.given_masks:
            self._overruled[state.track.id] = overlapping
            return
        for other in overlapping - self._overruled[state.track.id]:
            self._give_up_pixels(state, other, stored[other])

    def _resolve_overlaps(self, states: Sequence[TrackState], picture: Image) -> None:
        for first, second in itertools.combinations(states, 2):
            if first.body_mask.overlap_fraction(second.body_mask) > _MAX_OVERLAP:
                loser, winner = _rank_claims(first, second, picture)
                self._give_up_pixels(loser, winner.track.id, winner.body_mask)

    def _give_up_pixels(self, state: TrackState, other: int, mask: Mask) -> None:
        self._duplicates.note_overlap(state, other, mask)
        if state.prediction:
            state.prediction = state.prediction.without(mask)


def _route(start: int, frames: Sequence[int], step: int) -> list[int]:
    """Return the starting frame, and then those of `frames` that lie beyond it in the direction of `step`."""
    return [start, *(frame for frame in frames[::step] if (frame - start) * step > 0)]


def _rank_claims(first: TrackState, second: TrackState, picture: Image) -> list[TrackState]:
    """Order two tracks that claim the same pixels, the weaker first: by an anchor here, no break, and then colour."""
    shared = first.body_mask.without(first.body_mask.without(second.body_mask))

    def strength(state: TrackState) -> tuple[bool, bool, float]:
        assert state.tracker
        return BODY in state.given_masks, not state.tracker.missed, state.tracker.colour_similarity(picture, shared)

    return sorted((first, second), key=strength)
