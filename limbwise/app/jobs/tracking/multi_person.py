"""Move several tracks through the frames together, so that none takes another's person."""

import itertools
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence

from limbwise.app.jobs.inference.keypoint_batcher import KeypointBatcher
from limbwise.app.jobs.inference.video_context import VideoContext
from limbwise.app.jobs.runtime.results import Job
from limbwise.app.jobs.runtime.steps import JobSteps
from limbwise.app.jobs.tracking.duplicates import DuplicateTracks
from limbwise.app.jobs.tracking.pace import Pace
from limbwise.app.jobs.tracking.postprocess import postprocess_track
from limbwise.app.jobs.tracking.track_state import MAX_OVERLAP, TrackState
from limbwise.arrays import Image
from limbwise.core.labels import BODY
from limbwise.core.mask import Mask
from limbwise.models.sam.encoder import TRACKING_SETTINGS, ImageEncoder
from limbwise.progress import Progress

_NEARBY_SECONDS = 2
"""The frames this near to the one that the user is looking at are done first."""


class MultiPersonTracker:
    """Tracks people frame by frame, and decides who gets the pixels that two tracks claim. Use each one once."""

    def __init__(self, context: VideoContext) -> None:
        self._context = context
        self._encoder = ImageEncoder(context.proposer.segmenter.sam, TRACKING_SETTINGS[context.target.settings.quality])
        self._pace = Pace.choose(context.target.settings.quality, context.fps)
        self._duplicates = DuplicateTracks(context)
        self._batcher = KeypointBatcher(context.proposer)
        self._overruled: dict[int, set[int]] = defaultdict(set)
        """For each track, the others whose stored masks its latest anchor has shown to be wrong."""
        self._wanted: set[int] = set()
        self._visited: dict[int, set[int]] = defaultdict(set)
        self._unsaved: dict[int, dict[int, Mask]] = {}
        """Everyone's masks in the latest frames, for a track that goes back to them before they are all saved."""

    def track(
        self, starts: Mapping[int, int], frames: Sequence[int], directions: Sequence[int], stage: str, at: int
    ) -> Job[dict[int, int]]:
        """Follow each track from its starting frame, and then smooth its keypoints.

        Args:
            starts: The starting frame of each track. It need not be among `frames`.
            frames: The frames that may get proposals, in ascending order.
            directions: 1 for forwards and -1 for backwards, in the order in which to do them.
            stage: What the progress bar says.
            at: Both directions do the frames round this one before either goes further.

        Returns:
            For each track that turned out to be a duplicate, the track that it was joined to.
        """
        self._wanted = set(frames)
        routes = {step: {track: _route(start, frames, step) for track, start in starts.items()} for step in directions}
        states = {
            step: [
                TrackState(self._context, self._encoder, self._pace, track, route, step=step)
                for track, route in routes[step].items()
                if step == directions[0] or len(route) > 1  # The first direction does the starting frame.
            ]
            for step in directions
        }
        reach = self._context.seconds_to_frames(_NEARBY_SECONDS)
        legs: list[tuple[int, int | None]] = [(step, at + step * reach) for step in directions if len(directions) > 1]
        legs += [(step, None) for step in directions]
        schedule = dict.fromkeys(
            (step, frame)
            for step, last in legs
            for frame in sorted(set[int]().union(*routes[step].values()))[::step]
            if last is None or (last - frame) * step >= 0
        )
        positions = {visit: position for position, visit in enumerate(schedule)}
        done = 0
        for step, last in legs:
            for frame in _visit_due_frames(states[step], step, last):
                done = max(done, positions[step, frame])
                progress = Progress(stage, done, len(schedule), f"frame {frame}")
                active = [state for state in states[step] if state.next_frame == frame]
                yield from self._track_frame(active, frame, step, last, progress)
            yield from self._batcher.flush()
            self._unsaved = {}
        joined = yield from self._duplicates.join()
        for duplicate, kept in joined.items():
            self._visited[kept] |= self._visited.pop(duplicate, set())
        for track, visited in self._visited.items():
            yield from postprocess_track(self._context, track, visited)
        return joined

    def _track_frame(
        self, states: list[TrackState], frame: int, step: int, last: int | None, progress: Progress
    ) -> Job[None]:
        picture = self._context.frames.get(frame, step)
        if self._context.proposer.segmenter.sam.batcher.min_batch_size > 1:
            due = [state.tracker for state in states if state.tracker and state.is_key_due(frame, last)]
            self._encoder.prefetch(picture, [tracker.next_region(picture) for tracker in due])
        for state in states:
            yield progress
            state.predict(frame, picture, last)
        predicted = {state.track.id for state in states}
        known = {pose.track.id: pose.mask for pose in self._context.poses(frame)} | self._unsaved.get(frame, {})
        stored = {track: mask for track, mask in known.items() if track not in predicted}
        going_on = _rewind_rivals(states, frame)
        for state in going_on:
            self._respect_stored_masks(state, stored)
        self._resolve_overlaps(going_on, picture)
        everyone = stored | {state.track.id: Mask.union(state.masks.values()) for state in states}
        self._unsaved = {
            near: masks for near, masks in self._unsaved.items() if abs(near - frame) <= self._pace.longest_gap
        }
        self._unsaved[frame] = everyone
        for state in going_on:
            others = [mask for track, mask in everyone.items() if track != state.track.id]
            commit = state.commit(frame, picture, others, self._batcher, is_wanted=frame in self._wanted)
            with JobSteps(commit) as steps:
                for _ in steps:
                    yield progress
            if steps.result:
                self._visited[state.track.id].update(steps.result)
        yield from self._batcher.flush_if_full()

    def _respect_stored_masks(self, state: TrackState, stored: Mapping[int, Mask]) -> None:
        """Leave other tracks their masks, except one that this track's own anchor has shown to be wrong."""
        body = state.body_mask
        overlapping = {other for other, mask in stored.items() if mask.overlap_fraction(body) > MAX_OVERLAP}
        if BODY in state.given_masks:
            self._overruled[state.track.id] = overlapping
            return
        for other in overlapping - self._overruled[state.track.id]:
            self._give_up_pixels(state, other, stored[other])

    def _resolve_overlaps(self, states: Sequence[TrackState], picture: Image) -> None:
        for first, second in itertools.combinations(states, 2):
            if first.body_mask.overlap_fraction(second.body_mask) > MAX_OVERLAP:
                first.is_contested = second.is_contested = True
                loser, winner = _rank_claims(first, second, picture)
                self._give_up_pixels(loser, winner.track.id, winner.body_mask)

    def _give_up_pixels(self, state: TrackState, other: int, mask: Mask) -> None:
        self._duplicates.note_overlap(state, other, mask)
        if state.prediction:
            state.prediction = state.prediction.without(mask)


def _rewind_rivals(states: Sequence[TrackState], frame: int) -> list[TrackState]:
    """Send tracks that have met unseen by SAM back together, to tell them apart frame by frame. Return the rest."""
    rivals: set[TrackState] = set()
    for first, second in itertools.combinations(states, 2):
        is_unseen = first.rests_on_flow or second.rests_on_flow
        if is_unseen and first.body_mask.overlap_fraction(second.body_mask) > MAX_OVERLAP:
            rivals.update(state for state in (first, second) if BODY not in state.given_masks)
    for state in rivals:
        state.rewind(frame)
    return [state for state in states if state not in rivals]


def _visit_due_frames(states: Sequence[TrackState], step: int, last: int | None) -> Iterator[int]:
    """Give the earliest frame that any track is to do next, until none is left, or it lies beyond `last`."""
    while due := [state.next_frame for state in states if state.next_frame is not None]:
        frame = min(due) if step > 0 else max(due)
        if last is not None and (frame - last) * step > 0:
            return
        yield frame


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
