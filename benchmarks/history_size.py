"""The store's size as edits go on and on: python -m benchmarks.history_size"""

import tempfile
from pathlib import Path

from benchmarks.measuring import show
from limbwise.app.cli.terminal import run_job
from limbwise.store.db.folder import FILE_NAME
from limbwise.store.db.history import MAX_STEPS
from limbwise.store.project import Project
from limbwise.video.source import open_source

_CLIP = Path(__file__).parents[1] / "tests" / "data" / "clips" / "h264.mkv"


def main() -> None:
    sizes = []
    with tempfile.TemporaryDirectory() as folder:
        for _ in range(4):
            with Project(Path(folder), writable=True) as project, project.transaction():
                video = project.videos.add(run_job(open_source(_CLIP))).id
                track = project.people.tracks(video) or [project.people.track(project.people.new_track(video))]
                for edit in range(MAX_STEPS):
                    project.labelling("benchmark").place_point(track[0], edit % 120, "nose", (edit / 100, 1))
            sizes.append(Path(folder, FILE_NAME).stat().st_size / 1e6)
    rows = [[f"{count * MAX_STEPS:,}", f"{size:.2f}", f"{size / sizes[0]:.2f}"] for count, size in enumerate(sizes, 1)]
    show("Moving the same points again and again", ["Edits", "MB", "Ratio"], rows)


if __name__ == "__main__":
    main()
