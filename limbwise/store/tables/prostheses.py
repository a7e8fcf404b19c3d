"""The ranges of frames in which each limb of a track wears a prosthesis, or is known not to."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from limbwise.core.pose import Track
from limbwise.core.skeleton import Limb, display_name
from limbwise.store.db.database import Database
from limbwise.store.db.history import History, Step, StepWriter
from limbwise.store.tables.suggestions import update_suggestions


@dataclass(frozen=True)
class ProsthesisSpan:
    """One limb's prosthesis status over a range of frames. Between spans, the status is unknown."""

    frames: range
    worn: bool
    kind: str | None = None

    def continues_in(self, later: "ProsthesisSpan") -> bool:
        return self.frames.stop == later.frames.start and self.worn == later.worn and self.kind == later.kind


def overlay_span(spans: Sequence[ProsthesisSpan], frames: range, new: ProsthesisSpan | None) -> list[ProsthesisSpan]:
    """Return the spans in order, with these frames cut out, `new` put in, and equal neighbours joined."""
    pieces = [new] if new else []
    for span in spans:
        before = range(span.frames.start, min(span.frames.stop, frames.start))
        after = range(max(span.frames.start, frames.stop), span.frames.stop)
        pieces += [replace(span, frames=before), replace(span, frames=after)]
    joined: list[ProsthesisSpan] = []
    for span in sorted((piece for piece in pieces if piece.frames), key=lambda piece: piece.frames.start):
        if joined and joined[-1].continues_in(span):
            joined[-1] = replace(span, frames=range(joined[-1].frames.start, span.frames.stop))
        else:
            joined.append(span)
    return joined


def overlay_spans(under: list[ProsthesisSpan], over: Sequence[ProsthesisSpan]) -> list[ProsthesisSpan]:
    """Return both lists as one. Where they cover the same frame, `over` wins."""
    result = under
    for span in over:
        result = overlay_span(result, span.frames, span)
    return result


class Prostheses:
    """Reads and edits prosthesis spans."""

    def __init__(self, database: Database, history: History) -> None:
        self._database = database
        self._history = history

    def spans(self, track: int, limb: Limb) -> list[ProsthesisSpan]:
        sql = "SELECT start, stop, worn, kind FROM prosthesis WHERE track = ? AND limb = ? ORDER BY start"
        rows = self._database.rows(sql, [track, limb])
        return [ProsthesisSpan(range(start, stop), bool(worn), kind) for start, stop, worn, kind in rows]

    def find_run(self, track: int, limb: Limb, frame: int, frame_count: int) -> range:
        """Return the frames round this one that share its status: its span, or else the gap between two."""
        edges = [edge for span in self.spans(track, limb) for edge in (span.frames.start, span.frames.stop)]
        start = max((edge for edge in edges if edge <= frame), default=0)
        return range(start, min((edge for edge in edges if edge > frame), default=frame_count))

    def set(self, track: Track, limb: Limb, frames: range, worn: bool | None, kind: str | None = None) -> None:
        """Set the status in these frames, as one step. If `worn` is None, it becomes unknown there."""
        new = None if worn is None else ProsthesisSpan(frames, worn, kind)
        spans = overlay_span(self.spans(track.id, limb), frames, new)
        step = Step(f"Set {display_name(limb).lower()} prosthesis", track.video, track=track.id)
        with self._history.edit(step) as writer:
            self.put(writer, track.id, limb, spans)
            if not track.anatomy.declared:  # A limb that wears one cannot be whole, so it needs a level.
                update_suggestions(self._database, writer, track.id)

    def put(self, writer: StepWriter, track: int, limb: Limb, spans: Sequence[ProsthesisSpan]) -> None:
        """Replace all of a limb's spans, as part of the writer's step."""
        old = self._database.rows("SELECT * FROM prosthesis WHERE track = ? AND limb = ?", [track, limb])
        new = [(track, limb.value, span.frames.start, span.frames.stop, span.worn, span.kind) for span in spans]
        writer.replace("prosthesis", old, new)
