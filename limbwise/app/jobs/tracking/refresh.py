"""Propose keypoints afresh, in the masks and boxes that a video has. No label and no body's mask changes."""

from collections import defaultdict

from limbwise.app.jobs.inference.keypoint_batcher import KeypointBatcher
from limbwise.app.jobs.inference.model_cache import ModelCache
from limbwise.app.jobs.inference.proposer import (
    Framing,
    MaskedPerson,
    Proposer,
    build_outline,
    list_stated_prostheses,
    masks_by_part,
)
from limbwise.app.jobs.inference.video_context import open_video_context
from limbwise.app.jobs.runtime.results import FrameProposals, Job
from limbwise.app.jobs.tracking.postprocess import postprocess_track
from limbwise.app.jobs.tracking.requests import RefreshKeypointsRequest
from limbwise.core.labels import BODY
from limbwise.models.keypoints.estimator import BoxedPerson
from limbwise.progress import Progress
from limbwise.store.tables.proposals import Proposals


def refresh_keypoints(request: RefreshKeypointsRequest, models: ModelCache) -> Job[int]:
    """Return how many poses were proposed."""
    proposer = yield from Proposer.load(models, request.target.settings)
    batcher = KeypointBatcher(proposer)
    framings: dict[int, Framing] = defaultdict(Framing)
    visited: dict[int, set[int]] = defaultdict(set)
    count = 0
    with open_video_context(request.target, proposer) as context:
        project = context.project
        frames = project.kept_frames(project.videos.get(request.target.video), proposals=True)
        for done, frame in enumerate(frames):
            yield Progress("Refreshing the proposals", done, len(frames), f"frame {frame}")
            everyone = context.poses(frame)
            count += len(everyone)
            for pose in everyone:
                track = pose.track
                picture = context.frames.get(frame, step=1)
                masks = masks_by_part(pose)
                mask_proposals = project.poses.read_record(track.id, frame).mask_proposals
                if masks.get(BODY):
                    outline = build_outline(masks, [other.mask for other in everyone if other is not pose])
                    person = MaskedPerson(
                        picture,
                        outline,
                        track.anatomy,
                        framings[track.id],
                        known_to_wear=list_stated_prostheses(pose),
                        tracked=context.list_tracked_prostheses(pose),
                        given_box=context.read_given_box(track.id, frame),
                    )
                    if context.is_photographs or len(context.source.index) == 1:
                        lone = proposer.propose_lone_pose(context.frame_key(frame), person)
                        yield FrameProposals(track.id, frame, Proposals({**mask_proposals, **lone.masks}, lone.points))
                        continue
                    batcher.add_run([(FrameProposals(track.id, frame, Proposals(mask_proposals)), person)])
                    if not track.loose:
                        visited[track.id].add(frame)
                elif pose.box:
                    (points,) = proposer.estimator.estimate([BoxedPerson(picture, pose.box)])
                    yield FrameProposals(track.id, frame, Proposals(mask_proposals, points))
            yield from batcher.flush_if_full()
        yield from batcher.flush()
        for track_id, track_frames in visited.items():
            yield from postprocess_track(context, track_id, track_frames)
    return count
