"""Answer clicks or a box."""

from limbwise.app.jobs.inference.model_cache import ModelCache
from limbwise.app.jobs.inference.proposer import Proposer
from limbwise.app.jobs.inference.video_context import masks_by_part, open_video_context
from limbwise.app.jobs.runtime.results import Task
from limbwise.app.jobs.tracking.requests import SegmentRequest, SegmentResult


def segment(request: SegmentRequest, toolbox: ModelCache) -> Task[SegmentResult]:
    proposer = yield from Proposer.load(toolbox, request.target.settings)
    with open_video_context(request.target, proposer) as scene:
        track = scene.project.people.track(request.track)
        masks = masks_by_part(scene.project.poses.for_track(track, request.frame))
        picture = scene.frames.get(request.frame, step=0)
        mask = proposer.propose_mask(
            scene.frame_key(request.frame), picture, request.part, request.prompt, masks, track.anatomy
        )
        return SegmentResult(mask, scene.propose_points(request.frame, masks | {request.part: mask.mask}, track))
