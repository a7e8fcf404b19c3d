"""Outline a body or a prosthesis in one frame, from clicks or a box."""

from limbwise.app.jobs.inference.model_cache import ModelCache
from limbwise.app.jobs.inference.proposer import Proposer, build_outline, masks_by_part
from limbwise.app.jobs.inference.video_context import open_video_context
from limbwise.app.jobs.runtime.results import Task
from limbwise.app.jobs.tracking.requests import SegmentRequest, SegmentResult
from limbwise.core.labels import BODY, knows_prostheses
from limbwise.core.skeleton import Limb
from limbwise.models.keypoints.postprocess.learned_limbs import merge_with_earlier


def segment(request: SegmentRequest, models: ModelCache) -> Task[SegmentResult]:
    """Return the prompted part's new mask, and the person's keypoints with that mask in place."""
    proposer = yield from Proposer.load(models, request.target.settings)
    with open_video_context(request.target, proposer) as context:
        track = context.project.people.track(request.track)
        pose = context.project.poses.for_track(track, request.frame)
        picture = context.frames.get(request.frame, step=0)
        proposal = proposer.propose_mask(context.frame_key(request.frame), picture, request.part, request.prompt, pose)
        masks = masks_by_part(pose) | {request.part: proposal.mask}
        box = request.prompt.box if request.part == BODY else context.read_given_box(track.id, request.frame)
        proposals = context.propose_pose(request.frame, masks, pose, request.part, box=box)
        earlier = context.project.poses.point_proposals(track.id, request.frame)
        points = proposals.points
        if request.part != BODY and knows_prostheses(earlier):
            points = merge_with_earlier(Limb(request.part), earlier, points, build_outline(masks))
        return SegmentResult(proposal, points, proposals.masks)
