"""The actions for playback, the range of frames and the view."""

from dataclasses import replace
from functools import partial

from limbwise.app.window.canvas.canvas import DIRECTIONS
from limbwise.app.window.features.navigation.controller import go_to_labelled
from limbwise.app.window.shell.context import AppContext
from limbwise.app.window.shell.menus import SEPARATOR, Section, Submenu

_JUMP_FRAMES = 10
_ZOOM_FACTOR = 1.4


class PlaybackActions:
    """The Go menu's entries that play and step."""

    def __init__(self, app: AppContext) -> None:
        player = app.player
        add = partial(app.actions.add, enabled=app.has_frames)
        self.play = add("play", "Play or pause", player.play_or_pause)
        self.next = add("next", "Next frame", lambda: player.step(1))
        self.previous = add("previous", "Previous frame", lambda: player.step(-1))
        app.menus.add(
            Section.PLAYBACK,
            self.play,
            self.next,
            self.previous,
            add("jump_forward", f"Forward {_JUMP_FRAMES} frames", lambda: player.step(_JUMP_FRAMES)),
            add("jump_back", f"Back {_JUMP_FRAMES} frames", lambda: player.step(-_JUMP_FRAMES)),
            add("next_labelled", "Next labelled frame", lambda: go_to_labelled(app, 1)),
            add("previous_labelled", "Previous labelled frame", lambda: go_to_labelled(app, -1)),
            add("first", "First frame", lambda: player.go(0)),
            add("last", "Last frame", lambda: player.go(player.count - 1)),
        )


class RangeActions:
    """The Range menu's entries that select frames."""

    def __init__(self, app: AppContext) -> None:
        selection = app.selection
        add = partial(app.actions.add, enabled=app.has_frames)
        self.clear = add("range_none", "Select no range", lambda: selection.set_span(None), enabled=app.has_range)
        app.menus.add(
            Section.RANGE,
            add("range_start", "Start the range here", selection.start_span_here),
            add("range_end", "End the range here", selection.end_span_here),
            add("range_all", "Select all frames", lambda: selection.set_span(range(app.player.count))),
            self.clear,
        )


class ViewActions:
    """The View menu's entries."""

    def __init__(self, app: AppContext) -> None:
        canvas = app.canvas
        add = partial(app.actions.add, enabled=app.has_frames)

        def has_box() -> object:
            return app.selection.pose and app.selection.pose.box

        def step_display(brightness: int = 0, contrast: int = 0) -> None:
            canvas.change_display(canvas.display.step(brightness, contrast))

        def reset_display() -> None:
            canvas.change_display(replace(canvas.display, brightness=0, contrast=0))

        self.zoom_in = add("zoom_in", "Zoom in", lambda: canvas.zoom(_ZOOM_FACTOR))
        self.zoom_out = add("zoom_out", "Zoom out", lambda: canvas.zoom(1 / _ZOOM_FACTOR))
        self.fit = add("fit", "Fit the frame", canvas.fit)
        self.follow = add(
            "follow",
            "Follow the person",
            canvas.toggle_following,
            checked=lambda: canvas.follower.is_on,
            short="Follow",
            tip="Zoom to the selected person, and keep them in view as they move",
        )
        canvas.following_stopped.connect(app.actions.update)
        pans = [add(f"pan_{name}", name.capitalize(), partial(canvas.pan, x, y)) for name, (x, y) in DIRECTIONS.items()]
        app.menus.add(
            Section.VIEW,
            self.zoom_in,
            self.zoom_out,
            self.fit,
            add("zoom_person", "Zoom to the person", canvas.fit_person, enabled=has_box),
            self.follow,
            Submenu("Pan", pans),
            add("timeline_in", "Zoom the timeline in", lambda: app.timeline.zoom(2)),
            add("timeline_out", "Zoom the timeline out", lambda: app.timeline.zoom(0.5)),
            SEPARATOR,
            add(
                "neighbours",
                "Show the neighbouring frames faintly",
                canvas.toggle_neighbours,
                checked=lambda: canvas.display.neighbours,
            ),
            add("magnifier", "Magnifier", canvas.toggle_magnifier, checked=lambda: canvas.display.magnifier),
            add("brighter", "Brighter", lambda: step_display(brightness=1)),
            add("darker", "Darker", lambda: step_display(brightness=-1)),
            add("more_contrast", "More contrast", lambda: step_display(contrast=1)),
            add("less_contrast", "Less contrast", lambda: step_display(contrast=-1)),
            add("as_filmed", "Brightness and contrast as filmed", reset_display),
            add("hide", "Hide masks and skeletons", canvas.toggle_overlay, checked=lambda: not canvas.display.overlay),
        )
