"""What an empty window says."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QWidget

from limbwise.app.window import theme
from limbwise.app.window.actions import Actions
from limbwise.app.window.widgets import STRETCH, ActionButton, Panel, column, label, row


class Welcome(QWidget):
    def __init__(self, actions: Actions) -> None:
        super().__init__()
        logo = label()
        logo.setPixmap(theme.icon("limbwise").pixmap(72, 72))
        lines = [
            logo,
            label("Drop a video here", "title"),
            label(
                "Limbwise finds the people in it. You say which limbs each one has,\n"
                "and it proposes masks and keypoints for you to correct.",
                "muted",
            ),
        ]
        privacy = label("Your videos stay on this computer. The models (410 MB) are downloaded once.", "muted")
        for line in (*lines, privacy):
            line.setAlignment(Qt.AlignmentFlag.AlignCenter)
        buttons = row(
            STRETCH,
            ActionButton(actions["open"], "primary", "open"),
            ActionButton(actions["open_folder"], icon="open"),
            ActionButton(actions["open_images"], icon="open"),
            ActionButton(actions["import"], icon="open"),
            ActionButton(actions["open_sample"], icon="play"),
            STRETCH,
            gap=10,
        )
        card = Panel("drop")
        card.setLayout(column(*lines, 12, buttons, 12, privacy, margin=56, gap=12))
        self.setLayout(column(STRETCH, row(STRETCH, card, STRETCH), STRETCH))
