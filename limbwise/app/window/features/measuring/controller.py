"""Make measurements from clicks on the picture, keep them with the video, and draw them."""

from PySide6.QtCore import QLineF, QPointF, QRectF
from PySide6.QtGui import QPainter

from limbwise.app.window.canvas import overlay
from limbwise.app.window.canvas.strokes import draw_strokes
from limbwise.app.window.canvas.viewport import Viewport
from limbwise.app.window.shell.context import AppContext
from limbwise.app.window.state.selection import Tool
from limbwise.core.labels import Point2D
from limbwise.core.measurements import Measurement, MeasurementKind, Pin, Stroke
from limbwise.core.skeleton import display_name
from limbwise.store.measurements import MeasurementTracer, write_measurements

_SNAP_PIXELS = 11
_PIN_RADIUS = 5
_PROMPT_BELOW_POINTER = QPointF(0, 48)
_PROMPTS = {
    MeasurementKind.TRAIL: ("Click a keypoint",),
    MeasurementKind.PLUMB_LINE: ("Click where the line should pass",),
    MeasurementKind.ANGLE: ("Click the first of three points", "Click the corner", "Click the last point"),
    MeasurementKind.DISTANCE: ("Click one end", "Click the other end"),
}
"""What to ask for at each click that a kind of measurement takes."""


class MeasuringController:
    """A click on a keypoint pins the measurement to it, and any other click pins it to the picture."""

    def __init__(self, app: AppContext) -> None:
        self._app = app
        self._tracer: MeasurementTracer | None = None
        self._kind = MeasurementKind.ANGLE
        self._pins: list[tuple[Pin, Point2D]] = []
        """The clicks so far of the measurement that is being made, each with where it landed."""
        app.state.video_closing.connect(self._close)
        app.state.video_changed.connect(self._open)
        app.state.frames_changed.connect(self._refresh)
        app.player.shown.connect(self._pins.clear)

    @property
    def measurements(self) -> list[Measurement]:
        return self._tracer.measurements if self._tracer else []

    def is_making(self, kind: MeasurementKind) -> bool:
        return self._app.selection.tool is Tool.MEASURE and self._kind is kind

    def start(self, kind: MeasurementKind) -> None:
        """Take up a tool, or put it down again. One that needs a single click uses the selected keypoint, if any."""
        selection = self._app.selection
        self._pins.clear()
        if self.is_making(kind):
            selection.use_tool(Tool.POINTS)
        elif selection.point and len(_PROMPTS[kind]) == 1:
            self._toggle_at_point(kind, selection.point)
        else:
            self._kind = kind
            selection.use_tool(Tool.MEASURE)

    def click(self, place: Point2D) -> None:
        app = self._app
        pin, landed = self._find_pin(place)
        if self._kind is MeasurementKind.TRAIL and not pin.point:
            app.messages.show("A trail follows a keypoint. Click one, or press Esc.")
            return
        if self._pins and self._pins[-1][1] == landed:  # Such as the second half of a double click.
            return
        self._pins.append((pin, landed))
        if len(self._pins) == len(_PROMPTS[self._kind]):
            pins = tuple(pin for pin, _ in self._pins)
            self._pins.clear()
            self._toggle(self._kind, pins)
            app.selection.use_tool(Tool.POINTS)
            if self._kind is MeasurementKind.DISTANCE and self._tracer and not self._tracer.metres_per_pixel:
                app.messages.show("That is in pixels. For centimetres, use Motion > Scale by a line of known length.")

    def has_joint_angles(self) -> bool:
        return bool(self._find(MeasurementKind.JOINT_ANGLES, (Pin(self._app.selection.track_id),)))

    def toggle_joint_angles(self) -> None:
        self._toggle(MeasurementKind.JOINT_ANGLES, (Pin(self._app.selection.track_id),))

    def remove_last(self) -> None:
        self._save(self.measurements[:-1])

    def remove_all(self) -> None:
        self._save([])

    def draw(self, painter: QPainter, viewport: Viewport) -> list[QRectF]:
        """Return where the measurements' captions are."""
        app = self._app
        strokes = self._tracer.trace_all(app.player.frame, app.selection.shown_poses) if self._tracer else []
        captions = draw_strokes(painter, viewport, strokes)
        if app.selection.tool is Tool.MEASURE:
            self._draw_unfinished(painter, viewport)
        return captions

    def _draw_unfinished(self, painter: QPainter, viewport: Viewport) -> None:
        """Draw the clicks so far, a line on to the pointer, and what to click next."""
        places = [place for _, place in self._pins]
        strokes = []
        if pointer := self._app.canvas.gestures.pointer:
            places.append(self._find_pin(pointer)[1])

            below = viewport.to_frame(viewport.to_widget(pointer) + _PROMPT_BELOW_POINTER)
            strokes.append(Stroke(places, caption=_PROMPTS[self._kind][len(self._pins)], caption_place=below))
        draw_strokes(painter, viewport, strokes)
        for place in places:
            overlay.draw_ring(painter, viewport.to_widget(place), _PIN_RADIUS)

    def _find_pin(self, place: Point2D) -> tuple[Pin, Point2D]:
        """Return the nearest keypoint that is shown and within reach, or else the place itself, and where that is."""
        canvas = self._app.canvas
        position = canvas.viewport.to_widget(place)
        nearest = Pin(place=place), place
        reach: float = _SNAP_PIXELS
        for pose in self._app.selection.shown_poses if canvas.display.overlay else ():
            for name, point in pose.placed.items():
                distance = QLineF(canvas.viewport.to_widget(point), position).length()
                if distance < reach:
                    reach = distance
                    nearest = Pin(pose.track.id, name), point
        return nearest

    def _find(self, kind: MeasurementKind, pins: tuple[Pin, ...]) -> Measurement | None:
        return next((known for known in self.measurements if (known.kind, known.pins) == (kind, pins)), None)

    def _toggle(self, kind: MeasurementKind, pins: tuple[Pin, ...]) -> None:
        """Add a measurement. Making the same one again removes it."""
        if known := self._find(kind, pins):
            self._save([other for other in self.measurements if other != known])
        else:
            self._save([*self.measurements, Measurement(kind, pins, self._app.player.frame)])

    def _toggle_at_point(self, kind: MeasurementKind, point: str) -> None:
        """Name the point, since it may have been selected long ago, or by N."""
        pins = (Pin(self._app.selection.track_id, point),)
        self._toggle(kind, pins)
        verb = "Added" if self._find(kind, pins) else "Removed"
        name = display_name(point).lower()
        self._app.messages.show(
            f"{verb} the {kind} of the {name}, which is selected. For another point, click it first."
        )

    def _save(self, measurements: list[Measurement]) -> None:
        app = self._app
        if app.state.project and app.state.video:
            with app.messages.reporting_errors():
                write_measurements(app.state.project, app.state.video.id, measurements)
            self._refresh(range(0))
            app.canvas.update()

    def _open(self) -> None:
        state = self._app.state
        if state.project and state.video and self._app.has_frames():
            self._tracer = MeasurementTracer(state.project, state.video.id)
        self._app.actions.update()

    def _close(self) -> None:
        self._tracer = None

    def _refresh(self, frames: range) -> None:
        if self._tracer:
            self._tracer.refresh(frames)
