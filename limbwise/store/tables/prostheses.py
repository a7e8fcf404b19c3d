"""When each limb wears a prosthesis."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from limbwise.core.pose import Track
from limbwise.core.skeleton import Limb, display_name
from limbwise.store.db.database import Database
from limbwise.store.db.history import History, Step, StepWriter


@dataclass(frozen=True)
class ProsthesisSpan:
    frames: range
    worn: bool
    kind: str | None = None


def overlay_span(spans: Sequence[ProsthesisSpan], frames: range, new: ProsthesisSpan | None) -> list[ProsthesisSpan]:
    """Return the spans with these frames cut out and `new` put in, in order, and with like neighbours joined."""
    pieces = [new] if new else []
    for span in spans:
        pieces.append(replace(span, frames=range(span.frames.start, min(span.frames.stop, frames.start))))
        pieces.append(replace(span, frames=range(max(span.frames.start, frames.stop), span.frames.stop)))
    result: list[ProsthesisSpan] = []
    for span in sorted((piece for piece in pieces if piece.frames), key=lambda piece: piece.frames.start):
        if result and (result[-1].frames.stop, result[-1].worn, result[-1].kind) == (
            span.frames.start,
            span.worn,
            span.kind,
        ):
            result[-1] = replace(span, frames=range(result[-1].frames.start, span.frames.stop))
        else:
            result.append(span)
    return result


class Prostheses:
    def __init__(self, database: Database, history: History) -> None:
        self._database, self._history = database, history

    def spans(self, track: int, limb: Limb) -> list[ProsthesisSpan]:
        sql = "SELECT start, stop, worn, kind FROM prosthesis WHERE track = ? AND limb = ? ORDER BY start"
        rows = self._database.rows(sql, [track, limb])
        return [ProsthesisSpan(range(start, stop), bool(worn), kind) for start, stop, worn, kind in rows]

    def set(self, track: Track, limb: Limb, frames: range, worn: bool | None, kind: str | None = None) -> None:
        """Set the status over these frames, and leave the others as they were. None makes it unknown."""
        spans = overlay_span(
            self.spans(track.id, limb), frames, None if worn is None else ProsthesisSpan(frames, worn, kind)
        )
        with self._history.edit(
            Step(f"Set {display_name(limb).lower()} prosthesis", track.video, track=track.id)
        ) as writer:
            self.put(writer, track.id, limb, spans)

    def put(self, writer: StepWriter, track: int, limb: Limb, spans: Sequence[ProsthesisSpan]) -> None:
        old, new = (
            [(track, limb.value, span.frames.start, span.frames.stop, span.worn, span.kind) for span in some]
            for some in (self.spans(track, limb), spans)
        )
        writer.replace("prosthesis", old, new)
