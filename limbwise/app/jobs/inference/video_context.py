"""What a model job works in: one video of a project, its frames, and the models."""

from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager
from dataclasses import dataclass, replace
from functools import cached_property

from limbwise.app.jobs.inference.proposer import MaskedPerson, Proposer, build_outline, list_stated_prostheses
from limbwise.app.jobs.runtime.settings import VideoTarget
from limbwise.arrays import Box
from limbwise.core.anatomy import Anatomy
from limbwise.core.labels import BODY, MaskProposal
from limbwise.core.mask import Mask
from limbwise.core.pose import Pose
from limbwise.core.skeleton import Limb
from limbwise.models.sam.segmenter import CROP_SIDE
from limbwise.store.project import Project
from limbwise.store.tables.proposals import Proposals
from limbwise.store.video_timing import read_timing
from limbwise.video.cache import FrameCache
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
    is_photographs: bool = False

    def poses(self, frame: int) -> list[Pose]:
        """Return the poses of everyone who has a mask or a box in the frame."""
        return [pose for pose in self.project.poses.in_frame(self.target.video, frame) if pose.box]

    def propose_pose(
        self,
        frame: int,
        masks: Mapping[str, Mask],
        pose: Pose | None,
        part: str = BODY,
        *,
        box: Box | None = None,
        side: int = CROP_SIDE,
    ) -> Proposals:
        """Propose keypoints and limbs' masks for someone whose `part` has just been outlined, and who was in `pose`.

        `box` is the one that their body was outlined from, and `side` the size at which SAM saw it.
        """
        others = [other.mask for other in self.poses(frame) if not pose or other.track != pose.track]
        person = MaskedPerson(self.frames.get(frame, step=0), build_outline(masks, others), Anatomy(), given_box=box)
        if pose:
            tracked = [limb for limb in self.list_tracked_prostheses(pose) if limb != part]
            person = replace(
                person, anatomy=pose.track.anatomy, known_to_wear=list_stated_prostheses(pose), tracked=tracked
            )
        return self.proposer.propose_lone_pose(self.frame_key(frame), person, side=side)

    def read_given_box(self, track: int, frame: int) -> Box | None:
        """Return the box that a body was outlined from in this frame, if there was one."""
        prompt = self.project.poses.prompt(track, frame, BODY)
        return prompt.box if prompt else None

    def list_tracked_prostheses(self, pose: Pose) -> list[Limb]:
        """Return the limbs whose prosthesis has a mask that nobody labelled or prompted in this frame."""
        return [
            limb
            for limb in Limb
            if isinstance(pose.parts.get(limb), MaskProposal)
            and not self.project.poses.prompt(pose.track.id, pose.frame, limb)
        ]

    def frame_key(self, frame: int) -> tuple[str, int]:
        """Name a frame for the mask model, which keeps its embedding."""
        return self.source.fingerprint, frame

    @cached_property
    def fps(self) -> float:
        """Frames in each real second, which in slow motion is more than are played."""
        return read_timing(self.project, self.target.video).fps

    def seconds_to_frames(self, seconds: float) -> int:
        return max(1, round(seconds * self.fps))


@contextmanager
def open_video_context(target: VideoTarget, proposer: Proposer) -> Iterator[VideoContext]:
    with Project(target.project) as project:
        source = project.videos.source(target.video)
        with closing(FrameCache(source, _CACHE_BYTES)) as frames:
            yield VideoContext(
                target, project, source, frames, proposer, bool(project.photographs.decide(target.video))
            )
