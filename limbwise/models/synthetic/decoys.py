"""Retouching that removes no limb, so that a model cannot take the marks of retouching for a limb difference."""

import math
from dataclasses import replace

import numpy as np

from limbwise.core.skeleton import Limb
from limbwise.models.synthetic.drawn_devices import METALS, choose_liner_colour
from limbwise.models.synthetic.portrait import BACKGROUND, LOWER, TRUNK, UPPER, Portrait
from limbwise.models.synthetic.retouching import blend, grow, inpaint, measure_light, paint_rod, shade
from limbwise.models.synthetic.rods import Rod, cover


def smudge(portrait: Portrait, limb: Limb, random: np.random.Generator) -> None:
    """Paint out a limb's shape beside the limb, on the background and the trunk."""
    segment = portrait.find_segment(limb, int(random.integers(2)))
    if not segment:
        return
    angle = random.normal(0, 0.6)
    turn = np.array([[math.cos(angle), math.sin(angle)], [-math.sin(angle), math.cos(angle)]])
    start = segment.at(random.uniform(0.3, 1))
    swung = replace(segment, start=start, stop=start + (segment.stop - segment.start) @ turn * random.uniform(0.8, 1.6))
    region = cover([swung.widened(1.2, 2)], portrait.parts.shape)
    background = ~grow(portrait.parts != BACKGROUND, 1)
    inpaint(portrait.picture, region & background, background & ~region, random)
    if limb.is_arm:
        trunk = portrait.parts == TRUNK
        inpaint(portrait.picture, region & trunk, trunk & ~region, random)


def add_sleeve(portrait: Portrait, limb: Limb, random: np.random.Generator) -> None:
    """Put a sock, a support or a guard on a whole limb."""
    index = int(random.random() < 0.7)
    segment = portrait.find_segment(limb, index)
    if not segment or limb in portrait.levels:
        return
    window, x, y = segment.widened(1.8).find_window(portrait.parts.shape)
    if not (x.size and y.size):
        return
    along, across = segment.project(x, y)
    first = random.uniform(0, 0.6)
    is_covered = (along > first * segment.length) & (along < random.uniform(first + 0.25, 1.1) * segment.length)
    is_covered &= portrait.parts[window] == (UPPER, LOWER)[index][limb]
    colour = choose_liner_colour(random) * measure_light(portrait.picture)
    colours = shade(colour, (across / segment.first_radius).clip(-1, 1), random.uniform(0, 0.2), random)
    blend(portrait.picture, window, colours, is_covered * np.float32(random.uniform(0.8, 1)))


def add_crutches(portrait: Portrait, random: np.random.Generator) -> None:
    """Give someone who stands with their hands down a crutch in each hand."""
    ankles = [place for name, place in portrait.points.items() if name.endswith("ankle")]
    hips = [place for name, place in portrait.points.items() if name.endswith("hip")]
    if not (ankles and hips):
        return
    ground = max(y for _, y in ankles) + 0.04 * portrait.height
    colour = np.array(METALS[random.integers(len(METALS))], float)
    radius = portrait.height * random.uniform(0.005, 0.009)
    for limb in (Limb.LEFT_ARM, Limb.RIGHT_ARM):
        forearm = portrait.find_segment(limb, 1)
        if not forearm or limb in portrait.levels or not 0.3 < (ground - forearm.stop[1]) / portrait.height < 0.7:
            continue
        grip = forearm.at(1.2)
        outwards = np.sign(grip[0] - np.mean(hips, 0)[0]) * random.uniform(-0.03, 0.15) * portrait.height
        shaft = Rod(grip, np.array([grip[0] + outwards, ground]), radius, radius)
        for rod in (shaft, Rod(forearm.at(0.2), grip, radius, radius)):
            paint_rod(portrait, rod, colour, 0.7, random)
        paint_rod(portrait, shaft.part(0.96, 1).widened(1.6), np.full(3, 35.0), 0.1, random)
