"""Turn what is suggested of a person's limbs into a declaration."""

from dataclasses import replace

from limbwise.core.anatomy import Anatomy
from limbwise.core.labels import PointProposal
from limbwise.core.pose import Track
from limbwise.core.skeleton import Limb
from limbwise.core.suggestion import Suggestion
from limbwise.store.db.database import Database
from limbwise.store.db.history import History, Step
from limbwise.store.tables.people import People
from limbwise.store.tables.prostheses import Prostheses, ProsthesisSpan, overlay_spans
from limbwise.store.tables.suggestions import sample_proposals


class Suggestions:
    """Reads what is left to confirm of a track, and confirms it."""

    def __init__(self, database: Database, history: History, people: People, prostheses: Prostheses) -> None:
        self._database = database
        self._history = history
        self._people = people
        self._prostheses = prostheses

    def pending(self, track: Track) -> Suggestion | None:
        """Return what a model or an import suggests and nobody has declared, or None if there is nothing."""
        prostheses = {
            limb: suggested.kind
            for limb, suggested in track.suggestions.items()
            if suggested.is_worn
            and self._complete_spans(track, limb, suggested.kind) != self._prostheses.spans(track.id, limb)
        }
        if not (prostheses or track.anatomy.is_inferred):
            return None
        return Suggestion(Anatomy(track.anatomy.present, declared=True), prostheses)

    def confirm(self, track: Track, suggestion: Suggestion, annotator: str) -> None:
        """Declare the anatomy, and each prosthesis wherever nothing else has been said of it, as one step."""
        with self._history.edit(Step("Confirm anatomy", track.video, track=track.id)) as writer:
            person = self._people.ensure_person(writer, track.id)
            self._people.put_anatomy(writer, person, suggestion.anatomy, [annotator])
            for limb, kind in suggestion.prostheses.items():
                self._prostheses.put(writer, track.id, limb, self._complete_spans(track, limb, kind))

    def sample_proposals(self, track: int) -> list[dict[str, PointProposal]]:
        """Return the proposed points in a few frames that are spread evenly over a track."""
        return sample_proposals(self._database, track)

    def _complete_spans(self, track: Track, limb: Limb, kind: str | None) -> list[ProsthesisSpan]:
        """Return the limb's spans, worn where that is unknown, and of this kind where the kind is unknown."""
        first, stop = self._database.rows(
            "SELECT coalesce(only_frame, 0), coalesce(only_frame + 1, frame_count) "
            "FROM track JOIN video ON video.id = track.video WHERE track.id = ?",
            [track.id],
        )[0]
        stated = [
            replace(span, kind=span.kind or kind) if span.worn else span
            for span in self._prostheses.spans(track.id, limb)
        ]
        return overlay_spans([ProsthesisSpan(range(first, stop), worn=True, kind=kind)], stated)
