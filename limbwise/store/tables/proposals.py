"""Writing what models say. Nothing here can reach a label."""

import json
from collections.abc import Iterable, Mapping
from dataclasses import astuple, dataclass, field

from limbwise.core.labels import MaskProposal, PointProposal, Prompt
from limbwise.store.db.database import Database
from limbwise.store.db.history import History, Step, StepWriter


@dataclass(frozen=True)
class Proposals:
    """All that is proposed for one track in one frame. With nothing in it, the person is not there."""

    masks: Mapping[str, MaskProposal] = field(default_factory=dict)
    points: Mapping[str, PointProposal] = field(default_factory=dict)


class ProposalRun:
    """A job's results. Each is saved as it comes, and together they are one step of the history."""

    def __init__(self, database: Database, history: History, step: Step) -> None:
        self._database, self._history = database, history
        self._number = history.open(step)

    def propose(self, track: int, frame: int, proposals: Proposals, prompts: Mapping[str, Prompt] = {}) -> None:
        """Replace the track's proposals in this frame."""
        with self._history.extend(self._number) as writer:
            _drop_others(self._database, writer, "mask_proposal", "part", track, frame, proposals.masks)
            for part, mask in proposals.masks.items():
                model = model_id(self._database, mask.model)
                writer.put("mask_proposal", track, frame, part, mask.mask.to_bytes(), mask.score, model)
            put_points(self._database, writer, track, frame, proposals.points)
            for part, prompt in prompts.items():
                put_prompt(writer, track, frame, part, prompt)

    def clear(self, track: int, frames: range) -> None:
        """Drop what the models proposed for the track in these frames. What follows from corrections stays."""
        with self._history.extend(self._number) as writer:
            drop_proposals(self._database, writer, ("mask_proposal", "point_proposal"), track, frames)

    def transfer_proposals(self, found: int, known: int) -> None:
        """Give a found track's proposals to the known track whose person it turned out to be."""
        with self._history.extend(self._number) as writer:
            for table in ("mask_proposal", "point_proposal", "prompt"):
                for (frame,) in self._database.rows(f"SELECT DISTINCT frame FROM {table} WHERE track = ?", [found]):
                    sql = f"SELECT * FROM {table} WHERE track = ? AND frame = ?"
                    for _, _, name, *values in self._database.rows(sql, [found, frame]):
                        writer.delete(table, found, frame, name)
                        writer.put(table, known, frame, name, *values)

    def finish(self) -> None:
        self._history.close(self._number)


def drop_proposals(database: Database, writer: StepWriter, tables: Iterable[str], track: int, frames: range) -> None:
    for table in tables:
        column = "part" if table == "mask_proposal" else "name"
        sql = f"SELECT frame, {column} FROM {table} WHERE track = ? AND frame >= ? AND frame < ?"
        for frame, name in database.rows(sql, [track, frames.start, frames.stop]):
            writer.delete(table, track, frame, name)


def put_points(
    database: Database, writer: StepWriter, track: int, frame: int, points: Mapping[str, PointProposal]
) -> None:
    _drop_others(database, writer, "point_proposal", "name", track, frame, points)
    models = {name: model_id(database, name) for name in {point.model for point in points.values()}}
    for name, point in points.items():
        writer.put("point_proposal", track, frame, name, *point.place, point.score, point.presence, models[point.model])


def put_point(
    database: Database, writer: StepWriter, table: str, key: tuple[int, int, str], point: PointProposal | None
) -> None:
    if point:
        writer.put(table, *key, *point.place, point.score, point.presence, model_id(database, point.model))
    else:
        writer.delete(table, *key)


def put_prompt(writer: StepWriter, track: int, frame: int, part: str, prompt: Prompt) -> None:
    box = json.dumps(prompt.box) if prompt.box else None
    writer.put("prompt", track, frame, part, box, json.dumps([astuple(click) for click in prompt.clicks]))


def _drop_others(
    database: Database, writer: StepWriter, table: str, column: str, track: int, frame: int, kept: Mapping[str, object]
) -> None:
    for (name,) in database.rows(f"SELECT {column} FROM {table} WHERE track = ? AND frame = ?", [track, frame]):
        if name not in kept:
            writer.delete(table, track, frame, name)


def model_id(database: Database, name: str) -> int:
    database.execute("INSERT OR IGNORE INTO model (name) VALUES (?)", [name])
    return int(database.value("SELECT id FROM model WHERE name = ?", [name]))
