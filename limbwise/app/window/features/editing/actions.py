"""The Edit, Mask and Range menus."""

from collections.abc import Callable
from functools import partial

from limbwise.annotation.definitions import STATES
from limbwise.annotation.labels import State
from limbwise.annotation.skeleton import NAMES, Limb
from limbwise.app.window.canvas.canvas import Canvas
from limbwise.app.window.editing import Editing
from limbwise.app.window.menus.entry import WAYS, Entry, Menu, Submenu
from limbwise.app.window.session import Session, Tool
from limbwise.app.window.spreading import Spreading

_FAR = 10


def _tool(session: Session, tool: Tool, text: str, tip: str, usable: Callable[[], object]) -> Entry:
    return Entry(tool.name.lower(), text, lambda: session.use_tool(tool), usable, lambda: session.tool is tool, tip=tip)


def edit_menu(session: Session, editing: Editing, spreading: Spreading, canvas: Canvas) -> Menu:
    def has_frame() -> object:
        return session.player.source

    def has_pose() -> object:
        return session.pose

    def state(value: State) -> Entry:
        def is_set() -> bool:
            point = session.pose.points[session.point] if session.pose and session.point else None
            return bool(point and point.is_label and point.state is value)

        run = partial(editing.toggle_state, value)
        return Entry(value, f"Point is {value}", run, lambda: session.point, is_set, value.capitalize(), STATES[value])

    swaps = {
        "arms": Limb.LEFT_ARM.joints,
        "legs": Limb.LEFT_LEG.joints,
        "whole body": [n for n in NAMES if "left" in n],
    }
    nudges: Menu = [
        Entry(f"nudge_{way}{suffix}", f"{way.capitalize()}{words}", partial(canvas.nudge, x * far, y * far), has_frame)
        for far, suffix, words in ((1, "", ""), (_FAR, "_far", ", further"))
        for way, (x, y) in WAYS.items()
    ]
    return [
        Entry("undo", "Undo", editing.undo),
        Entry("redo", "Redo", editing.redo),
        None,
        Entry(
            "accept",
            "Accept pose",
            editing.accept,
            lambda: session.pose and session.pose.has_proposals,
            tip="Turn this person's proposals in this frame into labels",
        ),
        *map(state, (State.VISIBLE, State.OCCLUDED, State.OUTSIDE)),
        Entry(
            "delete",
            "Clear label or mask",
            editing.delete,
            lambda: session.point or session.tool.is_for_masks,
            short="Clear",
            tip="Take the point's label away, or with a mask tool, the mask",
        ),
        None,
        Entry("next_point", "Next keypoint", lambda: editing.step_point(1), has_pose),
        Entry("previous_point", "Previous keypoint", lambda: editing.step_point(-1), has_pose),
        Entry(
            "in_turn",
            "Place keypoints in turn",
            editing.toggle_in_turn,
            has_pose,
            lambda: session.in_turn,
            "Place in turn",
            tip="Each click places a keypoint, and picks the next",
        ),
        Entry(
            "copy",
            "Copy pose from the frame before",
            editing.copy_previous,
            lambda: session.pose and session.pose.frame,
        ),
        Submenu(
            "Swap left and right",
            [
                Entry(
                    "swap_point",
                    "This limb, from the selected point outwards",
                    editing.swap_from_point,
                    lambda: session.point and session.point != "nose",
                ),
                *(
                    Entry(f"swap_{what.split()[-1]}", what.capitalize(), partial(editing.swap, names), has_pose)
                    for what, names in swaps.items()
                ),
            ],
        ),
        Submenu("Nudge the point, pose or cross-hair", nudges),
        Entry("click", "Click at the cross-hair", lambda: canvas.click_at_cursor(True), has_frame),
        Entry("right_click", "Right-click at the cross-hair", lambda: canvas.click_at_cursor(False), has_frame),
        Entry("spread", "Spread corrections to nearby frames", spreading.toggle, checked=lambda: spreading.is_on),
        None,
        _tool(session, Tool.POINTS, "Points", "Select people and move keypoints", has_frame),
        _tool(session, Tool.MOVE, "Move pose", "Move all of a person's points at once", has_pose),
        _tool(session, Tool.ADD_PERSON, "Add person", "Outline someone new with a click or a box", has_frame),
        Entry("cancel", "Put the tool down", session.put_down),
    ]


def mask_menu(session: Session, editing: Editing) -> Menu:
    def has_pose() -> object:
        return session.pose

    def has_mask() -> object:
        return session.pose and session.part in session.pose.parts

    return [
        _tool(session, Tool.MASK, "Mask", "Correct the selected person's mask with clicks or a box", has_pose),
        Entry(
            "box",
            "Box by two clicks",
            session.toggle_boxing,
            lambda: session.player.source,
            lambda: session.boxing,
            "Box",
            "Click two opposite corners",
        ),
        _tool(session, Tool.BRUSH, "Brush", "Paint onto the mask", has_pose),
        _tool(session, Tool.ERASER, "Eraser", "Rub out part of the mask", has_pose),
        Entry("larger", "Larger brush", lambda: session.resize_brush(1.4), has_pose, short="Larger"),
        Entry("smaller", "Smaller brush", lambda: session.resize_brush(1 / 1.4), has_pose, short="Smaller"),
        None,
        Entry("fill", "Fill holes", editing.fill_holes, has_mask),
        Entry("specks", "Drop specks", editing.drop_specks, has_mask),
    ]


def range_menu(session: Session, editing: Editing) -> Menu:
    def has_frame() -> object:
        return session.player.source

    def has_range() -> object:
        return session.span and session.pose

    def mark(state: State) -> Entry:
        tip = "The selected point, or else all of the person's"
        return Entry(
            f"range_{state}",
            f"Mark {state}",
            partial(editing.mark_range, state),
            has_range,
            short=state.capitalize(),
            tip=tip,
        )

    return [
        Entry("range_start", "Start the range here", lambda: session.bound_span(start=True), has_frame),
        Entry("range_end", "End the range here", lambda: session.bound_span(start=False), has_frame),
        Entry("range_all", "Select all frames", lambda: session.set_span(range(session.player.count)), has_frame),
        Entry("range_none", "Select no range", lambda: session.set_span(None), lambda: session.span),
        None,
        Entry(
            "accept_range",
            "Accept this person",
            lambda: editing.accept_range(False),
            has_range,
            short="Accept",
            tip="They are recorded as accepted in bulk",
        ),
        Entry("accept_everyone", "Accept everyone", lambda: editing.accept_range(True), has_range),
        *map(mark, (State.VISIBLE, State.OCCLUDED, State.OUTSIDE, State.UNLABELLED)),
    ]
