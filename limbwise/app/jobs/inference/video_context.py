"""What a model job works in: one video of a project, its frames, and the models."""

from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager
from dataclasses import dataclass

from limbwise.app.jobs.inference.proposer import MaskedPerson, Proposer, build_outline
from limbwise.app.jobs.runtime.settings import VideoTarget
from limbwise.core.anatomy import Anatomy
from limbwise.core.labels import PointProposal
from limbwise.core.mask import Mask
from limbwise.core.pose import Pose, Track
from limbwise.store.project import Project
from limbwise.video.cache import FrameCache
from limbwise.video.index import mean_fps
from limbwise.video.source import VideoSource

_CACHE_BYTES = 128 << 20


@dataclass(frozen=True)
class VideoContext:
    """An open project, one of its videos with a cache of decoded frames, and the loaded models."""

    target: VideoTarget
    project: Project
    source: VideoSource
    frames: FrameCache
    proposer: Proposer

    def poses(self, frame: int) -> list[Pose]:
        """Return the poses of everyone who has a mask or a box in the frame."""
        return [pose for pose in self.project.poses.in_frame(self.target.video, frame) if pose.box]

    def propose_points(self, frame: int, masks: Mapping[str, Mask], track: Track | None) -> dict[str, PointProposal]:
        """Propose keypoints for one person's masks."""
        others = [pose.mask for pose in self.poses(frame) if pose.track != track]
        anatomy = track.anatomy if track else Anatomy()
        person = MaskedPerson(self.frames.get(frame, step=0), build_outline(masks, others), anatomy)
        (points,) = self.proposer.propose_points([person])
        return points

    def frame_key(self, frame: int) -> tuple[str, int]:
        """Name a frame for the mask model, which keeps its embedding."""
        return self.source.fingerprint, frame

    def seconds_to_frames(self, seconds: float) -> int:
        return max(1, round(seconds * mean_fps(self.source.index)))


@contextmanager
def open_video_context(target: VideoTarget, proposer: Proposer) -> Iterator[VideoContext]:
    with Project(target.project) as project:
        source = project.videos.source(target.video)
        with closing(FrameCache(source, _CACHE_BYTES)) as frames:
            yield VideoContext(target, project, source, frames, proposer)
