"""Drawn prostheses: a socket, tubes, joints, and a foot, blade, hand or hook."""

import itertools
from dataclasses import dataclass

import numpy as np

from limbwise.arrays import Floats
from limbwise.models.synthetic.shapes import Rod

_CARBON, _WHITE, _GREY = (28, 28, 32), (225, 225, 222), (105, 108, 114)
_METALS = ((170, 174, 182), (120, 124, 132), _CARBON, (40, 70, 160))
_SKINS = ((232, 190, 165), (205, 155, 120), (160, 110, 78), (98, 64, 46))


@dataclass(frozen=True)
class Piece:
    """One coloured rod of a drawn prosthesis."""

    rod: Rod
    colour: Floats
    gloss: float


@dataclass(frozen=True)
class Device:
    """A drawn prosthesis."""

    pieces: list[Piece]
    has_far_joint: bool
    """A running blade has no ankle."""


def covering_colour(random: np.random.Generator) -> Floats:
    """Return a colour for a socket or a liner."""
    choices = (_CARBON, _CARBON, _WHITE, _GREY, _SKINS[random.integers(len(_SKINS))], random.uniform(20, 220, 3))
    return np.asarray(np.multiply(choices[random.integers(len(choices))], random.uniform(0.85, 1.1)))


def prosthesis(residual: Rod, joints: list[Floats], height: float, is_arm: bool, random: np.random.Generator) -> Device:
    """Design one that fits over `residual`, whose cap is the limb's end, and has its joints at these places."""
    metal, shell = np.array(_METALS[random.integers(len(_METALS))], float), covering_colour(random)
    tube, radius = height * random.uniform(0.008, 0.013), residual.last_radius
    socket = residual.part(random.uniform(0.05, 0.5), 1).widened(random.uniform(1, 1.2))
    foot_of_socket = socket.stop + residual.direction * socket.last_radius
    path = [foot_of_socket, *joints]
    blade = not is_arm and random.random() < 0.25

    pieces = []
    for index, (start, stop) in enumerate(itertools.pairwise(path), 1):
        shaft, lowest = Rod(start, stop, tube, tube), index == len(joints)
        if lowest and blade:
            pieces += _blade(shaft, height, random)
            continue
        pieces.append(Piece(shaft, metal, 0.8))
        for share in (0, *random.uniform(0.2, 0.95, random.integers(1, 3))):
            collar = shaft.part(share, share + 0.04).widened(random.uniform(1.3, 1.8))
            pieces.append(Piece(collar, metal * random.uniform(0.5, 1.3), 1))
        if lowest and (len(joints) > 1 or is_arm) and random.random() < 0.7:
            housing = Rod(start, shaft.at(random.uniform(0.45, 0.85)), 0.75 * radius, 1.5 * tube)
            pieces.append(Piece(housing, covering_colour(random), 0.6))
    for joint in joints[:-1]:
        pieces.append(Piece(Rod(joint, joint, 2.3 * tube, 2.3 * tube), metal, 1))
        pieces.append(Piece(Rod(joint, joint, tube, tube), np.array(_CARBON, float), 0.3))
    if not blade:
        last = Rod(path[-2] if len(joints) > 1 else residual.start, path[-1], tube, tube)
        pieces += _hand(last, height, metal, random) if is_arm else _foot(last, height, random)
    pieces.append(Piece(socket, shell, random.uniform(0.1, 0.8)))
    pieces.append(Piece(Rod(socket.stop, foot_of_socket, socket.last_radius, 1.8 * tube), shell, 0.4))
    return Device(pieces, not blade)


def _across(rod: Rod, random: np.random.Generator) -> Floats:
    return np.asarray(rod.direction[::-1] * (1, -1) * random.choice([-1, 1]))


def _foot(shank: Rod, height: float, random: np.random.Generator) -> list[Piece]:
    forward = _across(shank, random) * height * random.uniform(0.02, 0.1)
    sole = shank.stop + 0.028 * height * shank.direction
    colour, size = covering_colour(random), height * random.uniform(0.012, 0.023)
    return [
        Piece(Rod(shank.stop, sole + 0.4 * forward, 0.8 * size, size), colour, 0.1),
        Piece(Rod(sole - 0.2 * forward, sole + forward, size, 0.7 * size), colour, 0.1),
    ]


def _blade(shank: Rod, height: float, random: np.random.Generator) -> list[Piece]:
    back = _across(shank, random) * height * random.uniform(0.03, 0.11)
    toe = shank.stop + 0.05 * height * shank.direction - 0.5 * back
    corners = np.array([shank.start, shank.at(0.3) + back, shank.at(0.9) + back, toe])
    share = np.linspace(0, 1, 9)[:, None]
    curve = np.hstack([(1 - share) ** 3, 3 * share * (1 - share) ** 2, 3 * share**2 * (1 - share), share**3]) @ corners
    size = height * random.uniform(0.007, 0.014)
    return [Piece(Rod(a, b, size, size), np.array(_CARBON, float), 0.3) for a, b in itertools.pairwise(curve)]


def _hand(forearm: Rod, height: float, metal: Floats, random: np.random.Generator) -> list[Piece]:
    wrist, onward, aside = forearm.stop, forearm.direction * height, _across(forearm, random) * height
    thin = 0.005 * height
    if random.random() < 0.4:
        hook = [
            wrist,
            wrist + 0.05 * onward,
            wrist + 0.075 * onward + 0.012 * aside,
            wrist + 0.06 * onward + 0.03 * aside,
        ]
        return [Piece(Rod(a, b, thin, thin), metal, 1) for a, b in itertools.pairwise(hook)]
    colour, palm = covering_colour(random), wrist + 0.035 * onward
    fingers = [Rod(palm + k * aside, palm + 0.05 * onward + 1.5 * k * aside, thin, thin) for k in (-0.014, 0, 0.014)]
    return [Piece(rod, colour, 0.4) for rod in (Rod(wrist, palm, 0.014 * height, 0.02 * height), *fingers)]
