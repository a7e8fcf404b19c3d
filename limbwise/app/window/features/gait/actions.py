"""The actions of the Motion menu."""

from functools import partial

from limbwise.app.window.features.gait.controller import GaitController
from limbwise.app.window.features.gait.report_controller import GaitReportController
from limbwise.app.window.shell.context import AppContext
from limbwise.app.window.shell.dock import DockPage
from limbwise.app.window.shell.menus import SEPARATOR, Section
from limbwise.app.window.state.selection import Tool
from limbwise.core.trajectories import EVENT_KINDS, SIDES


class GaitActions:
    def __init__(self, app: AppContext, gait: GaitController, reports: GaitReportController, page: DockPage) -> None:
        add = partial(app.actions.add, enabled=lambda: gait.track)
        add_for_study = partial(app.actions.add, enabled=lambda: gait.study)
        add_for_event = partial(app.actions.add, enabled=lambda: gait.selected)

        self.toggle_panel = add("motion", "Show motion and gait", page.toggle, enabled=app.has_video, short="Motion")
        self.in_range = add("motion_range", "Measure only the range", gait.toggle_range, checked=lambda: gait.in_range)
        use_ruler = partial(app.selection.use_tool, Tool.RULER)
        self.scaling = [
            add("height", "Scale by the person's height…", reports.ask_for_height),
            add("ruler", "Scale by a line of known length", use_ruler, enabled=app.has_frames),
        ]

        self.add_event = {
            side: [
                add_for_study(f"add_{side}_{kind}", f"Add a {side} foot {kind} here", partial(gait.add, side, kind))
                for kind in EVENT_KINDS
            ]
            for side in SIDES
        }
        self.move_event = add_for_event("move_event", "Move the selected event here", gait.move)
        self.delete_event = add_for_event("delete_event", "Delete the selected event", gait.delete)
        self.event_edits = [
            *(action for side in SIDES for action in self.add_event[side]),
            self.move_event,
            self.delete_event,
            add_for_study("reset_events", "Find all events afresh", gait.reset),
        ]

        self.report = add("gait_report", "Gait report…", reports.report)
        self.compare = add("compare_gait", "Gait report against an earlier recording…", reports.compare)
        self.blur_faces = add(
            "report_faces", "Blur faces in reports", reports.toggle_blur, checked=lambda: reports.blur_faces
        )
        self.exports = [
            add("export_motion", "Export angles, or markers for OpenSim…", reports.export),
            add("export_gait", "Export the gait measures as CSV…", reports.export_measures),
        ]

        app.menus.add(
            Section.GAIT,
            self.toggle_panel,
            self.in_range,
            *self.scaling,
            SEPARATOR,
            add_for_study("next_event", "Next event", partial(gait.step, 1)),
            add_for_study("previous_event", "Previous event", partial(gait.step, -1)),
            *self.event_edits,
            SEPARATOR,
            self.report,
            self.compare,
            self.blur_faces,
            *self.exports,
        )
        gait.changed.connect(app.actions.update)
