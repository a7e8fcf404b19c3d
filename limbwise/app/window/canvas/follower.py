"""Move the zoomed view with the selected person."""

from PySide6.QtCore import QPointF, QRectF

from limbwise.app.window.canvas.viewport import Viewport
from limbwise.core.pose import Pose

_SLACK_FRACTION = 0.08
"""How far the person may stray from the view's centre before it moves. Their box sways with every stride."""


class PersonFollower:
    """Keeps the whole person in view or, if the user has zoomed in on a part of them, that part."""

    def __init__(self, viewport: Viewport) -> None:
        self._viewport = viewport
        self.is_on = False
        self._last: Pose | None = None

    def forget(self) -> None:
        """Start afresh, because the view has been put on the person in another way."""
        self._last = None

    def follow(self, pose: Pose | None) -> None:
        """Within one frame the view stays where it is, so that it never moves under an edit."""
        if not (pose and pose.box):
            return
        last, self._last = self._last, pose
        if not (self.is_on and self._viewport.is_zoomed and last):
            return
        if last.track.id != pose.track.id:
            self._show_whole(pose)
        elif last.frame != pose.frame:
            self._move_with(last, pose)

    def _move_with(self, last: Pose, pose: Pose) -> None:
        view = self._viewport.visible_area
        before = _get_rectangle(last)
        if _fits_in(before, view):
            self._show_whole(pose)
        else:
            self._viewport.pan((before.center() - _get_rectangle(pose).center()) * self._viewport.scale)

    def _show_whole(self, pose: Pose) -> None:
        viewport = self._viewport
        box = _get_rectangle(pose)
        if not _fits_in(box, viewport.visible_area):
            viewport.fit(pose.box)
        view = viewport.visible_area
        x = _choose_centre(view.center().x(), view.width(), (box.left(), box.right()))
        y = _choose_centre(view.center().y(), view.height(), (box.top(), box.bottom()))
        viewport.pan((view.center() - viewport.keep_in_frame(QPointF(x, y))) * viewport.scale)


def _get_rectangle(pose: Pose) -> QRectF:
    assert pose.box
    left, top, right, bottom = pose.box
    return QRectF(QPointF(left, top), QPointF(right, bottom))


def _fits_in(box: QRectF, view: QRectF) -> bool:
    return box.width() <= view.width() and box.height() <= view.height()


def _choose_centre(centre: float, extent: float, person: tuple[float, float]) -> float:
    """Along one axis, move a view of this extent just enough to hold the person near its middle."""
    slack = min(_SLACK_FRACTION * extent, (extent - (person[1] - person[0])) / 2)
    middle = sum(person) / 2
    return min(max(centre, middle - slack), middle + slack)
