"""Masks on whole clips, beside the first release's: python -m benchmarks.masks DATA

`limbwise annotate` tracks each clip from the true box in its middle frame. What it writes is kept in `--work`, so the
release's side is run once. Delete the other folders there after changing Limbwise.
"""

import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np
import typer
from numpy.typing import NDArray
from pycocotools import mask as run_lengths

from benchmarks.jhmdb import unpack_clips
from benchmarks.measuring import format_numbers, print_table
from benchmarks.release import REPOSITORY, run_limbwise, unpack_release

Masks = NDArray[np.bool_]
"""Frames x rows x columns."""


@dataclass(frozen=True)
class MaskedVideo:
    """A video or a folder of frames, with one person's true masks."""

    name: str
    path: Path
    truth: Masks

    def build_command(self, out: Path, quality: str) -> list[object]:
        middle = len(self.truth) // 2
        left, top, width, height = cv2.boundingRect(self.truth[middle].view(np.uint8))
        box = f"{left},{top},{left + width},{top + height}"
        return ["annotate", self.path, "--out", out, "--at", middle, "--box", box, "--quality", quality]


def read_davis(folder: Path) -> Iterator[MaskedVideo]:
    for clip in sorted(path for path in folder.iterdir() if path.is_dir()):
        pictures = [cv2.imread(str(path), cv2.IMREAD_GRAYSCALE) for path in sorted((clip / "masks").iterdir())]
        yield MaskedVideo(clip.name, clip / "frames", np.array(pictures) > 127)


def read_masks(path: Path, shape: tuple[int, ...]) -> Masks:
    """Read the one track in a COCO file that `annotate` wrote."""
    document = json.loads(path.read_text())
    frames = {image["id"]: image["frame_index"] for image in document["images"]}
    masks = np.zeros(shape, bool)
    for annotation in document["annotations"]:
        if annotation["segmentation"]:
            masks[frames[annotation["image_id"]]] = run_lengths.decode(annotation["segmentation"])
    return masks


def track_videos(videos: Sequence[MaskedVideo], package_folder: Path, out: Path, quality: str) -> list[Masks]:
    out.mkdir(parents=True, exist_ok=True)
    files = [(video, out / f"{video.name}.json") for video in videos]
    if commands := [video.build_command(file, quality) for video, file in files if not file.exists()]:
        run_limbwise(package_folder, *commands)
    return [read_masks(file, video.truth.shape) for video, file in files]


def measure_ious(truth: Masks, masks: Masks) -> NDArray[np.float64]:
    """Return each frame's IoU."""
    return np.asarray((truth & masks).sum((1, 2)) / (truth | masks).sum((1, 2)).clip(1))


def main(
    data: Path,
    work: Path = Path("build/masks"),
    step: int = 1,
    split: str = "val",
    quality: list[str] = ["fast", "draft"],  # noqa: B006
) -> None:
    """`--split train` leaves out DAVIS too, and is the one for choosing settings."""
    davis = list(read_davis(data / "davis")) if split == "val" else []
    clips = unpack_clips(data / "pose" / f"jhmdb-{split}.zip", work / split / "clips", step)
    videos = [*davis, *(MaskedVideo(clip.name, clip.path, clip.masks) for clip in clips)]
    release = unpack_release(work / "release-code")
    tracked = {"The release": track_videos(videos, release, work / split / "release", "fast")}
    tracked |= {name: track_videos(videos, REPOSITORY, work / split / name, name) for name in quality}
    ious = [[measure_ious(video.truth, masks[row]) for masks in tracked.values()] for row, video in enumerate(videos)]
    named = [(video.name, np.array(iou)) for video, iou in zip(videos, ious, strict=True)]
    named.append(("All of JHMDB's", np.concatenate(ious[len(davis) :], axis=1)))
    rows = [[name, str(iou.shape[1]), *format_numbers(iou.mean(1), 3)] for name, iou in named]
    empty = [str(sum((~clip.any((1, 2))).sum() for clip in masks)) for masks in tracked.values()]
    print_table(
        "Mean IoU with the true masks", ["Clip", "Frames", *tracked], [*rows, ["Frames with no mask", "", *empty]]
    )


if __name__ == "__main__":
    typer.run(main)
