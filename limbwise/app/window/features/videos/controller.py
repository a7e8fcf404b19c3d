"""Go between the project's videos, describe them, and choose which of their frames are kept."""

from limbwise.app.window.shell.context import AppContext
from limbwise.app.window.state.project_state import NO_FRAMES
from limbwise.app.window.widgets.chooser import Chooser
from limbwise.app.window.widgets.form import FormDialog
from limbwise.progress import format_count
from limbwise.store.tables.curation import EXCLUDED

_FIELD_HINTS = {
    "source": "Where it came from",
    "date": "When it was filmed, such as 2026-03-31",
    "visit": "What a gait report calls it, such as New socket",
    "licence or consent": "Such as a licence's name, or a consent form's number",
    EXCLUDED: "To leave it out of exports and training, give the reason",
}


class VideoListController:
    """Works on the open video. The `ask_` methods open a dialog first."""

    def __init__(self, app: AppContext) -> None:
        self._app = app
        self._state = app.state

    def step_video(self, step: int) -> None:
        videos = self._state.videos
        if self._state.video in videos:
            index = (videos.index(self._state.video) + step) % len(videos)
            self._state.show_video(videos[index].id)

    def ask_for_video(self) -> None:
        options = {video.id: (video.name, format_count(video.frame_count, "frame")) for video in self._state.videos}
        Chooser(self._app.window, "Go to video", options, self._state.show_video).open()

    def ask_for_details(self) -> None:
        video = self._state.video
        if not (self._state.project and video):
            return

        def save(values: dict[str, str]) -> None:
            with self._state.edit(NO_FRAMES) as project:
                project.curation.set_fields(video.id, values)

        saved = self._state.project.curation.fields(video.id)
        fields = {name: (saved.get(name, ""), _FIELD_HINTS.get(name, "")) for name in (*_FIELD_HINTS, *saved)}
        FormDialog(self._app.window, video.name, fields, save).open()

    def keep_range(self) -> None:
        if video := self._state.video:
            with self._state.edit(NO_FRAMES) as project:
                project.curation.keep(video, self._app.selection.frames)

    def drop_range(self) -> None:
        if video := self._state.video:
            with self._state.edit(NO_FRAMES) as project:
                project.curation.drop(video, self._app.selection.frames)

    def keep_all(self) -> None:
        if video := self._state.video:
            with self._state.edit(NO_FRAMES) as project:
                project.curation.keep(video, range(video.frame_count))

    def remove_video(self) -> None:
        if video := self._state.video:
            with self._state.edit(NO_FRAMES) as project:
                project.videos.remove(video.id)
                self._app.messages.show(f"{video.name} is out of the project. Undo brings it back.")
                self._state.reload_videos()
