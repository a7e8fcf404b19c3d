"""Save frames of a video as pictures."""

from collections.abc import Callable, Sequence
from contextlib import closing
from pathlib import Path

import PIL.Image

from limbwise.app.jobs.inference.face_blurrer import FaceBlurrer
from limbwise.app.jobs.runtime.results import Task
from limbwise.core.pose import Pose
from limbwise.io.outputs import write_files
from limbwise.progress import Progress
from limbwise.video.source import VideoSource


def save_frames(
    source: VideoSource, frames: Sequence[int], folder: Path, known_poses: Callable[[int], Sequence[Pose]] | None = None
) -> Task[None]:
    """Read the frames in the order given. The files appear only when all have been read.

    With `known_poses`, which gives a project's poses in a frame, everyone's face is blurred.
    """
    for frame in frames:
        source.check_frame(frame)
    names = {frame: f"{frame:06d}.png" for frame in frames}
    with write_files(folder, list(names.values()), [source.path]) as partial, closing(source.open_reader()) as reader:
        blurrer = (yield from FaceBlurrer.load()) if known_poses else None
        for count, frame in enumerate(frames):
            yield Progress("Saving frames", count, len(frames))
            picture = reader.read(frame)
            if blurrer and known_poses:
                picture = blurrer.blur(picture, known_poses(frame), source, frame)
            PIL.Image.fromarray(picture).save(partial / names[frame], "PNG", compress_level=3)
