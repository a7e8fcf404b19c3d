"""Edits of a whole pose, or of a range of frames."""

from collections.abc import Collection, Sequence
from contextlib import AbstractContextManager
from dataclasses import replace

from limbwise.core.labels import BODY, STATED, MaskLabel, Origin, Peak, Point2D, PointLabel, PointState, Provenance
from limbwise.core.mask import Mask
from limbwise.core.pose import Point, Track, is_in_frame
from limbwise.core.skeleton import STANDS_IN_FOR, Limb, display_name, mirror_name, nearest_joints
from limbwise.errors import LimbwiseError
from limbwise.progress import format_count
from limbwise.store.db.database import Database
from limbwise.store.db.history import History, Step, StepWriter
from limbwise.store.tables.label_rows import put_accepted, put_mask_label, put_point_label
from limbwise.store.tables.poses import Poses
from limbwise.store.tables.proposals import put_point
from limbwise.store.tables.videos import Videos

_PIXEL_DECIMALS = 2


class PoseEdits:
    """Writes one annotator's labels, many at a time. Each method is one step of the history."""

    def __init__(self, database: Database, history: History, videos: Videos, poses: Poses, annotator: str) -> None:
        self._database = database
        self._history = history
        self._videos = videos
        self._poses = poses
        self._annotator = annotator

    def accept(self, tracks: Collection[Track], frames: range) -> None:
        """Turn these tracks' proposals into labels, which record that they were accepted in bulk."""
        provenance = self._sign(Origin.ACCEPTED_IN_BULK)
        with self._edit("Accept", next(iter(tracks)), frames) as writer:
            for track in tracks:
                for frame in frames:
                    put_accepted(writer, self._poses.for_track(track, frame), provenance)

    def accept_each(self, poses: Sequence[tuple[Track, int]]) -> None:
        """Accept the pose of each of these tracks in the frame that is paired with it."""
        provenance = self._sign(Origin.ACCEPTED_IN_BULK)
        with self._history.edit(Step(f"Accept {format_count(len(poses), 'pose')}", poses[0][0].video)) as writer:
            for track, frame in poses:
                put_accepted(writer, self._poses.for_track(track, frame), provenance)

    def set_state(self, track: Track, frames: range, name: str | None, state: PointState) -> None:
        """Mark one point or, with no `name`, every point that is labelled or proposed.

        A point is marked visible or occluded only where it has a place in the frame.
        """
        subject = display_name(name).lower() if name else "all points"
        with self._edit(f"Mark {subject} {state}", track, frames) as writer:
            for frame in frames:
                for point_name, point in self._poses.for_track(track, frame).points.items():
                    is_chosen = point_name == name if name else point.source is not None
                    if not is_chosen:
                        continue
                    if state is PointState.UNLABELLED:
                        writer.delete("point_label", track.id, frame, point_name)
                    elif state is PointState.OUTSIDE or (point.place and self._is_in_frame(track, frame, point.place)):
                        label = PointLabel(state, point.place, self._sign(_origin_after_marking(point, state)))
                        put_point_label(writer, track.id, frame, point_name, label)

    def mark_absent(self, track: Track, frames: range) -> None:
        """Say that the person is in none of these frames. Points that were labelled there stay."""
        with self._edit(f"Mark {track.name} not there", track, frames) as writer:
            for frame in frames:
                put_mask_label(writer, track.id, frame, BODY, MaskLabel(Mask(), self._sign(Origin.PLACED)))
                writer.delete("prompt", track.id, frame, BODY)

    def move(self, track: Track, frame: int, shift: Point2D) -> None:
        """Shift all of a pose's placed points by this many pixels, and make them labels."""
        pose = self._poses.for_track(track, frame)
        with self._edit("Move pose", track, range(frame, frame + 1)) as writer:
            for name, (x, y) in pose.placed.items():
                place = round(x + shift[0], _PIXEL_DECIMALS), round(y + shift[1], _PIXEL_DECIMALS)
                put_point_label(writer, track.id, frame, name, self._make_label(track, frame, pose.state(name), place))

    def copy(self, track: Track, frame: int, source: int) -> None:
        """Put the points of frame `source` into this frame, as labels."""
        pose = self._poses.for_track(track, source)
        placeable = self._poses.for_track(track, frame).points
        if not pose.placed:
            raise LimbwiseError(f"{track.name} has no points in the frame before.")
        with self._edit("Copy pose", track, range(frame, frame + 1)) as writer:
            for name, place in pose.placed.items():
                if name in placeable:
                    label = self._make_label(track, frame, pose.state(name), place)
                    put_point_label(writer, track.id, frame, name, label)

    def swap_sides(self, track: Track, frames: range, chosen: Collection[str]) -> None:
        """Exchange these points with the other side's, where the person has both. Proposals stay proposals.

        A prosthesis's joint counts as the joint that it replaces, and a heel and toe go with their ankle. A proposed
        tip or end that has no counterpart takes the place that the model gave it on the other side.
        """
        joints = {STANDS_IN_FOR.get(one, one) for name in chosen for one in (name, mirror_name(name))}
        names = joints.union(name for limb in Limb for name in _list_carried(limb, joints))
        with self._edit("Swap left and right", track, frames) as writer:
            for frame in frames:
                before = self._poses.read_record(track.id, frame)
                placeable = self._poses.build(track, frame, before).points
                shown = {STANDS_IN_FOR.get(name, name): name for name in placeable}
                for name in sorted(names.intersection(shown)):
                    own, opposite = shown[name], shown.get(mirror_name(name))
                    if opposite and (label := before.point_labels.get(opposite)):
                        swapped = PointLabel(label.state, label.place, self._sign(label.provenance.origin))
                        put_point_label(writer, track.id, frame, own, swapped)
                    elif opposite:
                        writer.delete("point_label", track.id, frame, own)
                    elif name in joints or not _has_joints_swapped(name, joints, shown):
                        continue
                    proposal = before.point_proposals.get(opposite or mirror_name(own))
                    if opposite or proposal:
                        # Its one peak tells a later correction nearby that these sides are settled.
                        stated = proposal and replace(proposal, peaks=(Peak(*proposal.place, STATED),))
                        put_point(self._database, writer, "point_spread", (track.id, frame, own), stated)

    def _make_label(self, track: Track, frame: int, state: PointState, place: Point2D) -> PointLabel:
        if not self._is_in_frame(track, frame, place):
            state = PointState.OUTSIDE
        return PointLabel(state, place, self._sign(Origin.PLACED))

    def _is_in_frame(self, track: Track, frame: int, place: Point2D) -> bool:
        return is_in_frame(place, self._videos.index(track.video).size(frame))

    def _edit(self, title: str, track: Track, frames: range) -> AbstractContextManager[StepWriter]:
        if len(frames) == 1:
            step = Step(title, track.video, frames[0], track.id)
        else:
            step = Step(f"{title} in frames {frames[0]} to {frames[-1]}", track.video, track=track.id)
        return self._history.edit(step)

    def _sign(self, origin: Origin) -> Provenance:
        return Provenance.now(self._annotator, origin)


def _find_carrier(name: str) -> str:
    """Return the joint that an end lies just before, or that a tip, heel or toe hangs from."""
    return nearest_joints(name)[-1]


def _list_carried(limb: Limb, joints: Collection[str]) -> list[str]:
    return [name for name in (*limb.ends, limb.device_tip, *limb.foot_points) if _find_carrier(name) in joints]


def _has_joints_swapped(name: str, joints: Collection[str], shown: Collection[str]) -> bool:
    carrier = _find_carrier(name)
    return carrier in joints and carrier in shown and mirror_name(carrier) in shown


def _origin_after_marking(point: Point, state: PointState) -> Origin:
    """A label that keeps its place keeps its origin. Marking a proposal visible or occluded accepts its place."""
    if isinstance(point.source, PointLabel):
        return point.source.provenance.origin if state.has_place else Origin.PLACED
    return Origin.PLACED if state is PointState.OUTSIDE else Origin.ACCEPTED_IN_BULK
