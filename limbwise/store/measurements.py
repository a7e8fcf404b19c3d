"""Keep each video's measurements with the project, outside its history, and work out how they look in a frame."""

import itertools
import math
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

import msgspec

from limbwise.core import lengths
from limbwise.core.colours import point_colour
from limbwise.core.labels import Point2D
from limbwise.core.measurements import (
    Measurement,
    MeasurementKind,
    Pin,
    Stroke,
    trace_angle,
    trace_distance,
    trace_joint_angles,
    trace_plumb_line,
)
from limbwise.core.pose import Pose
from limbwise.store.project import Project
from limbwise.store.video_state import read_stored_cuts
from limbwise.video.index import find_frame_at_time

TRAIL_SECONDS = 2
_MAX_TRAIL_SAMPLES = 120
_MAX_REMEMBERED_POSES = 2000


def read_measurements(project: Project, video: int) -> list[Measurement]:
    return msgspec.convert(project.setting(_setting_name(video)) or [], list[Measurement])


def write_measurements(project: Project, video: int, measurements: Sequence[Measurement]) -> None:
    project.set_setting(_setting_name(video), msgspec.to_builtins(measurements))


class MeasurementTracer:
    """Turns one video's measurements into strokes. Call `refresh` after an edit, since it remembers what it read."""

    def __init__(self, project: Project, video: int, *, proposals: bool = True) -> None:
        self._project = project
        self._index = project.videos.index(video)
        self._proposals = proposals
        self._video = video
        self._placed: dict[tuple[int, int], dict[str, Point2D]] = {}
        self.refresh(range(0))

    def refresh(self, frames: range) -> None:
        """Read the measurements and the video's details again, and forget what was read of these frames."""
        project = self._project
        self.measurements = read_measurements(project, self._video)
        self.metres_per_pixel = _read_scale(project, self._video)
        self._is_photographs = bool(project.photographs.read(self._video))
        self._cuts = read_stored_cuts(project, self._video) or []
        self._placed = {key: placed for key, placed in self._placed.items() if key[1] not in frames}

    def trace_all(self, frame: int, poses: Sequence[Pose]) -> list[Stroke]:
        """Return the strokes of all measurements, given the poses that are shown in the frame."""
        return [stroke for measurement in self.measurements for stroke in self.trace(measurement, frame, poses)]

    def trace(self, measurement: Measurement, frame: int, poses: Sequence[Pose]) -> list[Stroke]:
        """Return nothing in a frame that lacks one of the measurement's keypoints."""
        is_elsewhere = frame != measurement.frame
        if self._is_photographs and is_elsewhere:
            return []
        by_track: dict[int | None, Pose] = {pose.track.id: pose for pose in poses}
        first_pin = measurement.pins[0]
        pose = by_track.get(first_pin.track)
        if measurement.kind is MeasurementKind.JOINT_ANGLES:
            return trace_joint_angles(pose) if pose else []
        if measurement.kind is MeasurementKind.TRAIL:
            return self._trace_trail(pose, first_pin.point or "") if pose else []
        places = [place for pin in measurement.pins if (place := _locate(pin, by_track.get(pin.track)))]
        if len(places) < len(measurement.pins):
            return []
        if measurement.kind is MeasurementKind.PLUMB_LINE:
            return trace_plumb_line(places[0], self._index.size(frame)[1])
        if measurement.kind is MeasurementKind.ANGLE:
            strokes = trace_angle(*places)
        else:
            strokes = trace_distance(places[0], places[1], self.metres_per_pixel)
        # Whatever was under a fixed place may have moved since.
        is_faint = is_elsewhere and any(pin.place for pin in measurement.pins)
        return [replace(stroke, is_faint=is_faint) for stroke in strokes]

    def _trace_trail(self, pose: Pose, point: str) -> list[Stroke]:
        """Return the path that led up to this pose, since the last scene cut. It breaks where the point is missing."""
        start = find_frame_at_time(self._index, self._index.timestamp(pose.frame) - TRAIL_SECONDS)
        start = max([start, *(cut for cut in self._cuts if cut <= pose.frame)])
        step = max(1, math.ceil((pose.frame - start) / _MAX_TRAIL_SAMPLES))
        earlier = range(start + -start % step, pose.frame, step)
        places = [*(self._read_placed(pose, frame).get(point) for frame in earlier), pose.placed.get(point)]
        runs = (list(filter(None, run)) for _, run in itertools.groupby(places, bool))
        return [Stroke(run, point_colour(point)) for run in runs if len(run) > 1]

    def _read_placed(self, pose: Pose, frame: int) -> dict[str, Point2D]:
        key = pose.track.id, frame
        if key not in self._placed:
            if len(self._placed) >= _MAX_REMEMBERED_POSES:
                del self._placed[next(iter(self._placed))]
            self._placed[key] = self._project.poses.for_track(pose.track, frame, proposals=self._proposals).placed
        return self._placed[key]


def _locate(pin: Pin, pose: Pose | None) -> Point2D | None:
    return pose.placed.get(pin.point or "") if pose else pin.place


def _read_scale(project: Project, video: int) -> float | None:
    """Return the video's metres for each pixel, if it has a scale that can be understood."""
    with suppress(ValueError):
        millimetres = float(project.curation.fields(video).get(lengths.SCALE_FIELD, "").replace(",", "."))
        if 0 < millimetres < math.inf:
            return millimetres / 1000
    return None


def _setting_name(video: int) -> str:
    return f"measurements in {video}"
