"""The lists of the project's videos and of the people in the open one."""

from limbwise.annotation.store.curation import EXCLUDED
from limbwise.annotation.store.videos import Video
from limbwise.app.window import theme
from limbwise.app.window.actions import Actions
from limbwise.app.window.collection import Collection
from limbwise.app.window.panels.lists import Row, RowList
from limbwise.app.window.session import Session
from limbwise.app.window.widgets import ActionButton, Panel, column, label
from limbwise.progress import counted


class Library(Panel):
    def __init__(self, session: Session, collection: Collection, actions: Actions) -> None:
        super().__init__("side")
        self._session, self._collection = session, collection
        self.videos, self.people = RowList("Videos"), RowList("People")
        self.videos.picked.connect(session.show_video)
        self.people.picked.connect(session.select)
        self._track_all = ActionButton(actions["propose_all"], wide=True)
        layout = column(
            label("Videos", "heading"), self.videos, self._track_all, label("People", "heading"), self.people, margin=10
        )
        layout.setStretchFactor(self.videos, 1)
        layout.setStretchFactor(self.people, 1)
        self.setLayout(layout)
        self.setMinimumWidth(170)
        session.lists_changed.connect(self._show_open_video)
        session.video_changed.connect(self._show_videos)
        collection.queue_changed.connect(self._show_videos)
        session.changed.connect(self._show_people)

    def _show_videos(self) -> None:
        session = self._session
        self.videos.show_rows(
            [self._row(video) for video in session.videos], session.video.id if session.video else None
        )
        self._track_all.setVisible(len(session.videos) > 1)

    def _show_open_video(self) -> None:
        if video := self._session.video:
            self.videos.show_rows(
                [self._row(video) if row.id == video.id else row for row in self.videos.rows], video.id
            )

    def _row(self, video: Video) -> Row:
        session, queued = self._session, self._collection.queued
        if reason := session.project and session.project.curation.fields(video.id).get(EXCLUDED):
            return Row(video.id, video.name, f"Excluded: {reason}", "warning")
        if video in queued:
            return Row(video.id, video.name, "Being tracked…" if video == queued[0] else "Queued", "accent")
        covered, labelled = session.progress_of(video)
        note = f"{100 * covered // video.frame_count}% tracked, {labelled:,} labelled"
        return Row(video.id, video.name, note if covered else counted(video.frame_count, "frame"))

    def _show_people(self) -> None:
        rows = [
            Row(
                t.id,
                t.name,
                t.anatomy.summary(),
                "muted" if t.anatomy.declared else "warning",
                theme.person_colour(t.id),
            )
            for t in self._session.tracks + [pose.track for pose in self._session.poses if pose.track.loose]
        ]
        self.people.show_rows(rows, self._session.track_id)
