"""Run a format's writer over a project's frames."""

from collections.abc import Callable, Generator, Sequence
from contextlib import closing

from limbwise.arrays import Image
from limbwise.core.pose import Pose
from limbwise.io.writer import ExportFrame, ExportSummary, FormatWriter
from limbwise.progress import Progress
from limbwise.video.source import MultiVideoReader, VideoSource

_FRAMES_PER_REPORT = 100
"""For labels alone. With images, every frame is reported."""

Blur = Callable[[Image, Sequence[Pose], VideoSource, int], Image]
"""Hides the faces in an image, given the poses known in it, its video and its frame number."""


def write_frames(
    writer: FormatWriter,
    *,
    images: bool = False,
    blur: Blur | None = None,
    watch: Callable[[ExportFrame], None] | None = None,
) -> Generator[Progress, None, ExportSummary]:
    """Give the writer each frame, and with `images` also its image. `watch` is called with each frame too."""
    project = writer.project
    summary = ExportSummary(has_proposals=writer.selection.proposals)
    with project.transaction(), writer.resources, closing(MultiVideoReader()) as reader:
        counts = writer.count_frames()
        total = sum(counts.values())
        # A missing video is reported before any work is done.
        sources = {video: project.videos.source(video.id) for video, count in counts.items() if images and count}
        for frame in writer.iter_frames():
            if images or summary.images % _FRAMES_PER_REPORT == 0:
                yield Progress("Exporting", summary.images, total)
            writer.add(frame)
            summary.count(frame)
            if watch:
                watch(frame)
            if images:
                source = sources[frame.video]
                image = reader.read(source, frame.frame)
                if blur:
                    image = blur(image, project.poses.in_frame(frame.video.id, frame.frame), source, frame.frame)
                writer.add_image(frame, image)
        writer.finish(summary)
    return summary
