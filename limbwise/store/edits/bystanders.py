"""Dismiss the people whom a video is not about."""

from limbwise.core.pose import Track
from limbwise.store.db.history import History, Step
from limbwise.store.tables.people import People


def dismiss_bystanders(history: History, people: People, subject: Track) -> list[Track]:
    """Remove the others from the subject's video in one step, and return them. Anyone who was worked on stays."""
    others = [track for track in people.tracks(subject.video) if track.id != subject.id]
    bystanders = [track for track in others if people.is_untouched(track.id)]
    if bystanders:
        with history.edit(Step("Dismiss bystanders", subject.video, track=subject.id)) as writer:
            for track in bystanders:
                people.put_track(writer, track.id, removed=True)
    return bystanders
