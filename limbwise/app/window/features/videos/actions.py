"""The actions of the Videos menu."""

from functools import partial

from limbwise.app.window.features.videos.controller import VideoListController
from limbwise.app.window.features.videos.relink_controller import RelinkController
from limbwise.app.window.features.videos.tracking_queue import TrackingQueue
from limbwise.app.window.shell.context import AppContext
from limbwise.app.window.shell.menus import SEPARATOR, Section


class VideoActions:
    """The Videos menu's entries."""

    def __init__(
        self, app: AppContext, videos: VideoListController, queue: TrackingQueue, relinking: RelinkController
    ) -> None:
        add = partial(app.actions.add, enabled=app.has_video)
        self.track_all = add(
            "propose_all",
            "Track everyone in all videos",
            queue.start,
            short="Track all videos",
            tip="One after another, such as overnight. Those already done are skipped",
        )
        app.menus.add(
            Section.VIDEOS,
            add("next_video", "Next video", lambda: videos.step_video(1)),
            add("previous_video", "Previous video", lambda: videos.step_video(-1)),
            add("choose_video", "Go to video…", videos.ask_for_video),
            SEPARATOR,
            self.track_all,
            add("relink", "Find moved videos in a folder…", relinking.ask_for_folder),
            add("change_link", "Change where this video is…", relinking.ask_to_change_link),
            SEPARATOR,
            add("video_details", "Source, date, licence or exclusion…", videos.ask_for_details),
            add(
                "keep_range",
                "Keep the range",
                videos.keep_range,
                enabled=app.has_range,
                tip="Once a range is kept, exports take only kept frames",
            ),
            add("drop_range", "Leave the range out", videos.drop_range, enabled=app.has_range),
            add("keep_all", "Keep the whole video", videos.keep_all),
            add("remove_video", "Remove video from project", videos.remove_video),
        )
