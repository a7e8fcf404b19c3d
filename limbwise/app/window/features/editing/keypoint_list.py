"""The list of the selected person's keypoints, with the status of each in this frame."""

from functools import cache

from PySide6.QtCore import QPointF, Qt
from PySide6.QtGui import QIcon, QPainter, QPixmap, QResizeEvent
from PySide6.QtWidgets import QHeaderView, QSizePolicy, QTreeWidget, QTreeWidgetItem

from limbwise.app.window.canvas.skeleton import draw_marker, is_doubtful
from limbwise.app.window.state.point_order import sort_for_listing
from limbwise.app.window.state.selection import Selection
from limbwise.app.window.widgets import theme
from limbwise.core.definitions import describe_point
from limbwise.core.labels import Origin, PointLabel, PointProposal, PointState, Provenance
from limbwise.core.pose import Point
from limbwise.core.skeleton import END_SEGMENT, display_name

_NAME_COLUMN = 0
_STATUS_COLUMN = 1
_LONGEST_STATUS = "Proposed outside"
_SPREAD_MODEL = "spread"
"""The model name that is stored with a proposal which follows from a correction."""
_ICON_PIXELS = 18
_ICON_PIXEL_RATIO = 2


class KeypointList(QTreeWidget):
    """Picking a point here lets the next click on the picture place it, so that nothing needs dragging."""

    def __init__(self, selection: Selection) -> None:
        super().__init__(columnCount=2)
        self._selection = selection
        self.names: list[str] = []
        self.setAccessibleName("Keypoints")
        self.setHeaderHidden(True)
        self.setRootIsDecorated(False)
        self.setUniformRowHeights(True)
        self.setMinimumHeight(70)
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Ignored)
        self.header().setStretchLastSection(False)
        self.header().setSectionResizeMode(_NAME_COLUMN, QHeaderView.ResizeMode.Stretch)
        self.header().resizeSection(_STATUS_COLUMN, self.fontMetrics().horizontalAdvance(_LONGEST_STATUS) + 16)
        self.itemClicked.connect(self._pick)
        self.itemActivated.connect(self._pick)
        selection.changed.connect(self._refresh)

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        for item in self.selectedItems():
            self.scrollToItem(item)

    def _pick(self, item: QTreeWidgetItem) -> None:
        self._selection.select(self._selection.track_id, self.names[self.indexOfTopLevelItem(item)], placing=True)

    def _refresh(self) -> None:
        pose = self._selection.pose
        points = {name: pose.points[name] for name in sort_for_listing(pose.points)} if pose else {}
        if list(points) != self.names:
            self._list_names(list(points))
        for index, (name, point) in enumerate(points.items()):
            item = self.topLevelItem(index)
            assert item
            status, colour = _describe(point)
            item.setIcon(_NAME_COLUMN, _make_icon(name, point.state if point.is_label else None))
            item.setText(_STATUS_COLUMN, status)
            item.setForeground(_STATUS_COLUMN, theme.colour(colour))
            if name == self._selection.point and not item.isSelected():
                self.setCurrentItem(item)
        if self._selection.point is None:
            self.clearSelection()

    def _list_names(self, names: list[str]) -> None:
        self.names = names
        self.clear()
        for name in names:
            item = QTreeWidgetItem(self, [display_name(name)])
            item.setToolTip(_NAME_COLUMN, describe_point(name))


def _describe(point: Point) -> tuple[str, str]:
    """Return a point's status in words, and the name of their colour in the theme."""
    if point.is_label:
        return point.state.capitalize(), "text"
    if point.source is None:
        return "Not placed", "faint"
    if point.state is PointState.OUTSIDE:
        return _LONGEST_STATUS, "muted"
    if is_doubtful(point):
        return "A guess: check", "warning"
    is_spread = isinstance(point.source, PointProposal) and point.source.model == _SPREAD_MODEL
    return f"{'Spread' if is_spread else 'Proposed'}, {point.score:.0%}", "muted"


@cache
def _make_icon(name: str, label_state: PointState | None) -> QIcon:
    """Draw a point's marker as the canvas does: as a label with this state, or else as a proposal."""
    point = Point()
    if label_state:
        point = Point(label_state, None, PointLabel(label_state, None, Provenance("", 0, Origin.PLACED)))
    pixmap = QPixmap(_ICON_PIXELS * _ICON_PIXEL_RATIO, _ICON_PIXELS * _ICON_PIXEL_RATIO)
    pixmap.setDevicePixelRatio(_ICON_PIXEL_RATIO)
    pixmap.fill(Qt.GlobalColor.transparent)
    with QPainter(pixmap) as painter:
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        centre = QPointF(_ICON_PIXELS / 2, _ICON_PIXELS / 2)
        radius = 5 if name in END_SEGMENT else 5.5  # An end's diamond reaches further than a circle does.
        draw_marker(painter, centre, radius, name, point)
    icon = QIcon(pixmap)
    icon.addPixmap(pixmap, QIcon.Mode.Selected)
    return icon
