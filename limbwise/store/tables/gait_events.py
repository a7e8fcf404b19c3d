"""The foot strikes and foot offs that a person has added, moved or deleted. Detected events are not stored."""

import time

from limbwise.core.pose import Track
from limbwise.core.trajectories import EventKind, GaitEvent, Side
from limbwise.store.db.database import Database
from limbwise.store.db.history import History, Step
from limbwise.store.tables.videos import Videos


class GaitEvents:
    """Reads and edits the corrections to a track's gait events. Each edit is one step of the history."""

    def __init__(self, database: Database, history: History, videos: Videos) -> None:
        self._database = database
        self._history = history
        self._videos = videos

    def for_track(self, track: Track, is_there: bool) -> list[GaitEvent]:
        """Return the events that someone put there or, without `is_there`, those that someone deleted."""
        sql = "SELECT frame, side, kind FROM gait_event WHERE track = ? AND is_there = ? ORDER BY frame"
        index = self._videos.index(track.video)
        return [
            GaitEvent(index.timestamp(frame), side, kind, is_set=True)
            for frame, side, kind in self._database.rows(sql, [track.id, is_there])
        ]

    def change(
        self, track: Track, side: Side, kind: EventKind, old: int | None, new: int | None, *, annotator: str
    ) -> None:
        """Move an event from the `old` frame to the `new`. With no old frame it is added, and with no new, deleted."""
        if old is None:
            verb = "Add"
        elif new is None:
            verb = "Delete"
        else:
            verb = "Move"
        step = Step(f"{verb} {side} foot {kind}", track.video, old if new is None else new, track.id)
        with self._history.edit(step) as writer:
            for frame, is_there in ((old, False), (new, True)):
                if frame is not None:
                    writer.put("gait_event", track.id, frame, side, kind, is_there, annotator, time.time())

    def reset(self, track: Track) -> None:
        """Delete all of a track's corrections, so that only the detected events are left."""
        with self._history.edit(Step("Find gait events afresh", track.video, track=track.id)) as writer:
            rows = self._database.rows("SELECT * FROM gait_event WHERE track = ?", [track.id])
            writer.replace("gait_event", rows, [])
