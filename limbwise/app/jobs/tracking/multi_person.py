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

_CONTESTED = 0.3
"""True masks barely overlap. Two that share this much of the smaller cannot both be right."""


class MultiPersonTracker:
    def __init__(self, scene: VideoContext) -> None:
        self._scene = scene
        self._viewer = ImageEncoder(scene.proposer.segmenter.sam, TRACKING_SETTINGS[scene.target.settings.quality])
        self._overruled: dict[int, set[int]] = defaultdict(set)
        self._duplicates = DuplicateTracks(scene)
        self._posing = KeypointBatcher(scene.proposer)
        self._wanted: set[int] = set()
        self._visited: dict[int, set[int]] = defaultdict(set)

    def track(
        self, starts: Mapping[int, int], frames: Sequence[int], directions: Sequence[int], stage: str
    ) -> Job[dict[int, int]]:
        """Follow each track from its starting frame through `frames`, which ascend. Return which were joined to which.

        A starting frame need not be among `frames`. Nothing is proposed in any frame that is not.
        """
        self._wanted = set(frames)
        legs = [{track: _route(start, frames, step) for track, start in starts.items()} for step in directions]
        visits = [set[int]().union(*leg.values()) for leg in legs]
        done, total = 0, sum(map(len, visits))
        for number, (step, leg) in enumerate(zip(directions, legs, strict=True)):
            pursuits = [
                TrackState(self._scene, self._viewer, track, route, step)
                for track, route in leg.items()
                if number == 0 or len(route) > 1
            ]
            positions = {frame: done + count for count, frame in enumerate(sorted(visits[number])[::step])}
            done += len(positions)
            while due := [pursuit.due for pursuit in pursuits if pursuit.due is not None]:
                frame = min(due, key=lambda frame: frame * step)
                progress = Progress(stage, positions[frame], total, f"frame {frame}")
                yield from self._frame([p for p in pursuits if p.due == frame], frame, step, progress)
            yield from self._posing.flush(everything=True)
        joined = yield from self._duplicates.join()
        for spare, kept in joined.items():
            self._visited[kept] |= self._visited.pop(spare, set())
        for track, visited in self._visited.items():
            yield from postprocess_track(self._scene, track, visited)
        return joined

    def _frame(self, pursuits: list[TrackState], frame: int, step: int, progress: Progress) -> Job[None]:
        picture = self._scene.frames.get(frame, step)
        if self._viewer.sam.batcher.min_batch_size > 1:
            regions = (pursuit.follower.next_region(picture) for pursuit in pursuits if pursuit.follower)
            self._viewer.prefetch(picture, filter(None, regions))
        for pursuit in pursuits:
            yield progress
            pursuit.predict(frame, picture)
        moving = {pursuit.track.id for pursuit in pursuits}
        others = {pose.track.id: pose.mask for pose in self._scene.poses(frame) if pose.track.id not in moving}
        for pursuit in pursuits:
            self._give_way(pursuit, others)
        for first, second in itertools.combinations(pursuits, 2):
            if first.masks.get(BODY, Mask()).overlap_fraction(second.masks.get(BODY, Mask())) > _CONTESTED:
                loser, winner = _by_claim(first, second, picture)
                self._cede(loser, winner.track.id, winner.masks[BODY])
        everyone = others | {pursuit.track.id: Mask.union(pursuit.masks.values()) for pursuit in pursuits}
        for pursuit in pursuits:
            rest = [mask for track, mask in everyone.items() if track != pursuit.track.id]
            pursuit.commit(frame, picture, rest, self._posing, frame in self._wanted)
            if frame in self._wanted:
                self._visited[pursuit.track.id].add(frame)
        yield from self._posing.flush()

    def _give_way(self, pursuit: TrackState, others: Mapping[int, Mask]) -> None:
        """Leave other tracks their masks, but for one that this track's own anchor has shown to be wrong."""
        track, body = pursuit.track.id, pursuit.masks.get(BODY, Mask())
        clashing = {other for other, mask in others.items() if mask.overlap_fraction(body) > _CONTESTED}
        if BODY in pursuit.given:
            self._overruled[track] = clashing
            return
        for other in clashing - self._overruled[track]:
            self._cede(pursuit, other, others[other])

    def _cede(self, pursuit: TrackState, other: int, mask: Mask) -> None:
        self._duplicates.note_overlap(pursuit, other, mask)
        pursuit.sighting = pursuit.sighting and pursuit.sighting.without(mask)


def _route(start: int, frames: Sequence[int], step: int) -> list[int]:
    """Return the starting frame, and then those of `frames` that lie beyond it in the direction of `step`."""
    return [start, *(frame for frame in frames[::step] if (frame - start) * step > 0)]


def _by_claim(first: TrackState, second: TrackState, picture: Image) -> list[TrackState]:
    """Rank two claims to the same pixels, the weaker first: by an anchor here, an unbroken track, and likeness."""
    mine = first.masks[BODY]
    shared = mine.without(mine.without(second.masks[BODY]))

    def claim(pursuit: TrackState) -> tuple[bool, bool, float]:
        assert pursuit.follower
        return BODY in pursuit.given, not pursuit.follower.missed, pursuit.follower.colour_similarity(picture, shared)

    return sorted((first, second), key=claim)
