"""Find people with DETR."""

from pathlib import Path

import cv2
import numpy as np
import torch
from torchvision.ops import box_convert, nms

from limbwise.arrays import Box, Image
from limbwise.models.crop import normalise_pixels
from limbwise.models.devices import precision
from limbwise.models.pretrained import load_pretrained

_PIXELS = 560 * 840
_SURE = 0.9
_SAME_PERSON = 0.7
_SMALLEST = 0.08
"""A person's longer side, as a share of the frame's shorter one. Anyone smaller is too small to label."""


class PersonDetector:
    def __init__(self, folder: Path, device: torch.device) -> None:
        self._device = device
        self._model = load_pretrained("DetrForObjectDetection", folder).to(device)
        self._person = self._model.config.label2id["person"]

    def find(self, picture: Image) -> list[Box]:
        """Return a box round each person who is clear and large enough to label, the tallest first."""
        smallest = _SMALLEST * min(picture.shape[:2])
        boxes = [box for box, _ in self.detect(picture, _SURE) if max(box[2] - box[0], box[3] - box[1]) >= smallest]
        return sorted(boxes, key=lambda box: box[1] - box[3])

    @torch.inference_mode()
    def detect(self, picture: Image, min_score: float) -> list[tuple[Box, float]]:
        """Return the box and score of everyone who scores at least `min_score`, however small."""
        height, width = picture.shape[:2]
        scale = (_PIXELS / (width * height)) ** 0.5
        size = max(32, round(width * scale)), max(32, round(height * scale))
        small = cv2.resize(picture, size, interpolation=cv2.INTER_AREA if scale < 1 else cv2.INTER_LINEAR)
        with precision(self._device):
            output = self._model(normalise_pixels(np.asarray(small, np.uint8)[None], self._device))
        scores = output.logits[0].float().softmax(-1)[:, self._person].cpu()
        boxes = box_convert(output.pred_boxes[0].float().cpu(), "cxcywh", "xyxy").clamp(0, 1) * torch.tensor(
            [width, height] * 2
        )
        boxes, scores = boxes[scores >= min_score], scores[scores >= min_score]
        kept = nms(boxes, scores, _SAME_PERSON)
        return list(zip(map(tuple, boxes[kept].round().tolist()), scores[kept].tolist(), strict=True))
