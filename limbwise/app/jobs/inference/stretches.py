"""Read a stretch of a track, with the motion in its pictures, for the estimator that works through time."""

import itertools
import math
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from limbwise.analysis.temporal.body import estimate_body
from limbwise.analysis.temporal.evidence import Stretch, compute_rolling_percentile, fill_gaps
from limbwise.analysis.temporal.limb_masks import keep_masks_on_limbs, measure_socket_top, trim_to_socket
from limbwise.analysis.temporal.motion import ImageMotion, Patch
from limbwise.analysis.temporal.observations import Observation
from limbwise.app.jobs.runtime.results import Task
from limbwise.arrays import Box
from limbwise.core.end_places import find_segment, measure_fraction
from limbwise.core.labels import BODY, LIKELY, STATED, MaskProposal, PointProposal
from limbwise.core.pose import Point, Pose, PoseRecord, Track, bounding_box
from limbwise.core.skeleton import BENCHMARK_SKELETON, FULL_SKELETON, Limb
from limbwise.progress import Progress
from limbwise.store.project import Project
from limbwise.store.video_timing import read_timing
from limbwise.video import scene_cuts

_FRAMES_PER_REPORT = 8
_KEPT_PICTURES = 256
_GUESSED_BOX_MARGIN = 0.2
_MIN_GUESSED_SIZE = 0.3
"""Someone with no box is taken to be at least this fraction of the frame's shorter side."""
_END_SAMPLES = 24
_FULL_LENGTH = 0.8
"""A segment counts as seen at full length from this fraction of its longest."""

_pictures: dict[tuple[str, int, Box], tuple[Patch, Any]] = {}
"""The patch and thumbnail of the frames last read, so that a second correction near the first decodes nothing."""


@dataclass(frozen=True)
class TrackStretch:
    """Consecutive frames in which a person is there, with no cut between them."""

    frames: range
    records: Sequence[PoseRecord]
    observations: Sequence[Observation]
    """With the labels, and with any swap that the user has made."""
    modelled: Sequence[Mapping[str, PointProposal]]
    """The model's own proposals."""
    stretch: Stretch
    end_fractions: Mapping[str, float]
    socket_tops: Mapping[Limb, float]
    """Where the user's outline of each prosthesis begins, as `measure_socket_top` gives it."""

    def solve(self, corrected: Collection[str] = FULL_SKELETON.names) -> list[dict[str, PointProposal]]:
        """Return each frame's points, as far as they can follow from the labels of these."""
        return self._hold_tips(estimate_body(self.observations, self.stretch, self.end_fractions, corrected))

    def solve_without_labels(self) -> list[dict[str, PointProposal]]:
        """Return each frame's points from the model's proposals alone."""
        observations = [
            replace(seen, pose=_drop_points(seen.pose), proposals=modelled)
            for seen, modelled in zip(self.observations, self.modelled, strict=True)
        ]
        return self._hold_tips(estimate_body(observations, self.stretch, self.end_fractions))

    def move_masks(self, index: int, places: Mapping[str, tuple[float, float]]) -> dict[str, MaskProposal]:
        """Return the masks of one frame that must change for the limbs to be at these places."""
        seen, record = self.observations[index], self.records[index]
        masks = {part: mask for part, mask in record.mask_proposals.items() if part not in (BODY, *seen.outlined)}
        moved = keep_masks_on_limbs(masks, seen.pose, places, float(self.stretch.sizes[index]))
        for limb, top in self.socket_tops.items():
            if limb in masks and self._is_unseen(index, limb):
                proposal = moved.get(limb, masks[limb])
                if (trimmed := trim_to_socket(limb, proposal.mask, places, top)) is not proposal.mask:
                    moved[limb] = replace(proposal, mask=trimmed)
        return moved

    def _is_unseen(self, index: int, limb: Limb) -> bool:
        """Say whether SAM has outlined a prosthesis that the keypoint model takes for a real limb."""
        tip, outline = self.modelled[index].get(limb.device_tip), self.records[index].mask_proposals.get(limb)
        return bool(tip and tip.presence <= LIKELY and outline and outline.mask and not outline.is_from_keypoint_model)

    def _hold_tips(self, poses: list[dict[str, PointProposal]]) -> list[dict[str, PointProposal]]:
        """The tip of such a prosthesis is only a guess from the toe, so it stays on the outline."""
        for index, (points, record) in enumerate(zip(poses, self.records, strict=True)):
            if limbs := [limb for limb in Limb if limb.device_tip in points and self._is_unseen(index, limb)]:
                places = {name: point.place for name, point in {**record.point_proposals, **points}.items()}
                masks = {**record.mask_proposals, **self.move_masks(index, places)}
                for limb in limbs:
                    if outline := masks[limb].mask:
                        tip = points[limb.device_tip]
                        points[limb.device_tip] = replace(tip, place=outline.nearest_point(tip.place))
        return poses


def read_stretches(
    project: Project, track: Track, frames: range, progress: Progress, *, with_ends: bool = True
) -> Task[list[TrackStretch]]:
    """Split these frames where the person is not there and at scene cuts, and read each part.

    Without `with_ends`, the place of each end along its segment is not looked up, which is quicker.
    """
    source = project.videos.source(track.video)
    fps = read_timing(project, track.video).fps
    with project.transaction():
        records = {frame: project.poses.read_record(track.id, frame) for frame in frames}
        modelled = {frame: project.poses.point_proposals(track.id, frame) for frame in frames}
        poses = {frame: project.poses.build(track, frame, record) for frame, record in records.items()}
        anchors = {limb: set(project.poses.anchors(track.id, limb)) for limb in Limb}
        end_fractions = measure_end_fractions(project, track) if with_ends else {}
        socket_tops = {
            limb: top
            for limb, own in anchors.items()
            if own and (top := measure_socket_top(limb, project.poses.for_track(track, min(own))))
        }

    def observe(frame: int) -> Observation:
        outlined = [limb for limb in Limb if frame in anchors[limb] and limb in poses[frame].parts]
        outlined = [limb for limb in outlined if poses[frame].parts[limb].mask]
        return Observation(poses[frame], {**modelled[frame], **_find_stated(records[frame])}, outlined)

    stretches = []
    with closing(source.open_reader()) as reader:
        for run in _split(frames, [_is_gone(pose) for pose in poses.values()]):
            boxes, sizes = _find_boxes([poses[frame] for frame in run], source.index.size(run[0]), fps)
            pictures: list[tuple[Patch, Any]] = []
            for frame, box in zip(run, boxes, strict=False):
                key = source.fingerprint, frame, box
                if key not in _pictures:
                    if len(pictures) % _FRAMES_PER_REPORT == 0:
                        yield progress
                    picture = reader.read(frame)
                    _pictures[key] = Patch.cut(picture, box), scene_cuts.make_thumbnail(picture)
                pictures.append(_pictures[key])
                if len(_pictures) > _KEPT_PICTURES:
                    del _pictures[next(iter(_pictures))]
            changes = [scene_cuts.measure_change(before[1], after[1]) for before, after in itertools.pairwise(pictures)]
            for start, stop in itertools.pairwise(
                [0, *scene_cuts.detect_cuts(changes), len(pictures)] if boxes else []
            ):
                part = run[start:stop]
                motion = ImageMotion([patch for patch, _ in pictures[start:stop]])
                stretches.append(
                    TrackStretch(
                        part,
                        [records[frame] for frame in part],
                        [observe(frame) for frame in part],
                        [modelled[frame] for frame in part],
                        Stretch(np.array(sizes[start:stop]), fps, motion),
                        end_fractions,
                        socket_tops,
                    )
                )
    return stretches


def measure_end_fractions(project: Project, track: Track) -> dict[str, float]:
    """Return where the model usually puts each end along its segment, over all of a track.

    Ends that the person lacks are measured too, so that declaring one later needs no model.
    """
    sightings: dict[str, list[tuple[float, float]]] = {end: [] for end in BENCHMARK_SKELETON.ends}
    for frame in project.poses.sample_proposed_frames(track.id, _END_SAMPLES):
        record = project.poses.read_record(track.id, frame, masks=False)
        pose = project.poses.build(track, frame, record)
        modelled = project.poses.point_proposals(track.id, frame)
        for end, seen in sightings.items():
            segment = find_segment(end, pose, modelled) if end in modelled else None
            if segment and (fraction := measure_fraction(modelled[end].place, segment)):
                seen.append((math.dist(*segment), fraction))
    fractions = {}
    for end, seen in sightings.items():
        if seen:
            lengths, values = np.array(seen).T
            fractions[end] = float(np.median(values[lengths >= _FULL_LENGTH * np.percentile(lengths, 75)]))
    return fractions


def _drop_points(pose: Pose) -> Pose:
    return replace(pose, points=dict.fromkeys(pose.points, Point()))


def _find_stated(record: PoseRecord) -> dict[str, PointProposal]:
    """Return the proposals whose sides the user has swapped, as they were then."""
    return {
        name: replace(point, place=point.peaks[0][:2])
        for name, point in record.point_proposals.items()
        if point.peaks and point.peaks[0].score >= STATED
    }


def _is_gone(pose: Pose) -> bool:
    return BODY in pose.parts and not pose.parts[BODY].mask


def _split(frames: range, is_gone: Sequence[bool]) -> Iterator[range]:
    for gone, group in itertools.groupby(frames, lambda frame: is_gone[frame - frames.start]):
        if not gone:
            run = list(group)
            yield range(run[0], run[-1] + 1)


def _find_boxes(poses: Sequence[Pose], frame_size: tuple[int, int], fps: float) -> tuple[list[Box], list[float]]:
    """Return where to look for the person in each frame, and their size. Both are empty if nothing tells."""
    known = [pose.box for pose in poses]
    if not any(known):
        least = _MIN_GUESSED_SIZE * min(frame_size)
        labels = [[place for name, place in pose.placed.items() if pose.points[name].is_label] for pose in poses]
        for index, places in enumerate(labels if any(labels) else [list(pose.placed.values()) for pose in poses]):
            if box := bounding_box(places):
                corners = np.reshape(box, (2, 2))
                half = np.maximum(np.ptp(corners, axis=0), least) / 2
                known[index] = tuple(np.r_[corners.mean(0) - half, corners.mean(0) + half].tolist())
    if not any(known):
        return [], []
    boxes = fill_gaps(np.array([box or (np.nan,) * 4 for box in known], float))
    sizes = (boxes[:, 2:] - boxes[:, :2]).max(1).clip(1)
    margins = _GUESSED_BOX_MARGIN * sizes * [pose.box is None for pose in poses]
    boxes = (boxes + margins[:, None] * (-1, -1, 1, 1)).round()
    return [tuple(box) for box in boxes.tolist()], compute_rolling_percentile(sizes, round(fps / 2), 75).tolist()
