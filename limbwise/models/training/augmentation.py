"""Training samples, and the quick recipe's augmentation: shift, scale, rotation, flip and colour."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Protocol

import numpy as np

from limbwise.arrays import Box, Floats, Image
from limbwise.core.examples import Example
from limbwise.core.skeleton import Skeleton
from limbwise.models.crop import Crop, rotate_box

ExampleEdit = Callable[[Example, np.random.Generator], Example]
"""A random change to an example before it is cropped, such as a synthetic limb difference."""


@dataclass(frozen=True)
class _Jitter:
    zoom: float
    """The largest change of scale, as a fraction."""
    rotation_sd_degrees: float
    shift: float
    """The largest shift, as a fraction of the crop."""


_FIRST_EPOCH_JITTER = _Jitter(zoom=0.08, rotation_sd_degrees=8, shift=0.02)
_LATER_JITTER = _Jitter(zoom=0.15, rotation_sd_degrees=18, shift=0.04)
_ANY_ROTATION_PROBABILITY = 0.04
_BRIGHTNESS_RANGE = (0.75, 1.2)
_CHANNEL_GAIN_RANGE = (0.93, 1.07)


@dataclass(frozen=True)
class Sample:
    """One augmented crop of an example."""

    example: Example
    crop: Crop
    gains: tuple[float, float, float] = (1, 1, 1)
    """The factors on red, green and blue."""

    def pixels(self) -> Image:
        """Return the crop's picture."""
        pixels = self.crop.cut(self.example.picture()) * np.array(self.gains, np.float32)
        return pixels.clip(0, 255).astype(np.uint8)

    def targets(self, skeleton: Skeleton) -> Floats:
        """Return keypoints x 6: x and y in the crop, and whether each is placed, absent, occluded and outside.

        In a mirrored crop, left and right change places. A keypoint that the example lacks is unlabelled.
        """
        example = self.example.with_skeleton(skeleton)
        points = self.crop.to_crop(example.points)
        targets = np.column_stack([points, example.placed, example.absent, example.occluded, example.outside])
        return targets[skeleton.flip_indices] if self.crop.flip else targets


class SampleSource(Protocol):
    """An endless sequence of samples. Each depends only on its number, so a run can resume at any of them."""

    def __getitem__(self, number: int) -> Sample: ...


class Augmentation:
    """Samples from several sets in turn. A set that is listed twice gets two turns.

    In a set's first epoch each person is shown nearly as they are, and after that with stronger jitter.
    """

    def __init__(
        self, sets: Sequence[Sequence[Example]], crop: Callable[[Box], Crop], seed: int, edit: ExampleEdit | None = None
    ) -> None:
        self._sets = sets
        self._crop = crop
        self._seed = seed
        self._edit = edit

    def __getitem__(self, number: int) -> Sample:
        rounds, turn = divmod(number, len(self._sets))
        examples = self._sets[turn]
        own_turns = [index for index, other in enumerate(self._sets) if other is examples]
        epoch, position = divmod(rounds * len(own_turns) + own_turns.index(turn), len(examples))
        index = shuffled_order(len(examples), self._seed, epoch)[position]
        random = np.random.default_rng([self._seed, number])
        example = self._edit(examples[index], random) if self._edit else examples[index]

        jitter = _LATER_JITTER if epoch else _FIRST_EPOCH_JITTER
        if epoch and random.random() < _ANY_ROTATION_PROBABILITY:
            degrees = random.uniform(-180, 180)
        else:
            degrees = random.normal(0, jitter.rotation_sd_degrees)
        crop = self._crop(rotate_box(example.box, degrees))
        x, y = crop.centre + random.uniform(-jitter.shift, jitter.shift, 2) * crop.size / crop.zoom
        zoom = crop.zoom * random.uniform(1 - jitter.zoom, 1 + jitter.zoom)
        flip = (index + epoch + self._seed) % 2 == 1  # So each person is mirrored in every other epoch.
        red, green, blue = random.uniform(*_BRIGHTNESS_RANGE) * random.uniform(*_CHANNEL_GAIN_RANGE, 3)
        return Sample(example, replace(crop, centre=(x, y), zoom=zoom, degrees=degrees, flip=flip), (red, green, blue))


@lru_cache(maxsize=16)
def shuffled_order(count: int, seed: int, epoch: int) -> list[int]:
    """Return one epoch's permutation of `range(count)`."""
    order: list[int] = np.random.default_rng([seed, epoch, count]).permutation(count).tolist()
    return order
