"""The two kinds of retouching: painting something out, and painting a shaded rod in."""

import cv2
import numpy as np

from limbwise.arrays import Floats, Image
from limbwise.models.synthetic.shapes import Rod

_SHIFTS_TRIED = 6


class Painter:
    """Erases and paints shapes on a copy of a picture."""

    def __init__(self, picture: Image, random: np.random.Generator) -> None:
        self.random, self.shape = random, picture.shape
        self._pixels = picture.astype(np.float32)
        self._light = float(np.clip(np.quantile(picture[::4, ::4], 0.9) / 220, 0.35, 1))
        self._glint = random.uniform(-0.6, 0.6)

    def picture(self) -> Image:
        return self._pixels.clip(0, 255).astype(np.uint8)

    def colour_at(self, place: Floats) -> Floats:
        """Return the colour to paint with, so as to match what is at this place."""
        x, y = np.clip(place.round().astype(int), 0, np.array(self.shape[1::-1]) - 1)
        return np.asarray(self._pixels[max(y - 1, 0) : y + 2, max(x - 1, 0) : x + 2].mean((0, 1)) / self._light)

    def erase(self, region: Floats, untrusted: Floats) -> None:
        """Fill a region with the colours round it and the grain of a patch nearby. Neither comes from `untrusted`."""
        hole = np.maximum(region, untrusted) > 0.2
        small = cv2.resize(self.picture(), None, fx=1 / 3, fy=1 / 3, interpolation=cv2.INTER_AREA)
        small_hole = cv2.resize(hole.astype(np.float32), small.shape[1::-1], interpolation=cv2.INTER_AREA) > 0
        fill = cv2.resize(cv2.inpaint(small, small_hole.view(np.uint8), 3, cv2.INPAINT_TELEA), self.shape[1::-1])

        size = np.sqrt(region.sum())
        shifts = (self.random.uniform(-1, 1, (_SHIFTS_TRIED, 2)) * (0.5 * size, 1.5 * size)).astype(int).tolist()
        shift = min(shifts, key=lambda shift: float((np.roll(hole, shift, (0, 1)) * region).sum()))
        grain = (self._pixels - cv2.GaussianBlur(self._pixels, (0, 0), self.random.uniform(1.5, 4))) * ~hole[..., None]
        weight = cv2.GaussianBlur(region, (0, 0), 0.7)[..., None]
        self._pixels += weight * (fill + np.roll(grain, shift, (0, 1)) - self._pixels)

    def paint(self, rod: Rod, colour: Floats, gloss: float) -> None:
        window, covered, offset = rod.field(self.shape)
        if not covered.size:
            return
        shade = 0.62 + 0.45 * np.sqrt(1 - offset**2) + self.random.normal(0, 0.035, offset.shape)
        shine = 150 * gloss * np.exp(-(((offset - self._glint) / 0.25) ** 2))
        paint = self._light * (shade[..., None] * colour + shine[..., None])
        weight = cv2.GaussianBlur(covered, (0, 0), 0.55)[..., None]
        self._pixels[window] += weight * (paint - self._pixels[window])
