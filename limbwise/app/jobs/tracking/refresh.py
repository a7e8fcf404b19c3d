"""Propose keypoints afresh, in the masks and boxes that a video has. No label and no mask changes."""

from collections import defaultdict

from limbwise.app.jobs.inference.keypoint_batcher import KeypointBatcher
from limbwise.app.jobs.inference.model_cache import ModelCache
from limbwise.app.jobs.inference.proposer import MaskedPerson, Proposer, RotationState, build_outline
from limbwise.app.jobs.inference.video_context import masks_by_part, open_video_context
from limbwise.app.jobs.runtime.results import FrameProposals, Job
from limbwise.app.jobs.tracking.postprocess import postprocess_track
from limbwise.app.jobs.tracking.requests import RefreshKeypointsRequest
from limbwise.core.labels import BODY
from limbwise.models.keypoints.estimator import BoxedPerson
from limbwise.progress import Progress
from limbwise.store.tables.proposals import Proposals


def refresh_keypoints(request: RefreshKeypointsRequest, toolbox: ModelCache) -> Job[int]:
    """Return how many poses were proposed."""
    proposer = yield from Proposer.load(toolbox, request.target.settings)
    with open_video_context(request.target, proposer) as scene:
        poses, posing, count = scene.project.poses, KeypointBatcher(proposer), 0
        bearings, visited = defaultdict[int, RotationState](RotationState), defaultdict[int, set[int]](set)
        frames = scene.project.kept_frames(scene.project.videos.get(request.target.video), proposals=True)
        for done, frame in enumerate(frames):
            yield Progress("Refreshing the proposals", done, len(frames), f"frame {frame}")
            everyone = scene.poses(frame)
            for pose in everyone:
                track, picture, masks = pose.track, scene.frames.get(frame, 1), masks_by_part(pose)
                kept, count = poses.read_record(track.id, frame).mask_proposals, count + 1
                if masks.get(BODY):
                    outline = build_outline(masks, [other.mask for other in everyone if other is not pose])
                    posing.add(
                        FrameProposals(track.id, frame, Proposals(kept)),
                        MaskedPerson(picture, outline, track.anatomy, bearings[track.id]),
                    )
                    visited[track.id] |= set() if track.loose else {frame}
                elif pose.box:
                    yield FrameProposals(
                        track.id,
                        frame,
                        Proposals(kept, proposer.estimator.estimate([BoxedPerson(picture, pose.box)])[0]),
                    )
            yield from posing.flush()
        yield from posing.flush(everything=True)
        for track_id, some in visited.items():
            yield from postprocess_track(scene, track_id, some)
        return count
