"""The actions that find and track people, and refresh or clear proposals."""

from functools import partial

from limbwise.app.window.features.tracking.controller import BACKWARDS, FORWARDS, TrackingController
from limbwise.app.window.shell.context import AppContext
from limbwise.app.window.shell.menus import SEPARATOR, Section


class TrackingActions:
    """Entries in the People and Learn menus."""

    def __init__(self, app: AppContext, tracking: TrackingController) -> None:
        add = partial(app.actions.add, enabled=app.has_frames)
        add_for_track = partial(app.actions.add, enabled=app.has_tracked_pose)
        self.find = add("find", "Find people in this frame", tracking.find_people, short="Find people")
        self.track_everyone = add(
            "track_all",
            "Track everyone",
            tracking.track_everyone,
            tip="Follow everyone through the video, also those who enter later",
        )
        self.track = add_for_track(
            "track",
            "Track this person",
            tracking.track_selected,
            short="Track person",
            tip="Follow the selected person through the video, both ways",
        )
        app.menus.add(
            Section.TRACKING,
            self.find,
            self.track_everyone,
            SEPARATOR,
            self.track,
            add_for_track(
                "track_forward", "Track this person forwards from here", lambda: tracking.track_selected(FORWARDS)
            ),
            add_for_track(
                "track_back", "Track this person backwards from here", lambda: tracking.track_selected(BACKWARDS)
            ),
        )

        self.refresh = add(
            "refresh",
            "Refresh proposals in this video",
            tracking.refresh_proposals,
            short="Refresh proposals",
            tip="Propose this video's keypoints afresh, with the model in use. No label changes",
        )
        clear = add(
            "clear_proposals",
            "Clear proposals in this video",
            tracking.clear_proposals,
            enabled=app.has_video,
            tip="No label changes",
        )
        app.menus.add(Section.PROPOSALS, self.refresh, clear)
