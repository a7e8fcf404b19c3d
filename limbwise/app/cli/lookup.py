"""Find the track or the model that a command's options name in a project."""

from limbwise.app.jobs.exchange.export import find_videos
from limbwise.app.library import project_models, user_models
from limbwise.core.model_header import STARTER
from limbwise.core.pose import Track
from limbwise.errors import LimbwiseError
from limbwise.store.project import Project

_MAX_CHOICES_SHOWN = 20


def find_track(project: Project, video: str | None, person: str | None, *, must_be_unique: bool = False) -> Track:
    """Return the first track that fits `--video` and `--person`, either of which may be left out."""
    video_names = {found.id: found.name for found in find_videos(project, [video] if video else [])}
    tracks = [track for video_id in video_names for track in project.people.tracks(video_id)]
    fitting = [track for track in tracks if person in (None, track.name)]
    if not fitting:
        present = ", ".join(dict.fromkeys(track.name for track in tracks)) or "nobody"
        raise LimbwiseError(f"{project.folder}: has no track of {person or 'anyone'} there. It has {present}.")
    choices = list(dict.fromkeys(f"{track.name} in {video_names[track.video]}" for track in fitting))
    if must_be_unique and len(choices) > 1:
        listed = ", ".join(choices[:_MAX_CHOICES_SHOWN])
        raise LimbwiseError(f"{project.folder}: choose with --person and --video. It has {listed}.")
    return fitting[0]


def choose_model(project: Project, model: str | None) -> str:
    """Return the model that `--model` names, or else the project's fine-tuned one, or else the starter."""
    if model:
        return user_models.resolve_model(model)
    fine_tuned = project_models.active_model(project)
    return str(fine_tuned.folder) if fine_tuned else STARTER
