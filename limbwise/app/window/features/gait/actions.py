"""The actions of the Motion menu."""

from functools import partial

from limbwise.app.window.features.gait.controller import GaitController
from limbwise.app.window.features.gait.report_controller import GaitReportController
from limbwise.app.window.shell.context import AppContext
from limbwise.app.window.shell.menus import SEPARATOR, Section
from limbwise.app.window.shell.workspaces import PanelPage
from limbwise.app.window.state.selection import Tool
from limbwise.core.trajectories import EVENT_KINDS, EVENT_TITLES, SIDES


class GaitActions:
    """Holds the actions that the toolbar, the Motion panel and the event lanes show."""

    def __init__(self, app: AppContext, gait: GaitController, reports: GaitReportController, page: PanelPage) -> None:
        add = partial(app.actions.add, enabled=lambda: gait.track)
        add_for_analysis = partial(app.actions.add, enabled=lambda: gait.analysis)
        add_for_event = partial(app.actions.add, enabled=lambda: gait.selected_event)

        toggle_panel = add("motion", "Show motion and gait", page.toggle, enabled=app.has_video)
        self.only_range = add(
            "motion_range", "Measure only the range", gait.toggle_range, checked=lambda: gait.only_range
        )
        use_ruler = partial(app.selection.use_tool, Tool.RULER)
        self.scaling = [
            add("height", "Scale by the person's height…", reports.ask_for_height),
            add("ruler", "Scale by a line of known length", use_ruler, enabled=app.has_frames),
        ]

        self.capture_rate = add(
            "capture_rate", "Set the capture rate…", reports.ask_for_capture_rate, enabled=app.has_video
        )
        self.notes = add("report_notes", "Clinician, fitting and comments…", reports.ask_for_notes, short="Notes…")

        self.add_event = {
            side: [
                add_for_analysis(
                    f"add_{side}_{kind}", f"Add a {side} {EVENT_TITLES[kind]} here", partial(gait.add_event, side, kind)
                )
                for kind in EVENT_KINDS
            ]
            for side in SIDES
        }
        self.move_event = add_for_event("move_event", "Move the selected event here", gait.move_event)
        self.delete_event = add_for_event("delete_event", "Delete the selected event", gait.delete_event)
        self.event_edits = [
            *(action for side in SIDES for action in self.add_event[side]),
            self.move_event,
            self.delete_event,
            add_for_analysis("reset_events", "Find all events afresh", gait.reset_events),
        ]

        self.report = add("gait_report", "Gait report…", reports.ask_for_report)
        self.compare = add("compare_gait", "Gait report against an earlier recording…", reports.ask_for_comparison)
        self.blur_faces = add(
            "report_faces", "Blur faces in reports", reports.toggle_blur, checked=lambda: reports.blur_faces
        )
        self.exports = [
            add("export_motion", "Export angles, or markers for OpenSim…", reports.ask_to_export_motion),
            add("export_gait", "Export the gait measures as CSV…", reports.ask_to_export_measures),
        ]

        app.menus.add(
            Section.GAIT,
            toggle_panel,
            self.only_range,
            *self.scaling,
            self.capture_rate,
            SEPARATOR,
            add_for_analysis("next_event", "Next event", partial(gait.step_event, 1)),
            add_for_analysis("previous_event", "Previous event", partial(gait.step_event, -1)),
            *self.event_edits,
            SEPARATOR,
            self.notes,
            self.report,
            self.compare,
            self.blur_faces,
            *self.exports,
        )
        gait.changed.connect(app.actions.update)
