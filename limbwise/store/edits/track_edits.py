"""Correct whose poses are whose, by splitting, joining and swapping tracks."""

from typing import Any

from limbwise.core.pose import Track
from limbwise.core.skeleton import Limb
from limbwise.errors import LimbwiseError
from limbwise.store.db.database import Database
from limbwise.store.db.history import History, Step, StepWriter
from limbwise.store.tables.label_rows import LABEL_TABLES
from limbwise.store.tables.people import People
from limbwise.store.tables.proposals import PROPOSAL_TABLES, drop_proposals
from limbwise.store.tables.prostheses import Prostheses, overlay_spans
from limbwise.store.tables.suggestions import update_suggestions

_POSE_TABLES = (*LABEL_TABLES, *PROPOSAL_TABLES, "prompt", "review", "gait_event")
"""The tables whose rows belong to one track in one frame. The track is the first column of each."""


class TrackEdits:
    """Moves poses between tracks. Each method is one step of the history."""

    def __init__(self, database: Database, history: History, people: People, prostheses: Prostheses) -> None:
        self._database = database
        self._history = history
        self._people = people
        self._prostheses = prostheses

    def split(self, track: Track, frame: int) -> int:
        """Give this frame and all after it to a new person, and return their track."""
        frames = self._list_frames(track.id, _POSE_TABLES)
        if not (frames and min(frames) < frame <= max(frames)):
            raise LimbwiseError(
                f"Go to the first frame of the other person, which must be within {track.name}'s track."
            )
        # Merging finds the tracks that were split off an erased person by this title's first word.
        with self._history.edit(Step(f"Split {track.name}", track.video, track=track.id)) as writer:
            new_track = self._people.new_track(track.video)
            self._swap_rows(writer, track.id, new_track, frame)
        return new_track

    def swap(self, first: Track, second: Track, frame: int) -> None:
        """From this frame on, give each the other's masks and points. Each keeps their own prosthesis spans."""
        with self._history.edit(Step(f"Swap {first.name} and {second.name}", first.video, track=first.id)) as writer:
            self._swap_rows(writer, first.id, second.id, frame)

    def join(self, kept: Track, other: Track) -> None:
        """Copy the poses of `other` into `kept`, and remove `other`.

        In a frame that both have, a labelled pose wins, and otherwise that of `kept`.
        """
        labelled = self._list_frames(other.id, LABEL_TABLES)
        if labelled_in_both := labelled & self._list_frames(kept.id, LABEL_TABLES):
            raise LimbwiseError(
                f"{kept.name} and {other.name} both have labels in frame {min(labelled_in_both)}. Clear one's first."
            )
        only_in_other = self._list_frames(other.id, _POSE_TABLES) - self._list_frames(kept.id, _POSE_TABLES)
        copied_frames = labelled | only_in_other
        with self._history.edit(Step(f"Join {other.name} to {kept.name}", kept.video, track=kept.id)) as writer:
            for table in _POSE_TABLES:
                old = self._read_rows_in(table, kept.id, copied_frames)
                new = self._read_rows_in(table, other.id, copied_frames)
                writer.replace(table, old, _move_rows(new, kept.id))
            for limb in Limb:
                spans = overlay_spans(self._prostheses.spans(other.id, limb), self._prostheses.spans(kept.id, limb))
                self._prostheses.put(writer, kept.id, limb, spans)
            update_suggestions(self._database, writer, kept.id, other.id)
            self._people.put_track(writer, other.id, removed=True)

    def clear_proposals(self, video: int) -> None:
        """Drop all that is proposed in one video. Its labels and prompts stay."""
        frames = range(self._database.value("SELECT frame_count FROM video WHERE id = ?", [video]))
        with self._history.edit(Step("Clear proposals", video)) as writer:
            for track in self._database.column("SELECT id FROM track WHERE video = ?", [video]):
                drop_proposals(self._database, writer, PROPOSAL_TABLES, track, frames)
                update_suggestions(self._database, writer, track)

    def _swap_rows(self, writer: StepWriter, first: int, second: int, start_frame: int) -> None:
        for table in _POSE_TABLES:
            sql = f"SELECT * FROM {table} WHERE track = ? AND frame >= ?"
            first_rows = self._database.rows(sql, [first, start_frame])
            second_rows = self._database.rows(sql, [second, start_frame])
            writer.replace(table, first_rows, _move_rows(second_rows, first))
            writer.replace(table, second_rows, _move_rows(first_rows, second))
        update_suggestions(self._database, writer, first, second)

    def _read_rows_in(self, table: str, track: int, frames: set[int]) -> list[Any]:
        rows = self._database.rows(f"SELECT frame, * FROM {table} WHERE track = ?", [track])
        return [row for frame, *row in rows if frame in frames]

    def _list_frames(self, track: int, tables: tuple[str, ...]) -> set[int]:
        sql = " UNION ".join(f"SELECT frame FROM {table} WHERE track = ?1" for table in tables)
        return set(self._database.column(sql, [track]))


def _move_rows(rows: list[Any], track: int) -> list[tuple[Any, ...]]:
    """Return the rows as they would be in another track."""
    return [(track, *columns) for _track, *columns in rows]
