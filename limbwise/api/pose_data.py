"""Poses as an xarray data set and as a pandas table."""

from collections import Counter
from collections.abc import Iterable, Sequence

import numpy as np
import pandas as pd
import xarray as xr

from limbwise.core.labels import PointState
from limbwise.core.pose import Pose
from limbwise.core.skeleton import BENCHMARK_SKELETON
from limbwise.io.formats import tidy_csv
from limbwise.io.writer import ExportFrame, list_extra_points
from limbwise.video.index import VideoIndex, mean_fps

_AXES = ("time", "keypoint", "individual")
_NUMBER_COLUMNS = ("x", "y", "score")


def build_table(frames: Iterable[ExportFrame]) -> pd.DataFrame:
    """Return the rows of the CSV export, with NaN for a missing number."""
    table = pd.DataFrame([row for frame in frames for row in tidy_csv.list_rows(frame)], columns=tidy_csv.COLUMNS)
    return table.drop(columns="split").astype(dict.fromkeys(_NUMBER_COLUMNS, float))


def build_dataset(frames: Iterable[ExportFrame], index: VideoIndex, span: range | None) -> xr.Dataset:
    """Return one video's poses in every frame of `span`, or else from the first frame with a pose to the last."""
    poses_by_frame = {frame.frame: frame.poses for frame in frames}
    if span is None:
        span = range(min(poses_by_frame, default=0), max(poses_by_frame, default=-1) + 1)
    poses = [pose for in_frame in poses_by_frame.values() for pose in in_frame]
    skeleton = BENCHMARK_SKELETON.extended_with(name for pose in poses for name in list_extra_points(pose))
    names = _name_individuals(poses)
    columns = {name: column for column, name in enumerate(dict.fromkeys(names))}
    shape = len(span), len(skeleton), len(columns)
    position = np.full((len(span), 2, len(skeleton), len(columns)), np.nan)
    confidence = np.full(shape, np.nan)
    is_label = np.zeros(shape, bool)
    state = np.full(shape, PointState.UNLABELLED.value, object)
    for pose, name in zip(poses, names, strict=True):
        time, column = span.index(pose.frame), columns[name]
        state[time, :, column] = [pose.state(keypoint).value for keypoint in skeleton]
        for keypoint, place in pose.placed.items():
            row = skeleton.index(keypoint)
            position[time, :, row, column] = place
            confidence[time, row, column] = pose.points[keypoint].score
            is_label[time, row, column] = pose.points[keypoint].is_label
    return xr.Dataset(
        {
            "position": (("time", "space", "keypoint", "individual"), position, {"units": "pixels"}),
            "confidence": (_AXES, confidence),
            "state": (_AXES, state),
            "is_label": (_AXES, is_label),
        },
        coords={
            "time": ("time", np.array([index.timestamp(frame) for frame in span], float), {"units": "s"}),
            "frame": ("time", np.array(span, int)),
            "space": ["x", "y"],
            "keypoint": list(skeleton),
            "individual": list(columns),
        },
        attrs={"fps": mean_fps(index), "time_unit": "seconds", "source_software": "Limbwise", "ds_type": "poses"},
    )


def _name_individuals(poses: Sequence[Pose]) -> list[str]:
    """Return each pose's individual: its person, or its place in the frame if it is in no track."""
    tracks = {pose.track.id: pose.track for pose in poses if not pose.track.loose}
    track_counts = Counter(track.name for track in tracks.values())
    untracked = Counter[int]()
    names = []
    for pose in poses:
        track = pose.track
        if track.loose:
            untracked[pose.frame] += 1
            names.append(f"Untracked {untracked[pose.frame]}")
        else:
            names.append(track.name if track_counts[track.name] == 1 else f"{track.name} (track {track.id})")
    return names
