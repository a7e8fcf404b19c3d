"""Draw everything that the canvas shows, in order: the picture, the people, the features' layers and the tool."""

from collections.abc import Callable

from PySide6.QtCore import QPointF, QRectF, QSizeF, Qt
from PySide6.QtGui import QPainter, QPen

from limbwise.app.window.canvas import overlay
from limbwise.app.window.canvas.display import DisplaySettings, draw_picture
from limbwise.app.window.canvas.gestures import Gestures
from limbwise.app.window.canvas.heatmap import HeatmapOverlay
from limbwise.app.window.canvas.skeleton import draw_skeleton
from limbwise.app.window.canvas.tags import TagPlacer
from limbwise.app.window.canvas.viewport import Viewport
from limbwise.app.window.state.player import Player
from limbwise.app.window.state.project_state import ProjectState
from limbwise.app.window.state.selection import Selection, Tool
from limbwise.app.window.widgets import theme
from limbwise.arrays import Image
from limbwise.core.labels import Point2D, Prompt

CanvasLayer = Callable[[QPainter, Viewport], list[QRectF] | None]
"""Draws in the widget's pixels. It is called for the magnifier too, with the magnifier's viewport.

It may return where it has written text, which the name tags then avoid.
"""

_MAGNIFIER_PIXELS = 210
_MAGNIFIER_MARGIN = 8
_MAGNIFICATION = 4
_NEIGHBOUR_PICTURE_OPACITY = 0.2
_NEIGHBOUR_SKELETON_OPACITY = 0.4


class Renderer:
    """Draws one repaint of the canvas, from the state as it is now."""

    def __init__(self, state: ProjectState, selection: Selection, player: Player, gestures: Gestures) -> None:
        self._state = state
        self._selection = selection
        self._player = player
        self._gestures = gestures
        self.heatmap: HeatmapOverlay | None = None
        self.layers: list[CanvasLayer] = []

    def draw(self, painter: QPainter, viewport: Viewport, picture: Image, display: DisplaySettings) -> None:
        picture = display.adjust(picture)
        self._draw_view(painter, viewport, picture, display, with_tags=True)
        if display.magnifier and (place := self._choose_magnified_place()):
            self._draw_magnifier(painter, viewport, picture, display, place)

    def _draw_view(
        self, painter: QPainter, viewport: Viewport, picture: Image, display: DisplaySettings, *, with_tags: bool
    ) -> None:
        draw_picture(painter, viewport, picture)
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        if self.heatmap:
            self.heatmap.draw(painter, viewport)
        if display.neighbours and not self._state.is_photographs:
            self._draw_neighbours(painter, viewport, display)
        if display.overlay:
            self._draw_people(painter, viewport)
        captions = [plate for layer in self.layers for plate in layer(painter, viewport) or ()]
        if with_tags:
            self._draw_tags(painter, viewport, display, captions)
        self._draw_tool(painter, viewport)

    def _draw_neighbours(self, painter: QPainter, viewport: Viewport, display: DisplaySettings) -> None:
        player = self._player
        project = self._state.project
        pose = self._selection.pose
        for frame in (player.frame - 1, player.frame + 1):
            if not 0 <= frame < player.count:
                continue
            if (picture := player.peek(frame)) is not None:
                painter.setOpacity(_NEIGHBOUR_PICTURE_OPACITY)
                draw_picture(painter, viewport, display.adjust(picture))
            if display.overlay and project and pose:
                painter.setOpacity(_NEIGHBOUR_SKELETON_OPACITY)
                draw_skeleton(painter, viewport, project.poses.for_track(pose.track, frame), {}, is_selected=False)
        painter.setOpacity(1)

    def _draw_people(self, painter: QPainter, viewport: Viewport) -> None:
        tool = self._selection.tool
        selected = self._selection.pose
        for pose in sorted(self._selection.shown_poses, key=lambda pose: pose is selected):
            is_selected = pose is selected
            # Over a heatmap, the selected person's tint could be mistaken for attention.
            hides_masks = self.heatmap and is_selected and tool is Tool.POINTS
            if not hides_masks:
                overlay.draw_masks(painter, viewport, pose, is_selected=is_selected)
            if tool in (Tool.POINTS, Tool.MOVE, Tool.MEASURE):
                moved = self._gestures.moved_points if is_selected else {}
                draw_skeleton(painter, viewport, pose, moved, is_selected=is_selected)

    def _draw_tags(self, painter: QPainter, viewport: Viewport, display: DisplaySettings, taken: list[QRectF]) -> None:
        tags = TagPlacer(painter, viewport, self._state.poses)
        tags.plates += taken
        if self.heatmap:
            self.heatmap.draw_marks(painter, viewport, tags)
        if display.overlay:
            self._draw_point_highlight(tags)
            for pose in self._selection.shown_poses:
                tags.draw_person_name(pose, is_selected=pose.track.id == self._selection.track_id)

    def _draw_point_highlight(self, tags: TagPlacer) -> None:
        """Ring and name the point under the mouse, or else the selected one."""
        gestures = self._gestures
        moved = gestures.moved_points
        hovered = None
        if gestures.mouse is not None and not (moved or self._selection.is_placing):
            hovered = gestures.find_point(gestures.mouse)
        pose, name = hovered or (self._selection.pose, self._selection.point)
        if pose and name and (place := (pose.placed | moved).get(name)):
            tags.draw_point_name(place, name)

    def _draw_tool(self, painter: QPainter, viewport: Viewport) -> None:
        selection = self._selection
        gestures = self._gestures
        overlay.draw_prompt(painter, viewport, Prompt(gestures.box))
        if selection.tool.paints:
            colour = theme.MIDDLE if selection.tool is Tool.BRUSH else theme.STAGE
            overlay.draw_area(painter, viewport, gestures.stroke, colour)
            if gestures.pointer:
                radius = selection.brush_radius * viewport.scale
                overlay.draw_ring(painter, viewport.to_widget(gestures.pointer), radius)
        if gestures.ruler:
            start, stop = (viewport.to_widget(place) for place in gestures.ruler)
            painter.setPen(QPen(theme.DEVICE, 2))
            painter.drawLine(start, stop)
            overlay.draw_cross_hair(painter, start)
        if gestures.cross_hair:
            overlay.draw_cross_hair(painter, viewport.to_widget(gestures.cross_hair))

    def _choose_magnified_place(self) -> Point2D | None:
        """Prefer the point that is being moved, then the pointer, then the selected point."""
        pose = self._selection.pose
        moved = self._gestures.moved_points
        point = (pose.placed | moved).get(self._selection.point or "") if pose else None
        if moved and point:
            return point
        return self._gestures.pointer or point

    def _draw_magnifier(
        self, painter: QPainter, viewport: Viewport, picture: Image, display: DisplaySettings, place: Point2D
    ) -> None:
        """Draw it in a top corner, away from what it shows."""
        half_side = _MAGNIFIER_PIXELS / (2 * _MAGNIFICATION * viewport.scale)
        magnified = Viewport()
        magnified.widget = QSizeF(_MAGNIFIER_PIXELS, _MAGNIFIER_PIXELS)
        magnified.frame = viewport.frame
        magnified.look_at(QRectF(place[0] - half_side, place[1] - half_side, 2 * half_side, 2 * half_side))

        width = viewport.widget.width()
        is_near_right = viewport.to_widget(place).x() > width - 2 * _MAGNIFIER_PIXELS
        left = _MAGNIFIER_MARGIN if is_near_right else width - _MAGNIFIER_PIXELS - _MAGNIFIER_MARGIN
        area = QRectF(0, 0, _MAGNIFIER_PIXELS, _MAGNIFIER_PIXELS)
        painter.translate(QPointF(left, _MAGNIFIER_MARGIN))
        painter.setClipRect(area)
        painter.fillRect(area, theme.STAGE)
        self._draw_view(painter, magnified, picture, display, with_tags=False)
        overlay.draw_cross_hair(painter, area.center())
        painter.setPen(QPen(theme.MIDDLE, 3))
        painter.setBrush(Qt.BrushStyle.NoBrush)
        painter.drawRect(area)
