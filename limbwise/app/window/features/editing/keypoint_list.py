"""The points that the selected person has, and how each stands in this frame."""

from functools import cache

from PySide6.QtCore import QPointF, Qt
from PySide6.QtGui import QIcon, QPainter, QPixmap, QResizeEvent
from PySide6.QtWidgets import QHeaderView, QSizePolicy, QTreeWidget, QTreeWidgetItem

from limbwise.annotation.definitions import definition
from limbwise.annotation.labels import Origin, PointLabel, PointProposal, Stamp, State
from limbwise.annotation.pose import Point
from limbwise.annotation.skeleton import END_NAMES, spoken
from limbwise.app.window import theme
from limbwise.app.window.canvas.markers import draw_marker, is_doubtful
from limbwise.app.window.session import Session


@cache
def _marker(name: str, label: State | None) -> QIcon:
    pixmap = QPixmap(36, 36)
    pixmap.setDevicePixelRatio(2)
    pixmap.fill(Qt.GlobalColor.transparent)
    point = Point(label, None, PointLabel(label, None, Stamp("", 0, Origin.PLACED))) if label else Point()
    with QPainter(pixmap) as painter:
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        draw_marker(painter, QPointF(9, 9), 5 if name in END_NAMES else 5.5, name, point)
    icon = QIcon(pixmap)
    icon.addPixmap(pixmap, QIcon.Mode.Selected)
    return icon


def _standing(point: Point) -> tuple[str, str]:
    """Return the words for a point, and their colour."""
    if point.is_label:
        return point.state.capitalize(), "text"
    if point.source is None:
        return "Not placed", "faint"
    if point.state is State.OUTSIDE:
        return "Proposed outside", "muted"
    if isinstance(point.source, PointProposal) and point.source.model == "spread" and not is_doubtful(point):
        return f"Spread, {point.score:.0%}", "muted"
    return ("A guess: check", "warning") if is_doubtful(point) else (f"Proposed, {point.score:.0%}", "muted")


class KeypointList(QTreeWidget):
    """Picking a point here lets the next click on the picture place it, so that nothing needs dragging."""

    def __init__(self, session: Session) -> None:
        super().__init__(columnCount=2)
        self.setHeaderHidden(True)
        self.setRootIsDecorated(False)
        self.setUniformRowHeights(True)
        self._session = session
        self.names: list[str] = []
        self.setAccessibleName("Keypoints")
        self.setMinimumHeight(70)
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Ignored)
        self.header().setStretchLastSection(False)
        self.header().setSectionResizeMode(0, QHeaderView.ResizeMode.Stretch)
        self.header().resizeSection(1, self.fontMetrics().horizontalAdvance("Proposed outside") + 16)
        self.itemClicked.connect(self._pick)
        session.changed.connect(self._show)

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        for item in self.selectedItems():
            self.scrollToItem(item)

    def _pick(self, item: QTreeWidgetItem) -> None:
        self._session.select(self._session.track_id, self.names[self.indexOfTopLevelItem(item)], placing=True)

    def _show(self) -> None:
        points = self._session.pose.points if self._session.pose else {}
        if list(points) != self.names:
            self.names = list(points)
            self.clear()
            self.addTopLevelItems([QTreeWidgetItem([spoken(name)]) for name in points])
            for index, name in enumerate(points):
                self.model().setData(self.model().index(index, 0), definition(name), Qt.ItemDataRole.ToolTipRole)
        for index, (name, point) in enumerate(points.items()):
            item, (words, shade) = self.topLevelItem(index), _standing(point)
            assert item
            item.setIcon(0, _marker(name, point.state if point.is_label else None))
            item.setText(1, words)
            item.setForeground(1, theme.colour(shade))
            if name == self._session.point and not item.isSelected():
                self.setCurrentItem(item)
        if self._session.point is None:
            self.clearSelection()
