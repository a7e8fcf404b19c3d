"""The actions that measure on the picture, and save it."""

from collections.abc import Callable
from functools import partial

from PySide6.QtGui import QAction

from limbwise.app.window.features.measuring.controller import MeasuringController
from limbwise.app.window.features.measuring.saving import MeasuredPictureSaver
from limbwise.app.window.shell.context import AppContext
from limbwise.app.window.shell.menus import SEPARATOR, Section
from limbwise.core.measurements import MeasurementKind
from limbwise.store.measurements import TRAIL_SECONDS


class MeasuringActions:
    """The entries of Motion > Measure on the picture."""

    def __init__(self, app: AppContext, measuring: MeasuringController, saver: MeasuredPictureSaver) -> None:
        add = partial(app.actions.add, enabled=app.has_frames)

        def add_tool(kind: MeasurementKind, text: str, tip: str, enabled: Callable[[], bool]) -> QAction:
            name = f"measure_{kind.name.lower()}"
            checked = partial(measuring.is_making, kind)
            return add(name, text, partial(measuring.start, kind), enabled=enabled, checked=checked, tip=tip)

        def has_measurements() -> bool:
            return bool(measuring.measurements)

        self.joint_angles = add(
            "joint_angles",
            "Joint angles",
            measuring.toggle_joint_angles,
            enabled=app.has_pose,
            checked=measuring.has_joint_angles,
            tip="Show this person's hip, knee, ankle and elbow angles. They are true only when seen from the side",
        )
        self.tools = [
            add_tool(
                MeasurementKind.TRAIL,
                "Trail of a point",
                f"Show a keypoint's path over the last {TRAIL_SECONDS} seconds",
                app.has_tracked_pose,
            ),
            add_tool(MeasurementKind.PLUMB_LINE, "Plumb line", "Draw a vertical line through a point", app.has_frames),
            add_tool(
                MeasurementKind.ANGLE, "Measure an angle", "Click three points, the corner second", app.has_frames
            ),
            add_tool(MeasurementKind.DISTANCE, "Measure a distance", "Click both ends", app.has_frames),
        ]
        self.removals = [
            add("remove_measurement", "Remove the last measurement", measuring.remove_last, enabled=has_measurements),
            add("remove_measurements", "Remove all measurements", measuring.remove_all, enabled=has_measurements),
        ]
        self.saving = [
            add("save_still", "Save this frame with its measurements…", saver.ask_for_still),
            add("save_measured_film", "Save the video with its measurements…", saver.ask_for_film),
            add("blur_measured", "Blur faces in both", saver.toggle_blurring, checked=lambda: saver.blur_faces),
        ]
        app.menus.add(
            Section.MEASURING, self.joint_angles, *self.tools, SEPARATOR, *self.removals, SEPARATOR, *self.saving
        )
