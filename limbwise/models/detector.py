"""Detect people in a picture with DETR."""

from collections.abc import Hashable
from pathlib import Path

import cv2
import numpy as np
import torch

from limbwise.arrays import Box, Image
from limbwise.core.mask import box_iou
from limbwise.models.crop import normalise_pixels
from limbwise.models.detr import load_detr
from limbwise.models.devices import inference_precision

_INPUT_PIXELS = 560 * 840
"""Every picture is resized to this area, keeping its shape."""
_MIN_INPUT_SIDE = 32
_NMS_IOU = 0.7
_MIN_SCORE_TO_LABEL = 0.9
_MIN_SIZE_TO_LABEL = 0.08
"""A person's longer side, as a fraction of the picture's shorter one."""


class PersonDetector:
    """DETR on a device."""

    def __init__(self, folder: Path, device: torch.device) -> None:
        self._device = device
        self._model = load_detr(folder).to(device)
        self._last_key: Hashable = None
        self._last_boxes: list[Box] = []

    def find(self, picture: Image, key: Hashable = None) -> list[Box]:
        """Return a box round each person who is clear and large enough to label, the tallest first.

        `key` names the picture, so that asking about it twice in a row costs nothing.
        """
        if key is None or key != self._last_key:
            boxes = [box for box, _ in self.detect(picture, _MIN_SCORE_TO_LABEL) if is_large_enough(box, picture)]
            self._last_boxes = sorted(boxes, key=lambda box: box[3] - box[1], reverse=True)
            self._last_key = key
        return list(self._last_boxes)

    @torch.inference_mode()
    def detect(
        self, picture: Image, min_score: float, part: tuple[int, int, int, int] | None = None
    ) -> list[tuple[Box, float]]:
        """Return the box and score of everyone who scores at least `min_score`, however small.

        If a `part` of the picture is given, only that is looked at, at the scale that the whole would have.
        """
        height, width = picture.shape[:2]
        left, top, right, bottom = part or (0, 0, width, height)
        pixels = _resize(picture[top:bottom, left:right], (_INPUT_PIXELS / (width * height)) ** 0.5)
        with inference_precision(self._device):
            scores, fractions = self._model(normalise_pixels(pixels[None], self._device))
        boxes = fractions.cpu().numpy() * np.tile([right - left, bottom - top], 2) + np.tile([left, top], 2)
        kept: list[tuple[Box, float]] = []
        for score, box in sorted(zip(scores.tolist(), map(tuple, boxes.round().tolist()), strict=True), reverse=True):
            if score >= min_score and all(box_iou(box, better) <= _NMS_IOU for better, _ in kept):
                kept.append((box, score))
        return kept


def is_large_enough(box: Box, picture: Image) -> bool:
    """Return whether a person in this box is large enough to label."""
    return bool(max(box[2] - box[0], box[3] - box[1]) >= _MIN_SIZE_TO_LABEL * min(picture.shape[:2]))


def _resize(picture: Image, scale: float) -> Image:
    height, width = picture.shape[:2]
    size = max(_MIN_INPUT_SIDE, round(width * scale)), max(_MIN_INPUT_SIDE, round(height * scale))
    interpolation = cv2.INTER_AREA if scale < 1 else cv2.INTER_LINEAR
    return np.asarray(cv2.resize(picture, size, interpolation=interpolation), np.uint8)
