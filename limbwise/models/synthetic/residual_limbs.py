"""Shorten a limb in a photograph, and end it in its own skin or cloth, in borrowed skin, or in a liner."""

from dataclasses import dataclass
from enum import Enum, auto

import cv2
import numpy as np

from limbwise.arrays import Bitmap, Floats, Image
from limbwise.core.skeleton import Limb
from limbwise.models.synthetic.drawn_devices import SKINS, choose_liner_colour
from limbwise.models.synthetic.portrait import BACKGROUND, DEVICE, LOWER, TRUNK, UPPER, Portrait
from limbwise.models.synthetic.retouching import blend, grow, measure_light, paint_out, shade
from limbwise.models.synthetic.rods import Rod, cover

_SKIN_IN_YCRCB = ((50, 136, 85), (245, 172, 126))
_MIN_SKIN_FRACTION = 0.75


class Finish(Enum):
    """What a residual limb ends in."""

    OWN = auto()
    """The limb's own skin or sleeve, drawn in to a rounded end."""
    PINNED = auto()
    """Its own cloth, folded to a square end."""
    SKIN = auto()
    LINER = auto()


@dataclass(frozen=True)
class Cut:
    """A place on a limb: `fraction` of the way along its upper segment (0) or its lower one (1)."""

    limb: Limb
    segment: int
    fraction: float


def remove_beyond(portrait: Portrait, cut: Cut, random: np.random.Generator, spared: Bitmap | None = None) -> None:
    """Paint out the limb, with any prosthesis, from the cut outwards."""
    limb, shape = cut.limb, portrait.parts.shape
    segment = portrait.find_segment(limb, cut.segment)
    assert segment
    own = (UPPER[limb], LOWER[limb], DEVICE[limb])
    behind = [(part, rod) for part, rod in portrait.list_rods() if part not in own]
    upper = portrait.find_segment(limb, 0)
    if cut.segment and upper:
        behind.append((UPPER[limb], upper.part(0, 0.8)))

    # The parts are rough where a limb crosses the trunk, so there its rods are painted out too.
    outer = [portrait.find_extremity(limb), None if cut.segment else portrait.find_segment(limb, 1)]
    outer_pixels = cover((rod.widened(1.3) for rod in outer if rod), shape)
    crossing = outer_pixels | cover([segment.part(cut.fraction, 1).widened(1.3)], shape)
    pixels = portrait.select(*own[cut.segment :]) | (
        crossing & (portrait.parts == TRUNK) & (limb not in portrait.kinds)
    )
    margin = 2 + round(portrait.height / 300)
    region = pixels | (grow(pixels, margin) & portrait.select(BACKGROUND, TRUNK))

    rows, columns = np.nonzero(region)
    along, across = segment.project(columns, rows)
    is_before = along < cut.fraction * segment.length - 0.15 * across**2 / segment.last_radius
    is_kept = is_before & (np.abs(across) < 2.2 * segment.first_radius) & ~outer_pixels[rows, columns]
    region[rows[is_kept], columns[is_kept]] = False
    paint_out(portrait, region if spared is None else region & ~spared, behind, random)


def measure_section(portrait: Portrait, cut: Cut) -> tuple[float, float] | None:
    """Return how far the limb's middle lies beside its axis at the cut, and its radius. None if it is hidden there."""
    segment = portrait.find_segment(cut.limb, cut.segment)
    assert segment
    usual = segment.radius(cut.fraction)
    offsets = np.linspace(-1.8, 1.8, 25) * usual
    places = segment.at(cut.fraction) + offsets[:, None] * segment.normal
    columns, rows = np.clip(places.round().astype(int), 0, np.array(portrait.parts.shape[::-1]) - 1).T
    parts = portrait.parts[rows, columns]
    on_limb = offsets[(parts >= UPPER[cut.limb]) & (parts <= DEVICE[cut.limb])]
    if len(on_limb) < 6:
        return None
    return float(on_limb.mean()), len(on_limb) * float(offsets[1] - offsets[0]) / 2


def end_limb(
    portrait: Portrait,
    end: Cut,
    finish: Finish,
    random: np.random.Generator,
    *,
    covered_from: float = 1,
    spared: Bitmap | None = None,
) -> Floats | None:
    """Make the limb end here, and return the place. If it is hidden there, change nothing and return None.

    A skin or liner reaches up at least to the fraction `covered_from`, so that it can take a socket's place.
    """
    segment = portrait.find_segment(end.limb, end.segment)
    section = measure_section(portrait, Cut(end.limb, end.segment, max(end.fraction - 0.15, 0.1)))
    if segment is None or section is None:
        return None
    offset, radius = section
    length = end.fraction * segment.length
    is_covered = finish in (Finish.SKIN, Finish.LINER)
    if is_covered:
        radius = min(radius * random.uniform(0.8, 1), 1.1 * segment.radius(end.fraction))
    cap = min(radius * (random.uniform(0.5, 1) if finish is Finish.PINNED else random.uniform(1, 2.4)), 0.7 * length)
    start = length - cap
    if is_covered:
        highest = 0.15 * length if end.segment else 0.5 * length
        start = min(random.uniform(min(highest, start), start), covered_from * segment.length)

    axis = Rod(segment.start + offset * segment.normal, segment.stop + offset * segment.normal, radius, radius)
    window, x, y = axis.part(start / axis.length, end.fraction).widened(1.5).find_window(portrait.parts.shape)
    if not (x.size and y.size):
        return None
    along, across = axis.project(x, y)
    squareness = random.uniform(4, 8) if finish is Finish.PINNED else random.uniform(1.7, 2.8)
    into_cap = ((along - (length - cap)) / cap).clip(0, 1)
    narrowing = 1 - random.uniform(0, 0.2) * ((along - start) / (length - start)).clip(0, 1)
    width = radius * narrowing * (1 - into_cap**squareness) ** (1 / squareness)
    hem = start - 1.5 - 0.15 * across**2 / segment.last_radius
    opacity = ((width - np.abs(across)) / 1.3 + 0.4).clip(0, 1) * (along - hem).clip(0, 1) * (along < length)
    sideways = (across / np.maximum(width, 0.5)).clip(-1, 1)

    if finish is Finish.LINER:
        colour = choose_liner_colour(random) * measure_light(portrait.picture)
        colours = shade(colour, sideways, random.uniform(0, 0.15), random)
        wraps = np.sin((along + random.uniform(-0.6, 0.6) * across) * random.uniform(3, 12) / radius)
        colours = colours * (1 + random.uniform(0, 0.07) * wraps)[..., None]
    elif finish is Finish.SKIN:
        colours = _borrow_skin(portrait, (along - start) / (length - start), sideways, random)
    else:
        # Squeezing the limb's own pixels carries the shading of its edges round the end.
        colours = _sample(portrait.picture, axis, along, 0.85 * radius * sideways)
        if finish is Finish.PINNED:
            fold = length - random.uniform(0.8, 2) * radius + random.uniform(-0.5, 0.5) * across
            colours = colours * (1 - 0.4 * np.exp(-(((along - fold) / (0.15 * radius + 0.5)) ** 2)))[..., None]
    colours = colours * (1 - random.uniform(0, 0.35) * into_cap**3)[..., None]

    remove_beyond(portrait, Cut(end.limb, end.segment, start / segment.length), random, spared)
    blend(portrait.picture, window, colours, opacity)
    portrait.parts[window][opacity > 0.4] = (UPPER, LOWER)[end.segment][end.limb]
    return axis.at(end.fraction - 0.15 * radius / axis.length)


def _sample(picture: Image, rod: Rod, along: Floats, across: Floats) -> Floats:
    """Return the picture's colours at these distances along and beside a rod."""
    x, y = (
        (rod.start[axis] + along * rod.direction[axis] + across * rod.normal[axis]).astype(np.float32)
        for axis in (0, 1)
    )
    return cv2.remap(picture, x, y, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE).astype(np.float32)


def _borrow_skin(portrait: Portrait, along: Floats, sideways: Floats, random: np.random.Generator) -> Floats:
    """Return the skin of one of the person's bare limbs, or else a shaded skin colour. `along` runs from 0 to 1."""
    is_skin = cv2.inRange(cv2.cvtColor(portrait.picture, cv2.COLOR_RGB2YCrCb), *np.array(_SKIN_IN_YCRCB)) > 0
    is_skin &= portrait.parts != BACKGROUND
    limbs = [limb for limb in Limb if limb not in portrait.levels]
    for index in random.permutation(len(limbs)):
        if segment := portrait.find_segment(limbs[index], 1):
            rod = segment.part(0.05, 0.6)
            core = cover([rod.widened(0.6)], is_skin.shape)
            if is_skin[core].sum() > _MIN_SKIN_FRACTION * core.sum():
                colours = _sample(
                    portrait.picture, rod, along.clip(0, 1) * rod.length, 0.6 * rod.last_radius * sideways
                )
                return colours * (1.03 - 0.18 * sideways**2)[..., None]
    if is_skin.sum() > 0.01 * np.count_nonzero(portrait.parts):
        colour = portrait.picture[is_skin].mean(0) * random.uniform(0.95, 1.15)
    else:
        colour = np.array(SKINS[random.integers(len(SKINS))]) * measure_light(portrait.picture)
    return shade(colour, sideways, random.uniform(0, 0.12), random)
