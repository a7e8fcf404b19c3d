"""After tracking, steady the keypoints that it proposed. Labels guide this, and are never changed by it."""

import itertools
from collections.abc import Collection

import numpy as np

from limbwise.analysis.steadying import with_sides_repaired, without_jitter
from limbwise.annotation.store.proposals import Proposals
from limbwise.annotation.video.index import rate
from limbwise.app.jobs.answers import Job, Proposed
from limbwise.app.jobs.proposer import outline_of
from limbwise.app.jobs.scene import Scene, masks_of
from limbwise.models.keypoints.postprocess.mask_constraints import confine_to_masks, revert_drift
from limbwise.progress import Progress

_AT_ONCE = 500
_CONTEXT_SECONDS = 1
_SIZE_SAMPLES = 10


def steady(scene: Scene, track: int, frames: Collection[int]) -> Job[None]:
    """Work through a stretch at a time, with a little of what lies on either side, so that memory stays flat."""
    ordered, context, done = sorted(frames), scene.frames_in(_CONTEXT_SECONDS), 0
    for _, stretch in itertools.groupby(ordered, lambda frame: frame // _AT_ONCE):
        wanted = list(stretch)
        yield Progress("Steadying the keypoints", done, len(ordered))
        around = range(max(wanted[0] - context, 0), min(wanted[-1] + context + 1, len(scene.source.index)))
        proposed = (frame for frame in around if scene.project.poses.point_proposals(track, frame))
        for _, numbered in itertools.groupby(enumerate(list(proposed)), lambda pair: pair[1] - pair[0]):
            yield from _steady_run(scene, track, [frame for _, frame in numbered], set(wanted))
        done += len(wanted)


def _steady_run(scene: Scene, number: int, frames: list[int], wanted: set[int]) -> Job[None]:
    poses, track = scene.project.poses, scene.project.people.track(number)
    boxes = [box for frame in frames[:: len(frames) // _SIZE_SAMPLES + 1] if (box := poses.of(track, frame).box)]
    if len(frames) < 3 or not boxes or wanted.isdisjoint(frames):
        return
    size = float(np.median([max(box[2] - box[0], box[3] - box[1]) for box in boxes]))
    labels = [poses.of(track, frame, proposals=False).placed for frame in frames]
    before = [poses.point_proposals(number, frame) for frame in frames]
    repaired = with_sides_repaired(before, labels, track.anatomy.present, size, max(min(wanted) - frames[0], 0))
    points = without_jitter(repaired, labels, size, rate(scene.source.index))
    for frame, old, rough, smooth in zip(frames, before, repaired, points, strict=True):
        stored = poses.stored(number, frame)
        # The user may have outlined this frame again meanwhile, which brought keypoints of its own.
        if frame in wanted and poses.point_proposals(number, frame) == old:
            outline = outline_of(masks_of(poses.of(track, frame)))
            new = confine_to_masks(revert_drift(smooth, rough, outline), outline)
            yield Proposed(number, frame, Proposals(stored.mask_proposals, new))
