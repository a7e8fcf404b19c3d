"""The Project tab: the lists of the project's videos, and of the people in the open one."""

from limbwise.app.window.features.videos.actions import VideoActions
from limbwise.app.window.features.videos.tracking_queue import TrackingQueue
from limbwise.app.window.shell.context import AppContext
from limbwise.app.window.widgets import theme
from limbwise.app.window.widgets.action_button import ActionButton
from limbwise.app.window.widgets.controls import Panel, label
from limbwise.app.window.widgets.layout import column
from limbwise.app.window.widgets.row_list import Row, RowList
from limbwise.core.pose import Track
from limbwise.progress import format_count
from limbwise.store.tables.curation import EXCLUDED
from limbwise.store.tables.videos import Video


class ProjectPanel(Panel):
    """A click on a row opens that video, or selects that person."""

    def __init__(self, app: AppContext, queue: TrackingQueue, actions: VideoActions) -> None:
        super().__init__("side")
        self._state = app.state
        self._selection = app.selection
        self._queue = queue
        self.videos = RowList("Videos")
        self.videos.picked.connect(app.state.show_video)
        self.people = RowList("People")
        self.people.picked.connect(app.selection.select)
        self._track_all = ActionButton(actions.track_all, wide=True)
        layout = column(
            label("Videos", "heading"), self.videos, self._track_all, label("People", "heading"), self.people, margin=10
        )
        layout.setStretchFactor(self.videos, 1)
        layout.setStretchFactor(self.people, 1)
        self.setLayout(layout)
        self.setMinimumWidth(170)
        app.state.lists_changed.connect(self._show_open_video)
        app.state.video_changed.connect(self._show_videos)
        queue.changed.connect(self._show_videos)
        app.selection.changed.connect(self._show_people)

    def _show_videos(self) -> None:
        state = self._state
        rows = [self._make_video_row(video) for video in state.videos]
        self.videos.show_rows(rows, state.video.id if state.video else None)
        self._track_all.setVisible(len(rows) > 1)

    def _show_open_video(self) -> None:
        """Read only the open video's row again, since this follows every edit."""
        if video := self._state.video:
            rows = [self._make_video_row(video) if old.id == video.id else old for old in self.videos.rows]
            self.videos.show_rows(rows, video.id)

    def _make_video_row(self, video: Video) -> Row:
        project = self._state.project
        if project and (reason := project.curation.fields(video.id).get(EXCLUDED)):
            return Row(video.id, video.name, f"Excluded: {reason}", "warning")
        if video in self._queue.videos:
            return Row(video.id, video.name, "Being tracked…" if video == self._queue.videos[0] else "Queued", "accent")
        covered, labelled = self._state.progress_of(video)
        if project and project.photographs.includes(video.id):
            return Row(video.id, video.name, f"{format_count(video.frame_count, 'photograph')}, {labelled:,} labelled")
        if not covered:
            return Row(video.id, video.name, format_count(video.frame_count, "frame"))
        return Row(video.id, video.name, f"{100 * covered // video.frame_count}% tracked, {labelled:,} labelled")

    def _show_people(self) -> None:
        loose_tracks = [pose.track for pose in self._state.poses if pose.track.loose]
        rows = [_make_person_row(track) for track in (*self._state.tracks, *loose_tracks)]
        self.people.show_rows(rows, self._selection.track_id)


def _make_person_row(track: Track) -> Row:
    note_colour = "muted" if track.anatomy.declared else "warning"
    return Row(track.id, track.name, track.anatomy.summary(), note_colour, stripe=theme.person_colour(track.id))
