"""Edits of a whole pose, or of many frames. Each method is one step of the history."""

import time
from collections.abc import Collection
from contextlib import AbstractContextManager

from limbwise.core.labels import BODY, Origin, Point2D, PointLabel, PointProposal, PointState
from limbwise.core.mask import Mask
from limbwise.core.pose import Track, is_in_frame
from limbwise.core.skeleton import display_name, mirror_name
from limbwise.errors import LimbwiseError
from limbwise.store.db.database import Database
from limbwise.store.db.history import History, Step, StepWriter
from limbwise.store.edits.labelling import put_accepted
from limbwise.store.tables.poses import Poses
from limbwise.store.tables.proposals import put_point
from limbwise.store.tables.videos import Videos


class PoseEdits:
    def __init__(self, database: Database, history: History, videos: Videos, poses: Poses, annotator: str) -> None:
        self._database, self._history, self._videos, self._poses = database, history, videos, poses
        self._annotator = annotator

    def accept(self, tracks: Collection[Track], frames: range) -> None:
        stamp = self._stamp(Origin.ACCEPTED_IN_BULK)
        with self._step("Accept", next(iter(tracks)), frames) as writer:
            for track in tracks:
                for frame in frames:
                    put_accepted(writer, self._poses.for_track(track, frame), stamp)

    def set_state(self, track: Track, frames: range, name: str | None, state: PointState) -> None:
        """Mark one point, or all. A proposal's place is accepted in bulk with it; a point with none is left out."""
        with self._step(
            f"Mark {display_name(name).lower() if name else 'all points'} {state}", track, frames
        ) as writer:
            for frame in frames:
                pose = self._poses.for_track(track, frame)
                for one, point in pose.points.items():
                    if one != name and (name or point.source is None):
                        continue
                    placed = isinstance(point.source, PointLabel) or state is PointState.OUTSIDE
                    stamp = self._stamp(Origin.PLACED if placed else Origin.ACCEPTED_IN_BULK)
                    if isinstance(point.source, PointLabel) and state.has_place:
                        stamp = self._stamp(point.source.stamp.origin)
                    if state is PointState.UNLABELLED:
                        writer.delete("point_label", track.id, frame, one)
                    elif state is PointState.OUTSIDE or (point.place and self._inside(track, frame, point.place)):
                        writer.put("point_label", track.id, frame, one, state, *(point.place or (None, None)), *stamp)

    def mark_absent(self, track: Track, frames: range) -> None:
        """Say that the person is in none of these frames. Points that were labelled there stay."""
        with self._step(f"Mark {track.name} not there", track, frames) as writer:
            for frame in frames:
                writer.put("mask_label", track.id, frame, BODY, Mask().to_bytes(), *self._stamp(Origin.PLACED))
                writer.delete("prompt", track.id, frame, BODY)

    def move(self, track: Track, frame: int, shift: Point2D) -> None:
        pose = self._poses.for_track(track, frame)
        with self._step("Move pose", track, range(frame, frame + 1)) as writer:
            for name, (x, y) in pose.placed.items():
                self._place(
                    writer, track, frame, name, pose.state(name), (round(x + shift[0], 2), round(y + shift[1], 2))
                )

    def copy(self, track: Track, frame: int, source: int) -> None:
        """Put the points of another frame here, as labels."""
        pose, offered = self._poses.for_track(track, source), self._poses.for_track(track, frame).points
        if not pose.placed:
            raise LimbwiseError(f"{track.name} has no points in the frame before.")
        with self._step("Copy pose", track, range(frame, frame + 1)) as writer:
            for name in pose.placed.keys() & offered.keys():
                self._place(writer, track, frame, name, pose.state(name), pose.placed[name])

    def swap_sides(self, track: Track, frames: range, left: Collection[str]) -> None:
        """Exchange these points with the other side's, where both exist. Proposals stay proposals."""
        with self._step("Swap left and right", track, frames) as writer:
            for frame in frames:
                offered, stored = self._poses.for_track(track, frame).points, self._poses.read_record(track.id, frame)
                for name in (name for one in left for name in (one, mirror_name(one))):
                    if not (name in offered and mirror_name(name) in offered):
                        continue
                    if label := stored.point_labels.get(mirror_name(name)):
                        place = label.place or (None, None)
                        writer.put(
                            "point_label", track.id, frame, name, label.state, *place, *self._stamp(label.stamp.origin)
                        )
                    else:
                        writer.delete("point_label", track.id, frame, name)
                    proposal: PointProposal | None = stored.point_proposals.get(mirror_name(name))
                    put_point(self._database, writer, "point_spread", (track.id, frame, name), proposal)

    def _place(
        self, writer: StepWriter, track: Track, frame: int, name: str, state: PointState, place: Point2D
    ) -> None:
        state = state if self._inside(track, frame, place) else PointState.OUTSIDE
        writer.put("point_label", track.id, frame, name, state, *place, *self._stamp(Origin.PLACED))

    def _inside(self, track: Track, frame: int, place: Point2D) -> bool:
        return is_in_frame(place, self._videos.index(track.video).size(frame))

    def _step(self, title: str, track: Track, frames: range) -> AbstractContextManager[StepWriter]:
        if len(frames) == 1:
            return self._history.edit(Step(title, track.video, frames[0], track.id))
        return self._history.edit(Step(f"{title} in frames {frames[0]} to {frames[-1]}", track.video, None, track.id))

    def _stamp(self, origin: Origin) -> tuple[str, float, Origin]:
        return self._annotator, time.time(), origin
