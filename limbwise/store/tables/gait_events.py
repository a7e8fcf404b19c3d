"""The foot strikes and foot offs that a person has added, moved or deleted."""

import time

from limbwise.core.pose import Track
from limbwise.core.trajectories import EventKind, GaitEvent, Side
from limbwise.store.db.database import Database
from limbwise.store.db.history import History, Step
from limbwise.store.tables.videos import Videos


class GaitEvents:
    def __init__(self, database: Database, history: History, videos: Videos) -> None:
        self._database, self._history, self._videos = database, history, videos

    def for_track(self, track: Track, is_there: bool) -> list[GaitEvent]:
        """Return those that were put there, or those that were deleted."""
        sql = "SELECT frame, side, kind FROM gait_event WHERE track = ? AND is_there = ? ORDER BY frame"
        index = self._videos.index(track.video)
        return [
            GaitEvent(index.timestamp(frame), side, kind, True)
            for frame, side, kind in self._database.rows(sql, [track.id, is_there])
        ]

    def change(
        self, track: Track, side: Side, kind: EventKind, old: int | None, new: int | None, annotator: str
    ) -> None:
        """Move an event from one frame to another. Without the old one it is added, and without the new deleted."""
        verb = "Add" if old is None else "Delete" if new is None else "Move"
        step = Step(f"{verb} {side} foot {kind}", track.video, old if new is None else new, track.id)
        with self._history.edit(step) as writer:
            for frame, is_there in ((old, False), (new, True)):
                if frame is not None:
                    writer.put("gait_event", track.id, frame, side, kind, is_there, annotator, time.time())

    def reset(self, track: Track) -> None:
        with self._history.edit(Step("Find gait events afresh", track.video, track=track.id)) as writer:
            writer.replace(
                "gait_event", self._database.rows("SELECT * FROM gait_event WHERE track = ?", [track.id]), []
            )
