"""Turn a stretch that was solved with its labels into the proposals that follow from those labels."""

import itertools
import math
from collections.abc import Collection, Iterator, Mapping
from dataclasses import replace

import numpy as np

from limbwise.app.jobs.inference.stretches import TrackStretch, read_stretches
from limbwise.app.jobs.runtime.results import Job, LabelsSpread
from limbwise.arrays import Bitmap
from limbwise.core.labels import STATED, PointProposal
from limbwise.core.pose import Track
from limbwise.core.skeleton import FOOT_POINTS, FULL_SKELETON
from limbwise.progress import Progress
from limbwise.store.project import Project
from limbwise.store.tables.poses import Coverage
from limbwise.store.tables.proposals import Spread
from limbwise.store.video_timing import read_timing

STAGE = "Spreading the correction"
MODEL_NAME = "spread"
"""Stored with each such proposal, in place of a model's name."""

_SAME_PLACE = 0.008
"""As a fraction of the person's size."""
_SAME_SCORE = 0.15
_FRAMES_PER_CHUNK = 180
_MAX_CONTEXT_FRAMES = 60
_REACH_SECONDS = 2
_MIN_REACH_FRAMES = 20


def spread_labels(project: Project, track: Track, frames: Collection[int]) -> Job[int]:
    """Solve those of these frames again that are near a label, and return how many of them changed."""
    count = project.videos.get(track.video).frame_count
    reach = max(round(_REACH_SECONDS * read_timing(project, track.video).fps), _MIN_REACH_FRAMES)
    is_labelled = project.poses.coverage(track.id, range(count)) == Coverage.LABELLED
    is_near = np.convolve(is_labelled, np.ones(2 * reach + 1))[reach : reach + count] > 0
    near = [frame for frame in frames if is_near[frame] and not _is_fully_labelled(project, track, frame, is_labelled)]
    changed = done = 0
    for wanted, around in split_into_chunks(near, count, reach):
        progress = Progress("Spreading the labels", done, len(near), track.name)
        for part in (yield from read_stretches(project, track, around, progress)):
            if is_labelled[part.frames].any() and not wanted.isdisjoint(part.frames):
                yield progress
                spread = find_spread(part, part.solve(), wanted)
                changed += len(spread.frames)
                yield LabelsSpread(track.id, spread)
        done += len(wanted)
    return changed


def _is_fully_labelled(project: Project, track: Track, frame: int, is_labelled: Bitmap) -> bool:
    if not is_labelled[frame]:
        return False
    points = project.poses.for_track(track, frame, proposals=False).points
    return all(point.is_label for name, point in points.items() if name not in FOOT_POINTS)


def split_into_chunks(frames: Collection[int], count: int, context: int) -> Iterator[tuple[set[int], range]]:
    """Yield some of these frames at a time, so that memory stays flat, each with the range to solve for them."""
    margin = min(context, _MAX_CONTEXT_FRAMES)
    first = min(frames, default=0)
    for _, chunk in itertools.groupby(sorted(frames), lambda frame: (frame - first) // _FRAMES_PER_CHUNK):
        wanted = set(chunk)
        yield wanted, range(max(min(wanted) - margin, 0), min(max(wanted) + margin + 1, count))


def compare_with_shown(
    part: TrackStretch, index: int, solved: Mapping[str, PointProposal], corrected: Collection[str]
) -> dict[str, float]:
    """Return the points of one frame that differ from what is stored, each with its move in the person's sizes.

    A corrected point also differs if an earlier label was spread to it, and none reaches it now.
    """
    record, size = part.records[index], float(part.stretch.sizes[index])
    stored = record.point_proposals
    moves = {
        name: math.dist(point.place, stored[name].place) / size if name in stored else math.inf
        for name, point in solved.items()
        if not _is_same(point, stored.get(name), size)
    }
    is_spread = [name for name in corrected if name in stored and stored[name].model == MODEL_NAME]
    return moves | {name: math.inf for name in is_spread if name not in solved and name not in record.point_labels}


def find_spread(
    part: TrackStretch,
    solved: list[dict[str, PointProposal]],
    frames: Collection[int],
    corrected: Collection[str] = FULL_SKELETON.names,
) -> Spread:
    """Return what is to be stored in these frames. A point that is back where the model had it is the model's again."""
    points: dict[tuple[int, str], PointProposal | None] = {}
    masks = {}
    for index, frame in enumerate(part.frames):
        if frame not in frames:
            continue
        record, size = part.records[index], float(part.stretch.sizes[index])
        for name in compare_with_shown(part, index, solved[index], corrected):
            point = solved[index].get(name)
            if point and point.peaks and point.peaks[0].score >= STATED:
                points[frame, name] = replace(point, model=MODEL_NAME)
            elif point and not _is_same(point, part.modelled[index].get(name), size):
                points[frame, name] = replace(point, model=MODEL_NAME, peaks=())
            else:
                points[frame, name] = None
        places = {name: point.place for name, point in {**record.point_proposals, **solved[index]}.items()}
        places |= {name: label.place for name, label in record.point_labels.items() if label.place}
        if moved := part.move_masks(index, places):
            masks[frame] = moved
    return Spread(points, masks)


def _is_same(first: PointProposal, second: PointProposal | None, size: float) -> bool:
    return (
        second is not None
        and math.dist(first.place, second.place) <= _SAME_PLACE * size
        and abs(first.score - second.score) <= _SAME_SCORE
        and first.is_occluded == second.is_occluded
    )
