"""Follow a label into the frames round it, and tell for how long the mistake that it corrects goes on."""

from dataclasses import dataclass

import numpy as np

from limbwise.analysis.temporal.evidence import PointEvidence, Stretch, measure_distance, measure_nearness
from limbwise.arrays import Floats

_REACH = 0.16
"""A label this near one of the model's peaks is taken to correct that peak, which then helps to follow it."""
_SAME_PEAK = 0.05
_PEAK_GAIN = 0.35
"""How far a trail moves in each frame from where the flow takes it to where its peak does."""
_OFFSET_FRAMES = 40
_OFFSET_TRAVEL = 0.1
"""The distance between a label and its peak fades over this many frames, and over this much motion."""
_TRUST_FRAMES = 35
_TRUST_TRAVEL = 0.35
"""Trust in a trail fades likewise. Motion that a peak confirms counts for little."""
_CONFIRMED_TRAVEL = 0.15
_TRUST_MISS = 0.04
"""Trust also fades over this much distance by which the flow, run backwards, misses where it came from."""
_MISTAKE_JUMP = 0.09
"""The model's mistake is over when its own choice jumps about this far."""
_MISTAKE_SIZE = 0.06
_MIN_TRUST = 0.03


@dataclass(frozen=True)
class Trail:
    """The path from each label up to the next, in one direction."""

    places: Floats
    """Frames x 2."""
    trust: Floats
    """For each frame, from 1 at a label to 0."""
    surprise: Floats
    """For each frame, from 0 if its label was where the model had the point, to 1 if it was far from there."""
    overruled: Floats
    """For each frame, how sure it is that the model's own choice is the one that the label showed to be wrong."""


def follow_labels(point: PointEvidence, opposite: PointEvidence | None, stretch: Stretch, step: int) -> Trail:
    """Follow a point's labels forwards, or with a `step` of -1, backwards. The other side's peaks may guide it too."""
    count = len(stretch)
    trail = Trail(np.full((count, 2), np.nan), *np.zeros((3, count)))
    sides = [point, opposite] if opposite else [point]
    peaks = np.concatenate([side.peaks for side in sides], 1)
    scores = np.concatenate([side.scores for side in sides], 1)
    is_labelled = point.is_labelled
    for start in np.flatnonzero(is_labelled & ~np.roll(is_labelled, -step)).tolist():
        follower = _Follower(point, peaks, scores, stretch, start)
        for frame in range(start + step, count if step > 0 else -1, step):
            if is_labelled[frame] or follower.trust < _MIN_TRUST:
                break
            follower.advance(frame, step)
            trail.places[frame] = follower.place
            trail.trust[frame] = follower.trust
            trail.surprise[frame] = follower.surprise
            trail.overruled[frame] = follower.overruled
    return trail


class _Follower:
    """One label on its way through the frames."""

    def __init__(self, point: PointEvidence, peaks: Floats, scores: Floats, stretch: Stretch, frame: int) -> None:
        self._choices = point.peaks[:, 0]
        self._peaks = peaks
        self._scores = scores
        self._stretch = stretch
        self.place = point.labels[frame]
        self.trust = 1.0
        peak, weight = self._find_peak(frame, self.place, _REACH / 2)
        is_near = weight > 0 and measure_distance(peak, self.place) < _REACH * stretch.sizes[frame]
        self._offset = self.place - peak if is_near else np.zeros(2)
        self.surprise = self.overruled = self._measure_mistake(frame)

    def advance(self, frame: int, step: int) -> None:
        size = self._stretch.sizes[frame]
        before = np.array([self.place, self.place - self._offset, self._choices[frame - step]])
        carried, carried_peak, carried_choice = self._stretch.motion.carry(frame - step, before, step)
        travel = float(measure_distance(carried, self.place)) / size
        time = self._stretch.frame_time
        self._offset = self._offset * np.exp(-time / _OFFSET_FRAMES - travel / _OFFSET_TRAVEL)
        peak, weight = self._find_peak(frame, carried_peak, _SAME_PEAK + travel / 2)
        gain = 1 - (1 - _PEAK_GAIN * weight) ** (time + travel / _SAME_PEAK * 2)
        self.place = carried + gain * (peak + self._offset - carried) if weight else carried
        miss = float(measure_distance(self._stretch.motion.carry(frame, carried[None], -step)[0], before[0])) / size
        unconfirmed = 1 - (1 - _CONFIRMED_TRAVEL) * min(2 * weight, 1)
        self.trust *= float(np.exp(-time / _TRUST_FRAMES - unconfirmed * (travel / _TRUST_TRAVEL + miss / _TRUST_MISS)))
        jump = np.fmin(*(measure_distance(self._choices[frame], old) for old in (carried_choice, before[2])))
        self.overruled *= float(np.exp(-(np.fmin(jump / (_MISTAKE_JUMP * size), 3) ** 4)))
        self.overruled = min(self.overruled, self._measure_mistake(frame))

    def _find_peak(self, frame: int, place: Floats, radius: float) -> tuple[Floats, float]:
        """Return the peak that best explains a place, and a weight from 0 to 1 for how well it does."""
        nearness = measure_nearness(self._peaks[frame], place, radius * self._stretch.sizes[frame])
        weights = nearness * np.sqrt(self._scores[frame])
        best = weights.argmax()
        return self._peaks[frame, best], float(weights[best])

    def _measure_mistake(self, frame: int) -> float:
        return 1 - float(measure_nearness(self._choices[frame], self.place, _MISTAKE_SIZE * self._stretch.sizes[frame]))
