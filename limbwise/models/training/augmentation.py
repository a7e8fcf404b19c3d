"""Which crops a training run looks at: each person once nearly as they are, then mirrored, turned and scaled."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Protocol

import numpy as np

from limbwise.annotation.examples import Example
from limbwise.annotation.skeleton import INDEX, mirrored
from limbwise.arrays import Box, Floats, Image
from limbwise.models.crop import Crop, turned

Edit = Callable[[Example, np.random.Generator], Example]
_ANY_WAY_UP = 0.04


@dataclass(frozen=True)
class View:
    example: Example
    crop: Crop
    gains: tuple[float, float, float] = (1, 1, 1)

    def pixels(self) -> Image:
        return (self.crop.cut(self.example.picture()) * np.array(self.gains, np.float32)).clip(0, 255).astype(np.uint8)

    def targets(self, names: Sequence[str]) -> Floats:
        """Return, for each name: x and y in the crop, and whether it is placed, absent, occluded and outside."""
        one, rows = self.example, [INDEX[mirrored(name) if self.crop.flip else name] for name in names]
        return np.column_stack([self.crop.to_crop(one.points), one.placed, one.absent, one.occluded, one.outside])[rows]


class ViewSource(Protocol):
    def __getitem__(self, number: int) -> View: ...


class Views:
    """Views without end, from the sets in turn. A set that is listed twice gets two turns.

    A view depends only on its number and the seed, so a run can go on from any of them.
    """

    def __init__(
        self, sets: Sequence[Sequence[Example]], crop: Callable[[Box], Crop], seed: int, edit: Edit | None = None
    ) -> None:
        self._sets, self._crop, self._seed, self._edit = sets, crop, seed, edit

    def __getitem__(self, number: int) -> View:
        rounds, turn = divmod(number, len(self._sets))
        examples = self._sets[turn]
        turns = [index for index, other in enumerate(self._sets) if other is examples]
        sweep, position = divmod(rounds * len(turns) + turns.index(turn), len(examples))
        index = shuffled(len(examples), self._seed, sweep)[position]
        random = np.random.default_rng([self._seed, number])
        example = self._edit(examples[index], random) if self._edit else examples[index]

        zoom, lean, shift = (0.08, 8, 0.02) if sweep == 0 else (0.15, 18, 0.04)
        degrees = random.uniform(-180, 180) if sweep and random.random() < _ANY_WAY_UP else random.normal(0, lean)
        crop = self._crop(turned(example.box, degrees))
        x, y = crop.centre + random.uniform(-shift, shift, 2) * crop.size / crop.zoom
        zoom = crop.zoom * random.uniform(1 - zoom, 1 + zoom)
        crop = replace(crop, centre=(x, y), zoom=zoom, degrees=degrees, flip=bool((index + sweep + self._seed) % 2))
        red, green, blue = random.uniform(0.75, 1.2) * random.uniform(0.93, 1.07, 3)
        return View(example, crop, (red, green, blue))


@lru_cache(maxsize=16)
def shuffled(count: int, seed: int, sweep: int) -> list[int]:
    order: list[int] = np.random.default_rng([seed, sweep, count]).permutation(count).tolist()
    return order
