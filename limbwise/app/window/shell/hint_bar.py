"""The strips round the canvas: tools above, a hint of what to do next, and the player's controls below."""

from PySide6.QtWidgets import QWidget

from limbwise.annotation.labels import BODY
from limbwise.annotation.skeleton import spoken
from limbwise.app.window.actions import Actions
from limbwise.app.window.modelling import Modelling
from limbwise.app.window.panels.timeline import Timeline
from limbwise.app.window.session import Session, Tool
from limbwise.app.window.widgets import STRETCH, ActionButton, MenuButton, Panel, ShortenedLabel, column, label, row


class ToolBar(Panel):
    def __init__(self, actions: Actions) -> None:
        super().__init__("bar")
        exports = ("export_labels", "export_all", "export_other", "figure", "gait_report", "dataset")
        layout = row(
            ActionButton(actions["open"], icon="open"),
            *(ActionButton(actions[name], "flat", name) for name in ("undo", "redo")),
            STRETCH,
            *(ActionButton(actions[name], icon=name) for name in ("points", "mask", "add_person")),
            STRETCH,
            ActionButton(actions["find"], icon="find"),
            ActionButton(actions["track"], "primary", "track"),
            ActionButton(actions["track_all"], icon="track"),
            10,
            ActionButton(actions["training_panel"], icon="learn"),
            ActionButton(actions["motion"], icon="motion"),
            MenuButton("Export", [actions[name] for name in exports], "export"),
            margin=8,
        )
        self.setLayout(layout)


class Hint(ShortenedLabel):
    def __init__(self, session: Session, modelling: Modelling) -> None:
        super().__init__("hint")
        for signal in (session.changed, modelling.changed):
            signal.connect(lambda: self.show_text(next_step(session, busy=bool(modelling.link.jobs))))


class HintBar(Panel):
    """The hint and, beside it, the tools that go with the one in hand."""

    def __init__(self, session: Session, hint: Hint, actions: Actions) -> None:
        super().__init__("bar")
        groups = {
            ("in_turn", "move", "next_doubt"): (Tool.POINTS, Tool.MOVE),
            ("box",): (Tool.MASK, Tool.ADD_PERSON),
            ("smaller", "larger"): (Tool.BRUSH, Tool.ERASER),
            ("brush", "eraser"): (Tool.MASK, Tool.BRUSH, Tool.ERASER),
            ("fill", "specks"): (Tool.MASK, Tool.BRUSH, Tool.ERASER),
        }
        self._buttons = {
            ActionButton(actions[name], "small"): tools for names, tools in groups.items() for name in names
        }
        layout = column(row(8, *self._buttons, STRETCH, gap=4), hint, gap=0)
        layout.setContentsMargins(0, 5, 0, 0)
        self.setLayout(layout)
        session.changed.connect(lambda: self._show(session.tool))
        self._show(session.tool)

    def _show(self, tool: Tool) -> None:
        for button, tools in self._buttons.items():
            button.setVisible(tool in tools)


def next_step(session: Session, busy: bool) -> str:
    pose = session.pose
    if session.missing:
        return "Use Videos > Find moved videos in a folder, and its labels come back."
    if session.boxing:
        return "Click one corner of the box, and then the opposite one. Esc cancels."
    if session.tool.paints:
        return (
            f"Click or drag to {'paint onto' if session.tool is Tool.BRUSH else 'rub out'} the mask. Then track again."
        )
    if session.tool is Tool.MOVE:
        return "Drag the pose, or click it and then where it belongs. Shift and an arrow key nudges it."
    if session.tool is Tool.RULER:
        return "Click both ends of something of known length, on the path that they walk. Esc cancels."
    if session.tool is Tool.ADD_PERSON:
        return "Click the new person, or drag a box round them. Esc cancels."
    if pose is None and busy:
        return "Looking for people. You can play the video meanwhile."
    if pose is None:
        return "Nobody here yet. Use Find people, Track everyone, or Add person."
    if session.tool is Tool.MASK:
        if session.part != BODY and session.part not in pose.parts:
            return f"Click the {spoken(session.part).lower()} prosthesis, or drag a box round it."
        what = "prosthesis" if session.part != BODY else "mask"
        return f"Left click adds to the {what}, right click removes, a box starts afresh. Then track again."
    if session.point and session.placing:
        return f"Click where the {spoken(session.point).lower()} is. Esc cancels."
    if pose.track.anatomy.is_inferred:
        return f"{pose.track.name}'s anatomy was inferred from imported labels. Confirm it, or correct the diagram."
    if not pose.track.anatomy.declared:
        return f"Say which limbs {pose.track.name} has: click the body diagram where a limb ends."
    if pose.is_empty:
        return f"{pose.track.name} is not in this frame. Track them, or outline them here with the Mask tool."
    if not pose.track.loose and session.coverage[pose.track.id].astype(bool).sum() == 1 < session.player.count:
        return f"Next, track {pose.track.name} through the video."
    return "Drag a point to correct it, and right-click a hidden one. Enter accepts the pose."


class Transport(Panel):
    def __init__(self, session: Session, timeline: Timeline, actions: Actions) -> None:
        super().__init__("footer")
        self._session, self._player = session, session.player
        self.timeline, self._position = timeline, label()
        self._legend = label(
            "○ proposed     ● set     ◆ limb end     ■ device point     blue left, orange right", "muted"
        )
        self._span, self._range = label(), QWidget()
        names = ("accept_range", "range_occluded", "range_outside")
        clear = ActionButton(actions["range_none"], "flat", "close")
        self._range.setLayout(row(self._span, *(ActionButton(actions[name], "small") for name in names), clear, gap=4))
        self._play = ActionButton(actions["play"], "flat", "play")
        controls = row(
            ActionButton(actions["previous"], "flat", "previous"),
            self._play,
            ActionButton(actions["next"], "flat", "next"),
            8,
            self._position,
            STRETCH,
            self._legend,
            self._range,
            16,
            *(ActionButton(actions[name], "flat", name) for name in ("zoom_out", "zoom_in", "fit")),
            margin=4,
            gap=2,
        )
        self.setLayout(column(controls, self.timeline, gap=0))
        self._player.moved.connect(self._show)
        session.changed.connect(self._show_range)
        self._show_range()

    def _show_range(self) -> None:
        span, point = self._session.span, self._session.point
        self._legend.setVisible(not span)
        self._range.setVisible(bool(span))
        if span:
            self._span.setText(f"Frames {span[0]:,} to {span[-1]:,}{f', {spoken(point).lower()}' if point else ''}:  ")

    def _show(self) -> None:
        player = self._player
        self._play.show_icon("pause" if player.is_playing else "play")
        minutes, seconds = divmod(round(player.source.index.timestamp(player.wanted), 2) if player.source else 0, 60)
        text = f"Frame {player.wanted:,} / {player.count - 1:,}     {minutes:.0f}:{seconds:05.2f}"
        self._position.setText(text if player.source else "")
