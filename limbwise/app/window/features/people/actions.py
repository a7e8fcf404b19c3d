"""The People and Team menus."""

from functools import partial

from limbwise.annotation.anatomy import Level, level_words, prosthesis_kinds
from limbwise.annotation.skeleton import Limb, spoken
from limbwise.app.window.casting import Casting
from limbwise.app.window.editing import Editing
from limbwise.app.window.menus.entry import Entry, Menu, Submenu
from limbwise.app.window.modelling import Modelling
from limbwise.app.window.reviewing import Reviewing
from limbwise.app.window.session import Session, Tool
from limbwise.app.window.teamwork import Teamwork


def people_menu(session: Session, editing: Editing, modelling: Modelling, casting: Casting) -> Menu:
    def has_frame() -> object:
        return session.player.source

    def has_person() -> object:
        return session.pose

    def is_followed() -> object:
        return session.pose and not session.pose.track.loose

    def has_company() -> object:
        return is_followed() and len(session.tracks) > 1

    return [
        Entry("find", "Find people in this frame", modelling.find_people, has_frame, short="Find people"),
        Entry(
            "track_all",
            "Track everyone",
            lambda: modelling.track(True),
            has_frame,
            tip="Follow everyone through the video, also those who enter later",
        ),
        None,
        Entry(
            "track",
            "Track this person",
            lambda: modelling.track(False),
            is_followed,
            short="Track person",
            tip="Follow the selected person through the video, both ways",
        ),
        Entry(
            "track_forward", "Track this person forwards from here", lambda: modelling.track(False, (1,)), is_followed
        ),
        Entry(
            "track_back", "Track this person backwards from here", lambda: modelling.track(False, (-1,)), is_followed
        ),
        None,
        Entry("next_person", "Next person", lambda: session.step_person(1), lambda: session.poses),
        Entry("intact", "All limbs are intact", editing.declare_intact, has_person),
        Entry(
            "confirm",
            "Confirm the suggested anatomy",
            casting.confirm_suggestion,
            casting.suggestion,
            short="Confirm",
            tip="Declare it, with the other limbs intact. Look at the video first",
        ),
        *(Submenu(spoken(limb), _limb_menu(session, editing, limb)) for limb in Limb),
        Entry("rename", "Name and details…", casting.ask_for_details, has_person),
        Entry("identify", "Is someone already in the project…", casting.ask_who, has_person),
        Entry("roster", "Read a roster of anatomies…", casting.ask_for_roster, lambda: session.project),
        Entry(
            "shared_fields",
            "Fields that may leave the project…",
            casting.ask_for_shared_fields,
            lambda: session.project,
            tip="Choose which of people's details go into exports, releases, reports and hand-outs",
        ),
        None,
        Entry(
            "split", "Split the track here", casting.split, is_followed, tip="From this frame on, it is someone else"
        ),
        Entry("join", "Join another track to this one…", casting.ask_to_join, has_company),
        Entry("exchange", "Swap with another track from here on…", casting.ask_to_exchange, has_company),
        Entry("not_here", "Not in this frame or range", editing.mark_gone, has_person),
        Entry("remove_person", "Remove from this video", editing.remove_person, has_person),
    ]


def _limb_menu(session: Session, editing: Editing, limb: Limb) -> Menu:
    def can_wear() -> object:
        return session.pose and session.pose.track.anatomy.can_wear(limb)

    def is_worn() -> object:
        return session.pose and session.pose.worn[limb]

    def level(value: Level) -> Entry:
        def is_set() -> bool:
            return bool(
                session.pose and session.pose.track.anatomy.declared and session.pose.track.anatomy.level(limb) is value
            )

        return Entry(
            f"{limb}_{value}",
            level_words(limb, value)[0],
            partial(editing.set_level, limb, value),
            lambda: session.pose,
            is_set,
        )

    def status(text: str, worn: bool | None, kind: str | None = None) -> Entry:
        def is_set() -> bool:
            return bool(session.pose and (session.pose.worn[limb], session.pose.kinds.get(limb)) == (worn, kind))

        return Entry(
            f"{limb}_{worn}_{kind}".lower(),
            text,
            partial(editing.set_prosthesis, limb, worn, False, kind),
            can_wear,
            is_set,
        )

    return [
        *map(level, Level),
        None,
        status("Wears a prosthesis", True),
        *(status(f"Wears a prosthesis: {kind}", True, kind) for kind in prosthesis_kinds(limb)),
        status("Wears no prosthesis", False),
        status("Prosthesis unknown", None),
        Entry(f"{limb}_outline", "Outline the prosthesis", lambda: session.use_tool(Tool.MASK, limb), is_worn),
    ]


def team_menu(session: Session, editing: Editing, reviewing: Reviewing, teamwork: Teamwork) -> Menu:
    def has_video() -> object:
        return session.video

    def checking() -> object:
        return reviewing.check

    return [
        Entry("annotator", "Your name…", teamwork.ask_for_name),
        Entry(
            "sign_off",
            "Sign off this anatomy",
            editing.sign_off,
            lambda: session.pose and session.pose.track.anatomy.declared,
        ),
        None,
        Entry(
            "hand_in",
            "Hand in my labels for review",
            reviewing.hand_in,
            has_video,
            short="Hand in my labels",
            tip="Those in this video, or in the range if there is one",
        ),
        Entry("review", "Review a batch…", reviewing.ask_for_batch, has_video),
        Entry("agree", "Agree with this label", reviewing.agree, checking, short="Agree"),
        Entry("disagree", "Record my correction, with a comment", reviewing.disagree, checking, short="Corrected"),
        Entry("next_check", "Next label in the batch", lambda: reviewing.step(1), checking),
        Entry("previous_check", "Previous label in the batch", lambda: reviewing.step(-1), checking),
        Entry("agreement", "Show agreement…", reviewing.show_agreement, has_video, short="Agreement"),
        None,
        Entry("hand_out", "Hand out videos as a project…", teamwork.ask_to_hand_out, has_video),
        Entry("merge", "Merge a project back…", teamwork.ask_to_merge, lambda: session.project),
    ]
