"""After tracking, repair left-right swaps and smooth the proposed keypoints. Labels guide this, and never change."""

import itertools
from collections.abc import Collection

import numpy as np

from limbwise.analysis.temporal.postprocess import remove_jitter, repair_side_swaps
from limbwise.app.jobs.inference.proposer import build_outline, masks_by_part
from limbwise.app.jobs.inference.video_context import VideoContext
from limbwise.app.jobs.runtime.results import FrameProposals, Job
from limbwise.app.jobs.tracking.frame_ranges import group_into_runs
from limbwise.core.pose import Track
from limbwise.models.keypoints.postprocess.mask_constraints import confine_to_masks, revert_drift
from limbwise.progress import Progress
from limbwise.store.tables.proposals import Proposals
from limbwise.video.index import mean_fps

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
    repaired = repair_side_swaps(originals, labels, track.anatomy.present, size, leading_context)
    smoothed = remove_jitter(repaired, labels, size, mean_fps(context.source.index))
    for frame, original, rough, smooth in zip(run, originals, repaired, smoothed, strict=True):
        # The user may have outlined this frame again meanwhile, which brought keypoints of its own.
        if frame in wanted and poses.point_proposals(track.id, frame) == original:
            outline = build_outline(masks_by_part(poses.for_track(track, frame)))
            points = confine_to_masks(revert_drift(smooth, rough, outline), outline)
            yield FrameProposals(track.id, frame, Proposals(poses.read_record(track.id, frame).mask_proposals, points))
