"""Writing what people say. Each method is one step of the history."""

import math
import time
from collections.abc import Mapping
from contextlib import AbstractContextManager

from limbwise.arrays import Box
from limbwise.core.labels import BODY, MaskProposal, Origin, Point2D, PointProposal, PointState, Prompt
from limbwise.core.mask import Mask
from limbwise.core.pose import Pose, Track, is_in_frame
from limbwise.core.skeleton import display_name
from limbwise.errors import LimbwiseError
from limbwise.store.db.database import Database
from limbwise.store.db.history import History, Step, StepWriter
from limbwise.store.tables.poses import Poses
from limbwise.store.tables.proposals import put_point, put_points, put_prompt
from limbwise.store.tables.videos import Videos


def put_accepted(writer: StepWriter, pose: Pose, stamp: tuple[str, float, Origin]) -> None:
    for name, point in pose.points.items():
        if isinstance(point.source, PointProposal):
            writer.put("point_label", pose.track.id, pose.frame, name, point.state, *point.source.place, *stamp)
    for part, mask in pose.parts.items():
        if isinstance(mask, MaskProposal):
            writer.put("mask_label", pose.track.id, pose.frame, part, mask.mask.to_bytes(), *stamp)


class Labelling:
    def __init__(self, database: Database, history: History, videos: Videos, poses: Poses, annotator: str) -> None:
        self._database, self._history, self._videos, self._poses = database, history, videos, poses
        self._annotator = annotator

    def place_point(self, track: Track, frame: int, name: str, place: Point2D) -> None:
        """Put a point here. An occluded one stays occluded, and one beyond the frame's edge is outside."""
        if not all(map(math.isfinite, place)):
            raise LimbwiseError(f"{display_name(name)} cannot be placed at {place}.")
        occluded = self._offering(track, frame, name).state(name) is PointState.OCCLUDED
        state = PointState.OCCLUDED if occluded else PointState.VISIBLE
        if not is_in_frame(place, self._videos.index(track.video).size(frame)):
            state = PointState.OUTSIDE
        with self._step(f"Place {display_name(name).lower()}", track, frame) as writer:
            writer.put("point_label", track.id, frame, name, state, *place, *self._stamp(Origin.PLACED))

    def set_state(self, track: Track, frame: int, name: str, state: PointState) -> None:
        """Say that a point is visible, occluded or outside. Unlabelled takes the label away."""
        point = self._offering(track, frame, name).points[name]
        if state is PointState.ABSENT:
            raise LimbwiseError("A point is absent only by the person's anatomy, never in one frame.")
        if state.has_place and not (
            point.place and is_in_frame(point.place, self._videos.index(track.video).size(frame))
        ):
            raise LimbwiseError(f"{display_name(name)} has no place in this frame. Select it and click where it is.")
        with self._step(f"Mark {display_name(name).lower()} {state}", track, frame) as writer:
            if state is PointState.UNLABELLED:
                writer.delete("point_label", track.id, frame, name)
            else:
                place = point.place or (None, None)
                writer.put("point_label", track.id, frame, name, state, *place, *self._stamp(Origin.PLACED))

    def accept(self, track: Track, frame: int, origin: Origin = Origin.ACCEPTED) -> None:
        """Turn the proposals that are shown, points and masks, into labels."""
        with self._step("Accept pose", track, frame) as writer:
            put_accepted(writer, self._poses.for_track(track, frame), self._stamp(origin))

    def set_mask(
        self, track: Track, frame: int, part: str, mask: Mask, prompt: Prompt, points: Mapping[str, PointProposal]
    ) -> None:
        """Keep a mask that a person prompted, with the keypoints that the model proposes for it."""
        title = "Set mask" if part == BODY else f"Set {display_name(part).lower()} prosthesis mask"
        with self._step(title, track, frame) as writer:
            writer.put("mask_label", track.id, frame, part, mask.to_bytes(), *self._stamp(Origin.PLACED))
            put_prompt(writer, track.id, frame, part, prompt)
            put_points(self._database, writer, track.id, frame, points)

    def clear_mask(self, track: Track, frame: int, part: str) -> None:
        """Say that the part cannot be seen in this frame."""
        self.paint_mask(track, frame, part, Mask(), "Clear mask")

    def paint_mask(self, track: Track, frame: int, part: str, mask: Mask, title: str) -> None:
        """Keep a mask that a person drew on. The clicks that it came from no longer describe it."""
        with self._step(title, track, frame) as writer:
            writer.put("mask_label", track.id, frame, part, mask.to_bytes(), *self._stamp(Origin.PLACED))
            writer.delete("prompt", track.id, frame, part)

    def store_propagated(
        self, track: Track, points: Mapping[tuple[int, str], PointProposal | None], after: int
    ) -> None:
        """Keep, by frame and name, the proposals that follow from the correction made in step `after`."""
        with self._history.amend(after, Step("Spread a correction", track.video, track=track.id)) as writer:
            for (frame, name), point in points.items():
                put_point(self._database, writer, "point_spread", (track.id, frame, name), point)

    def set_box(self, track: Track, frame: int, box: Box, origin: Origin = Origin.PLACED) -> None:
        """Give a box to a pose that has no mask."""
        with self._step("Set box", track, frame) as writer:
            writer.put("box_label", track.id, frame, *box, *self._stamp(origin), None)

    def _offering(self, track: Track, frame: int, name: str) -> Pose:
        pose = self._poses.for_track(track, frame)
        if name not in pose.points:
            raise LimbwiseError(f"{track.name} has no {display_name(name).lower()}.")
        return pose

    def _step(self, title: str, track: Track, frame: int) -> AbstractContextManager[StepWriter]:
        return self._history.edit(Step(title, track.video, frame, track.id))

    def _stamp(self, origin: Origin) -> tuple[str, float, Origin]:
        return self._annotator, time.time(), origin
