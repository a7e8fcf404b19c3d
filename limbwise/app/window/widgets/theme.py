"""Colours and icons, light or dark as the system is."""

from functools import cache
from pathlib import Path
from string import Template

from PySide6.QtCore import QByteArray, Qt
from PySide6.QtGui import QColor, QGuiApplication, QIcon, QPainter, QPalette, QPixmap
from PySide6.QtSvg import QSvgRenderer
from PySide6.QtWidgets import QApplication

from limbwise.core import colours

RESOURCES = Path(__file__).parents[3] / "resources"

# Each colour in the light theme, and in the dark one. style.qss uses the same names.
_COLOURS = {
    "window": ("#f3f5f7", "#1d2125"),
    "base": ("#ffffff", "#272c31"),
    "hover": ("#e9edf0", "#333a41"),
    "line": ("#dde2e6", "#383f46"),
    "edge": ("#bcc5cc", "#515b64"),
    "text": ("#1b2429", "#e8ecef"),
    "muted": ("#56636c", "#a5b0b8"),
    "faint": ("#9aa5ad", "#6c767f"),
    "accent": ("#0b6e75", "#55c4ca"),
    "on_accent": ("#ffffff", "#0c2325"),
    "tint": ("#d9eef0", "#21464a"),
    "warning": ("#8f5400", "#f2b75c"),
    "problem": ("#fbe2df", "#5b2a26"),
    "left": ("#0072b2", "#4cc3ff"),
    "right": ("#d55e00", "#ffa63d"),
    "figure": ("#7f95a3", "#8fa3b0"),
}

_ICON_SIZES = (18, 36, 144)

# Colours on the video, which are the same in both themes.
STAGE = QColor("#14181b")
"""The canvas behind the frame."""
SHADOW = QColor(10, 14, 18, 190)
"""Drawn under lines and text, so that they show on a bright picture."""
LEFT = QColor(*colours.LEFT)
RIGHT = QColor(*colours.RIGHT)
MIDDLE = QColor(*colours.MIDDLE)
END = QColor(*colours.END)
DEVICE = QColor(*colours.DEVICE)


def is_dark() -> bool:
    return QGuiApplication.styleHints().colorScheme() == Qt.ColorScheme.Dark


def colour(name: str) -> QColor:
    """Return a named colour, as the present theme has it."""
    light, dark = _COLOURS[name]
    return QColor(dark if is_dark() else light)


def person_colour(track_id: int) -> QColor:
    return QColor(*colours.person_colour(track_id))


def fade(original: QColor, opacity: float) -> QColor:
    """Return a colour with this opacity, from 0 to 1."""
    faded = QColor(original)
    faded.setAlphaF(opacity)
    return faded


def icon(name: str, colour_name: str = "text") -> QIcon:
    """Return an icon from `resources/icons`, in a named colour."""
    return _render_icon(name, colour(colour_name).name(), colour("faint").name())


@cache
def _render_icon(name: str, normal_colour: str, disabled_colour: str) -> QIcon:
    svg = (RESOURCES / "icons" / f"{name}.svg").read_bytes()
    rendered = QIcon()
    for mode, mode_colour in ((QIcon.Mode.Normal, normal_colour), (QIcon.Mode.Disabled, disabled_colour)):
        renderer = QSvgRenderer(QByteArray(svg.replace(b"currentColor", mode_colour.encode())))
        for size in _ICON_SIZES:
            pixmap = QPixmap(size, size)
            pixmap.fill(Qt.GlobalColor.transparent)
            with QPainter(pixmap) as painter:
                renderer.render(painter)
            rendered.addPixmap(pixmap, mode)
    return rendered


def apply(app: QApplication) -> None:
    """Style the whole application for the present theme."""
    role = QPalette.ColorRole
    palette = QPalette(colour("base"), colour("window"))
    for text_role in (role.WindowText, role.Text, role.ButtonText):
        palette.setColor(text_role, colour("text"))
        palette.setColor(QPalette.ColorGroup.Disabled, text_role, colour("faint"))
    palette.setColor(role.Base, colour("base"))
    palette.setColor(role.Highlight, colour("accent"))
    palette.setColor(role.Accent, colour("accent"))
    palette.setColor(role.HighlightedText, colour("on_accent"))
    palette.setColor(role.PlaceholderText, colour("muted"))
    app.setStyle("Fusion")
    app.setPalette(palette)
    sheet = Template((RESOURCES / "style.qss").read_text(encoding="utf-8"))
    app.setStyleSheet(sheet.substitute({name: colour(name).name() for name in _COLOURS}))
