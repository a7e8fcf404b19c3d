"""Detect people in a picture with DETR."""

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

    def find(self, picture: Image) -> list[Box]:
        """Return a box round each person who is clear and large enough to label, the tallest first."""
        min_side = _MIN_SIZE_TO_LABEL * min(picture.shape[:2])
        detections = self.detect(picture, _MIN_SCORE_TO_LABEL)
        boxes = [box for box, _ in detections if max(box[2] - box[0], box[3] - box[1]) >= min_side]
        return sorted(boxes, key=lambda box: box[3] - box[1], reverse=True)

    @torch.inference_mode()
    def detect(self, picture: Image, min_score: float) -> list[tuple[Box, float]]:
        """Return the box and score of everyone who scores at least `min_score`, however small."""
        with inference_precision(self._device):
            scores, fractions = self._model(normalise_pixels(_resize_to_input(picture)[None], self._device))
        height, width = picture.shape[:2]
        boxes = (fractions.cpu() * torch.tensor([width, height, width, height])).round().tolist()
        kept: list[tuple[Box, float]] = []
        for score, box in sorted(zip(scores.tolist(), map(tuple, boxes), strict=True), reverse=True):
            if score >= min_score and all(box_iou(box, better) <= _NMS_IOU for better, _ in kept):
                kept.append((box, score))
        return kept


def _resize_to_input(picture: Image) -> Image:
    height, width = picture.shape[:2]
    scale = (_INPUT_PIXELS / (width * height)) ** 0.5
    size = max(_MIN_INPUT_SIDE, round(width * scale)), max(_MIN_INPUT_SIDE, round(height * scale))
    interpolation = cv2.INTER_AREA if scale < 1 else cv2.INTER_LINEAR
    return np.asarray(cv2.resize(picture, size, interpolation=interpolation), np.uint8)
