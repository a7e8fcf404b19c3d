"""Keep a clinician's notes on a recording.

They are fields of the person, not of the video, so they stay out of exports and are erased with the person.
"""

from limbwise.core.pose import Track
from limbwise.core.visit_notes import MAX_NOTE_LENGTH, VisitNotes
from limbwise.store.project import Project

_DATE_FIELD = "date"
"""This one is the video's."""
_UUID_LETTERS = 8


def read_visit_notes(project: Project, track: Track) -> VisitNotes:
    fields = project.people.fields(track.person.id) if track.person else {}
    texts = {title: fields.get(field, "") for title, field in _name_fields(project, track).items()}
    texts[_DATE_FIELD] = project.curation.fields(track.video).get(_DATE_FIELD, "")
    return VisitNotes.from_titles({title: text[:MAX_NOTE_LENGTH] for title, text in texts.items()})


def write_visit_notes(project: Project, track: Track, notes: VisitNotes) -> None:
    stored = read_visit_notes(project, track).by_title()
    changed = {title: text for title, text in notes.by_title().items() if text != stored[title]}
    if _DATE_FIELD in changed:
        project.curation.set_fields(track.video, {_DATE_FIELD: changed.pop(_DATE_FIELD)})
    if changed:
        names = _name_fields(project, track)
        project.people.set_fields(track, {names[title]: text for title, text in changed.items()})


def _name_fields(project: Project, track: Track) -> dict[str, str]:
    video = project.videos.get(track.video).uuid[:_UUID_LETTERS]
    return {title: f"{title} in video {video}" for title in VisitNotes().by_title()}
