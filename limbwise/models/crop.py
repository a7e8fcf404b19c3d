"""Cropping: the affine map from a picture to a network's input, and the normalisation of its pixels."""

import math
from dataclasses import dataclass
from typing import Self

import cv2
import numpy as np
import torch

from limbwise.arrays import Box, Floats, Image

_IMAGENET_MEAN = torch.tensor([0.485, 0.456, 0.406]).view(3, 1, 1) * 255
_IMAGENET_STD = torch.tensor([0.229, 0.224, 0.225]).view(3, 1, 1) * 255
_MAX_OVERSAMPLING = 4


@dataclass(frozen=True)
class Crop:
    """A scaled, rotated and perhaps mirrored part of a picture. Pixel centres are at whole numbers in both."""

    centre: tuple[float, float]
    """The point of the picture that goes to the crop's middle."""
    zoom: float
    """The crop's pixels for each of the picture's."""
    size: tuple[int, int]
    """Width and height, in pixels."""
    degrees: float = 0
    """The picture's rotation, anticlockwise."""
    flip: bool = False
    offset: float = 0
    """How many pixels to the right of and below the crop's true middle `centre` lands."""
    antialias: bool = True
    """Whether shrinking averages the pixels. Networks that were trained without it are run without it."""

    @classmethod
    def around(cls, box: Box, size: tuple[int, int], margin: float) -> Self:
        """Return the tightest crop of this size that holds the box, enlarged by the factor `margin`."""
        left, top, right, bottom = box
        zoom = min(size[0] / max(right - left, 1), size[1] / max(bottom - top, 1)) / margin
        return cls(((left + right) / 2, (top + bottom) / 2), zoom, size)

    @property
    def matrix(self) -> Floats:
        """The 2 x 3 affine map from the picture to the crop."""
        cos, sin = math.cos(math.radians(self.degrees)), math.sin(math.radians(self.degrees))
        linear = self.zoom * np.array([[cos, sin], [-sin, cos]])
        if self.flip:
            linear[0] *= -1
        return np.column_stack([linear, (np.array(self.size) - 1) / 2 + self.offset - linear @ self.centre])

    def to_crop(self, points: Floats) -> Floats:
        """Map ... x 2 points from the picture to the crop."""
        matrix = self.matrix
        return points @ matrix[:, :2].T + matrix[:, 2]

    def to_picture(self, points: Floats) -> Floats:
        """Map ... x 2 points from the crop to the picture."""
        matrix = self.matrix
        return (points - matrix[:, 2]) @ np.linalg.inv(matrix[:, :2]).T

    def cut(self, picture: Image) -> Image:
        """Return the crop's pixels. They are black where it reaches beyond the picture."""
        oversampling = min(_MAX_OVERSAMPLING, max(1, round(1 / self.zoom))) if self.antialias else 1
        matrix = self.matrix * oversampling
        matrix[:, 2] += (oversampling - 1) / 2
        large = cv2.warpAffine(picture, matrix, (self.size[0] * oversampling, self.size[1] * oversampling))
        return np.asarray(cv2.resize(large, self.size, interpolation=cv2.INTER_AREA), np.uint8)


def rotate_box(box: Box, degrees: float) -> Box:
    """Estimate a person's box after a rotation about its centre, by taking the person for the ellipse within it."""
    left, top, right, bottom = box
    cos, sin = math.cos(math.radians(degrees)), math.sin(math.radians(degrees))
    x, y = (left + right) / 2, (top + bottom) / 2
    half_width, half_height = (right - left) / 2, (bottom - top) / 2
    across = math.hypot(half_width * cos, half_height * sin)
    down = math.hypot(half_width * sin, half_height * cos)
    return x - across, y - down, x + across, y + down


def normalise_pixels(pictures: Image, device: torch.device) -> torch.Tensor:
    """Turn N x height x width x 3 bytes into the N x 3 x height x width input that ImageNet-style networks take."""
    pixels = torch.from_numpy(pictures).to(device).permute(0, 3, 1, 2).float()
    return (pixels - _IMAGENET_MEAN.to(device)) / _IMAGENET_STD.to(device)


def denormalise_pixels(pixels: torch.Tensor) -> Image:
    """Turn one 3 x height x width network input back into a picture."""
    values = (pixels * _IMAGENET_STD + _IMAGENET_MEAN).round().clamp(0, 255)
    return np.ascontiguousarray(values.byte().permute(1, 2, 0).numpy())
