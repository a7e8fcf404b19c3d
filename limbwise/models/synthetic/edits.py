"""Shorten a photographed person's limbs, and make edits of the same kind that remove nothing."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from limbwise.arrays import Box, Floats
from limbwise.core.examples import Example
from limbwise.core.mask import Mask
from limbwise.core.skeleton import COCO_SKELETON, RULES_OUT, Limb
from limbwise.models.synthetic.painter import Painter
from limbwise.models.synthetic.prostheses import Device, covering_colour, prosthesis
from limbwise.models.synthetic.shapes import Figure, Rod, cover

SHORTEST, LONGEST = 0.25, 0.85
_PROSTHESIS_SHARE = 0.5
_SECOND_LIMB_SHARE = 0.4
_MOST_OVERLAP = 0.3
_ERASED_WIDTH = 1.7
"""Keypoints and our guess of a limb's width are both rough, so this much more is painted out."""


@dataclass(frozen=True)
class Site:
    """Where a limb is shortened: its upper segment (0) or its lower one (1)."""

    limb: Limb
    segment: int

    @property
    def end(self) -> str:
        return self.limb.ends[self.segment]


@dataclass(frozen=True)
class Edited:
    """A retouched example, with its shortened limbs and the masks of their drawn prostheses."""

    example: Example
    sites: list[Site]
    devices: dict[Limb, Mask] = field(default_factory=dict)


def for_training(example: Example, random: np.random.Generator, share: float) -> Example:
    """Shorten limbs in about this share of those who can take it. Half of the others get only the harmless edit."""
    if random.random() < share:
        return edit(example, random, 1 + (random.random() < _SECOND_LIMB_SHARE), int(random.random() < 0.4)).example
    return edit(example, random, 0, int(random.integers(1, 3))).example if random.random() < 0.5 else example


def edit(example: Example, random: np.random.Generator, limbs: int, decoys: int) -> Edited:
    """Shorten up to this many limbs, where they are clearly seen, and make this many edits that remove nothing."""
    figure, skeleton = Figure(example), example.skeleton
    if not figure.height or example.absent[skeleton.indices(COCO_SKELETON)].any():
        return Edited(example, [])
    painter = Painter(example.picture(), random)
    body = _Body(figure, painter)
    for _ in range(decoys):
        body.decoy()
    before, sites, devices = body.extent(), list[Site](), {}
    points, placed, absent = example.points.copy(), example.placed.copy(), example.absent.copy()
    candidates = [Site(limb, segment) for limb in Limb for segment in (0, 1)]
    # Legs are less often in the picture and clear of each other, so they are asked first more often.
    order = np.argsort(random.random(len(candidates)) * [1 if site.limb.is_arm else 0.6 for site in candidates])
    wears = random.random(limbs + 1) < _PROSTHESIS_SHARE
    for site in (candidates[index] for index in order):
        share, joints = (
            random.uniform(SHORTEST, LONGEST),
            skeleton.indices(site.limb.joints[site.segment + 1 :]),
        )
        free = len(sites) < limbs and all(site.limb is not done.limb for done in sites)
        if not (free and not example.occluded[joints].any() and body.can_shorten(site, share, wears[len(sites)])):
            continue
        end, device = body.shorten(site, share, wears[len(sites)])
        sites.append(site)
        row = skeleton.index(site.end)
        points[row], placed[row], absent[row] = end, True, False
        absent[skeleton.indices(RULES_OUT[site.end])] = True
        extras = skeleton.mask(site.limb.extra_points)  # A drawn prosthesis leaves them unlabelled.
        placed[extras], absent[extras] = False, device is None
        placed[joints] = device is not None
        if device:
            placed[joints[-1]] = device.has_far_joint
            devices[site.limb] = Mask.from_bitmap(cover([piece.rod for piece in device.pieces], painter.shape) > 0.5)
    picture, box = painter.picture(), _shrunk(example.box, before, body.extent())
    return Edited(
        replace(example, picture=lambda: picture, box=box, points=points, placed=placed, absent=absent), sites, devices
    )


class _Body:
    """The rods of a person, kept up to date as their picture is retouched."""

    def __init__(self, figure: Figure, painter: Painter) -> None:
        self._figure, self._painter, self._random = figure, painter, painter.random
        self._limbs = {limb: figure.limb(limb) for limb in Limb}

    def extent(self) -> Floats:
        rods = [*self._others(None), *self._figure.trunk()]
        discs = np.array([(*rod.at(share), rod.radius(share)) for rod in rods for share in (0, 1)])
        return np.concatenate([(discs[:, :2] - discs[:, 2:]).min(0), (discs[:, :2] + discs[:, 2:]).max(0)])

    def can_shorten(self, site: Site, share: float, wears: bool) -> bool:
        """Whatever is behind the removed part is made up, so it should be background, unless a device covers it."""
        segment = self._figure.segment(site.limb, site.segment)
        if not (segment and self._is_whole(site.limb)) or segment.length < max(12, 0.1 * self._figure.height):
            return False
        removed = self._cover(self._beyond(site, share))
        in_the_way = self._others(site.limb) + ([] if site.limb.is_arm and wears else self._figure.trunk())
        in_the_way += self._limbs[site.limb][:1] if site.segment else []
        return bool((removed * self._cover(in_the_way)).sum() < _MOST_OVERLAP * removed.sum())

    def shorten(self, site: Site, share: float, wears: bool) -> tuple[Floats, Device | None]:
        """Return where the limb now ends, and its prosthesis."""
        figure, random = self._figure, self._random
        segment, beyond = figure.segment(site.limb, site.segment), self._beyond(site, share)
        assert segment
        radius = min(segment.radius(share) * random.uniform(0.75, 1), 0.9 * share * segment.length)
        end = segment.at(share)
        residual = Rod(segment.start, end - radius * segment.direction, segment.first_radius, radius)
        kept = [*self._limbs[site.limb][: site.segment], residual]
        keeps_shoe = wears and not site.limb.is_arm and random.random() < 0.4
        self._erase(beyond[:-1] if keeps_shoe else beyond, kept, site.limb)
        self._limbs[site.limb] = kept
        if not wears:
            self._finish(residual)
            return end, None
        device = prosthesis(residual, [rod.stop for rod in beyond[:-1]], figure.height, site.limb.is_arm, random)
        self._draw(device)
        self._limbs[site.limb] = [*kept, *(piece.rod for piece in device.pieces)]
        return end, device

    def decoy(self) -> None:
        """Paint out a limb's shape beside a real limb, or swung away from it. It may get a device, or a sleeve."""
        random = self._random
        sites = [Site(limb, segment) for limb in Limb for segment in (0, 1) if self._is_whole(limb)]
        if not sites:
            return
        site = sites[random.integers(len(sites))]
        beyond = self._beyond(site, random.uniform(SHORTEST, LONGEST))
        angle = random.choice([-1, 1]) * random.uniform(0.15, 1.6)
        turn = np.array([[math.cos(angle), math.sin(angle)], [-math.sin(angle), math.cos(angle)]])
        pivot = beyond[0].start
        swung = [
            replace(r, start=(r.start - pivot) @ turn + pivot, stop=(r.stop - pivot) @ turn + pivot) for r in beyond
        ]
        self._erase(swung, [], None)
        if (chance := random.random()) < 0.2:
            sleeve = self._limbs[site.limb][site.segment].part(random.uniform(0, 0.4), random.uniform(0.5, 0.9))
            self._painter.paint(sleeve, covering_colour(random), 0.1)
        elif chance < 0.45:
            aside = random.normal(0, 0.25 * self._figure.height, 2)
            loose = [replace(rod, start=rod.start + aside, stop=rod.stop + aside) for rod in swung]
            joints = [rod.stop for rod in loose[:-1]]
            device = prosthesis(loose[0].part(-0.5, 0), joints, self._figure.height, site.limb.is_arm, random)
            drawn, person = [piece.rod for piece in device.pieces], [*self._others(None), *self._figure.trunk()]
            if not (self._cover(drawn) * self._cover(person)).any():
                self._draw(device)

    def _is_whole(self, limb: Limb) -> bool:
        return all(self._figure.segment(limb, index) for index in (0, 1))

    def _beyond(self, site: Site, share: float) -> list[Rod]:
        cut, *rest = self._limbs[site.limb][site.segment :]
        return [cut.part(share, 1), *rest]

    def _erase(self, rods: Sequence[Rod], kept: Sequence[Rod], limb: Limb | None) -> None:
        spared = self._cover([*kept, *(rod.widened(1.1) for rod in self._others(limb))])
        if limb is None or not limb.is_arm:
            spared = np.maximum(spared, self._cover(self._figure.trunk()) * (1 - self._cover(rods)))
        region = self._cover([rod.widened(_ERASED_WIDTH, 1) for rod in rods]) * (1 - spared)
        limbs = [*kept, *(rod for other, rods in self._limbs.items() if other is not limb for rod in rods)]
        self._painter.erase(region, self._cover([rod.widened(1.3) for rod in limbs]))

    def _finish(self, residual: Rod) -> None:
        """Leave the end as it was cut, round it off in the limb's own colour, or put a liner on it."""
        if (chance := self._random.random()) < 0.25:
            self._painter.paint(residual.part(self._random.uniform(0.3, 0.8), 1), covering_colour(self._random), 0.1)
        elif chance < 0.65:
            self._painter.paint(residual.part(0.85, 1), self._painter.colour_at(residual.stop), 0)

    def _draw(self, device: Device) -> None:
        for piece in device.pieces:
            self._painter.paint(piece.rod, piece.colour, piece.gloss)

    def _others(self, limb: Limb | None) -> list[Rod]:
        return [
            *self._figure.head(),
            *(rod for other, rods in self._limbs.items() if other is not limb for rod in rods),
        ]

    def _cover(self, rods: Sequence[Rod]) -> Floats:
        return cover(rods, self._painter.shape)


def _shrunk(box: Box, before: Floats, after: Floats) -> Box:
    """Move each side of the box as far as the figure's own side has moved, or the box would give the edit away."""
    outwards = np.array([-1, -1, 1, 1])
    old, moved, figure = box * outwards, (box + after - before) * outwards, after * outwards
    left, top, right, bottom = np.maximum(moved, np.minimum(old, figure)) * outwards
    return (left, top, right, bottom) if right - left > 8 and bottom - top > 8 else box
