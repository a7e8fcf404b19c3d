"""How the frame itself is shown."""

from dataclasses import dataclass

import cv2
import numpy as np
from PySide6.QtGui import QImage, QPainter

from limbwise.app.window.canvas.viewport import Viewport
from limbwise.arrays import Image

_SHARP_FROM = 4
"""From this zoom on, pixels are shown as they are."""


@dataclass(frozen=True)
class Look:
    overlay: bool = True
    neighbours: bool = False
    magnifier: bool = False
    brightness: int = 0
    contrast: int = 0

    def adjusted(self, picture: Image) -> Image:
        """Brightness is a gamma, so that it lifts shadows without burning out the rest."""
        if not (self.brightness or self.contrast):
            return picture
        levels = (np.linspace(0, 1, 256) ** (0.85**self.brightness) - 0.5) * 1.15**self.contrast + 0.5
        return np.asarray(cv2.LUT(picture, (255 * levels.clip(0, 1)).round().astype(np.uint8)))


def draw_picture(painter: QPainter, viewport: Viewport, picture: Image) -> None:
    height, width = picture.shape[:2]
    # Qt paints in this format, and would have to convert any other.
    pixels = cv2.cvtColor(picture, cv2.COLOR_RGB2BGRA)
    image = QImage(pixels.data, width, height, pixels.strides[0], QImage.Format.Format_RGB32)
    painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform, viewport.scale < _SHARP_FROM)
    painter.drawImage(viewport.transform.mapRect(viewport.frame), image)
