"""What the window shows while no video is open."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QWidget

from limbwise.app.window.shell.slots import Slots
from limbwise.app.window.widgets import theme
from limbwise.app.window.widgets.controls import Panel, label
from limbwise.app.window.widgets.layout import STRETCH, column, row


class WelcomePage(QWidget):
    """Invites the user to drop a video, and has buttons for the other ways to begin."""

    def __init__(self, slots: Slots) -> None:
        super().__init__()
        logo = label()
        logo.setPixmap(theme.icon("limbwise").pixmap(72, 72))
        title = label("Drop a video here", "title")
        introduction = label(
            "Limbwise finds the people in it. You say which limbs each one has,\n"
            "and it proposes masks and keypoints for you to correct.",
            "muted",
        )
        privacy = label("Your videos stay on this computer. The models (410 MB) are downloaded once.", "muted")
        for line in (logo, title, introduction, privacy):
            line.setAlignment(Qt.AlignmentFlag.AlignCenter)
        buttons = row(STRETCH, *slots.welcome_open, *slots.welcome_sample, STRETCH, gap=10)
        card = Panel("drop")
        card.setLayout(column(logo, title, introduction, 12, buttons, 12, privacy, margin=56, gap=12))
        self.setLayout(column(STRETCH, row(STRETCH, card, STRETCH), STRETCH))
