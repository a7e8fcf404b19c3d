"""The Go and View menus."""

from collections.abc import Callable
from functools import partial

from limbwise.app.window.canvas.canvas import Canvas
from limbwise.app.window.editing import Editing
from limbwise.app.window.menus.entry import WAYS, Entry, Menu, Submenu
from limbwise.app.window.panels.timeline import Timeline
from limbwise.app.window.session import Session
from limbwise.app.window.triage import Triage

_JUMP = 10


def go_menu(session: Session, editing: Editing, triage: Triage) -> Menu:
    player = session.player
    moves: dict[tuple[str, str], Callable[[], None]] = {
        ("next_doubt", "Next frame worth a look"): triage.go_on,
        ("previous_doubt", "Back to the last one"): triage.go_back,
        ("play", "Play or pause"): player.play_or_pause,
        ("next", "Next frame"): lambda: player.step(1),
        ("previous", "Previous frame"): lambda: player.step(-1),
        ("jump_forward", f"Forward {_JUMP} frames"): lambda: player.step(_JUMP),
        ("jump_back", f"Back {_JUMP} frames"): lambda: player.step(-_JUMP),
        ("next_labelled", "Next labelled frame"): lambda: editing.go_to_labelled(1),
        ("previous_labelled", "Previous labelled frame"): lambda: editing.go_to_labelled(-1),
        ("first", "First frame"): lambda: player.go(0),
        ("last", "Last frame"): lambda: player.go(player.count - 1),
    }

    def order(every: int) -> Entry:
        text = f"Every {every}th frame" if every else "The most doubtful first"
        return Entry(f"every_{every}", text, partial(triage.set_every, every), checked=lambda: triage.every == every)

    return [
        *(Entry(name, text, run, lambda: player.source) for (name, text), run in moves.items()),
        None,
        Submenu("What is worth a look", [*map(order, (0, 5, 10, 15, 30, 60))]),
    ]


def view_menu(session: Session, canvas: Canvas, timeline: Timeline) -> Menu:
    def has_frame() -> object:
        return session.player.source

    return [
        Entry("zoom_in", "Zoom in", lambda: canvas.zoom(1.4), has_frame),
        Entry("zoom_out", "Zoom out", lambda: canvas.zoom(1 / 1.4), has_frame),
        Entry("fit", "Fit the frame", canvas.fit, has_frame),
        Entry("zoom_person", "Zoom to the person", canvas.fit_person, lambda: session.pose and session.pose.box),
        Submenu(
            "Pan",
            [
                Entry(f"pan_{way}", way.capitalize(), partial(canvas.pan, x, y), has_frame)
                for way, (x, y) in WAYS.items()
            ],
        ),
        Entry("timeline_in", "Zoom the timeline in", lambda: timeline.zoom(2), has_frame),
        Entry("timeline_out", "Zoom the timeline out", lambda: timeline.zoom(0.5), has_frame),
        None,
        Entry(
            "neighbours",
            "Show the neighbouring frames faintly",
            partial(canvas.toggle, "neighbours"),
            has_frame,
            lambda: canvas.look.neighbours,
        ),
        Entry("magnifier", "Magnifier", partial(canvas.toggle, "magnifier"), has_frame, lambda: canvas.look.magnifier),
        Entry("brighter", "Brighter", lambda: canvas.adjust(1, 0), has_frame),
        Entry("darker", "Darker", lambda: canvas.adjust(-1, 0), has_frame),
        Entry("more_contrast", "More contrast", lambda: canvas.adjust(0, 1), has_frame),
        Entry("less_contrast", "Less contrast", lambda: canvas.adjust(0, -1), has_frame),
        Entry(
            "as_filmed",
            "Brightness and contrast as filmed",
            lambda: canvas.adjust(-canvas.look.brightness, -canvas.look.contrast),
            has_frame,
        ),
        Entry(
            "hide",
            "Hide masks and skeletons",
            partial(canvas.toggle, "overlay"),
            has_frame,
            lambda: not canvas.look.overlay,
        ),
    ]
