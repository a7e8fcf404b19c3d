"""How the frame is shown: brightness, contrast, and which aids are on."""

from dataclasses import dataclass, replace
from typing import Self

import cv2
import numpy as np
from PySide6.QtGui import QImage, QPainter

from limbwise.app.window.canvas.viewport import Viewport
from limbwise.arrays import Image

_MIN_UNSMOOTHED_SCALE = 4
"""From this zoom on, pixels are shown as squares."""
_MAX_STEPS = 8
_GAMMA_PER_STEP = 0.85
_CONTRAST_PER_STEP = 1.15


@dataclass(frozen=True)
class DisplaySettings:
    """`brightness` and `contrast` count steps from the picture as it was filmed."""

    overlay: bool = True
    neighbours: bool = False
    magnifier: bool = False
    brightness: int = 0
    contrast: int = 0

    def step(self, brightness: int = 0, contrast: int = 0) -> Self:
        """Return these settings, changed by so many steps."""
        return replace(self, brightness=_clamp(self.brightness + brightness), contrast=_clamp(self.contrast + contrast))

    def adjust(self, picture: Image) -> Image:
        """Apply brightness and contrast. Brightness is a gamma, so it lifts shadows without burning out the rest."""
        if not (self.brightness or self.contrast):
            return picture
        levels = np.linspace(0, 1, 256) ** (_GAMMA_PER_STEP**self.brightness)
        levels = (levels - 0.5) * _CONTRAST_PER_STEP**self.contrast + 0.5
        return np.asarray(cv2.LUT(picture, (255 * levels.clip(0, 1)).round().astype(np.uint8)))


def _clamp(steps: int) -> int:
    return max(-_MAX_STEPS, min(steps, _MAX_STEPS))


def draw_picture(painter: QPainter, viewport: Viewport, picture: Image) -> None:
    """Draw an RGB picture of shape (height, width, 3) where the viewport puts the frame."""
    height, width = picture.shape[:2]
    pixels = cv2.cvtColor(picture, cv2.COLOR_RGB2BGRA)  # Qt paints in this format, and would have to convert any other.
    image = QImage(pixels.data, width, height, pixels.strides[0], QImage.Format.Format_RGB32)
    painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform, viewport.scale < _MIN_UNSMOOTHED_SCALE)
    painter.drawImage(viewport.transform.mapRect(viewport.frame), image)
