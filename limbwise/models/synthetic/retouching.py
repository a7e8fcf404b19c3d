"""The two kinds of retouching: painting something out, and painting a shaded rod in."""

import cv2
import numpy as np

from limbwise.arrays import Bitmap, Floats, Image
from limbwise.models.synthetic.portrait import BACKGROUND, Portrait
from limbwise.models.synthetic.rods import Rod, Window, cover

_CONTEXT_PIXELS = 24
_TEXTURE_SHIFTS = 4


def grow(mask: Bitmap, pixels: int) -> Bitmap:
    return cv2.dilate(mask.view(np.uint8), np.ones((2 * pixels + 1, 2 * pixels + 1), np.uint8)).view(bool)


def blend(picture: Image, window: Window, colours: Floats, opacity: Floats) -> None:
    """Lay `colours` (height x width x 3) over a part of the picture, in place."""
    under = picture[window]
    picture[window] = (under + opacity[..., None] * (colours - under)).clip(0, 255)


def measure_light(picture: Image) -> float:
    """Return how brightly the picture is lit, from 0.4 to 1, so that what is painted in does not glow."""
    return float(np.clip((picture[::8, ::8].mean() + 60) / 190, 0.4, 1))


def paint_out(portrait: Portrait, region: Bitmap, behind: list[tuple[int, Rod]], random: np.random.Generator) -> None:
    """Fill a region with background, or with the body where one of the rods `behind` it passes."""
    shape = portrait.parts.shape
    parts = np.zeros(shape, np.uint8)
    for part, rod in behind:
        parts[cover([rod.widened(0.95)], shape)] = part
    on_body = region & (parts != BACKGROUND)
    inpaint(portrait.picture, region & ~on_body, ~grow(portrait.parts != BACKGROUND, 1) & ~region, random)
    inpaint(portrait.picture, on_body, portrait.select(*(part for part, _ in behind)) & ~region, random)
    portrait.parts[region] = parts[region]


def inpaint(picture: Image, hole: Bitmap, source: Bitmap, random: np.random.Generator) -> None:
    """Fill a hole in place, with the colours round it and the texture beside it. Both come from `source` only."""
    left, top, width, height = cv2.boundingRect(hole.view(np.uint8))
    if not width:
        return
    reach = _CONTEXT_PIXELS
    window = (
        slice(max(top - reach // 2, 0), top + height + reach // 2),
        slice(max(left - 2 * reach, 0), left + width + 2 * reach),
    )
    hole, source, pixels = hole[window], source[window], picture[window].astype(np.float32)
    if not source.any():
        source = ~hole
    colours = _spread_colours(pixels, source, int(random.integers(2, 4)))
    texture = pixels - colours
    unfilled = hole.copy()
    # Grounds and walls change least from side to side, so texture is taken mostly from the same rows.
    for dy, dx in (random.uniform(-1, 1, (_TEXTURE_SHIFTS, 2)) * (3, 2 * reach)).astype(int).tolist():
        rows, columns = np.nonzero(unfilled & np.roll(source, (dy, dx), (0, 1)))
        colours[rows, columns] += texture[(rows - dy) % hole.shape[0], (columns - dx) % hole.shape[1]]
        unfilled[rows, columns] = False
    opacity = cv2.GaussianBlur(hole.astype(np.float32), (3, 3), 0.6)
    blend(picture, window, colours, np.maximum(opacity, hole))


def _spread_colours(pixels: Floats, known: Bitmap, detail_level: int) -> Floats:
    """Return a smooth picture that carries the known pixels' colours into the others, by an image pyramid."""
    weights = known.astype(np.float32)
    levels = [np.dstack([pixels * weights[..., None], weights])]
    while max(levels[-1].shape[:2]) > 1 or len(levels) <= detail_level:
        levels.append(cv2.pyrDown(levels[-1]))
    spread = levels[-1][..., :3] / (levels[-1][..., 3:] + 1e-6)
    for level in reversed(levels[detail_level:-1]):
        coarse = cv2.resize(spread, level.shape[1::-1])
        spread = (level[..., :3] + 0.05 * coarse) / (level[..., 3:] + 0.05)
    return np.asarray(cv2.resize(spread, pixels.shape[1::-1]))


def shade(colour: Floats, offset: Floats, gloss: float, random: np.random.Generator) -> Floats:
    """Return the colours of a lit cylinder. `offset` runs from -1 to 1 across it."""
    light = random.uniform(-0.6, 0.6)
    flatness = random.uniform(0.55, 0.85)
    brightness = flatness + (1.08 - flatness) * np.sqrt(np.maximum(1 - offset**2, 0)) + 0.25 * light * offset
    brightness = brightness + 0.02 * random.standard_normal(offset.shape, np.float32)
    shine = 150 * gloss * np.exp(-(((offset - light) / 0.25) ** 2))
    return np.asarray(brightness[..., None] * colour.astype(np.float32) + shine[..., None])


def paint_rod(
    portrait: Portrait, rod: Rod, colour: Floats, gloss: float, random: np.random.Generator, *, part: int | None = None
) -> None:
    """Paint a rod in, and give its pixels to `part` unless that is None."""
    window, x, y = rod.find_window(portrait.parts.shape)
    if not (x.size and y.size):
        return
    distance, radius = rod.measure_distance(x, y)
    opacity = ((radius - distance) / 1.3 + 0.5).clip(0, 1)
    offset = np.copysign(np.minimum(distance / radius, 1), rod.project(x, y)[1])
    blend(portrait.picture, window, shade(colour * measure_light(portrait.picture), offset, gloss, random), opacity)
    if part is not None:
        portrait.parts[window][opacity > 0.4] = part
