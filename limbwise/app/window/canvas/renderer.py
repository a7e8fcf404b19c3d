"""Draw all that the canvas shows."""

from PySide6.QtCore import QPointF, QRectF, QSizeF, Qt
from PySide6.QtGui import QPainter, QPen

from limbwise.annotation.labels import Place, Prompt
from limbwise.app.window import theme
from limbwise.app.window.canvas import overlay
from limbwise.app.window.canvas.gestures import Gestures
from limbwise.app.window.canvas.glow import Glow
from limbwise.app.window.canvas.picture import Look, draw_picture
from limbwise.app.window.canvas.viewport import Viewport
from limbwise.app.window.modelling import Modelling
from limbwise.app.window.session import Session, Tool
from limbwise.arrays import Image

_LENS, _MAGNIFICATION = 210, 4


class Scene:
    def __init__(self, session: Session, modelling: Modelling, gestures: Gestures) -> None:
        self._session, self._modelling, self._gestures = session, modelling, gestures
        self.glow: Glow | None = None

    def draw(self, painter: QPainter, viewport: Viewport, picture: Image, look: Look) -> None:
        picture = look.adjusted(picture)
        self._draw(painter, viewport, picture, look)
        if look.magnifier and (focus := self._focus()):
            self._draw_lens(painter, viewport, picture, look, focus)

    def _draw(self, painter: QPainter, viewport: Viewport, picture: Image, look: Look, tags: bool = True) -> None:
        draw_picture(painter, viewport, picture)
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        if self.glow:
            self.glow.draw(painter, viewport)
        if look.neighbours:
            self._draw_neighbours(painter, viewport, look)
        if look.overlay:
            self._draw_people(painter, viewport, tags)
        if self.glow and tags:
            self.glow.draw_marks(painter, viewport)
        self._draw_tool(painter, viewport)

    def _draw_neighbours(self, painter: QPainter, viewport: Viewport, look: Look) -> None:
        session, player = self._session, self._session.player
        for frame in (one for one in (player.frame - 1, player.frame + 1) if 0 <= one < player.count):
            painter.setOpacity(0.2)
            if (picture := player.peek(frame)) is not None:
                draw_picture(painter, viewport, look.adjusted(picture))
            painter.setOpacity(0.4)
            if look.overlay and session.project and session.pose:
                overlay.draw_skeleton(painter, viewport, session.project.poses.of(session.pose.track, frame), False, {})
        painter.setOpacity(1)

    def _draw_people(self, painter: QPainter, viewport: Viewport, tags: bool) -> None:
        session, selected, moved = self._session, self._session.pose, self._gestures.moved_points
        for pose in sorted(session.poses, key=lambda pose: pose is selected):
            if not (
                self.glow and pose is selected and session.tool is Tool.POINTS
            ):  # Its tint would pass for attention.
                overlay.draw_masks(painter, viewport, pose, pose is selected, tags)
            if session.tool in (Tool.POINTS, Tool.MOVE):
                overlay.draw_skeleton(painter, viewport, pose, pose is selected, moved if pose is selected else {})
        mouse = self._gestures.mouse
        hovered = None if moved or session.placing or mouse is None else self._gestures.point_at(mouse)
        pose_of_point, name = hovered or (selected, session.point)
        if tags and pose_of_point and name and (place := (pose_of_point.placed | moved).get(name)):
            overlay.draw_highlight(painter, viewport.to_widget(place), name)

    def _draw_tool(self, painter: QPainter, viewport: Viewport) -> None:
        session, gestures = self._session, self._gestures
        prompts = [request.prompt for request in self._modelling.pending() if request.frame == session.player.frame]
        if session.tool is Tool.MASK:
            prompts.append(self._modelling.prompt_here())
        for prompt in (*prompts, Prompt(gestures.box)):
            overlay.draw_prompt(painter, viewport, prompt)
        if session.tool.paints:
            overlay.draw_area(
                painter, viewport, gestures.stroke, theme.MIDDLE if session.tool is Tool.BRUSH else theme.STAGE
            )
            if gestures.pointer:
                overlay.draw_ring(painter, viewport.to_widget(gestures.pointer), session.brush * viewport.scale)
        if gestures.line:
            ends = [viewport.to_widget(place) for place in gestures.line]
            painter.setPen(QPen(theme.DEVICE, 2))
            painter.drawLine(*ends)
            overlay.draw_cross_hair(painter, ends[0])
        if gestures.cursor:
            overlay.draw_cross_hair(painter, viewport.to_widget(gestures.cursor))

    def _focus(self) -> Place | None:
        session = self._session
        places = (session.pose.placed | self._gestures.moved_points) if session.pose else {}
        point = places.get(session.point or "")
        return point if self._gestures.moved_points and point else self._gestures.pointer or point

    def _draw_lens(self, painter: QPainter, viewport: Viewport, picture: Image, look: Look, focus: Place) -> None:
        """The lens keeps to a top corner, away from what it shows."""
        lens, reach = Viewport(), _LENS / (2 * _MAGNIFICATION * viewport.scale)
        lens.widget, lens.frame = QSizeF(_LENS, _LENS), viewport.frame
        lens.look_at(QRectF(focus[0] - reach, focus[1] - reach, 2 * reach, 2 * reach))
        on_left = viewport.to_widget(focus).x() > viewport.widget.width() - 2 * _LENS
        area = QRectF(0, 0, _LENS, _LENS)
        painter.translate(QPointF(8 if on_left else viewport.widget.width() - _LENS - 8, 8))
        painter.setClipRect(area)
        painter.fillRect(area, theme.STAGE)
        self._draw(painter, lens, picture, look, tags=False)
        overlay.draw_cross_hair(painter, area.center())
        painter.setPen(QPen(theme.MIDDLE, 3))
        painter.setBrush(Qt.BrushStyle.NoBrush)
        painter.drawRect(area)
