"""Where the user left each video. It is kept in the project's settings, outside the undo history."""

from dataclasses import dataclass

from limbwise.store.project import Project


@dataclass(frozen=True)
class SavedView:
    """The frame that was on screen, and the selected track."""

    frame: int = 0
    track_id: int | None = None


def read_last_video(project: Project) -> int | None:
    video_id: int | None = project.setting("video")
    return video_id


def read_view(project: Project, video_id: int) -> SavedView:
    saved = project.setting(f"view of {video_id}") or {}
    return SavedView(saved.get("frame", 0), saved.get("track"))


def read_progress(project: Project, video_id: int) -> tuple[int, int]:
    """Return how many frames held anything, and how many held labels, when the video was last counted."""
    covered, labelled = project.setting(f"progress of {video_id}") or (0, 0)
    return covered, labelled


def write_view(project: Project, video_id: int, view: SavedView, progress: tuple[int, int]) -> None:
    with project.transaction():
        project.set_setting("video", video_id)
        project.set_setting(f"view of {video_id}", {"frame": view.frame, "track": view.track_id})
        project.set_setting(f"progress of {video_id}", progress)
