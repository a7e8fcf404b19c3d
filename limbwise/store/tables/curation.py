"""Which videos and frames belong in the data set, and each video's fields, such as its source and licence."""

from collections.abc import Iterable, Mapping

from limbwise.errors import LimbwiseError
from limbwise.store.db.database import Database
from limbwise.store.db.history import History, Step
from limbwise.store.tables.videos import Video

EXCLUDED = "excluded"
"""The field that holds the reason why a video is left out, if it is."""


class Curation:
    """Reads and edits videos' fields and segments. Each edit is one step of the history."""

    def __init__(self, database: Database, history: History) -> None:
        self._database = database
        self._history = history

    def fields(self, video: int) -> dict[str, str]:
        return dict(self._database.rows("SELECT name, value FROM video_field WHERE video = ?", [video]))

    def set_fields(self, video: int, fields: Mapping[str, str]) -> None:
        """Set these fields, and leave the others. An empty value deletes its field."""
        with self._history.edit(Step("Set the video's details", video)) as writer:
            writer.put_fields("video_field", video, fields)

    def segments(self, video: Video) -> list[range]:
        """Return the ranges of frames that were chosen, in order, or the whole video if none was."""
        rows = self._database.rows("SELECT start, stop FROM segment WHERE video = ? ORDER BY start", [video.id])
        return [range(start, stop) for start, stop in rows] or [range(video.frame_count)]

    def kept_segments(self, video: Video) -> list[range]:
        """Return the segments that exports, training and queued tracking use: none, if the video is excluded."""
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
        chosen = [segment for segment in self.segments(video) if len(segment) < video.frame_count]
        self._set_segments(video, _join_adjacent([*_cut_out(chosen, frames), frames]), "Keep frames")

    def drop(self, video: Video, frames: range) -> None:
        """Take these frames out of the segments."""
        remaining = _join_adjacent(_cut_out(self.segments(video), frames))
        if not remaining:
            raise LimbwiseError("That would leave nothing of this video. Exclude it instead, with a reason.")
        self._set_segments(video, remaining, "Leave frames out")

    def _set_segments(self, video: Video, segments: list[range], title: str) -> None:
        old = self._database.rows("SELECT * FROM segment WHERE video = ?", [video.id])
        # A video that is kept whole has no row.
        new = [(video.id, segment.start, segment.stop) for segment in segments if len(segment) < video.frame_count]
        with self._history.edit(Step(title, video.id)) as writer:
            writer.replace("segment", old, new)


def _cut_out(segments: Iterable[range], frames: range) -> list[range]:
    """Return what lies before and after `frames` in each segment. Some of the pieces may be empty."""
    pieces = []
    for segment in segments:
        pieces.append(range(segment.start, min(segment.stop, frames.start)))
        pieces.append(range(max(segment.start, frames.stop), segment.stop))
    return pieces


def _join_adjacent(segments: Iterable[range]) -> list[range]:
    """Return the segments in order, without empty ones, and with those that touch made one."""
    joined: list[range] = []
    for segment in sorted(filter(None, segments), key=lambda segment: segment.start):
        if joined and joined[-1].stop == segment.start:
            joined[-1] = range(joined[-1].start, segment.stop)
        else:
            joined.append(segment)
    return joined
