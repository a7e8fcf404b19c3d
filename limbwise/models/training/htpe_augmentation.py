"""The HTPE paper's augmentation: shift, half body, scale, rotation and flip."""

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from limbwise.arrays import Box
from limbwise.core.examples import Example
from limbwise.core.skeleton import FULL_SKELETON, Limb
from limbwise.models.crop import Crop
from limbwise.models.training.augmentation import ExampleEdit, Sample, shuffled_order

_SHIFT_PROBABILITY = 0.3
_MAX_SHIFT = 0.16
_ROTATION_PROBABILITY = 0.6
_FLIP_PROBABILITY = 0.5

_HALF_BODY_PROBABILITY = 0.3
_HALF_BODY_MIN_LABELS = 9
_HALF_MIN_LABELS = 3
_HALF_BODY_MARGIN = 1.5
_UPPER_BODY_THRESHOLD = 0.5
"""The authors' code compares a normal draw with this, so it takes the upper body 69% of the time."""
_LOWER_BODY = FULL_SKELETON.on_limb(Limb.LEFT_LEG) + FULL_SKELETON.on_limb(Limb.RIGHT_LEG)


class HTPEAugmentation:
    """Samples from all the sets joined together, so that each set weighs as much as it is large."""

    def __init__(
        self,
        sets: Sequence[Sequence[Example]],
        crop: Callable[[Box], Crop],
        seed: int,
        edit: ExampleEdit | None = None,
        *,
        regresses_coordinates: bool = False,
    ) -> None:
        self._examples = [example for examples in sets for example in examples]
        self._crop = crop
        self._seed = seed
        self._edit = edit
        self._scale_sd = 0.5 if regresses_coordinates else 0.35
        self._rotation_sd_degrees = 40 if regresses_coordinates else 45

    def __getitem__(self, number: int) -> Sample:
        epoch, position = divmod(number, len(self._examples))
        example = self._examples[shuffled_order(len(self._examples), self._seed, epoch)[position]]
        random = np.random.default_rng([self._seed, number])
        if self._edit:
            example = self._edit(example, random)

        crop = self._crop(example.box)
        if random.random() < _SHIFT_PROBABILITY:
            x, y = crop.centre + random.uniform(-_MAX_SHIFT, _MAX_SHIFT, 2) * crop.size / crop.zoom
            crop = replace(crop, centre=(x, y))
        if example.placed.sum() >= _HALF_BODY_MIN_LABELS and random.random() < _HALF_BODY_PROBABILITY:
            crop = self._half_body_crop(example, random) or crop
        scale = float(np.clip(random.normal(1, self._scale_sd), 1 - self._scale_sd, 1 + self._scale_sd))
        max_degrees = 2 * self._rotation_sd_degrees
        degrees = float(np.clip(random.normal(0, self._rotation_sd_degrees), -max_degrees, max_degrees))
        if random.random() >= _ROTATION_PROBABILITY:
            degrees = 0
        crop = replace(crop, zoom=crop.zoom / scale, degrees=degrees, flip=random.random() < _FLIP_PROBABILITY)
        # The paper weighs an occluded joint as much as a visible one.
        return Sample(replace(example, occluded=np.zeros_like(example.occluded)), crop)

    def _half_body_crop(self, example: Example, random: np.random.Generator) -> Crop | None:
        """Return a crop of the upper or the lower body's labels, or None if they have no extent."""
        is_lower = example.skeleton.mask(_LOWER_BODY)
        upper = example.points[example.placed & ~is_lower]
        lower = example.points[example.placed & is_lower]
        prefers_upper = random.normal() < _UPPER_BODY_THRESHOLD and len(upper) >= _HALF_MIN_LABELS
        points = upper if prefers_upper or len(lower) < _HALF_MIN_LABELS else lower
        if len(points) == 0 or np.ptp(points, axis=0).max() < 1:
            return None
        left, top = points.min(0)
        right, bottom = points.max(0)
        x, y = points.mean(0)
        box = left, top, right, bottom
        crop = self._crop(box)
        return replace(crop, centre=(x, y), zoom=Crop.around(box, crop.size, _HALF_BODY_MARGIN).zoom)
