"""Drawn prostheses, for when no real one is at hand: a socket, tubes, joints, and a foot, blade, hand or hook."""

import itertools
from dataclasses import dataclass

import numpy as np

from limbwise.arrays import Floats
from limbwise.core.anatomy import BLADE
from limbwise.core.skeleton import Limb
from limbwise.models.synthetic.rods import Rod

_CARBON = (28, 28, 32)
_WHITE = (225, 225, 222)
_GREY = (105, 108, 114)
METALS = ((170, 174, 182), (120, 124, 132), _CARBON, (40, 70, 160))
SKINS = ((232, 190, 165), (205, 155, 120), (160, 110, 78), (98, 64, 46))
_BLADE_CHANCE = 0.25
_HOOK_CHANCE = 0.6


@dataclass(frozen=True)
class Piece:
    """One rod of a drawn prosthesis. `gloss` runs from 0 to 1."""

    rod: Rod
    colour: Floats
    gloss: float


@dataclass(frozen=True)
class DrawnProsthesis:
    """A prosthesis that is ready to be painted."""

    pieces: list[Piece]
    """In the order in which they are painted."""
    kind: str
    tip: Floats


def choose_liner_colour(random: np.random.Generator) -> Floats:
    """Return a colour for a liner, a sleeve or a socket."""
    choices = (_CARBON, _WHITE, _WHITE, _GREY, SKINS[random.integers(len(SKINS))], random.uniform(20, 220, 3))
    return np.asarray(np.multiply(choices[random.integers(len(choices))], random.uniform(0.85, 1.1)))


def design_prosthesis(
    residual: Rod, joints: list[Floats], height: float, limb: Limb, random: np.random.Generator
) -> DrawnProsthesis:
    """Design one that fits over `residual` and has its joints at these places. `height` is the person's, in pixels."""
    if limb.is_arm:
        kind = "hook" if random.random() < _HOOK_CHANCE else "hand"
    else:
        kind = BLADE if random.random() < _BLADE_CHANCE else "foot"
    metal = np.array(METALS[random.integers(len(METALS))], float)
    shell = choose_liner_colour(random)
    tube = height * random.uniform(0.008, 0.013)
    socket = residual.part(random.uniform(0.05, 0.5), 1).widened(random.uniform(1, 1.2))
    socket_base = socket.stop + residual.direction * socket.last_radius
    shafts = [Rod(start, stop, tube, tube) for start, stop in itertools.pairwise([socket_base, *joints])]

    pieces = []
    for shaft in shafts[:-1] if kind == BLADE else shafts:
        pieces.append(Piece(shaft, metal, 0.8))
        for fraction in (0, *random.uniform(0.2, 0.95, random.integers(1, 3))):
            collar = shaft.part(fraction, fraction + 0.04).widened(random.uniform(1.3, 1.8))
            pieces.append(Piece(collar, metal * random.uniform(0.5, 1.3), 1))
    last = shafts[-1]
    if kind != BLADE and (len(joints) > 1 or limb.is_arm):
        housing = Rod(last.start, last.at(random.uniform(0.45, 0.85)), 0.75 * residual.last_radius, 1.5 * tube)
        pieces.append(Piece(housing, choose_liner_colour(random), 0.6))
    pieces += [Piece(Rod(joint, joint, 2.3 * tube, 2.3 * tube), metal, 1) for joint in joints[:-1]]
    pieces.append(Piece(socket, shell, random.uniform(0.1, 0.8)))
    pieces.append(Piece(Rod(socket.stop, socket_base, socket.last_radius, 1.8 * tube), shell, 0.4))

    draw = {BLADE: _draw_blade, "foot": _draw_foot, "hand": _draw_hand, "hook": _draw_hook}[kind]
    aside = last.normal * height * random.choice([-1, 1])
    pieces += draw(last, last.direction * height, aside, random)
    return DrawnProsthesis(pieces, kind, pieces[-1].rod.stop)


# Each takes the last shaft, and vectors of the person's height along it and to its side.
# Its last piece ends at the tip.


def _draw_foot(shank: Rod, onward: Floats, aside: Floats, random: np.random.Generator) -> list[Piece]:
    forward = aside * random.uniform(0.02, 0.1)
    sole = shank.stop + 0.028 * onward
    colour = choose_liner_colour(random)
    radius = float(np.hypot(*onward)) * random.uniform(0.012, 0.023)
    return [
        Piece(Rod(shank.stop, sole + 0.4 * forward, 0.8 * radius, radius), colour, 0.1),
        Piece(Rod(sole - 0.2 * forward, sole + forward, radius, 0.7 * radius), colour, 0.1),
    ]


def _draw_blade(shank: Rod, onward: Floats, aside: Floats, random: np.random.Generator) -> list[Piece]:
    back = aside * random.uniform(0.03, 0.11)
    toe = shank.stop + 0.05 * onward - 0.5 * back
    controls = np.array([shank.start, shank.at(0.3) + back, shank.at(0.9) + back, toe])
    t = np.linspace(0, 1, 7)[:, None]
    curve = np.hstack([(1 - t) ** 3, 3 * t * (1 - t) ** 2, 3 * t**2 * (1 - t), t**3]) @ controls
    rods = [Rod(start, stop, shank.first_radius, shank.first_radius) for start, stop in itertools.pairwise(curve)]
    return [Piece(rod, np.array(_CARBON, float), 0.3) for rod in rods]


def _draw_hook(forearm: Rod, onward: Floats, aside: Floats, random: np.random.Generator) -> list[Piece]:
    steps = ((0, 0), (0.05, 0), (0.075, 0.012), (0.06, random.uniform(0.02, 0.035)))
    curve = [forearm.stop + along * onward + across * aside for along, across in steps]
    radius = forearm.first_radius / 2
    rods = [Rod(start, stop, radius, radius) for start, stop in itertools.pairwise(curve)]
    return [Piece(rod, np.array(METALS[0], float), 1) for rod in rods]


def _draw_hand(forearm: Rod, onward: Floats, aside: Floats, random: np.random.Generator) -> list[Piece]:
    palm = forearm.stop + 0.035 * onward
    radius = forearm.first_radius / 2
    rods = [Rod(forearm.stop, palm, 3 * radius, 4 * radius)]
    rods += [Rod(palm + k * aside, palm + 0.05 * onward + 1.5 * k * aside, radius, radius) for k in (-0.014, 0.014, 0)]
    colour = choose_liner_colour(random)
    return [Piece(rod, colour, 0.4) for rod in rods]
