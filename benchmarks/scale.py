"""How time and memory grow from 33,000 to 330,000 poses: python -m benchmarks.scale

It needs about 6 GB of memory and 10 GB of disk.
"""

import json
import tempfile
from pathlib import Path

import typer

from benchmarks.large_project import FRAMES, PEOPLE, write_clip, write_project
from benchmarks.measuring import CommandCost, format_numbers, measure_cost, print_table
from limbwise.core.pose import Pose
from limbwise.core.skeleton import BENCHMARK_SKELETON
from limbwise.io.formats.coco.image_numbering import ImageNumbering
from limbwise.store.project import Project

_ERROR_PIXELS = 3


def make_keypoints(pose: Pose) -> list[float]:
    """Return COCO's list of x, y and score, for a prediction that is a little off the pose."""
    keypoints: list[float] = []
    for name in BENCHMARK_SKELETON:
        place = pose.placed.get(name)
        keypoints += (place[0] + _ERROR_PIXELS, place[1] + _ERROR_PIXELS, 1) if place else (0, 0, 0)
    return keypoints


def write_results(folder: Path, out: Path) -> None:
    """Write COCO results for every pose. All the videos hold the same poses as the first."""
    with Project(folder) as project:
        videos = project.videos.all()
        numbering = ImageNumbering(project)
        by_frame = [list(map(make_keypoints, project.poses.in_frame(videos[0].id, frame))) for frame in range(FRAMES)]
        results = []
        for video in videos:
            for frame, poses in enumerate(by_frame):
                image = numbering.id_of(video.id, frame)
                score = 1 / (1 + image % 7)  # Scores that vary make the evaluation sort them.
                results += [{"image_id": image, "category_id": 1, "keypoints": pose, "score": score} for pose in poses]
    out.write_text(json.dumps(results))


def measure_commands(clip: Path, videos: int) -> dict[str, CommandCost]:
    with tempfile.TemporaryDirectory(dir=clip.parent) as scratch:
        project = Path(scratch, "project")
        labels = Path(scratch, "labels.json")
        results = Path(scratch, "results.json")
        imported = Path(scratch, "imported")
        merged = Path(scratch, "merged")
        write_project(project, clip, videos, labelled=range(FRAMES))
        write_results(project, results)
        Project(merged, writable=True).close()
        return {
            "Export": measure_cost("export", project, labels),
            "Evaluate": measure_cost("evaluate", labels, results, "--json"),
            "Import": measure_cost("import", imported, labels),
            "Merge": measure_cost("merge", merged, imported),
        }


def main(videos: int = 31) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        clip = Path(scratch, "clip.mp4")
        write_clip(clip)
        small_costs = measure_commands(clip, videos)
        large_costs = measure_commands(clip, 10 * videos)
    rows = []
    for command, small in small_costs.items():
        large = large_costs[command]
        seconds = format_numbers((small.seconds, large.seconds, large.seconds / small.seconds), 1)
        rows.append([command, *seconds, *format_numbers((small.megabytes, large.megabytes), 0)])
    title = f"{PEOPLE * FRAMES * videos:,} poses, and ten times as many"
    print_table(title, ["Command", "Seconds", "Ten times", "Ratio", "Peak MB", "Ten times"], rows)


if __name__ == "__main__":
    typer.run(main)
