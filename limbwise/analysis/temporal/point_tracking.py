"""Follow one point from a label through the frames round it, by optical flow."""

import itertools
from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from limbwise.arrays import Floats, Image

HEIGHT = 220
"""Frames are scaled so that the person is about this many pixels tall. Distances here are in those pixels."""
_WINDOW = 7
_OFFSETS = np.array([(0, 0), (2, 0), (-2, 0), (0, 2), (0, -2)], np.float32)
_PATCH = 48
_STEP_VARIANCE = 0.15
_MODEL_SPREAD = 4.0
_STRAIGHT_SPREAD = 2.5
"""How far, for each frame from the nearer label, a point usually is from the straight line between two labels."""


@dataclass(frozen=True)
class PointTrack:
    """A place in each frame, and the variance of its error."""

    places: Floats
    variances: Floats

    def reversed(self) -> "PointTrack":
        return PointTrack(self.places[::-1], self.variances[::-1])


def follow_point(frames: Sequence[Image], start: Floats) -> PointTrack:
    """Follow a place in the first of these grey frames through the others."""
    places, variances, speed = [np.asarray(start, float)], [1e-6], np.zeros(2)
    for before, after in itertools.pairwise(frames):
        step, doubt = min((_step(before, after, places[-1], guess) for guess in (speed, 0 * speed)), key=lambda s: s[1])
        trust = 1 / (1 + (doubt / 20) ** 2)
        speed = trust * step + (1 - trust) * 0.8 * speed
        places.append(places[-1] + speed)
        variances.append(variances[-1] + _STEP_VARIANCE + min(doubt, 40))
    return PointTrack(np.array(places), np.array(variances))


def _step(before: Image, after: Image, place: Floats, guess: Floats) -> tuple[Floats, float]:
    """Return how far the place moved, and the variance of that. A good match leads back to where it began."""
    old, new = (
        cv2.getRectSubPix(frame, (2 * _PATCH + 1,) * 2, tuple(centre.tolist()))
        for frame, centre in ((before, place), (after, place + guess))
    )
    starts, best = _PATCH + _OFFSETS, (guess, np.inf)
    # The coarse levels find large steps, but see mostly the background that a limb moves against.
    for levels in (0, 2):
        options = {"winSize": (_WINDOW, _WINDOW), "maxLevel": levels}
        ends, found, unlike = cv2.calcOpticalFlowPyrLK(old, new, starts, None, **options)  # type: ignore[call-overload]
        backs, found_back, _ = cv2.calcOpticalFlowPyrLK(new, old, ends, None, **options)  # type: ignore[call-overload]
        if (good := (found & found_back).ravel() > 0).any():
            step = np.median((ends - starts)[good], 0)
            misses = np.square(backs - starts)[good].sum(1)
            doubt = float(np.median(misses) + (np.median(unlike[good]) / 6) ** 2 + 0.01 * step @ step)
            best = min(best, (guess + step, doubt), key=lambda pair: pair[1])
    return best[0], min(best[1], 400)


def track_between_labels(
    frames: Sequence[Image], first: Floats, last: Floats, model: Floats, scores: Floats
) -> PointTrack:
    """Return the path from a label in the first frame to one in the last, exactly on both.

    `model` has a model's own place for the point in each frame, or NaN, and `scores` its score there.
    """
    share, steps = np.linspace(0, 1, len(frames))[:, None], len(frames) - 1
    from_labels = np.minimum(share, 1 - share)[:, 0] * steps
    paths = [
        _closed(follow_point(frames, first), last),
        _closed(follow_point(frames[::-1], last), first).reversed(),
        PointTrack(first + share * (last - first), (_STRAIGHT_SPREAD * from_labels) ** 2 + 1e-6),
    ]
    if np.isfinite(model[[0, -1]]).all():
        # A model that is off by the same amount at both labels still knows the motion between them.
        before, after = first - model[0], last - model[-1]
        unsteady = np.square(after - before).sum() / 4 + 0.05 * min(before @ before, after @ after)
        paths.append(_proposed(model + before + share * (after - before), scores, unsteady))
    path = _blended(paths)
    path.places[[0, -1]] = first, last
    return path


def track_from_label(frames: Sequence[Image], first: Floats, model: Floats, scores: Floats) -> PointTrack:
    """Return the path from a label in the first frame, where there is no label to end on."""
    paths = [follow_point(frames, first)]
    if np.isfinite(model[0]).all():
        # A correction of the model holds for a while. One of a gross mistake says nothing of other frames.
        offset = first - model[0]
        kept = np.exp(-np.arange(len(frames)) / len(frames) - offset @ offset / (0.1 * HEIGHT) ** 2)[:, None]
        paths.append(_proposed(model + kept * offset, scores, 0.25 * offset @ offset))
    return _blended(paths)


def _closed(path: PointTrack, goal: Floats) -> PointTrack:
    """Bend a path onto the label that it should have reached, most where it was unsure. A wide miss discredits it."""
    miss, share = goal - path.places[-1], path.variances / path.variances[-1]
    bridge = path.variances * (1 - share) + 1e-6
    return PointTrack(path.places + share[:, None] * miss, bridge + (miss @ miss) * np.minimum(share, 0.5) ** 2)


def _proposed(places: Floats, scores: Floats, more: float) -> PointTrack:
    known = np.isfinite(places[:, 0])
    return PointTrack(
        np.nan_to_num(places), np.where(known, (_MODEL_SPREAD / np.maximum(scores, 0.05)) ** 2 + more, np.inf)
    )


def _blended(paths: Sequence[PointTrack]) -> PointTrack:
    weights = np.array([1 / path.variances for path in paths])
    places = (weights[..., None] * [path.places for path in paths]).sum(0) / weights.sum(0)[:, None]
    return PointTrack(places, 1 / weights.sum(0))
