"""Relate the numbers in pictures' names to the frames that those pictures were found at."""

import itertools
from collections.abc import Sequence
from statistics import median
from typing import NamedTuple

from limbwise.io.importing.frame_search import NEGLIGIBLE_DISTANCE, FrameCandidates

_MAX_ANCHORS = 20
_MIN_AGREEING_FRACTION = 0.6


class Numbering(NamedTuple):
    """A rule that gives the frame of each number, for pictures that were taken from a video at even steps."""

    step: float
    offset: float

    def find_frame(self, number: int) -> int:
        """Return the frame of the picture with this number."""
        return round(number * self.step + self.offset)


FROM_ZERO = Numbering(1, 0)
FROM_ONE = Numbering(1, -1)


def fit_numbering(pictures: Sequence[tuple[int, FrameCandidates]]) -> Numbering | None:
    """Return the rule that best agrees with where these numbered pictures were found, if any agrees with most."""

    def measure_disagreement(numbering: Numbering) -> tuple[int, int]:
        excesses = [found.measure_excess(numbering.find_frame(number)) for number, found in pictures]
        total = sum(excess for excess in excesses if excess is not None)
        return excesses.count(None), int(total / NEGLIGIBLE_DISTANCE)

    if not pictures:
        return None
    best = min([FROM_ZERO, FROM_ONE, *_fit_to_anchors(pictures)], key=measure_disagreement)
    misses, _ = measure_disagreement(best)
    return best if len(pictures) - misses >= _MIN_AGREEING_FRACTION * len(pictures) else None


def _fit_to_anchors(pictures: Sequence[tuple[int, FrameCandidates]]) -> list[Numbering]:
    """Return rules that are drawn through the pictures whose frames are the least in doubt."""
    fewest = min(len(found.frames) for _, found in pictures)
    sure = sorted((number, found.best_frame) for number, found in pictures if len(found.frames) <= 2 * fewest)
    anchors = sure[:: len(sure) // _MAX_ANCHORS + 1]
    slopes = [
        (later_frame - frame) / (later - number)
        for (number, frame), (later, later_frame) in itertools.combinations(anchors, 2)
        if later != number
    ]
    steps = [1, round(median(slopes)), median(slopes)] if slopes else [1]
    return [Numbering(step, median(frame - number * step for number, frame in anchors)) for step in steps if step > 0]
