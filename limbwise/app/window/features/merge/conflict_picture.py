"""Draw one side of a merge conflict on its video frame."""

from contextlib import closing, suppress

import numpy as np
from PySide6.QtCore import QPointF, QSize, QSizeF
from PySide6.QtGui import QPainter, QPixmap

from limbwise.app.window.canvas import overlay
from limbwise.app.window.canvas.display import draw_picture
from limbwise.app.window.canvas.tags import TagPlacer
from limbwise.app.window.canvas.viewport import Viewport
from limbwise.app.window.widgets import theme
from limbwise.arrays import Box, Image
from limbwise.core.labels import Point2D, Prompt
from limbwise.core.mask import Mask
from limbwise.errors import LimbwiseError
from limbwise.store.merge.differences import ARRANGEMENT, Difference
from limbwise.store.merge.records import Rows, parse_record_key
from limbwise.store.project import Project

PICTURE_SIZE = QSize(430, 230)
_CAPTION_MARGIN = 14
_POINT_SURROUNDINGS = 90
"""How much of the frame is shown on each side of a point, in the frame's pixels."""


def read_conflict_frame(project: Project, conflict: Difference) -> Image | None:
    """Return the frame that a conflict is in, or None if it has none or its video cannot be read."""
    kind, key = parse_record_key(conflict.record)
    if conflict.record == ARRANGEMENT:
        _, frame, _ = conflict.ours[0]
    elif kind in ("point", "mask"):
        frame = key[0]
    else:
        return None
    for video in project.videos.all():
        if video.uuid == conflict.owner.video:
            with suppress(LimbwiseError), closing(project.videos.source(video.id).open_reader()) as reader:
                return reader.read(frame)
    return None


def draw_version(picture: Image, conflict: Difference, version: Rows) -> QPixmap:
    """Draw our or their version, on a part of the frame that holds both."""
    viewport = Viewport()
    viewport.widget = QSizeF(PICTURE_SIZE)
    viewport.frame.setSize(QSizeF(picture.shape[1], picture.shape[0]))
    viewport.fit(_bound_both_versions(conflict))
    kind, key = parse_record_key(conflict.record)
    pixmap = QPixmap(PICTURE_SIZE)
    pixmap.fill(theme.STAGE)
    with QPainter(pixmap) as painter:
        draw_picture(painter, viewport, picture)
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        if conflict.record == ARRANGEMENT:
            for _, frame, people in version:
                _draw_people(painter, viewport, frame, people)
        elif kind == "mask":
            for mask in _read_masks(version):
                overlay.draw_area(painter, viewport, mask, theme.DEVICE)
        else:
            for position in _read_positions(version):
                TagPlacer(painter, viewport, []).draw_point_name(position, key[1])
    return pixmap


def _bound_both_versions(conflict: Difference) -> Box | None:
    rows = conflict.ours + conflict.theirs
    kind, _ = parse_record_key(conflict.record)
    if conflict.record == ARRANGEMENT:
        boxes = [box for _, _, people in rows for _, box in people]
    elif kind == "mask":
        boxes = [mask.box for mask in _read_masks(rows) if mask]
    else:
        reach = _POINT_SURROUNDINGS
        boxes = [(x - reach, y - reach, x + reach, y + reach) for x, y in _read_positions(rows)]
    if not boxes:
        return None
    left, top, _, _ = np.min(boxes, axis=0)
    _, _, right, bottom = np.max(boxes, axis=0)
    return left, top, right, bottom


def _read_masks(rows: Rows) -> list[Mask]:
    return [Mask.from_bytes(packed) for _frame, _part, packed, *_ in rows]


def _read_positions(rows: Rows) -> list[Point2D]:
    return [(x, y) for _frame, _name, _state, x, y, *_ in rows if x is not None]


def _draw_people(painter: QPainter, viewport: Viewport, frame: int, people: list[tuple[str, Box]]) -> None:
    """Box and name each person, and say which frame this is."""
    for name, box in people:
        left, top, right, _ = box
        overlay.draw_prompt(painter, viewport, Prompt(box, ()))
        overlay.draw_tag(painter, viewport.to_widget(((left + right) / 2, top)), name, theme.MIDDLE, filled=True)
    corner = QPointF(0, PICTURE_SIZE.height() - _CAPTION_MARGIN)
    overlay.draw_tag(painter, corner, f"Frame {frame}", theme.MIDDLE, filled=False)
