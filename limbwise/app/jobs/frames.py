"""Save frames of a video as pictures."""

from collections.abc import Callable, Sequence
from contextlib import closing
from pathlib import Path

import PIL.Image

from limbwise.annotation.outputs import write_files
from limbwise.annotation.video.source import Source
from limbwise.app.jobs.answers import Task
from limbwise.arrays import Image
from limbwise.progress import Progress

Edit = Callable[[Image, int], Image]


def save_frames(
    source: Source, frames: Sequence[int], folder: Path, edit: Edit = lambda picture, _: picture
) -> Task[None]:
    """Read the frames in the order given. The files appear only when all have been read."""
    for frame in frames:
        source.check_frame(frame)
    names = {frame: f"{frame:06d}.png" for frame in frames}
    with write_files(folder, list(names.values()), [source.path]) as partial, closing(source.reader()) as reader:
        for count, frame in enumerate(frames):
            yield Progress("Saving frames", count, len(frames))
            PIL.Image.fromarray(edit(reader.read(frame), frame)).save(partial / names[frame], "PNG", compress_level=3)
