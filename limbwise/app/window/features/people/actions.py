"""The actions for a person's anatomy, identity and track."""

from functools import partial

from PySide6.QtGui import QAction

from limbwise.app.window.features.people.anatomy_controller import AnatomyController
from limbwise.app.window.features.people.controller import PeopleController
from limbwise.app.window.shell.context import AppContext
from limbwise.app.window.shell.menus import SEPARATOR, MenuEntry, Section, Submenu
from limbwise.app.window.state.selection import Tool
from limbwise.core.anatomy import Level, describe_level, prosthesis_kinds
from limbwise.core.skeleton import Limb, display_name


class PeopleActions:
    """Entries in the People and Team menus."""

    def __init__(self, app: AppContext, people: PeopleController, anatomy: AnatomyController) -> None:
        selection = app.selection
        add = partial(app.actions.add, enabled=app.has_pose)

        def has_other_track() -> bool:
            return app.has_tracked_pose() and len(app.state.tracks) > 1

        def is_declared() -> bool:
            return selection.pose is not None and selection.pose.track.anatomy.declared

        self.declare_intact = add("intact", "All limbs are intact", anatomy.declare_intact)
        self.confirm = add(
            "confirm",
            "Confirm the suggested anatomy",
            anatomy.confirm_suggestion,
            enabled=anatomy.suggest,
            short="Confirm",
            tip="Declare it, with the other limbs intact. Look at the video first",
        )
        app.menus.add(
            Section.PEOPLE,
            add("next_person", "Next person", lambda: selection.step_person(1), enabled=lambda: app.state.poses),
            self.declare_intact,
            self.confirm,
            *(_LimbActions(app, anatomy, limb).make_submenu() for limb in Limb),
            add("rename", "Name and details…", people.ask_for_details),
            add("identify", "Is someone already in the project…", people.ask_to_identify),
            add("roster", "Read a roster of anatomies…", anatomy.ask_for_roster, enabled=app.has_project),
            add(
                "shared_fields",
                "Fields that may leave the project…",
                people.ask_for_shared_fields,
                enabled=app.has_project,
                tip="Choose which of people's details go into exports, releases, reports and hand-outs",
            ),
            SEPARATOR,
            add(
                "split",
                "Split the track here",
                people.split_track,
                enabled=app.has_tracked_pose,
                tip="From this frame on, it is someone else",
            ),
            add("join", "Join another track to this one…", people.ask_to_join, enabled=has_other_track),
            add("exchange", "Swap with another track from here on…", people.ask_to_swap, enabled=has_other_track),
            add("not_here", "Not in this frame or range", people.mark_absent),
            add("remove_person", "Remove from this video", people.remove_track),
        )
        app.menus.add(Section.SIGN_OFF, add("sign_off", "Sign off this anatomy", anatomy.sign_off, enabled=is_declared))


class _LimbActions:
    """One limb's submenu: where it ends, and its prosthesis."""

    def __init__(self, app: AppContext, anatomy: AnatomyController, limb: Limb) -> None:
        self._app = app
        self._selection = app.selection
        self._anatomy = anatomy
        self._limb = limb

    def make_submenu(self) -> Submenu:
        limb = self._limb
        selection = self._selection
        kinds = prosthesis_kinds(limb)
        entries: list[MenuEntry] = [
            *(self._add_level(level) for level in Level),
            SEPARATOR,
            self._add_prosthesis("Wears a prosthesis", worn=True),
            *(self._add_prosthesis(f"Wears a prosthesis: {kind}", worn=True, kind=kind) for kind in kinds),
            self._add_prosthesis("Wears no prosthesis", worn=False),
            self._add_prosthesis("Prosthesis unknown", worn=None),
            self._app.actions.add(
                f"{limb}_outline",
                "Outline the prosthesis",
                lambda: selection.use_tool(Tool.MASK, limb),
                enabled=lambda: selection.pose and selection.pose.worn[limb],
            ),
        ]
        return Submenu(display_name(limb), entries)

    def _add_level(self, level: Level) -> QAction:
        limb = self._limb

        def is_set() -> bool:
            pose = self._selection.pose
            return pose is not None and pose.track.anatomy.declared and pose.track.anatomy.level(limb) is level

        name, _ = describe_level(limb, level)
        run = partial(self._anatomy.set_level, limb, level)
        return self._app.actions.add(f"{limb}_{level}", name, run, enabled=self._app.has_pose, checked=is_set)

    def _add_prosthesis(self, text: str, *, worn: bool | None, kind: str | None = None) -> QAction:
        limb = self._limb

        def can_wear() -> bool:
            pose = self._selection.pose
            return pose is not None and pose.track.anatomy.can_wear(limb)

        def is_set() -> bool:
            pose = self._selection.pose
            return pose is not None and pose.worn[limb] == worn and pose.kinds.get(limb) == kind

        run = partial(self._anatomy.set_prosthesis, limb, worn=worn, kind=kind)
        return self._app.actions.add(f"{limb}_{worn}_{kind}".lower(), text, run, enabled=can_wear, checked=is_set)
