"""Which videos and frames belong in the data set, and where they came from."""

from collections.abc import Mapping

from limbwise.errors import LimbwiseError
from limbwise.store.db.database import Database
from limbwise.store.db.history import History, Step
from limbwise.store.tables.prostheses import ProsthesisSpan, overlay_span
from limbwise.store.tables.videos import Video

EXCLUDED = "excluded"
"""The field that holds the reason why a video is left out, if it is."""


class Curation:
    def __init__(self, database: Database, history: History) -> None:
        self._database, self._history = database, history

    def fields(self, video: int) -> dict[str, str]:
        return dict(self._database.rows("SELECT name, value FROM video_field WHERE video = ?", [video]))

    def set_fields(self, video: int, fields: Mapping[str, str]) -> None:
        with self._history.edit(Step("Set the video's details", video)) as writer:
            writer.put_fields("video_field", video, fields)

    def segments(self, video: Video) -> list[range]:
        """Return the stretches that were chosen, or the whole video."""
        rows = self._database.rows("SELECT start, stop FROM segment WHERE video = ? ORDER BY start", [video.id])
        return [range(*row) for row in rows] or [range(video.frame_count)]

    def kept_segments(self, video: Video) -> list[range]:
        """Return what exports, training and queued proposals take of a video."""
        return [] if EXCLUDED in self.fields(video.id) else self.segments(video)

    def frames_in_segments(self, video: Video, frames: range) -> list[int]:
        """Return those of `frames` that lie in a chosen segment, in order."""
        return [
            frame
            for segment in self.segments(video)
            for frame in range(max(segment.start, frames.start), min(segment.stop, frames.stop))
        ]

    def keep(self, video: Video, frames: range) -> None:
        """Add a segment. The first one leaves the rest of the video out."""
        chosen = [one for one in self.segments(video) if len(one) < video.frame_count]
        self._set(
            video,
            overlay_span([ProsthesisSpan(one, True) for one in chosen], frames, ProsthesisSpan(frames, True)),
            "Keep frames",
        )

    def drop(self, video: Video, frames: range) -> None:
        if not (spans := overlay_span([ProsthesisSpan(one, True) for one in self.segments(video)], frames, None)):
            raise LimbwiseError("That would leave nothing of this video. Exclude it instead, with a reason.")
        self._set(video, spans, "Leave frames out")

    def _set(self, video: Video, spans: list[ProsthesisSpan], title: str) -> None:
        old = self._database.rows("SELECT * FROM segment WHERE video = ?", [video.id])
        new = [(video.id, one.frames.start, one.frames.stop) for one in spans if len(one.frames) < video.frame_count]
        with self._history.edit(Step(title, video.id)) as writer:
            writer.replace("segment", old, new)
