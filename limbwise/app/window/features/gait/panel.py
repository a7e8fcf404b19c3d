"""The Motion panel: the pose in 3D, a joint's curves, and the figures."""

from PySide6.QtCore import Qt
from PySide6.QtGui import QHideEvent, QShowEvent
from PySide6.QtWidgets import QComboBox, QLabel, QPlainTextEdit, QTabWidget, QWidget

from limbwise.analysis.gait import summary
from limbwise.analysis.gait.analysis import DISCLAIMER, GaitAnalysis
from limbwise.analysis.gait.angles import TITLES
from limbwise.analysis.gait.pose_3d import Pose3D
from limbwise.app.window.features.gait.actions import GaitActions
from limbwise.app.window.features.gait.angle_curves import VIEWS, AngleCurves
from limbwise.app.window.features.gait.controller import GaitController
from limbwise.app.window.features.gait.pose_3d_view import Pose3dView
from limbwise.app.window.shell.context import AppContext
from limbwise.app.window.widgets import theme
from limbwise.app.window.widgets.action_button import ActionButton, MenuButton
from limbwise.app.window.widgets.controls import ElidedLabel, Panel, button
from limbwise.app.window.widgets.layout import STRETCH, column, row
from limbwise.app.window.widgets.table_view import TableView
from limbwise.core.trajectories import SIDES


class MotionPanel(Panel):
    def __init__(self, app: AppContext, measuring: GaitController, actions: GaitActions) -> None:
        super().__init__("side")
        self._measuring = measuring
        self._shown: GaitAnalysis | None = None
        self._space: str | None = None
        """The one that the user chose, if any."""
        self.figure, self.curves, self.remark = Pose3dView(), AngleCurves(measuring), ElidedLabel("warning")
        self.joint, self.space, self.view, self._key = QComboBox(), QComboBox(), QComboBox(), QLabel()
        self.space.addItems(["2D", "3D"])
        self.view.addItems(VIEWS)
        self.space.textActivated.connect(lambda space: setattr(self, "_space", space))
        for box, name in ((self.joint, "Angle"), (self.space, "In the picture or in 3D"), (self.view, "Kind of plot")):
            box.setAccessibleName(name)
            box.setFocusPolicy(Qt.FocusPolicy.TabFocus)
            box.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToContents)
            box.activated.connect(self._show_study)
        self.gait, self.ranges, self.notes = TableView("Gait"), TableView("Joint angles"), QPlainTextEdit(readOnly=True)
        self.notes.setAccessibleName("Warnings")
        self.tabs, side = QTabWidget(documentMode=True), QWidget()
        self.tabs.tabBar().setAccessibleName("Figures")
        for title, page in (("Gait", self.gait), ("Range of motion", self.ranges), ("Warnings", self.notes)):
            self.tabs.addTab(page, title)
        turners = [button(sign, lambda way=way: self.figure.swing(30 * way)) for sign, way in (("◀", 1), ("▶", -1))]  # type: ignore[misc]
        for turner, name in zip(turners, ("left", "right"), strict=True):
            turner.setAccessibleName(f"Turn the pose {name}")
            turner.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        side.setLayout(column(self.figure, row(*turners, gap=2), gap=2))
        side.setFixedWidth(180)
        buttons = [
            MenuButton("Events", actions.event_edits),
            MenuButton("Scale", actions.scaling),
            MenuButton("More", [actions.compare, *actions.exports, actions.blur_faces, actions.in_range]),
        ]
        top = row(
            self.joint,
            self.space,
            self.view,
            self._key,
            STRETCH,
            *buttons,
            ActionButton(actions.report, "primary"),
            gap=4,
        )
        middle = row(self.curves, self.tabs, gap=12)
        middle.setStretch(0, 5)
        middle.setStretch(1, 4)
        self.setLayout(row(side, column(top, middle, self.remark, gap=3), margin=8, gap=12))
        measuring.changed.connect(self._show)
        app.player.shown.connect(self._show_frame)

    def showEvent(self, event: QShowEvent) -> None:
        self._measuring.switch(True)

    def hideEvent(self, event: QHideEvent) -> None:
        if not event.spontaneous():
            self._measuring.switch(False)

    def _show(self) -> None:
        study = self._measuring.study
        warnings = study.warnings if study else [self._measuring.remark]
        self.remark.show_text(next(iter(warnings), DISCLAIMER))
        if study is not self._shown:
            self._shown = study
            self.notes.setPlainText(
                "\n\n".join([*warnings, summary.describe_provenance(study), DISCLAIMER]) if study else ""
            )
            self.tabs.setTabText(2, f"Warnings ({len(warnings)})" if study and warnings else "Notes")
            self.gait.show_table(summary.gait_table(study) if study else None)
            self._show_study()
            self._show_frame()

    def _show_study(self) -> None:
        study, chosen = self._shown, self.joint.currentData() or "knee"
        self.space.setCurrentText(space := self._space or (study.space if study else "2D"))
        joints = list(dict.fromkeys(joint for joint, _ in study.angles[space])) if study else [chosen]
        if joints != [self.joint.itemData(index) for index in range(self.joint.count())]:
            self.joint.clear()
            for joint in joints:
                self.joint.addItem(TITLES[joint], joint)
            self.joint.setCurrentIndex(max(self.joint.findData(chosen), 0))
        self.curves.show_angle(study, space, self.joint.currentData(), self.view.currentText())
        self.ranges.show_table(summary.angle_table(study, space) if study else None)
        lines = zip(SIDES, ("━━", "╍╍"), strict=True) if study else ()
        self._key.setText(
            "".join(
                f'&nbsp; <span style="color:{theme.colour(s).name()}">{line}</span> {s.capitalize()}'
                for s, line in lines
            )
        )

    def _show_frame(self) -> None:
        study, now, solid = self._shown, self._measuring.now, Pose3D({})
        if (
            study
            and (paths := study.trial.figure)
            and abs(paths.times[sample := paths.sample_at(now)] - now) < 0.6 / paths.fps
        ):
            solid = Pose3D.from_sample(paths, study.trial.paths_3d, sample)
        self.figure.show_solid(solid)
        self.curves.show_now()
