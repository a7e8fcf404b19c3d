"""Put right whose frames are whose: split, join and exchange tracks. Each method is one step of the history."""

from typing import Any

from limbwise.core.pose import Track
from limbwise.core.skeleton import Limb
from limbwise.errors import LimbwiseError
from limbwise.store.db.database import Database
from limbwise.store.db.history import History, Step, StepWriter
from limbwise.store.tables.people import People
from limbwise.store.tables.proposals import drop_proposals
from limbwise.store.tables.prostheses import Prostheses, ProsthesisSpan, overlay_span

_LABELS = ("point_label", "mask_label", "box_label")
_PROPOSALS = ("point_proposal", "point_spread", "mask_proposal")
_TABLES = (*_LABELS, *_PROPOSALS, "prompt", "review", "gait_event")


class TrackEdits:
    def __init__(self, database: Database, history: History, people: People, prostheses: Prostheses) -> None:
        self._database, self._history, self._people, self._prostheses = database, history, people, prostheses

    def split(self, track: Track, frame: int) -> int:
        """Give this frame and all after it to a new person, and return their track."""
        used = self._frames(track.id, _TABLES)
        if not (used and min(used) < frame <= max(used)):
            raise LimbwiseError(
                f"Go to the first frame of the other person, which must be within {track.name}'s track."
            )
        with self._history.edit(Step(f"Split {track.name}", track.video, track=track.id)) as writer:
            new = self._people.new_track(track.video)
            self._exchange(writer, track.id, new, frame)
        return new

    def swap(self, first: Track, second: Track, frame: int) -> None:
        """From this frame on, give each the other's masks and points. What each person wears stays theirs."""
        with self._history.edit(Step(f"Swap {first.name} and {second.name}", first.video, track=first.id)) as writer:
            self._exchange(writer, first.id, second.id, frame)

    def join(self, kept: Track, other: Track) -> None:
        """Make `other` a part of `kept`. In a frame that both have, a labelled pose wins, and else `kept`'s."""
        labelled = self._frames(other.id, _LABELS)
        if both := labelled & self._frames(kept.id, _LABELS):
            raise LimbwiseError(
                f"{kept.name} and {other.name} both have labels in frame {min(both)}. Clear one's first."
            )
        moving = self._frames(other.id, _TABLES) - (self._frames(kept.id, _TABLES) - labelled)
        with self._history.edit(Step(f"Join {other.name} to {kept.name}", kept.video, track=kept.id)) as writer:
            for table in _TABLES:
                own, theirs = ([r for r in self._rows(table, one.id, 0) if r[0] in moving] for one in (kept, other))
                self._replace(writer, table, own, theirs, kept.id)
            for limb in Limb:
                spans: list[ProsthesisSpan] = self._prostheses.spans(other.id, limb)
                for span in self._prostheses.spans(kept.id, limb):
                    spans = overlay_span(spans, span.frames, span)
                self._prostheses.put(writer, kept.id, limb, spans)
            self._people.put_track(writer, other.id, removed=True)

    def clear_proposals(self, video: int) -> None:
        """Drop all that is proposed in one video. Its labels and prompts stay."""
        frames = range(self._database.value("SELECT frame_count FROM video WHERE id = ?", [video]))
        with self._history.edit(Step("Clear proposals", video)) as writer:
            for (track,) in self._database.rows("SELECT id FROM track WHERE video = ?", [video]):
                drop_proposals(self._database, writer, _PROPOSALS, track, frames)

    def _exchange(self, writer: StepWriter, first: int, second: int, frame: int) -> None:
        for table in _TABLES:
            ones, others = self._rows(table, first, frame), self._rows(table, second, frame)
            self._replace(writer, table, ones, others, first)
            self._replace(writer, table, others, ones, second)

    def _rows(self, table: str, track: int, start: int) -> list[Any]:
        """Return each row's frame, and then its columns without the track."""
        rows = self._database.rows(f"SELECT frame, * FROM {table} WHERE track = ? AND frame >= ?", [track, start])
        return [(frame, *columns) for frame, _, *columns in rows]

    def _replace(self, writer: StepWriter, table: str, old: list[Any], new: list[Any], track: int) -> None:
        writer.replace(table, [(track, *row[1:]) for row in old], [(track, *row[1:]) for row in new])

    def _frames(self, track: int, tables: tuple[str, ...]) -> set[int]:
        sql = " UNION ".join(f"SELECT frame FROM {table} WHERE track = ?1" for table in tables)
        return {frame for (frame,) in self._database.rows(sql, [track])}
