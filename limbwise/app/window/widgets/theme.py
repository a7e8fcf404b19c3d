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

# Light, then dark.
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

STAGE = QColor("#14181b")
LEFT, RIGHT, MIDDLE = QColor(*colours.LEFT), QColor(*colours.RIGHT), QColor(*colours.MIDDLE)
END, DEVICE = QColor(*colours.END), QColor(*colours.DEVICE)


def is_dark() -> bool:
    return QGuiApplication.styleHints().colorScheme() == Qt.ColorScheme.Dark


def colour(name: str) -> QColor:
    return QColor(_COLOURS[name][is_dark()])


def person_colour(track: int) -> QColor:
    return QColor(*colours.person_colour(track))


def fade(shade: QColor, opacity: float) -> QColor:
    result = QColor(shade)
    result.setAlphaF(opacity)
    return result


def icon(name: str, shade: str = "text") -> QIcon:
    return _icon(name, colour(shade).name(), colour("faint").name())


@cache
def _icon(name: str, normal: str, disabled: str) -> QIcon:
    drawing, result = (RESOURCES / "icons" / f"{name}.svg").read_bytes(), QIcon()
    for mode, shade in ((QIcon.Mode.Normal, normal), (QIcon.Mode.Disabled, disabled)):
        for side in (18, 36, 144):
            pixmap = QPixmap(side, side)
            pixmap.fill(Qt.GlobalColor.transparent)
            with QPainter(pixmap) as painter:
                QSvgRenderer(QByteArray(drawing.replace(b"currentColor", shade.encode()))).render(painter)
            result.addPixmap(pixmap, mode)
    return result


def apply(app: QApplication) -> None:
    role = QPalette.ColorRole
    palette = QPalette(colour("base"), colour("window"))
    texts = (role.WindowText, role.Text, role.ButtonText)
    for name, roles in (
        ("text", texts),
        ("base", (role.Base,)),
        ("accent", (role.Highlight, role.Accent)),
        ("on_accent", (role.HighlightedText,)),
        ("muted", (role.PlaceholderText,)),
    ):
        for one in roles:
            palette.setColor(one, colour(name))
    for one in texts:
        palette.setColor(QPalette.ColorGroup.Disabled, one, colour("faint"))
    app.setStyle("Fusion")
    app.setPalette(palette)
    sheet = Template((RESOURCES / "style.qss").read_text(encoding="utf-8"))
    app.setStyleSheet(sheet.substitute({name: colour(name).name() for name in _COLOURS}))
