"""Write what models propose. Nothing here can change a label."""

import json
import struct
from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import astuple, dataclass, field

from limbwise.core.labels import MAX_PEAKS, MaskProposal, Peak, PointProposal, Prompt
from limbwise.store.db.database import Database
from limbwise.store.db.history import History, Step, StepWriter
from limbwise.store.tables.suggestions import update_suggestions

PROPOSAL_TABLES = ("point_proposal", "point_spread", "mask_proposal")
"""`point_spread` has the proposals that follow from a correction. They are shown in place of the model's."""
_NAME_COLUMNS = {"point_proposal": "name", "point_spread": "name", "mask_proposal": "part"}
_PEAK = struct.Struct("<3f")
_FRAMES_PER_SUGGESTION = 64
"""A run suggests afresh after 1, 2, 4 and so on of a track's frames, and then at this interval."""


@dataclass(frozen=True)
class Proposals:
    """All that is proposed for one track in one frame. With nothing in it, the person is not there."""

    masks: Mapping[str, MaskProposal] = field(default_factory=dict)
    points: Mapping[str, PointProposal] = field(default_factory=dict)


@dataclass(frozen=True)
class Spread:
    """The proposals of one track that follow from its labels."""

    points: Mapping[tuple[int, str], PointProposal | None] = field(default_factory=dict)
    """By frame and name. None gives the point back to the model."""
    masks: Mapping[int, Mapping[str, MaskProposal]] = field(default_factory=dict)
    """By frame and part: the prostheses' masks that go along with their limbs."""

    @property
    def frames(self) -> set[int]:
        return {*self.masks, *(frame for frame, _ in self.points)}


class ProposalRun:
    """Saves a job's results as they come. Together they are one step of the history."""

    def __init__(self, database: Database, history: History, step: Step) -> None:
        self._database = database
        self._history = history
        self._step_number = history.open(step)
        self._frame_counts = Counter[int]()
        self._outdated: set[int] = set()
        """The tracks whose proposals have changed since their suggestions were made."""

    def propose(self, track: int, frame: int, proposals: Proposals, prompts: Mapping[str, Prompt] = {}) -> None:
        """Replace the track's proposals in this frame."""
        with self._history.extend(self._step_number) as writer:
            _put_masks(self._database, writer, track, frame, proposals.masks)
            put_points(self._database, writer, track, frame, proposals.points)
            for part, prompt in prompts.items():
                put_prompt(writer, track, frame, part, prompt)
            self._frame_counts[track] += 1
            count = self._frame_counts[track]
            if count.bit_count() == 1 or count % _FRAMES_PER_SUGGESTION == 0:
                update_suggestions(self._database, writer, track)
                self._outdated.discard(track)
            else:
                self._outdated.add(track)

    def spread(self, track: int, spread: Spread) -> None:
        """Store what follows from the track's labels."""
        with self._history.extend(self._step_number) as writer:
            put_spread(self._database, writer, track, spread)

    def clear(self, track: int, frames: range) -> None:
        """Drop what the models proposed for the track in these frames. What follows from corrections stays."""
        with self._history.extend(self._step_number) as writer:
            drop_proposals(self._database, writer, ("mask_proposal", "point_proposal"), track, frames)
        self._outdated.add(track)

    def transfer_proposals(self, found: int, known: int) -> None:
        """Move the proposals and prompts of a newly found track to the known track of the same person."""
        with self._history.extend(self._step_number) as writer:
            for table in ("mask_proposal", "point_proposal", "prompt"):
                # A frame at a time, so that a long track's masks are never all in memory.
                for frame in self._database.column(f"SELECT DISTINCT frame FROM {table} WHERE track = ?", [found]):
                    rows = self._database.rows(f"SELECT * FROM {table} WHERE track = ? AND frame = ?", [found, frame])
                    for _track, _frame, name, *values in rows:
                        writer.delete(table, found, frame, name)
                        writer.put(table, known, frame, name, *values)
            update_suggestions(self._database, writer, found, known)

    def finish(self) -> None:
        with self._history.extend(self._step_number) as writer:
            for track in self._outdated:
                update_suggestions(self._database, writer, track)
            self._history.close(self._step_number)


def drop_proposals(database: Database, writer: StepWriter, tables: Iterable[str], track: int, frames: range) -> None:
    """Delete a track's rows in these frames from each of these tables of proposals."""
    for table in tables:
        sql = f"SELECT frame, {_NAME_COLUMNS[table]} FROM {table} WHERE track = ? AND frame >= ? AND frame < ?"
        for frame, name in database.rows(sql, [track, frames.start, frames.stop]):
            writer.delete(table, track, frame, name)


def put_points(
    database: Database, writer: StepWriter, track: int, frame: int, points: Mapping[str, PointProposal]
) -> None:
    """Replace all of a pose's proposed points."""
    for name in _list_names(database, "point_proposal", track, frame):
        if name not in points:
            writer.delete("point_proposal", track, frame, name)
    model_ids = {model: ensure_model(database, model) for model in {point.model for point in points.values()}}
    for name, point in points.items():
        values = *point.place, point.score, point.presence, model_ids[point.model], point.visibility
        writer.put("point_proposal", track, frame, name, *values, _pack_peaks(point.peaks))


def put_point(
    database: Database, writer: StepWriter, table: str, key: tuple[int, int, str], point: PointProposal | None
) -> None:
    """Set one proposed point, or delete it if `point` is None. `key` is its track, frame and name."""
    if point:
        model = ensure_model(database, point.model)
        writer.put(
            table, *key, *point.place, point.score, point.presence, model, point.visibility, _pack_peaks(point.peaks)
        )
    else:
        writer.delete(table, *key)


def put_spread(database: Database, writer: StepWriter, track: int, spread: Spread) -> None:
    for (frame, name), point in spread.points.items():
        put_point(database, writer, "point_spread", (track, frame, name), point)
    for frame, masks in spread.masks.items():
        add_masks(database, writer, track, frame, masks)


def unpack_peaks(packed: bytes | None) -> tuple[Peak, ...]:
    if not packed:
        return ()
    if len(packed) not in range(0, (MAX_PEAKS + 1) * _PEAK.size, _PEAK.size):
        raise ValueError("a point's peaks are damaged")
    return tuple(map(Peak._make, _PEAK.iter_unpack(packed)))


def _pack_peaks(peaks: Iterable[Peak]) -> bytes | None:
    return b"".join(_PEAK.pack(*peak) for peak in peaks) or None


def put_prompt(writer: StepWriter, track: int, frame: int, part: str, prompt: Prompt) -> None:
    box = json.dumps(prompt.box) if prompt.box else None
    clicks = json.dumps([astuple(click) for click in prompt.clicks])
    writer.put("prompt", track, frame, part, box, clicks)


def ensure_model(database: Database, name: str) -> int:
    """Return the id of the model with this name, adding it if it is new."""
    database.execute("INSERT OR IGNORE INTO model (name) VALUES (?)", [name])
    return int(database.value("SELECT id FROM model WHERE name = ?", [name]))


def _put_masks(
    database: Database, writer: StepWriter, track: int, frame: int, masks: Mapping[str, MaskProposal]
) -> None:
    for part in _list_names(database, "mask_proposal", track, frame):
        if part not in masks:
            writer.delete("mask_proposal", track, frame, part)
    add_masks(database, writer, track, frame, masks)


def add_masks(
    database: Database, writer: StepWriter, track: int, frame: int, masks: Mapping[str, MaskProposal]
) -> None:
    """Set these parts' proposed masks, and leave the other parts'."""
    for part, proposal in masks.items():
        model = ensure_model(database, proposal.model)
        writer.put("mask_proposal", track, frame, part, proposal.mask.to_bytes(), proposal.score, model)


def _list_names(database: Database, table: str, track: int, frame: int) -> list[str]:
    return database.column(f"SELECT {_NAME_COLUMNS[table]} FROM {table} WHERE track = ? AND frame = ?", [track, frame])
