"""Carry one person's masks by optical flow through the frames between two that SAM sees, at a fraction of its cost."""

from collections.abc import Mapping
from dataclasses import dataclass

import cv2
import numpy as np

from limbwise.arrays import Box, Floats, Image
from limbwise.core.mask import Mask
from limbwise.models.sam.fusion import CarriedMask, ColourModel, fuse_masks
from limbwise.models.sam.region import Region
from limbwise.video.flow import list_pixels, measure_flow, resize_flow, sample

_VIEW_PIXELS = 160 * 160
_FLOW_SCALE = 0.7
"""Flow is measured on a view that is this much smaller."""
_MIN_VIEW_SIDE = 48
_MISMATCH_LEVELS = 40
"""A pixel that differs from its source by more than this in any channel did not really come from there."""
_MAX_MISMATCHED_FRACTION = 0.4
_MAX_AREA_RATIO = 1.4
_MAX_BACKGROUND_COVERAGE = 0.05
_BACKGROUND_STRIDE = 4
_NEIGHBOURS = np.ones((3, 3), np.uint8)


@dataclass(frozen=True)
class _View:
    """A small crop round the person in one frame."""

    region: Region
    pixels: Image
    grey: Image


@dataclass(frozen=True)
class _Trail:
    """Masks that have been carried from the view `start` to another."""

    start: int
    coverages: dict[str, Floats]
    """How much of each pixel each part covers, from 0 to 1."""
    sources: Floats
    """Rows x columns x 2: where in the first view each pixel came from."""
    background_shift: Floats
    """From a pixel of the background to its place in the first view."""


@dataclass(frozen=True)
class Interpolation:
    """The masks of the frames between two key frames."""

    masks: list[dict[str, Mask]]
    error: float
    """How much of its area a mask is expected to have wrong, on average over the frames, for the worst part."""


class Span:
    """The frames from one that SAM saw, which is number 0, to the latest. All have the same size.

    Args:
        region: Lies round the person in the first frame. It follows them at that size, so that flow has only the rest
            of their motion to find.
    """

    def __init__(self, picture: Image, region: Region, masks: Mapping[str, Mask]) -> None:
        zoom = (_VIEW_PIXELS / np.prod(region.size)) ** 0.5
        width, height = (max(round(side * zoom), _MIN_VIEW_SIDE) for side in region.size)
        self._size = width, height
        self._flows: dict[tuple[int, int], Floats] = {}
        self._views = [self._cut(picture, region)]
        self._first_area = Mask.union(masks.values()).area
        self._trail = self._start_trail(0, masks)
        self.pictures = [picture]

    def add(self, picture: Image, box: Box) -> None:
        """Add the next frame, in which the person is expected in this box."""
        self._views.append(self._cut(picture, self._views[0].region.centre_on(box, picture)))
        self.pictures.append(picture)

    def carry_forwards(self) -> dict[str, Mask] | None:
        """Return the masks in the frame just added, or None if flow no longer explains how the person has changed."""
        latest = len(self._views) - 1
        self._trail = self._advance(self._trail, latest - 1, latest)
        on_person = np.max(list(self._trail.coverages.values()), 0) > 0.5
        mismatched = self._measure_mismatch(self._trail, latest)[on_person] > _MISMATCH_LEVELS
        if mismatched.sum() >= _MAX_MISMATCHED_FRACTION * on_person.sum():
            return None
        region = self._views[latest].region
        masks = {name: region.logits_to_mask(coverage - 0.5) for name, coverage in self._trail.coverages.items()}
        area_ratio = Mask.union(masks.values()).area / self._first_area
        return masks if all(masks.values()) and 1 / _MAX_AREA_RATIO < area_ratio < _MAX_AREA_RATIO else None

    def interpolate(self, frames: range, before: Mapping[str, Mask], after: Mapping[str, Mask]) -> Interpolation:
        """Return each part's mask in each of these frames, from its masks just before and just after them."""
        ends = (frames.start - 1, before), (frames.stop, after)
        trails = [self._start_trail(end, masks) for end, masks in ends]
        colours = {
            name: ColourModel([(self._views[trail.start].pixels, trail.coverages[name]) for trail in trails])
            for name in before
        }
        forwards = self._follow(trails[0], frames)
        backwards = self._follow(trails[1], frames[::-1])
        masks: list[dict[str, Mask]] = [{} for _ in frames]
        errors = dict.fromkeys(before, 0.0)
        for frame, frame_masks in zip(frames, masks, strict=True):
            view = self._views[frame]
            for name, colour in colours.items():
                logits, error = fuse_masks(forwards[frame][name], backwards[frame][name], colour.weigh(view.pixels))
                frame_masks[name] = view.region.logits_to_mask(logits)
                errors[name] += error / len(frames)
        return Interpolation(masks, max(errors.values()))

    def _cut(self, picture: Image, region: Region) -> _View:
        pixels = _scale(picture[region.top : region.bottom, region.left : region.right], self._size)
        grey = cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY)
        small = cv2.resize(grey, None, fx=_FLOW_SCALE, fy=_FLOW_SCALE, interpolation=cv2.INTER_AREA)
        return _View(region, pixels, np.asarray(small))

    def _start_trail(self, start: int, masks: Mapping[str, Mask]) -> _Trail:
        region = self._views[start].region
        coverages: dict[str, Floats] = {
            name: _scale(mask.crop_bitmap(region.box) * np.uint8(255), self._size) / np.float32(255)
            for name, mask in masks.items()
        }
        return _Trail(start, coverages, list_pixels(self._size), np.zeros(2))

    def _advance(self, trail: _Trail, old: int, new: int) -> _Trail:
        """Carry a trail from one view to a neighbouring one."""
        if (old, new) not in self._flows:
            self._flows[old, new] = resize_flow(measure_flow(self._views[new].grey, self._views[old].grey), self._size)
        flow = self._flows[old, new]
        places = flow + list_pixels(self._size)
        coverages = {name: sample(coverage, places) for name, coverage in trail.coverages.items()}
        sparse = np.s_[::_BACKGROUND_STRIDE, ::_BACKGROUND_STRIDE]
        covered = np.max([coverage[sparse] for coverage in coverages.values()], 0)
        background = flow[sparse][cv2.dilate(covered, _NEIGHBOURS, iterations=2) < _MAX_BACKGROUND_COVERAGE]
        shift = np.median(background, 0) if len(background) else 0
        return _Trail(trail.start, coverages, sample(trail.sources, places), trail.background_shift + shift)

    def _measure_mismatch(self, trail: _Trail, frame: int) -> Image:
        """Return how far each pixel's colour is from that of the pixel that it is taken to have come from."""
        return _compare_colours(sample(self._views[trail.start].pixels, trail.sources), self._views[frame].pixels)

    def _follow(self, trail: _Trail, frames: range) -> dict[int, dict[str, CarriedMask]]:
        """Carry a new trail through these views, in order."""
        start = trail.start
        first_covered = {name: cv2.dilate(coverage, _NEIGHBOURS) for name, coverage in trail.coverages.items()}
        carried: dict[int, dict[str, CarriedMask]] = {}
        for frame in frames:
            trail = self._advance(trail, frame - frames.step, frame)
            mismatch = self._measure_mismatch(trail, frame)
            shift = np.column_stack([np.eye(2), trail.background_shift])
            flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
            background = cv2.warpAffine(self._views[start].pixels, shift, self._size, flags=flags)
            change = _compare_colours(np.asarray(background, np.uint8), self._views[frame].pixels)
            carried[frame] = {}
            for name, coverage in trail.coverages.items():
                hidden = cv2.warpAffine(first_covered[name], shift, self._size, flags=flags, borderValue=(1,))
                is_known = hidden < _MAX_BACKGROUND_COVERAGE
                carried[frame][name] = CarriedMask(coverage, abs(frame - start), mismatch, change, is_known)
        return carried


def _scale(pixels: Image, size: tuple[int, int]) -> Image:
    interpolation = cv2.INTER_AREA if size[0] < pixels.shape[1] else cv2.INTER_LINEAR
    return np.asarray(cv2.resize(pixels, size, interpolation=interpolation))


def _compare_colours(first: Image | Floats, second: Image) -> Image:
    """Return each pixel's largest difference in any channel."""
    red, green, blue = cv2.split(cv2.absdiff(first, second))
    return np.asarray(np.maximum(np.maximum(red, green), blue))
