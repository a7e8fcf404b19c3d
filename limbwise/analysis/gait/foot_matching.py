"""Find how a foot has turned and moved since a frame in which it lay flat, by comparing the two pictures of it.

Lengths are in hundredths of the leg's, and a cut-out has one pixel for each. The foot always points to the right there.
"""

from dataclasses import dataclass

import cv2
import numpy as np

from limbwise.arrays import Floats, Image
from limbwise.video.motion_blur import smear

ANKLE_DEGREES: Floats = np.linspace(-52, 36, 23)
"""The dorsiflexions that are tried."""

_CUTOUT_SIDE = 100
_BEHIND, _AHEAD, _ABOVE, _BELOW = 12, 30, 3, 16
"""How far the compared part reaches from the ankle."""
_MAX_SHIFT = 9
_SHIFT_COST = 0.15
"""What the greatest shift takes off a correlation, since the ankle is seldom that far from its point."""
_CHROMA_GAIN = 2
_DETAIL_SIGMA = 4
"""Only finer detail than this is compared, so that sun, shade and the background count for little."""
_EXPOSURE = 0.3
"""The share of a frame's time through which a moving foot is taken to be blurred."""


@dataclass(frozen=True)
class FootView:
    """Where to look for a foot in one frame."""

    ankle: tuple[int, int]
    """In the picture's pixels."""
    leg_pixels: int
    faces_right: bool
    shank_degrees: int
    """The foot's pitch if it is square to the shank. Toes up is positive."""
    travel: tuple[int, int]
    """How far the ankle moves forwards and up in one frame."""


@dataclass(frozen=True)
class FootMatches:
    """The best match at each of `ANKLE_DEGREES`."""

    scores: Floats
    """Correlations, of at most 1."""
    shifts: Floats
    """How far forwards and up of the view's ankle the flat foot's ankle then lies."""


def cut_out_foot(picture: Image, view: FootView) -> Floats:
    """Return the fine detail round a view's ankle, in lightness and colour."""
    square = cv2.getRectSubPix(picture, (view.leg_pixels,) * 2, view.ankle)
    small = cv2.resize(square, (_CUTOUT_SIDE,) * 2, interpolation=cv2.INTER_AREA)
    colours = cv2.cvtColor(small if view.faces_right else cv2.flip(small, 1), cv2.COLOR_RGB2Lab)
    weighted = colours * np.array([100 / 255, _CHROMA_GAIN, _CHROMA_GAIN], np.float32)
    return np.asarray(weighted - cv2.GaussianBlur(weighted, (0, 0), _DETAIL_SIGMA))


def match_foot(flat: Floats, cutout: Floats, view: FootView) -> FootMatches:
    """Compare a view's cut-out with that of the flat foot."""
    along, across = turn(np.array(view.travel) * _EXPOSURE / 2, -view.shank_degrees).round().astype(int).tolist()
    template = _level(smear(flat, along, -across), 0, margin=0)
    pitches = view.shank_degrees + ANKLE_DEGREES
    levelled = np.vstack([_level(cutout, pitch, _MAX_SHIFT) for pitch in pitches.tolist()])
    # One call on all the turned pictures, stacked, is several times as quick as one on each.
    stacked = cv2.matchTemplate(levelled, template, cv2.TM_CCOEFF_NORMED)
    side = 2 * _MAX_SHIFT + 1
    rows = np.arange(len(pitches))[:, None] * (len(levelled) // len(pitches)) + np.arange(side)
    down, forwards = np.mgrid[:side, :side].reshape(2, -1) - _MAX_SHIFT
    scores = stacked[rows].reshape(len(pitches), -1) - _SHIFT_COST * (down**2 + forwards**2) / _MAX_SHIFT**2
    best = scores.argmax(1)
    return FootMatches(scores.max(1), turn(np.column_stack([forwards[best], -down[best]]), pitches))


def turn(vectors: Floats, degrees: Floats | float) -> Floats:
    """Return ... x 2 vectors, given forwards and up, after the toes are raised by these degrees."""
    turned = (vectors[..., 0] + 1j * vectors[..., 1]) * np.exp(1j * np.radians(degrees))
    return np.stack([turned.real, turned.imag], -1)


def _level(cutout: Floats, pitch: float, margin: int) -> Floats:
    """Return the compared part of a cut-out, with a margin, turned so that a foot at this pitch lies flat."""
    centre = (_CUTOUT_SIDE - 1) / 2
    matrix = np.asarray(cv2.getRotationMatrix2D((centre, centre), -pitch, 1), float)
    matrix[:, 2] -= centre - _BEHIND - margin, centre - _ABOVE - margin
    return np.asarray(cv2.warpAffine(cutout, matrix, (_BEHIND + _AHEAD + 2 * margin, _ABOVE + _BELOW + 2 * margin)))
