"""Show one recording's frame, with its person's skeleton and joint angles."""

from dataclasses import dataclass, replace

from PySide6.QtCore import QPointF, QRectF, QSizeF, Qt
from PySide6.QtGui import QPainter, QPaintEvent
from PySide6.QtWidgets import QSizePolicy, QWidget

from limbwise.app.window.canvas.display import draw_picture
from limbwise.app.window.canvas.skeleton import draw_skeleton
from limbwise.app.window.canvas.strokes import draw_strokes
from limbwise.app.window.canvas.viewport import Viewport
from limbwise.app.window.features.watching.recording import Recording
from limbwise.app.window.widgets import theme
from limbwise.core.measurements import Stroke, trace_joint_angles

_VIEW_PER_PERSON = 1.25
_STEADYING = 0.25
"""While frames follow one another, the view moves this much of the way to the person at each."""
_MAX_STEADIED_FRAMES = 4


@dataclass
class ViewOptions:
    """What both sides of a comparison show."""

    follows: bool = True
    skeletons: bool = True
    angles: bool = False


class RecordingView(QWidget):
    """While it follows the person, they are the same size on both sides, however far away the cameras stood."""

    def __init__(self, recording: Recording, options: ViewOptions, name: str) -> None:
        super().__init__()
        self._recording = recording
        self._options = options
        self._is_mirrored = False
        self._followed: QRectF | None = None
        self._last_frame = 0
        self.setAccessibleName(name)
        self.setMinimumSize(240, 200)
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Expanding)
        recording.player.shown.connect(self._follow)
        recording.changed.connect(self._start_following)

    def set_mirrored(self, is_mirrored: bool) -> None:
        self._is_mirrored = is_mirrored
        self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        picture = self._recording.player.picture
        pose = self._recording.pose
        with QPainter(self) as painter:
            painter.fillRect(self.rect(), theme.STAGE)
            if picture is None:
                painter.setPen(theme.MIDDLE)
                flags = Qt.AlignmentFlag.AlignCenter | Qt.TextFlag.TextWordWrap
                painter.drawText(self.rect(), flags, self._recording.error)
                return
            viewport = Viewport()
            viewport.widget = QSizeF(self.size())
            viewport.frame.setSize(QSizeF(picture.shape[1], picture.shape[0]))
            if self._options.follows and self._followed:
                viewport.look_at(self._followed)
            if self._is_mirrored:
                painter.translate(self.width(), 0)
                painter.scale(-1, 1)
            draw_picture(painter, viewport, picture)
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            if pose and self._options.skeletons:
                draw_skeleton(painter, viewport, pose, {}, is_selected=True)
            painter.resetTransform()  # Captions must not be mirrored.
            if pose and self._options.angles:
                strokes = trace_joint_angles(pose)
                if self._is_mirrored:
                    strokes = [_mirror(stroke, viewport.to_frame(viewport.centre)[0]) for stroke in strokes]
                draw_strokes(painter, viewport, strokes)

    def _start_following(self) -> None:
        self._followed = None
        self._follow()

    def _follow(self) -> None:
        pose = self._recording.pose
        if pose and pose.box:
            left, top, right, bottom = pose.box
            centre = QPointF(left + right, top + bottom) / 2
            side = _VIEW_PER_PERSON * max(right - left, bottom - top)
            if self._followed and abs(pose.frame - self._last_frame) <= _MAX_STEADIED_FRAMES:
                centre = self._followed.center() + (centre - self._followed.center()) * _STEADYING
                side = self._followed.height() + (side - self._followed.height()) * _STEADYING
            self._followed = QRectF(0, 0, side, side)
            self._followed.moveCenter(centre)
            self._last_frame = pose.frame
        self.update()


def _mirror(stroke: Stroke, axis: float) -> Stroke:
    """Return a stroke reflected in the vertical line at this x of the frame."""
    x, y = stroke.caption_place
    places = [(2 * axis - across, down) for across, down in stroke.places]
    return replace(stroke, places=places, caption_place=(2 * axis - x, y), caption_side=-stroke.caption_side)
