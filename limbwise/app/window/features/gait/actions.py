"""The Motion menu."""

from functools import partial

from limbwise.annotation.paths import EVENT_KINDS, SIDES
from limbwise.app.window.menus.entry import Entry, Menu
from limbwise.app.window.motion.measuring import Measuring
from limbwise.app.window.motion.reporting import Reporting
from limbwise.app.window.panels.drawer import Drawer
from limbwise.app.window.session import Session, Tool


def motion_menu(session: Session, measuring: Measuring, reporting: Reporting, drawer: Drawer) -> Menu:
    def has_track() -> object:
        return measuring.track

    def has_study() -> object:
        return measuring.study

    def has_event() -> object:
        return measuring.selected

    def toggle_faces() -> None:
        reporting.blur_faces = not reporting.blur_faces

    adding = [
        Entry(f"add_{side}_{kind}", f"Add a {side} foot {kind} here", partial(measuring.add, side, kind), has_study)
        for side in SIDES
        for kind in EVENT_KINDS
    ]
    return [
        Entry(
            "motion", "Show motion and gait", partial(drawer.toggle, "Motion"), lambda: session.video, short="Motion"
        ),
        Entry("motion_range", "Measure only the range", measuring.toggle_range, has_track, lambda: measuring.in_range),
        Entry("height", "Scale by the person's height…", reporting.ask_for_height, has_track),
        Entry(
            "ruler",
            "Scale by a line of known length",
            partial(session.use_tool, Tool.RULER),
            lambda: session.player.source,
        ),
        None,
        Entry("next_event", "Next event", partial(measuring.step, 1), has_study),
        Entry("previous_event", "Previous event", partial(measuring.step, -1), has_study),
        *adding,
        Entry("move_event", "Move the selected event here", measuring.move, has_event),
        Entry("delete_event", "Delete the selected event", measuring.delete, has_event),
        Entry("reset_events", "Find all events afresh", measuring.reset, has_study),
        None,
        Entry("gait_report", "Gait report…", reporting.report, has_track),
        Entry("compare_gait", "Gait report against an earlier recording…", reporting.compare, has_track),
        Entry("report_faces", "Blur faces in reports", toggle_faces, has_track, lambda: reporting.blur_faces),
        Entry("export_motion", "Export angles, or markers for OpenSim…", reporting.export, has_track),
        Entry("export_gait", "Export the gait measures as CSV…", reporting.export_measures, has_track),
    ]
