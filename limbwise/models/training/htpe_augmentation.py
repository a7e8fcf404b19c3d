"""The HTPE paper's augmentation: shift, flip, half body, and then scale and turn."""

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from limbwise.annotation.examples import Example
from limbwise.annotation.skeleton import NAMES
from limbwise.arrays import Box
from limbwise.models.crop import Crop
from limbwise.models.training.views import Edit, View, shuffled

_IS_LOWER = np.array([any(joint in name for joint in ("hip", "knee", "ankle")) for name in NAMES])


class PaperViews:
    """An epoch is one pass over all the sets, joined, so each weighs as much as it is large."""

    def __init__(
        self,
        sets: Sequence[Sequence[Example]],
        crop: Callable[[Box], Crop],
        seed: int,
        edit: Edit | None,
        regresses: bool,
    ) -> None:
        self._examples = [example for examples in sets for example in examples]
        self._crop, self._seed, self._edit = crop, seed, edit
        self._scale, self._degrees = (0.5, 40) if regresses else (0.35, 45)

    def __getitem__(self, number: int) -> View:
        epoch, position = divmod(number, len(self._examples))
        example = self._examples[shuffled(len(self._examples), self._seed, epoch)[position]]
        random = np.random.default_rng([self._seed, number])
        example = self._edit(example, random) if self._edit else example
        crop = self._crop(example.box)
        if random.random() < 0.3:
            x, y = crop.centre + random.uniform(-0.16, 0.16, 2) * crop.size / crop.zoom
            crop = replace(crop, centre=(x, y))
        if example.placed.sum() > 8 and random.random() < 0.3:
            crop = self._half_body(example, random) or crop
        scale = float(np.clip(random.normal(1, self._scale), 1 - self._scale, 1 + self._scale))
        degrees = float(np.clip(random.normal(0, self._degrees), -2 * self._degrees, 2 * self._degrees))
        crop = replace(
            crop, zoom=crop.zoom / scale, degrees=degrees * (random.random() < 0.6), flip=random.random() < 0.5
        )
        # The paper weighs an occluded joint as a visible one.
        return View(replace(example, occluded=np.zeros_like(example.occluded)), crop)

    def _half_body(self, example: Example, random: np.random.Generator) -> Crop | None:
        upper, lower = example.points[example.placed & ~_IS_LOWER], example.points[example.placed & _IS_LOWER]
        points = upper if (random.normal() < 0.5 and len(upper) > 2) or len(lower) <= 2 else lower
        if len(points) < 2 or np.ptp(points, axis=0).max() < 1:
            return None
        (left, top), (right, bottom), (x, y) = points.min(0), points.max(0), points.mean(0)
        crop = self._crop((left, top, right, bottom))
        return replace(crop, centre=(x, y), zoom=Crop.around((left, top, right, bottom), crop.size, 1.5).zoom)
