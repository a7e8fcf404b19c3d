"""Edits of one point, mask or box in one frame."""

import math
from collections.abc import Mapping
from contextlib import AbstractContextManager

from limbwise.arrays import Box
from limbwise.core.labels import (
    BODY,
    MaskLabel,
    MaskProposal,
    Origin,
    Point2D,
    PointLabel,
    PointProposal,
    PointState,
    Prompt,
    Provenance,
)
from limbwise.core.mask import Mask
from limbwise.core.pose import Point, Track, is_in_frame
from limbwise.core.skeleton import display_name
from limbwise.errors import LimbwiseError
from limbwise.store.db.database import Database
from limbwise.store.db.history import History, Step, StepWriter
from limbwise.store.tables.label_rows import put_accepted, put_box_label, put_mask_label, put_point_label
from limbwise.store.tables.poses import Poses
from limbwise.store.tables.proposals import Spread, add_masks, put_points, put_prompt, put_spread
from limbwise.store.tables.suggestions import update_suggestions
from limbwise.store.tables.videos import Videos


class Labelling:
    """Writes one annotator's labels. Each method is one step of the history."""

    def __init__(self, database: Database, history: History, videos: Videos, poses: Poses, annotator: str) -> None:
        self._database = database
        self._history = history
        self._videos = videos
        self._poses = poses
        self._annotator = annotator

    def place_point(self, track: Track, frame: int, name: str, place: Point2D) -> None:
        """Put a point here. An occluded one stays occluded, and one beyond the frame's edge is outside."""
        if not all(map(math.isfinite, place)):
            raise LimbwiseError(f"{display_name(name)} cannot be placed at {place}.")
        point = self._read_point(track, frame, name)
        if not self._is_in_frame(track, frame, place):
            state = PointState.OUTSIDE
        elif point.state is PointState.OCCLUDED:
            state = PointState.OCCLUDED
        else:
            state = PointState.VISIBLE
        with self._edit(f"Place {display_name(name).lower()}", track, frame) as writer:
            put_point_label(writer, track.id, frame, name, PointLabel(state, place, self._sign()))

    def set_state(self, track: Track, frame: int, name: str, state: PointState) -> None:
        """Say that a point is visible, occluded or outside. Unlabelled takes the label away."""
        point = self._read_point(track, frame, name)
        if state is PointState.ABSENT:
            raise LimbwiseError("A point is absent only by the person's anatomy, never in one frame.")
        if state.has_place and not (point.place and self._is_in_frame(track, frame, point.place)):
            raise LimbwiseError(f"{display_name(name)} has no place in this frame. Select it and click where it is.")
        with self._edit(f"Mark {display_name(name).lower()} {state}", track, frame) as writer:
            if state is PointState.UNLABELLED:
                writer.delete("point_label", track.id, frame, name)
            else:
                put_point_label(writer, track.id, frame, name, PointLabel(state, point.place, self._sign()))

    def accept(self, track: Track, frame: int, origin: Origin = Origin.ACCEPTED) -> None:
        """Turn the proposals that are shown, points and masks, into labels."""
        with self._edit("Accept pose", track, frame) as writer:
            put_accepted(writer, self._poses.for_track(track, frame), self._sign(origin))

    def set_mask(
        self,
        track: Track,
        frame: int,
        part: str,
        mask: Mask,
        prompt: Prompt,
        *,
        points: Mapping[str, PointProposal],
        limb_masks: Mapping[str, MaskProposal] = {},
    ) -> None:
        """Store a mask that a person prompted, with the keypoints and limbs' masks that the model proposes for it."""
        title = "Set mask" if part == BODY else f"Set {display_name(part).lower()} prosthesis mask"
        with self._edit(title, track, frame) as writer:
            put_mask_label(writer, track.id, frame, part, MaskLabel(mask, self._sign()))
            put_prompt(writer, track.id, frame, part, prompt)
            put_points(self._database, writer, track.id, frame, points)
            add_masks(self._database, writer, track.id, frame, limb_masks)
            update_suggestions(self._database, writer, track.id)

    def clear_mask(self, track: Track, frame: int, part: str) -> None:
        """Say that the part cannot be seen in this frame."""
        self.paint_mask(track, frame, part, Mask(), "Clear mask")

    def paint_mask(self, track: Track, frame: int, part: str, mask: Mask, title: str) -> None:
        """Store a mask that a person drew on. Its prompt no longer describes it, and is deleted."""
        with self._edit(title, track, frame) as writer:
            put_mask_label(writer, track.id, frame, part, MaskLabel(mask, self._sign()))
            writer.delete("prompt", track.id, frame, part)

    def store_propagated(self, track: Track, spread: Spread, after: int) -> None:
        """Store the proposals that follow from the correction made in step `after`."""
        with self._history.amend(after, Step("Spread a correction", track.video, track=track.id)) as writer:
            put_spread(self._database, writer, track.id, spread)

    def set_box(self, track: Track, frame: int, box: Box, origin: Origin = Origin.PLACED) -> None:
        """Give a box to a pose that has no mask."""
        with self._edit("Set box", track, frame) as writer:
            put_box_label(writer, track.id, frame, box, self._sign(origin))

    def _read_point(self, track: Track, frame: int, name: str) -> Point:
        points = self._poses.for_track(track, frame).points
        if name not in points:
            raise LimbwiseError(f"{track.name} has no {display_name(name).lower()}.")
        return points[name]

    def _is_in_frame(self, track: Track, frame: int, place: Point2D) -> bool:
        return is_in_frame(place, self._videos.index(track.video).size(frame))

    def _edit(self, title: str, track: Track, frame: int) -> AbstractContextManager[StepWriter]:
        return self._history.edit(Step(title, track.video, frame, track.id))

    def _sign(self, origin: Origin = Origin.PLACED) -> Provenance:
        return Provenance.now(self._annotator, origin)
