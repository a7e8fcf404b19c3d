"""After tracking, repair left-right swaps and smooth the proposed keypoints. Labels guide this, and never change."""

import itertools
from collections.abc import Collection, Mapping

import numpy as np

from limbwise.analysis.temporal.postprocess import remove_jitter, repair_learned_side_swaps, repair_side_swaps
from limbwise.app.jobs.inference.proposer import build_outline, masks_by_part
from limbwise.app.jobs.inference.video_context import VideoContext
from limbwise.app.jobs.runtime.results import FrameProposals, Job
from limbwise.app.jobs.tracking.frame_ranges import group_into_runs
from limbwise.core.labels import MaskProposal, knows_prostheses
from limbwise.core.pose import Track
from limbwise.core.skeleton import Limb, mirror_name
from limbwise.models.keypoints.postprocess.mask_constraints import PersonMasks, confine_to_masks, revert_drift
from limbwise.progress import Progress
from limbwise.store.tables.proposals import Proposals

_FRAMES_PER_CHUNK = 500
_CONTEXT_SECONDS = 1
_MIN_RUN_FRAMES = 3
_SIZE_SAMPLES = 10
"""A person's size is the median of about this many of their boxes."""


def postprocess_track(context: VideoContext, track_id: int, frames: Collection[int]) -> Job[None]:
    """Work through a chunk at a time, with a little of what lies on either side, so that memory stays flat."""
    margin = context.seconds_to_frames(_CONTEXT_SECONDS)
    done = 0
    for _, chunk in itertools.groupby(sorted(frames), lambda frame: frame // _FRAMES_PER_CHUNK):
        wanted = set(chunk)
        yield Progress("Steadying the keypoints", done, len(frames))
        around = range(max(min(wanted) - margin, 0), min(max(wanted) + margin + 1, len(context.source.index)))
        proposed = [frame for frame in around if context.project.poses.point_proposals(track_id, frame)]
        for run in group_into_runs(proposed):
            if len(run) >= _MIN_RUN_FRAMES and not wanted.isdisjoint(run):
                yield from _postprocess_run(context, context.project.people.track(track_id), run, wanted)
        done += len(wanted)


def _postprocess_run(context: VideoContext, track: Track, run: range, wanted: set[int]) -> Job[None]:
    poses = context.project.poses
    sampled = (poses.for_track(track, frame).box for frame in run[:: len(run) // _SIZE_SAMPLES + 1])
    sizes = [max(box[2] - box[0], box[3] - box[1]) for box in sampled if box]
    if not sizes:
        return
    size = float(np.median(sizes))
    labels = [poses.for_track(track, frame, proposals=False).placed for frame in run]
    originals = [poses.point_proposals(track.id, frame) for frame in run]
    leading_context = max(min(wanted) - run.start, 0)
    is_learned = all(map(knows_prostheses, originals))
    if is_learned:
        present = poses.for_track(track, run[len(run) // 2], proposals=False).points
        settled = _find_settled_frames(context, track, run, leading_context)
        repaired, exchanged = repair_learned_side_swaps(originals, labels, present, size, settled)
    else:
        repaired = repair_side_swaps(originals, labels, track.anatomy.present, size, leading_context)
        exchanged = [[] for _ in run]
    smoothed = remove_jitter(repaired, labels, size, context.fps)
    for frame, original, rough, smooth, limbs in zip(run, originals, repaired, smoothed, exchanged, strict=True):
        # The user may have outlined this frame again meanwhile, which brought keypoints of its own.
        if frame in wanted and poses.point_proposals(track.id, frame) == original:
            pose = poses.for_track(track, frame)
            if is_learned:
                points = revert_drift(smooth, rough, PersonMasks(pose.mask))
            else:
                outline = build_outline(masks_by_part(pose))
                points = confine_to_masks(revert_drift(smooth, rough, outline), outline)
            masks = _exchange_masks(poses.read_record(track.id, frame).mask_proposals, limbs)
            yield FrameProposals(track.id, frame, Proposals(masks, points))


def _find_settled_frames(context: VideoContext, track: Track, run: range, leading: int) -> dict[Limb, set[int]]:
    """Return, for each left limb, the places in the run that are done already, or where a prosthesis has an outline."""
    poses = context.project.poses
    masks = [poses.read_record(track.id, frame).mask_proposals for frame in run]
    settled = {}
    for left in (Limb.LEFT_ARM, Limb.LEFT_LEG):
        pair = left, left.opposite
        anchors = [run.index(frame) for limb in pair for frame in poses.anchors(track.id, limb) if frame in run]
        tracked = [
            index
            for index, parts in enumerate(masks)
            if any(limb in parts and not parts[limb].is_from_keypoint_model for limb in pair)
        ]
        settled[left] = {*range(leading), *anchors, *tracked}
    return settled


def _exchange_masks(masks: Mapping[str, MaskProposal], left_limbs: Collection[Limb]) -> dict[str, MaskProposal]:
    """Give each of these limbs the opposite one's mask, and the other way round."""
    moved = {*left_limbs, *(limb.opposite for limb in left_limbs)}
    return {mirror_name(part) if part in moved else part: mask for part, mask in masks.items()}
