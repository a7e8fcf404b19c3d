"""Track one point from a label through the frames round it.

Optical flow, a straight line between labels and the model's own proposals each give a track with a variance. They are
fused by inverse-variance weighting. Frames are grey, and distances are in their pixels.
"""

import itertools
from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from limbwise.arrays import Floats, Image

PERSON_HEIGHT_PIXELS = 220
"""Frames must be scaled so that the person is about this many pixels tall."""

_FLOW_WINDOW = 7
_FLOW_OFFSETS = np.array([(0, 0), (2, 0), (-2, 0), (0, 2), (0, -2)], np.float32)
"""The point and four neighbours are followed, and their median step is taken."""
_PATCH_RADIUS = 48
_PYRAMID_LEVELS = (0, 2)
"""Both are tried. Coarse levels find large steps, but see mostly the background that a limb moves against."""
_GREY_LEVELS_PER_PIXEL = 6
"""How much difference in brightness between matched windows counts as an error of one pixel."""
_SPEED_DECAY = 0.8
"""Where the flow is not trusted, the point coasts on at this fraction of its last speed."""

# Variances, in square pixels.
_TINY_VARIANCE = 1e-6
_STEP_VARIANCE = 0.15
_VARIANCE_PER_SQUARED_STEP = 0.01
_HALF_TRUST_VARIANCE = 20
_MAX_ADDED_VARIANCE = 40
_MAX_FLOW_VARIANCE = 400

_MODEL_SD = 4.0
"""A proposal's error at a score of 1."""
_MIN_SCORE = 0.05
_STRAIGHT_SD_PER_FRAME = 2.5
"""How far a point usually is from the straight line between two labels, for each frame from the nearer one."""
_OFFSET_DOUBT_BETWEEN = 0.05
_OFFSET_DOUBT_ONWARDS = 0.25
"""The fraction of the model's squared error at a label that is added to its variance: with two labels, and one."""
_GROSS_ERROR = 0.1 * PERSON_HEIGHT_PIXELS


@dataclass(frozen=True)
class PointTrack:
    """A point's place in each frame (frames x 2), and the variance of its error there."""

    places: Floats
    variances: Floats

    def reversed(self) -> "PointTrack":
        """Return it with the frames in the opposite order."""
        return PointTrack(self.places[::-1], self.variances[::-1])


def track_between_labels(
    frames: Sequence[Image], first: Floats, last: Floats, proposals: Floats, scores: Floats
) -> PointTrack:
    """Return the track from a label in the first frame to one in the last, exactly on both.

    `proposals` is frames x 2: a model's own place for the point, or NaN. `scores` has its score in each frame.
    """
    progress = np.linspace(0, 1, len(frames))[:, None]
    frames_from_label = np.minimum(progress, 1 - progress)[:, 0] * (len(frames) - 1)
    straight_variances = (_STRAIGHT_SD_PER_FRAME * frames_from_label) ** 2 + _TINY_VARIANCE
    tracks = [
        _bend_to_goal(follow_point(frames, first), last),
        _bend_to_goal(follow_point(frames[::-1], last), first).reversed(),
        PointTrack(first + progress * (last - first), straight_variances),
    ]
    if np.isfinite(proposals[[0, -1]]).all():
        # A model that is off by the same amount at both labels still knows the motion between them.
        start_offset = first - proposals[0]
        end_offset = last - proposals[-1]
        drift = end_offset - start_offset
        least_error = min(start_offset @ start_offset, end_offset @ end_offset)
        extra_variance = np.square(drift).sum() / 4 + _OFFSET_DOUBT_BETWEEN * least_error
        tracks.append(_weigh_proposals(proposals + start_offset + progress * drift, scores, extra_variance))
    fused = _fuse_tracks(tracks)
    fused.places[[0, -1]] = first, last
    return fused


def track_from_label(frames: Sequence[Image], first: Floats, proposals: Floats, scores: Floats) -> PointTrack:
    """Return the track from a label in the first frame, where there is no label to end on."""
    tracks = [follow_point(frames, first)]
    if np.isfinite(proposals[0]).all():
        # A correction of the model holds for a while. One of a gross mistake says nothing of other frames.
        offset = first - proposals[0]
        kept = np.exp(-np.arange(len(frames)) / len(frames) - offset @ offset / _GROSS_ERROR**2)[:, None]
        tracks.append(_weigh_proposals(proposals + kept * offset, scores, _OFFSET_DOUBT_ONWARDS * offset @ offset))
    return _fuse_tracks(tracks)


def follow_point(frames: Sequence[Image], start: Floats) -> PointTrack:
    """Follow a point in the first frame through the others, by Lucas-Kanade optical flow."""
    places = [np.asarray(start, float)]
    variances = [_TINY_VARIANCE]
    speed = np.zeros(2)
    for before, after in itertools.pairwise(frames):
        candidates = [_estimate_step(before, after, places[-1], guess) for guess in (speed, np.zeros(2))]
        step, variance = min(candidates, key=lambda candidate: candidate[1])
        trust = 1 / (1 + (variance / _HALF_TRUST_VARIANCE) ** 2)
        speed = trust * step + (1 - trust) * _SPEED_DECAY * speed
        places.append(places[-1] + speed)
        variances.append(variances[-1] + _STEP_VARIANCE + min(variance, _MAX_ADDED_VARIANCE))
    return PointTrack(np.array(places), np.array(variances))


def _estimate_step(before: Image, after: Image, place: Floats, guess: Floats) -> tuple[Floats, float]:
    """Return how far the point moved, and the variance of that. A good match, followed back, ends where it began."""
    size = (2 * _PATCH_RADIUS + 1,) * 2
    old = cv2.getRectSubPix(before, size, tuple(place.tolist()))
    new = cv2.getRectSubPix(after, size, tuple((place + guess).tolist()))
    starts = _PATCH_RADIUS + _FLOW_OFFSETS
    best_step, best_variance = guess, np.inf
    for levels in _PYRAMID_LEVELS:
        options = {"winSize": (_FLOW_WINDOW, _FLOW_WINDOW), "maxLevel": levels}
        ends, found, errors = cv2.calcOpticalFlowPyrLK(old, new, starts, None, **options)  # type: ignore[call-overload]
        backs, found_back, _ = cv2.calcOpticalFlowPyrLK(new, old, ends, None, **options)  # type: ignore[call-overload]
        good = (found & found_back).ravel() > 0
        if not good.any():
            continue
        step = np.median((ends - starts)[good], 0)
        round_trip = np.median(np.square(backs - starts)[good].sum(1))
        mismatch = (np.median(errors[good]) / _GREY_LEVELS_PER_PIXEL) ** 2
        variance = float(round_trip + mismatch + _VARIANCE_PER_SQUARED_STEP * step @ step)
        if variance < best_variance:
            best_step, best_variance = guess + step, variance
    return best_step, min(best_variance, _MAX_FLOW_VARIANCE)


def _bend_to_goal(track: PointTrack, goal: Floats) -> PointTrack:
    """Bend a track onto the label that it should have reached, most where it was unsure. A wide miss discredits it."""
    miss = goal - track.places[-1]
    blame = track.variances / track.variances[-1]
    variances = track.variances * (1 - blame) + _TINY_VARIANCE + (miss @ miss) * np.minimum(blame, 0.5) ** 2
    return PointTrack(track.places + blame[:, None] * miss, variances)


def _weigh_proposals(places: Floats, scores: Floats, extra_variance: float) -> PointTrack:
    variances = (_MODEL_SD / np.maximum(scores, _MIN_SCORE)) ** 2 + extra_variance
    return PointTrack(np.nan_to_num(places), np.where(np.isfinite(places[:, 0]), variances, np.inf))


def _fuse_tracks(tracks: Sequence[PointTrack]) -> PointTrack:
    weights = np.array([1 / track.variances for track in tracks])
    places = (weights[..., None] * [track.places for track in tracks]).sum(0) / weights.sum(0)[:, None]
    return PointTrack(places, 1 / weights.sum(0))
