"""Lay widgets out in rows and columns."""

from PySide6.QtWidgets import QBoxLayout, QLayout, QWidget

STRETCH = None
LayoutItem = QWidget | QLayout | int | None
"""A widget, a layout, a gap in pixels, or `STRETCH`."""


def row(*items: LayoutItem, margin: int = 0, gap: int = 6) -> QBoxLayout:
    return _build_box(QBoxLayout.Direction.LeftToRight, items, margin, gap)


def column(*items: LayoutItem, margin: int = 0, gap: int = 6) -> QBoxLayout:
    return _build_box(QBoxLayout.Direction.TopToBottom, items, margin, gap)


def _build_box(direction: QBoxLayout.Direction, items: tuple[LayoutItem, ...], margin: int, gap: int) -> QBoxLayout:
    layout = QBoxLayout(direction)
    layout.setContentsMargins(margin, margin, margin, margin)
    layout.setSpacing(gap)
    for item in items:
        if isinstance(item, QWidget):
            layout.addWidget(item)
        elif isinstance(item, QLayout):
            layout.addLayout(item)
        elif item is STRETCH:
            layout.addStretch(1)
        else:
            layout.addSpacing(item)
    return layout
