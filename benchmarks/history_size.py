"""The store's size as edits go on past the history's limit: python -m benchmarks.history_size"""

import tempfile
from pathlib import Path

from benchmarks.measuring import print_table
from limbwise.app.cli.terminal import run_job
from limbwise.store.db.folder import FILE_NAME
from limbwise.store.db.history import MAX_STEPS
from limbwise.store.project import Project
from limbwise.video.source import open_source

_CLIP = Path(__file__).parents[1] / "tests" / "data" / "clips" / "h264.mkv"
_ROUNDS = 4


def fill_history(folder: Path) -> None:
    """Make as many edits as the history keeps, to the same points each time."""
    with Project(folder, writable=True) as project, project.transaction():
        video = project.videos.add(run_job(open_source(_CLIP)))
        tracks = project.people.tracks(video.id)
        track = tracks[0] if tracks else project.people.track(project.people.new_track(video.id))
        labelling = project.labelling("benchmark")
        for edit in range(MAX_STEPS):
            labelling.place_point(track, edit % video.frame_count, "nose", (edit / 100, 1))


def main() -> None:
    megabytes = []
    with tempfile.TemporaryDirectory() as folder:
        for _ in range(_ROUNDS):
            fill_history(Path(folder))
            megabytes.append(Path(folder, FILE_NAME).stat().st_size / 1e6)
    rows = [
        [f"{rounds * MAX_STEPS:,}", f"{size:.2f}", f"{size / megabytes[0]:.2f}"]
        for rounds, size in enumerate(megabytes, 1)
    ]
    print_table("Moving the same points again and again", ["Edits", "MB", "Ratio"], rows)


if __name__ == "__main__":
    main()
