"""The widget that shows the video frame."""

from dataclasses import replace

from PySide6.QtCore import QEvent, QPointF, QRectF, QSizeF, Qt, Signal
from PySide6.QtGui import QMouseEvent, QNativeGestureEvent, QPainter, QPaintEvent, QResizeEvent, QWheelEvent
from PySide6.QtWidgets import QWidget

from limbwise.app.window.canvas.display import DisplaySettings
from limbwise.app.window.canvas.follower import PersonFollower
from limbwise.app.window.canvas.gestures import Gestures
from limbwise.app.window.canvas.heatmap import HeatmapOverlay
from limbwise.app.window.canvas.renderer import CanvasLayer, Renderer
from limbwise.app.window.canvas.viewport import Viewport
from limbwise.app.window.state.player import Player
from limbwise.app.window.state.project_state import ProjectState
from limbwise.app.window.state.selection import Selection, Tool
from limbwise.app.window.widgets import theme

DIRECTIONS = {"left": (-1, 0), "right": (1, 0), "up": (0, -1), "down": (0, 1)}
"""The (x, y) steps for `pan` and `nudge`."""

_CROSS_HAIR_STEP_PIXELS = 4
_PAN_FRACTION = 0.25
_ZOOM_PER_NOTCH = 1.25
_WHEEL_UNITS_PER_NOTCH = 120
_MESSAGE_MARGIN = 40


class Canvas(QWidget):
    """Features listen to the signals of its `gestures`, and draw on it by `add_layer`."""

    following_stopped = Signal()

    def __init__(self, state: ProjectState, selection: Selection, player: Player) -> None:
        super().__init__()
        self._state = state
        self._selection = selection
        self._player = player
        self.viewport = Viewport()
        self.display = DisplaySettings()
        self.gestures = Gestures(selection, player, self.viewport)
        self.renderer = Renderer(state, selection, player, self.gestures)
        self.follower = PersonFollower(self.viewport)
        self._is_busy = False
        self._revealed: tuple[int | None, int, str | None] | None = None
        """The track, frame and point that were last brought into sight."""
        self.setAccessibleName("Video frame")
        self.setMinimumSize(320, 200)
        self.setMouseTracking(True)
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        selection.changed.connect(self._refresh)
        selection.changed.connect(lambda: self.follower.follow(selection.pose))
        selection.changed.connect(self._reveal_point)
        selection.focus_requested.connect(self._fit_focused_person)
        state.video_changed.connect(self.fit)

    def add_layer(self, layer: CanvasLayer) -> None:
        """Draw this over the people, and under the tool in use. Call `update()` when it changes."""
        self.renderer.layers.append(layer)

    def show_heatmap(self, heatmap: HeatmapOverlay | None) -> None:
        self.renderer.heatmap = heatmap
        self.update()

    def show_busy(self, *, is_busy: bool) -> None:
        """Show by the cursor whether a click is still being answered."""
        self._is_busy = is_busy
        self._refresh()

    def change_display(self, display: DisplaySettings) -> None:
        self.display = display
        self.gestures.can_grab = display.overlay
        self.update()

    def toggle_overlay(self) -> None:
        self.change_display(replace(self.display, overlay=not self.display.overlay))

    def toggle_neighbours(self) -> None:
        self.change_display(replace(self.display, neighbours=not self.display.neighbours))

    def toggle_magnifier(self) -> None:
        self.change_display(replace(self.display, magnifier=not self.display.magnifier))

    def zoom(self, factor: float, position: QPointF | None = None) -> None:
        """Zoom about a position in the widget, or else about its centre."""
        self.viewport.zoom(factor, QRectF(self.rect()).center() if position is None else position)
        self.update()

    def fit(self) -> None:
        """Show the whole frame, in which there is no need to follow anyone."""
        self.follower.is_on = False
        self.following_stopped.emit()
        self.viewport.fit()
        self.update()

    def fit_person(self) -> None:
        pose = self._selection.pose
        self.viewport.fit(pose.box if pose else None, stays_inside=True)
        self.update()

    def toggle_following(self) -> None:
        """Start or stop following the selected person. If the whole frame is in view, zoom to them first."""
        self.follower.is_on = not self.follower.is_on
        if self.follower.is_on and not self.viewport.is_zoomed:
            self.fit_person()
        self.follower.follow(self._selection.pose)
        self.update()

    def pan(self, x: int, y: int) -> None:
        """Look further in one of the `DIRECTIONS`."""
        self.viewport.pan(QPointF(-x * self.width(), -y * self.height()) * _PAN_FRACTION)
        self.update()

    def nudge(self, x: int, y: int) -> None:
        """Move the selected point, or the pose with the move tool, by pixels of the frame. Else move the cross-hair."""
        selection = self._selection
        gestures = self.gestures
        place = selection.pose.placed.get(selection.point or "") if selection.pose else None
        if selection.tool is Tool.MOVE:
            gestures.pose_moved.emit((x, y))
        elif place and not (selection.is_placing_in_turn and selection.is_placing):
            gestures.point_placed.emit((round(place[0] + x, 2), round(place[1] + y, 2)))
        else:
            position = self._cross_hair_position() + QPointF(x, y) * _CROSS_HAIR_STEP_PIXELS
            gestures.cross_hair = self.viewport.to_frame(position)
            self.viewport.reveal(gestures.cross_hair)
            self.update()

    def click_at_cross_hair(self, button: Qt.MouseButton) -> None:
        """Click by keyboard. If the cross-hair is not shown yet, only show it."""
        if self.gestures.cross_hair:
            self.gestures.press(button, self._cross_hair_position())
            self.gestures.release()
        self.gestures.cross_hair = self.viewport.to_frame(self._cross_hair_position())
        self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        picture = self._player.picture
        with QPainter(self) as painter:
            painter.fillRect(self.rect(), theme.STAGE)
            if picture is None:
                painter.setPen(theme.MIDDLE)
                area = self.rect().adjusted(_MESSAGE_MARGIN, 0, -_MESSAGE_MARGIN, 0)
                painter.drawText(area, Qt.AlignmentFlag.AlignCenter | Qt.TextFlag.TextWordWrap, self._state.video_error)
            else:
                self.renderer.draw(painter, self.viewport, picture, self.display)

    def resizeEvent(self, event: QResizeEvent) -> None:
        self.viewport.widget = QSizeF(self.size())

    def mousePressEvent(self, event: QMouseEvent) -> None:
        whole_pose = bool(event.modifiers() & Qt.KeyboardModifier.AltModifier)
        self.gestures.press(event.button(), event.position(), whole_pose=whole_pose)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        self.gestures.mouse = event.position()
        self.gestures.cross_hair = None
        self.gestures.move(event.position())
        self._refresh()

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        self.gestures.move(event.position())
        self.gestures.release()
        self.update()

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        if self._clicks_edit or event.button() != Qt.MouseButton.LeftButton:
            self.mousePressEvent(event)
        elif self.gestures.find_point(event.position()) or self.gestures.find_person(event.position()):
            self.gestures.person_double_clicked.emit()
        else:
            self.fit()

    def wheelEvent(self, event: QWheelEvent) -> None:
        self.zoom(_ZOOM_PER_NOTCH ** (event.angleDelta().y() / _WHEEL_UNITS_PER_NOTCH), event.position())

    def event(self, event: QEvent) -> bool:
        if isinstance(event, QNativeGestureEvent) and event.gestureType() == Qt.NativeGestureType.ZoomNativeGesture:
            self.zoom(1 + event.value(), event.position())
            return True
        return super().event(event)

    def leaveEvent(self, event: QEvent) -> None:
        self.gestures.mouse = None
        self.update()

    @property
    def _clicks_edit(self) -> bool:
        """Whether a click would change something, rather than select it."""
        return self._selection.tool is not Tool.POINTS or self._selection.is_placing

    def _refresh(self) -> None:
        if source := self._player.source:
            self.viewport.frame.setSize(QSizeF(*source.index.size(self._player.frame)))
        self.setCursor(self._choose_cursor())
        self.update()

    def _choose_cursor(self) -> Qt.CursorShape:
        if self._clicks_edit:
            return Qt.CursorShape.BusyCursor if self._is_busy else Qt.CursorShape.CrossCursor
        mouse = self.gestures.mouse
        if mouse and self.gestures.find_point(mouse):
            return Qt.CursorShape.PointingHandCursor
        return Qt.CursorShape.ArrowCursor

    def _cross_hair_position(self) -> QPointF:
        cross_hair = self.gestures.cross_hair
        return self.viewport.to_widget(cross_hair) if cross_hair else self.viewport.centre

    def _fit_focused_person(self) -> None:
        """The wanted frame may not be on screen yet, so the person's box is read from the project."""
        project = self._state.project
        pose = self._selection.pose
        if project and pose and (box := project.poses.for_track(pose.track, self._player.wanted).box):
            self.viewport.fit(box, stays_inside=True)
            self.follower.forget()
            self._revealed = None
            self.update()

    def _reveal_point(self) -> None:
        """Bring the selected point into sight, when another is selected or another frame is shown."""
        selection = self._selection
        selected = selection.track_id, self._player.frame, selection.point
        place = selection.pose.placed.get(selection.point or "") if selection.pose else None
        if place and selected != self._revealed:
            self.viewport.reveal(place)
        self._revealed = selected
