"""Cut real prostheses out of their wearers' photographs, and fit them to other people."""

from dataclasses import dataclass

import cv2
import numpy as np

from limbwise.arrays import Floats, Image
from limbwise.core.anatomy import BLADE, Level
from limbwise.core.skeleton import Limb
from limbwise.models.synthetic.drawn_devices import SKINS
from limbwise.models.synthetic.portrait import DEVICE, Portrait
from limbwise.models.synthetic.rods import Rod

_LENGTH_PIXELS = 110
"""A cutout is stored with its lower segment this long, which is about the most that it is shown at."""
_MIN_LENGTH_PIXELS = 35
_MAX_AREA = 0.5
"""In squares of the lower segment's length. A larger mask is foreshortened, or has taken in something else."""


@dataclass(frozen=True)
class Cutout:
    """A prosthesis alone. Its places are in the pixels of `picture`."""

    picture: Image
    """Height x width x RGBA."""
    is_arm: bool
    level: Level
    kind: str
    upper: Rod
    lower: Rod
    """From the knee or elbow to the ankle, the wrist or a blade's tip."""
    points: dict[str, Floats]
    """Those of "end", "tip", "heel" and "toe" that are labelled."""
    forward: float
    """Positive if the toes point along the lower rod's normal."""


@dataclass(frozen=True)
class Fitting:
    """A cutout as it lies on another person."""

    colours: Floats
    opacity: Floats
    """Both have the size of that person's picture."""
    points: dict[str, Floats]


def cut_out(portrait: Portrait, limb: Limb) -> Cutout | None:
    """Return the limb's prosthesis, if all its length can be seen."""
    level = portrait.levels[limb]
    end_name = limb.ends[level is Level.BELOW]
    root, middle, far = portrait.find_joints(limb)
    end = portrait.points.get(end_name)
    if middle is None or far is None or end is None or limb.device_tip not in portrait.points:
        return None
    mask = portrait.parts == DEVICE[limb]
    lower = Rod(middle, far, 1, 1)
    if lower.length < _MIN_LENGTH_PIXELS or not 0.03 < mask.sum() / lower.length**2 < _MAX_AREA:
        return None
    rows, columns = np.nonzero(mask)
    seen = np.histogram(lower.project(columns, rows)[0] / lower.length, 8, (0.5, 0.95))[0]
    if not seen.all():
        return None

    left, top, width, height = cv2.boundingRect(mask.view(np.uint8))
    scale = _LENGTH_PIXELS / lower.length
    opacity = cv2.GaussianBlur(mask.astype(np.float32), (0, 0), 0.8)
    # The outline is drawn in a little, since its edge holds the old background.
    pixels = np.dstack([portrait.picture, ((opacity - 0.4) / 0.5 * 255).clip(0, 255).astype(np.uint8)])
    pixels = cv2.resize(pixels[top : top + height, left : left + width], None, fx=scale, fy=scale, interpolation=3)

    def move(place: Floats) -> Floats:
        return (place - (left, top) + 0.5) * scale - 0.5

    names = {"end": end_name, "tip": limb.device_tip}
    if not limb.is_arm:
        names |= {"heel": f"{limb.side}_heel", "toe": f"{limb.side}_toe"}
    points = {role: move(portrait.points[name]) for role, name in names.items() if name in portrait.points}
    lower = Rod(move(middle), move(far), 1, 1)
    upper = Rod(move(root if root is not None else end), move(middle), 1, 1)
    if portrait.kinds[limb] == BLADE:
        forward = -float(Rod(middle, far, 1, 1).project(columns, rows)[1].mean())  # A blade bows backwards.
    else:
        forward = float((points["tip"] - lower.stop) @ lower.normal)
    return Cutout(pixels.astype(np.uint8), limb.is_arm, level, portrait.kinds[limb], upper, lower, points, forward)


def fit_cutout(cutout: Cutout, portrait: Portrait, limb: Limb, random: np.random.Generator) -> Fitting:
    """Bend, turn and scale a cutout so that it lies along a whole limb."""
    upper, lower = portrait.find_segment(limb, 0), portrait.find_segment(limb, 1)
    assert upper
    assert lower
    toe = None if limb.is_arm else portrait.points.get(f"{limb.side}_toe")
    forward = float((lower.start - upper.start if toe is None else toe - lower.stop) @ lower.normal)
    mirror = -1 if forward * cutout.forward < 0 else 1
    if cutout.kind == BLADE:
        lower = lower.part(0, random.uniform(1.1, 1.3))
    scale = lower.length / cutout.lower.length
    usual_scale = portrait.height * (0.15 if limb.is_arm else 0.24) / cutout.lower.length
    breadth = float(np.clip(usual_scale, scale, 1.4 * scale)) * random.uniform(0.9, 1.25)

    pixels = _recolour(cutout.picture, random)
    if scale < 0.8:
        pixels = np.asarray(cv2.GaussianBlur(pixels, (0, 0), 0.4 / scale))
    lower_map = _map_rod(cutout.lower, lower, 0, scale, mirror * breadth)
    pieces = [(pixels, lower_map)]
    end_map = lower_map
    if cutout.level is Level.ABOVE:
        y, x = np.ogrid[: pixels.shape[0], : pixels.shape[1]]
        nearer_upper = cutout.lower.measure_distance(x, y)[0] - cutout.upper.measure_distance(x, y)[0]
        reach = float(np.hypot(*(cutout.points["end"] - cutout.upper.stop))) + 1e-6
        upper_scale = min(scale, 0.6 * upper.length / reach)
        end_map = _map_rod(cutout.upper, upper, 1, upper_scale, mirror * breadth)
        pieces = [
            (pixels * (nearer_upper < 3)[..., None], lower_map),
            (pixels * (nearer_upper > 0)[..., None], end_map),
        ]

    layers = [cv2.warpAffine(piece, matrix, portrait.parts.shape[::-1]) for piece, matrix in pieces]
    layer = layers[0] if len(layers) == 1 else np.where(layers[0][..., 3:] > layers[1][..., 3:], *layers)
    opacity = np.asarray(layer[..., 3], np.float32)
    points = {role: (end_map if role == "end" else lower_map) @ (*place, 1) for role, place in cutout.points.items()}
    return Fitting(layer[..., :3] / np.maximum(opacity, 1e-3)[..., None], opacity, points)


def _map_rod(source: Rod, target: Rod, fraction: float, along: float, across: float) -> Floats:
    """Return the 2 x 3 map that turns `source` along `target`, scales it, and joins the two at `fraction`."""
    linear = along * np.outer(target.direction, source.direction) + across * np.outer(target.normal, source.normal)
    return np.column_stack([linear, target.at(fraction) - linear @ source.at(fraction)])


def _recolour(picture: Image, random: np.random.Generator) -> Floats:
    """Return the colours, changed at random and multiplied by the opacity, with the opacity from 0 to 1."""
    colours = picture[..., :3].astype(np.float32)
    opacity = picture[..., 3:].astype(np.float32) / 255
    grey = colours.mean(-1, keepdims=True)
    relief = grey - (grey * opacity).sum() / opacity.sum()
    chance = random.random()
    if chance < 0.15:
        colours = colours[..., random.permutation(3)]
    elif chance < 0.25:
        colours = np.array(SKINS[random.integers(len(SKINS))]) + 0.5 * relief
    elif chance < 0.4:
        colours = random.uniform(40, 225) + random.normal(0, 14, 3) + 0.8 * relief
    colours = (colours * random.uniform(0.75, 1.2)).clip(0, 255)
    return np.dstack([colours * opacity, opacity]).astype(np.float32)
