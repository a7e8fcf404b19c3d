"""Give a photographed person a limb difference, or take their prosthesis off, and change their labels to match."""

from collections.abc import Sequence

import cv2
import numpy as np

from limbwise.arrays import Bitmap, Floats
from limbwise.core.anatomy import BLADE, Level
from limbwise.core.skeleton import Limb
from limbwise.models.synthetic import decoys
from limbwise.models.synthetic.cutouts import Cutout, fit_cutout
from limbwise.models.synthetic.drawn_devices import METALS, choose_liner_colour, design_prosthesis
from limbwise.models.synthetic.portrait import BACKGROUND, DEVICE, LOWER, TRUNK, UPPER, Portrait
from limbwise.models.synthetic.residual_limbs import Cut, Finish, end_limb
from limbwise.models.synthetic.retouching import blend, measure_light, paint_rod
from limbwise.models.synthetic.rods import Coordinates, Rod, cover

_LEG_CHANCE = 0.6
_PROSTHESIS_CHANCE = 0.5
_DRAWN_CHANCE = 0.1
"""Even with real prostheses at hand, some are drawn, since no hook was photographed."""
_SECOND_LIMB_CHANCE = 0.25
_OWN_SHOE_CHANCE = 0.45
_CRUTCHES_CHANCE = 0.5
_FINISHES = (Finish.OWN, Finish.PINNED, Finish.SKIN, Finish.LINER)
_FINISH_CHANCES = (0.42, 0.13, 0.3, 0.15)
_MIN_SEGMENT_PIXELS = 12
_MAX_OVERLAP = 0.35


def add_limb_difference(portrait: Portrait, cutouts: Sequence[Cutout], random: np.random.Generator) -> bool:
    """Shorten one limb or two, in place. Return False, with nothing changed, if none is seen clearly enough."""
    legs_first = random.random() < _LEG_CHANCE
    limbs = sorted(Limb, key=lambda limb: (limb.is_arm == legs_first) + random.random())
    wanted = 1 + (random.random() < _SECOND_LIMB_CHANCE)
    wears = random.random() < _PROSTHESIS_CHANCE
    before = _measure_extent(portrait)
    done = 0
    for limb in limbs:
        if done < wanted and _is_clear(portrait, limb):
            suitable = [cutout for cutout in cutouts if cutout.is_arm == limb.is_arm]
            if not wears:
                done += _shorten(portrait, limb, random)
            elif suitable and random.random() > _DRAWN_CHANCE:
                done += _fit_real_prosthesis(portrait, limb, suitable[random.integers(len(suitable))], random)
            else:
                done += _fit_drawn_prosthesis(portrait, limb, random)
    if done:
        _finish_edit(portrait, before, random)
    return done > 0


def take_off_prostheses(portrait: Portrait, random: np.random.Generator) -> bool:
    """Show a wearer without their prostheses, in place. Return whether any came off."""
    before = _measure_extent(portrait)
    done = False
    for limb in list(portrait.kinds):
        index = int(portrait.levels[limb] is Level.BELOW)
        segment = portrait.find_segment(limb, index) if portrait.height else None
        end = portrait.points.get(limb.ends[index])
        rows, columns = np.nonzero(portrait.parts == DEVICE[limb])
        if not segment or end is None or not len(rows) or segment.length < 2 * segment.first_radius:
            continue
        fraction = float(np.clip((end - segment.start) @ segment.direction / segment.length, 0.3, 0.95))
        along, across = segment.project(columns, rows)
        near = along[np.abs(across) < segment.first_radius]
        socket_top = max(float(near.min()) / segment.length - 0.03, 0) if len(near) else 1
        finish = _choose_finish(random)
        if socket_top < fraction:
            finish = Finish.SKIN if random.random() < 0.65 else Finish.LINER
        place = end_limb(portrait, Cut(limb, index, fraction), finish, random, covered_from=socket_top)
        if place is not None:
            portrait.parts[portrait.parts == DEVICE[limb]] = (UPPER, LOWER)[index][limb]
            _relabel(portrait, limb, index, place)
            done = True
    if done:
        _finish_edit(portrait, before, random)
    return done


def add_decoys(portrait: Portrait, random: np.random.Generator) -> None:
    """Retouch someone in ways that leave their limbs as they are."""
    if not portrait.height:
        return
    first, second = (list(Limb)[index] for index in random.integers(len(Limb), size=2))
    decoys.smudge(portrait, first, random)
    if random.random() < 0.35:
        decoys.add_sleeve(portrait, second, random)
    if random.random() < 0.3:
        decoys.add_crutches(portrait, random)


def _is_clear(portrait: Portrait, limb: Limb) -> bool:
    """Say whether the limb is whole, long enough in the picture, and mostly apart from the other limbs."""
    if limb in portrait.levels or not portrait.height or portrait.hidden.intersection(limb.joints[1:]):
        return False
    upper, lower = portrait.find_segment(limb, 0), portrait.find_segment(limb, 1)
    if not (upper and lower):
        return False
    if min(upper.length, lower.length) < max(_MIN_SEGMENT_PIXELS, 0.08 * portrait.height):
        return False
    shape = portrait.parts.shape
    pixels = cover([lower], shape)
    ignored = (UPPER[limb], LOWER[limb], TRUNK) if limb.is_arm else (UPPER[limb], LOWER[limb])
    others = cover((rod for part, rod in portrait.list_rods() if part not in ignored), shape)
    area = np.count_nonzero(pixels)
    is_outlined = np.count_nonzero(portrait.parts[pixels]) > 0.5 * area
    return bool(is_outlined and np.count_nonzero(others[pixels]) < _MAX_OVERLAP * area)


def _choose_finish(random: np.random.Generator) -> Finish:
    return _FINISHES[random.choice(len(_FINISHES), p=_FINISH_CHANCES)]


def _choose_cut(limb: Limb, random: np.random.Generator) -> Cut:
    if random.random() < 0.52:
        return Cut(limb, 0, random.uniform(0.35, 0.95))
    return Cut(limb, 1, random.uniform(0.25, 0.9 if limb.is_arm else 0.75))


def _shorten(portrait: Portrait, limb: Limb, random: np.random.Generator) -> bool:
    cut = _choose_cut(limb, random)
    end = end_limb(portrait, cut, _choose_finish(random), random)
    if end is not None:
        _relabel(portrait, limb, cut.segment, end)
    return end is not None


def _fit_real_prosthesis(portrait: Portrait, limb: Limb, cutout: Cutout, random: np.random.Generator) -> bool:
    upper, lower = portrait.find_segment(limb, 0), portrait.find_segment(limb, 1)
    assert upper
    assert lower
    fitting = fit_cutout(cutout, portrait, limb, random)
    opacity, points = fitting.opacity, dict(fitting.points)
    rows, columns = np.nonzero(opacity > 0.5)
    if len(rows) < _MIN_SEGMENT_PIXELS:
        return False

    index = int(cutout.level is Level.BELOW)
    cut = _find_socket(cutout.level, (upper, lower), limb, columns, rows)
    # No prosthesis above the elbow was photographed, so a real forearm is hung from a drawn socket.
    has_drawn_socket = limb.is_arm and random.random() < 0.2
    if has_drawn_socket:
        index, cut = 0, Cut(limb, 0, random.uniform(0.5, 0.8))
        points["end"] = upper.at(cut.fraction)

    shoe = None
    if cutout.kind == "foot" and random.random() < _OWN_SHOE_CHANCE:
        y, x = np.ogrid[: opacity.shape[0], : opacity.shape[1]]
        along = lower.project(x, y)[0] / lower.length
        shoe = (along > 0.95) & cover([lower.part(1, 1.1).widened(5)], opacity.shape)
        opacity = opacity * (along < 1)
        points = {"end": points["end"], **_find_foot(portrait, limb)}
    shoe_pixels = None if shoe is None else shoe & (portrait.parts == LOWER[limb])
    in_front = _find_pixels_in_front(portrait, limb)
    limb_end = end_limb(portrait, cut, Finish.OWN, random, spared=shoe)
    if limb_end is None:
        return False

    # Where the wearer's clothes hid the top of the prosthesis, a tube bridges the gap.
    nearest = np.argmin((columns - limb_end[0]) ** 2 + (rows - limb_end[1]) ** 2)
    tube_radius = 0.011 * portrait.height
    tube = Rod(limb_end, np.array([columns[nearest], rows[nearest]], float), tube_radius, tube_radius)
    if tube.length > 2:
        paint_rod(portrait, tube, np.array(METALS[random.integers(len(METALS))], float), 0.7, random, part=DEVICE[limb])
    if has_drawn_socket:
        colour = choose_liner_colour(random)
        for rod in (upper.part(cut.fraction - 0.25, 0.95).widened(0.9), lower.part(0, 0.5).widened(0.7)):
            paint_rod(portrait, rod, colour, 0.5, random, part=DEVICE[limb])
    opacity = opacity * ~in_front
    left, top, width, height = cv2.boundingRect((opacity > 0).view(np.uint8))
    window = slice(top, top + height), slice(left, left + width)
    light = (1 + measure_light(portrait.picture)) / 2
    blend(portrait.picture, window, fitting.colours[window] * light, opacity[window])
    portrait.parts[opacity > 0.4] = DEVICE[limb]
    if shoe_pixels is not None:
        portrait.parts[shoe_pixels] = DEVICE[limb]
    _relabel(portrait, limb, index, points.pop("end"))
    _label_prosthesis(portrait, limb, cutout.kind, lower, points)
    return True


def _find_socket(level: Level, segments: tuple[Rod, Rod], limb: Limb, x: Coordinates, y: Coordinates) -> Cut:
    """Return the place on a limb that lies a little inside the top of a prosthesis with these pixels."""
    upper, lower = segments
    if level is Level.ABOVE:
        along, across = upper.project(x, y)
        top = along[np.abs(across) < upper.last_radius].min(initial=2 * upper.length) / upper.length
        if top < 1:
            return Cut(limb, 0, float(np.clip(top + 0.15, 0.4, 1.05)))
    return Cut(limb, 1, float(np.clip(lower.project(x, y)[0].min() / lower.length + 0.2, 0.2, 0.75)))


def _fit_drawn_prosthesis(portrait: Portrait, limb: Limb, random: np.random.Generator) -> bool:
    cut = _choose_cut(limb, random)
    cut = Cut(limb, cut.segment, min(cut.fraction, 0.75))
    segment, lower = portrait.find_segment(limb, cut.segment), portrait.find_segment(limb, 1)
    assert segment
    assert lower
    end = end_limb(portrait, cut, Finish.OWN, random)
    if end is None:
        return False
    radius = segment.radius(cut.fraction)
    residual = Rod(segment.start, end - 0.7 * radius * segment.direction, segment.first_radius, radius)
    joints = [lower.start, lower.stop][cut.segment :]
    design = design_prosthesis(residual, joints, portrait.height, limb, random)
    for piece in design.pieces:
        paint_rod(portrait, piece.rod, piece.colour, piece.gloss, random, part=DEVICE[limb])
    _relabel(portrait, limb, cut.segment, end)
    _label_prosthesis(portrait, limb, design.kind, lower, {"tip": design.tip})
    return True


def _find_foot(portrait: Portrait, limb: Limb) -> dict[str, Floats]:
    names = {"heel": f"{limb.side}_heel", "toe": f"{limb.side}_toe", "tip": f"{limb.side}_toe"}
    return {role: portrait.points[name] for role, name in names.items() if name in portrait.points}


def _find_pixels_in_front(portrait: Portrait, limb: Limb) -> Bitmap:
    """Return what hides a prosthesis on this limb: the other limbs, if it is a leg."""
    if limb.is_arm:
        return np.zeros(portrait.parts.shape, bool)
    return ~portrait.select(BACKGROUND, TRUNK, UPPER[limb], LOWER[limb])


def _relabel(portrait: Portrait, limb: Limb, segment: int, end: Floats) -> None:
    """Label the limb as ending bare at `end`, on its upper segment (0) or its lower one (1)."""
    for name in (*limb.joints[segment + 1 :], *limb.ends, *limb.extra_points):
        portrait.points.pop(name, None)
        portrait.hidden.discard(name)
    portrait.points[limb.ends[segment]] = end
    portrait.levels[limb] = (Level.ABOVE, Level.BELOW)[segment]
    portrait.kinds.pop(limb, None)


def _label_prosthesis(portrait: Portrait, limb: Limb, kind: str, lower: Rod, points: dict[str, Floats]) -> None:
    middle, far = limb.device_joints.values()
    is_above = portrait.levels[limb] is Level.ABOVE
    portrait.kinds[limb] = kind
    portrait.hidden.add(limb.ends[not is_above])
    if is_above:
        portrait.points[middle] = lower.start
    if kind != BLADE:
        portrait.points[far] = lower.stop
    for role, place in points.items():
        portrait.points[limb.device_tip if role == "tip" else f"{limb.side}_{role}"] = place


def _measure_extent(portrait: Portrait) -> Floats:
    left, top, width, height = cv2.boundingRect(portrait.parts)
    return np.array([left, top, left + width, top + height], float)


def _finish_edit(portrait: Portrait, before: Floats, random: np.random.Generator) -> None:
    """Move each side of the box as far as the person's own has moved, or the box would give the edit away."""
    left, top, right, bottom = (portrait.box + _measure_extent(portrait) - before).tolist()
    if min(right - left, bottom - top) > _MIN_SEGMENT_PIXELS:
        portrait.box = left, top, right, bottom
    has_bare_leg = any(not limb.is_arm and limb not in portrait.kinds for limb in portrait.levels)
    if has_bare_leg and random.random() < _CRUTCHES_CHANCE:
        decoys.add_crutches(portrait, random)
