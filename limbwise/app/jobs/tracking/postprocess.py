"""After tracking, steady the keypoints that it proposed. Labels guide this, and are never changed by it."""

import itertools
from collections.abc import Collection

import numpy as np

from limbwise.analysis.temporal.postprocess import remove_jitter, repair_side_swaps
from limbwise.app.jobs.inference.proposer import build_outline
from limbwise.app.jobs.inference.video_context import VideoContext, masks_by_part
from limbwise.app.jobs.runtime.results import FrameProposals, Job
from limbwise.models.keypoints.postprocess.mask_constraints import confine_to_masks, revert_drift
from limbwise.progress import Progress
from limbwise.store.tables.proposals import Proposals
from limbwise.video.index import mean_fps

_AT_ONCE = 500
_CONTEXT_SECONDS = 1
_SIZE_SAMPLES = 10


def postprocess_track(scene: VideoContext, track: int, frames: Collection[int]) -> Job[None]:
    """Work through a stretch at a time, with a little of what lies on either side, so that memory stays flat."""
    ordered, context, done = sorted(frames), scene.seconds_to_frames(_CONTEXT_SECONDS), 0
    for _, stretch in itertools.groupby(ordered, lambda frame: frame // _AT_ONCE):
        wanted = list(stretch)
        yield Progress("Steadying the keypoints", done, len(ordered))
        around = range(max(wanted[0] - context, 0), min(wanted[-1] + context + 1, len(scene.source.index)))
        proposed = (frame for frame in around if scene.project.poses.point_proposals(track, frame))
        for _, numbered in itertools.groupby(enumerate(list(proposed)), lambda pair: pair[1] - pair[0]):
            yield from _steady_run(scene, track, [frame for _, frame in numbered], set(wanted))
        done += len(wanted)


def _steady_run(scene: VideoContext, number: int, frames: list[int], wanted: set[int]) -> Job[None]:
    poses, track = scene.project.poses, scene.project.people.track(number)
    boxes = [box for frame in frames[:: len(frames) // _SIZE_SAMPLES + 1] if (box := poses.for_track(track, frame).box)]
    if len(frames) < 3 or not boxes or wanted.isdisjoint(frames):
        return
    size = float(np.median([max(box[2] - box[0], box[3] - box[1]) for box in boxes]))
    labels = [poses.for_track(track, frame, proposals=False).placed for frame in frames]
    before = [poses.point_proposals(number, frame) for frame in frames]
    repaired = repair_side_swaps(before, labels, track.anatomy.present, size, max(min(wanted) - frames[0], 0))
    points = remove_jitter(repaired, labels, size, mean_fps(scene.source.index))
    for frame, old, rough, smooth in zip(frames, before, repaired, points, strict=True):
        stored = poses.read_record(number, frame)
        # The user may have outlined this frame again meanwhile, which brought keypoints of its own.
        if frame in wanted and poses.point_proposals(number, frame) == old:
            outline = build_outline(masks_by_part(poses.for_track(track, frame)))
            new = confine_to_masks(revert_drift(smooth, rough, outline), outline)
            yield FrameProposals(number, frame, Proposals(stored.mask_proposals, new))
