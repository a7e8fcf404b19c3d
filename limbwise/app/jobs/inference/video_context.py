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
    target: VideoTarget
    project: Project
    source: VideoSource
    frames: FrameCache
    proposer: Proposer

    def poses(self, frame: int) -> list[Pose]:
        """Return those who are in the frame."""
        return [pose for pose in self.project.poses.in_frame(self.target.video, frame) if pose.box]

    def propose_points(self, frame: int, masks: Mapping[str, Mask], track: Track | None) -> dict[str, PointProposal]:
        """Propose keypoints for one person's masks."""
        others = [pose.mask for pose in self.poses(frame) if pose.track != track]
        anatomy = track.anatomy if track else Anatomy()
        return self.proposer.propose_points(
            [MaskedPerson(self.frames.get(frame, step=0), build_outline(masks, others), anatomy)]
        )[0]

    def frame_key(self, frame: int) -> tuple[str, int]:
        return self.source.fingerprint, frame

    def seconds_to_frames(self, seconds: float) -> int:
        return max(1, round(seconds * mean_fps(self.source.index)))


@contextmanager
def open_video_context(target: VideoTarget, proposer: Proposer) -> Iterator[VideoContext]:
    with Project(target.project) as project:
        source = project.videos.source(target.video)
        with closing(FrameCache(source, _CACHE_BYTES)) as frames:
            yield VideoContext(target, project, source, frames, proposer)


def masks_by_part(pose: Pose) -> dict[str, Mask]:
    return {name: part.mask for name, part in pose.parts.items()}
