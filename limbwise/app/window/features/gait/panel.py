"""The Motion panel: the pose in 3D, a joint's angle curves, and tables of gait measures."""

from PySide6.QtCore import Qt
from PySide6.QtGui import QHideEvent, QShowEvent
from PySide6.QtWidgets import QBoxLayout, QComboBox, QLabel, QPlainTextEdit, QPushButton, QTabWidget, QWidget

from limbwise.analysis.gait import result_tables, summary
from limbwise.analysis.gait.analysis import DISCLAIMER, GaitAnalysis
from limbwise.analysis.gait.angles import ANGLE_TITLES
from limbwise.analysis.gait.pose_3d import Pose3D
from limbwise.app.window.features.gait.actions import GaitActions
from limbwise.app.window.features.gait.angle_curves import AngleCurves, PlotKind
from limbwise.app.window.features.gait.controller import GaitController
from limbwise.app.window.features.gait.pose_3d_view import Pose3dView
from limbwise.app.window.shell.context import AppContext
from limbwise.app.window.widgets import theme
from limbwise.app.window.widgets.action_button import ActionButton, MenuButton
from limbwise.app.window.widgets.controls import ElidedLabel, Panel, button
from limbwise.app.window.widgets.layout import STRETCH, column, row
from limbwise.app.window.widgets.table_view import TableView

_TURN_DEGREES = 30
_MAX_SAMPLE_OFFSET = 0.6
"""A frame shows a 3D pose only if one was sampled within this many sample intervals of it."""
_LEGEND_LINES = {"left": "━━", "right": "╍╍"}


class MotionPanel(Panel):
    """The `GaitController` analyses the selected person for as long as this is shown."""

    def __init__(self, app: AppContext, gait: GaitController, actions: GaitActions) -> None:
        super().__init__("side")
        self._gait = gait
        self._analysis: GaitAnalysis | None = None
        self._chosen_space: str | None = None

        self.curves = AngleCurves(gait)
        self.remark = ElidedLabel("warning")
        self.rate_button = ActionButton(actions.capture_rate, "primary")
        self.rate_button.hide()
        pose = self._build_pose_view()
        controls = self._build_controls()
        plots = row(pose, self.curves, gap=8)
        plots.setStretchFactor(self.curves, 1)
        tabs = self._build_tabs()
        layout = column(
            controls, plots, tabs, row(self.remark, self.rate_button), self._build_buttons(actions), margin=8, gap=4
        )
        layout.setStretchFactor(plots, 4)
        layout.setStretchFactor(tabs, 5)
        self.setLayout(layout)

        gait.changed.connect(self._refresh)
        app.player.shown.connect(self._show_frame)

    def showEvent(self, event: QShowEvent) -> None:
        self._gait.set_active(is_active=True)

    def hideEvent(self, event: QHideEvent) -> None:
        if not event.spontaneous():  # A spontaneous one comes from minimising the window.
            self._gait.set_active(is_active=False)

    def _build_pose_view(self) -> QWidget:
        self.pose_view = Pose3dView()
        left = self._make_turn_button("↶ Turn", "left", _TURN_DEGREES)
        right = self._make_turn_button("Turn ↷", "right", -_TURN_DEGREES)
        widget = QWidget()
        widget.setLayout(column(self.pose_view, row(left, right, gap=2), gap=2))
        widget.setFixedWidth(150)
        return widget

    def _make_turn_button(self, text: str, direction: str, degrees: float) -> QPushButton:
        widget = button(text, lambda: self.pose_view.rotate(degrees))
        widget.setAccessibleName(f"Turn the pose {direction}")
        widget.setToolTip(widget.accessibleName())
        widget.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        return widget

    def _build_controls(self) -> QBoxLayout:
        self.joint = _make_combo_box("Angle")
        self.space = _make_combo_box("In the picture or in 3D")
        self.space.addItems(["2D", "3D"])
        self.space.textActivated.connect(self._choose_space)
        self.plot_kind = _make_combo_box("Kind of plot")
        self.plot_kind.addItems([kind.value for kind in PlotKind])
        self.joint.activated.connect(self._show_angles)
        self.plot_kind.activated.connect(self._show_angles)
        self._legend = QLabel()
        return row(self.joint, self.space, self.plot_kind, STRETCH, self._legend, gap=4)

    def _build_buttons(self, actions: GaitActions) -> QBoxLayout:
        return row(
            MenuButton("Events", actions.event_edits),
            MenuButton("Scale", [*actions.scaling, actions.capture_rate]),
            MenuButton("More", [actions.compare, *actions.exports, actions.blur_faces, actions.only_range]),
            STRETCH,
            ActionButton(actions.notes),
            ActionButton(actions.report),
            gap=4,
        )

    def _build_tabs(self) -> QTabWidget:
        self.measures = TableView("Gait")
        self.deviations = TableView("Knee, foot and pelvis")
        self.repetitions = TableView("Sit-to-stand or squats")
        self.ranges = TableView("Joint angles")
        self.notes = QPlainTextEdit(readOnly=True)
        self.notes.setAccessibleName("What is left out, and why")
        self.tabs = QTabWidget(documentMode=True)
        self.tabs.tabBar().setAccessibleName("Figures")
        self.tabs.addTab(self.measures, "Gait")
        self.tabs.addTab(self.deviations, "Knee, foot, pelvis")
        self.tabs.addTab(self.repetitions, "Repetitions")
        self.tabs.addTab(self.ranges, "Range of motion")
        self.tabs.addTab(self.notes, "Left out")
        return self.tabs

    def _choose_space(self, space: str) -> None:
        self._chosen_space = space
        self._show_angles()

    def _refresh(self) -> None:
        analysis = self._gait.analysis
        rate_doubt = analysis.rate_doubt if analysis else None
        remarks = analysis.remarks if analysis else [self._gait.remark]
        self.remark.show_text(rate_doubt.reason if rate_doubt else next(iter(remarks), DISCLAIMER))
        self.rate_button.setVisible(bool(rate_doubt))
        if analysis is self._analysis:
            return
        self._analysis = analysis
        tables = {table.key: table for table in result_tables.list_measure_tables(analysis)} if analysis else {}
        for key, view in (("repetitions", self.repetitions), ("deviations", self.deviations), ("gait", self.measures)):
            view.show_table(tables.get(key))
            if analysis:  # The chosen tab stays while the next analysis is on its way.
                self.tabs.setTabVisible(self.tabs.indexOf(view), key in tables)
        self._show_angles()
        self._show_frame()

    def _show_notes(self, space: str) -> None:
        analysis = self._analysis
        omissions = analysis.list_omissions(space) if analysis else []
        notes = [f"{omission.title}. {omission.cause}" for omission in omissions]
        if analysis:
            notes += [*analysis.remarks, summary.describe_provenance(analysis), DISCLAIMER]
        self.notes.setPlainText("\n\n".join(notes))
        self.tabs.setTabText(self.tabs.indexOf(self.notes), f"Left out ({len(omissions)})" if omissions else "Notes")

    def _show_angles(self) -> None:
        analysis = self._analysis
        space = self._chosen_space or (analysis.space if analysis else "2D")
        self.space.setCurrentText(space)
        self._list_joints(space)
        self.curves.show_angle(analysis, space, self.joint.currentData(), PlotKind(self.plot_kind.currentText()))
        self.ranges.show_table(result_tables.angle_table(analysis, space) if analysis else None)
        self._show_notes(space)
        self._legend.setText(_format_legend() if analysis else "")

    def _list_joints(self, space: str) -> None:
        """Offer the joints that were measured in this space, and keep the chosen one if it is among them."""
        chosen = self.joint.currentData() or "knee"
        joints = list(dict.fromkeys(joint for joint, _ in self._analysis.angles[space])) if self._analysis else [chosen]
        if joints != [self.joint.itemData(index) for index in range(self.joint.count())]:
            self.joint.clear()
            for joint in joints:
                self.joint.addItem(ANGLE_TITLES[joint], joint)
            self.joint.setCurrentIndex(max(self.joint.findData(chosen), 0))

    def _show_frame(self) -> None:
        self.pose_view.show_pose(self._find_pose(self._gait.current_time))
        self.curves.move_cursor()

    def _find_pose(self, time: float) -> Pose3D:
        """Return the 3D pose at this time, which is empty if the analysis does not cover it."""
        if self._analysis and (paths := self._analysis.trial.display_paths):
            sample = paths.sample_at(time)
            if abs(paths.times[sample] - time) < _MAX_SAMPLE_OFFSET / paths.fps:
                return Pose3D.from_sample(paths, self._analysis.trial.paths_3d, sample)
        return Pose3D({})


def _make_combo_box(accessible_name: str) -> QComboBox:
    box = QComboBox()
    box.setAccessibleName(accessible_name)
    box.setFocusPolicy(Qt.FocusPolicy.TabFocus)
    box.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToContents)
    return box


def _format_legend() -> str:
    """Return the legend of the two sides' lines, as rich text."""
    return "".join(
        f'&nbsp; <span style="color:{theme.colour(side).name()}">{line}</span> {side.capitalize()}'
        for side, line in _LEGEND_LINES.items()
    )
