"""Dismiss the people whom a video is not about."""

from limbwise.app.window.shell.context import AppContext
from limbwise.progress import format_count
from limbwise.store.edits.bystanders import dismiss_bystanders


def dismiss_others(app: AppContext) -> None:
    """Remove everyone but the selected person from the video, and say who went and who stayed."""
    selected = app.selection.track
    if not selected:
        return
    others = [track for track in app.state.tracks if track.id != selected.id]
    with app.state.edit() as project:
        bystanders = dismiss_bystanders(project.history, project.people, selected)
        sentences = []
        if bystanders:
            sentences.append(f"Dismissed {format_count(len(bystanders), 'bystander')}. Undo brings them back.")
        if kept := [track.name for track in others if track not in bystanders]:
            sentences.append(f"Kept {', '.join(kept)}, because of labels, a name or an anatomy that someone gave them.")
        app.messages.show(" ".join(sentences))
