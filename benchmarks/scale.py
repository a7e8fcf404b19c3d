"""How time and memory grow from 33,000 to 330,000 poses: python -m benchmarks.scale

It needs about 6 GB of memory and 10 GB of disk.
"""

import json
import tempfile
from pathlib import Path

import typer

from benchmarks.large_project import FRAMES, write_clip, write_project
from benchmarks.measuring import Cost, measure_cost, show
from limbwise.core.skeleton import NAMES
from limbwise.io.formats.coco.image_numbering import ImageNumbering
from limbwise.io.writer import ExportFilter, coco_triple, iter_export_frames
from limbwise.store.project import Project


def write_results(project: Path, videos: int, out: Path) -> None:
    """Every video has the first one's poses, and these lie 3 pixels off them."""
    with Project(project) as store:
        frames = [
            [[value + 3 * bool(value) for name in NAMES for value in coco_triple(pose, name)] for pose in shot.poses]
            for shot in iter_export_frames(store, ExportFilter(videos=[1]))
        ]
        numbering, first = ImageNumbering(store), store.videos.get(1)
        kept = store.kept_frames(first, proposals=False)
        image_ids = [numbering.id_of(video.id, frame) for video in store.videos.all() for frame in kept]
    results = [
        {"image_id": image, "category_id": 1, "keypoints": keypoints, "score": 1 / (1 + image % 7)}
        for image, poses in zip(image_ids, frames * videos, strict=True)
        for keypoints in poses
    ]
    out.write_text(json.dumps(results))


def costs(clip: Path, videos: int) -> dict[str, Cost]:
    with tempfile.TemporaryDirectory(dir=clip.parent) as scratch:
        project, labels, results, imported, merged = (
            Path(scratch, name) for name in ("project", "labels.json", "results.json", "imported", "merged")
        )
        write_project(project, clip, videos, labelled=range(FRAMES))
        write_results(project, videos, results)
        Project(merged, writable=True).close()
        return {
            "Export": measure_cost("export", project, labels),
            "Evaluate": measure_cost("evaluate", labels, results, "--json"),
            "Import": measure_cost("import", imported, labels),
            "Merge": measure_cost("merge", merged, imported),
        }


def main(videos: int = 31) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        write_clip(clip := Path(scratch, "clip.mp4"))
        small, large = costs(clip, videos), costs(clip, 10 * videos)
    rows = [
        [
            name,
            *(f"{value:.1f}" for value in (one.seconds, large[name].seconds, large[name].seconds / one.seconds)),
            *(f"{value:,.0f}" for value in (one.megabytes, large[name].megabytes)),
        ]
        for name, one in small.items()
    ]
    title = f"{2 * FRAMES * videos:,} poses, and ten times as many"
    show(title, ["Command", "Seconds", "Ten times", "Ratio", "Peak MB", "Ten times"], rows)


if __name__ == "__main__":
    typer.run(main)
