"""Turn a project's labelled pose into an `Example`, which training and scoring take."""

from collections.abc import Callable

import numpy as np

from limbwise.arrays import Image
from limbwise.core.examples import Example, impossible_keypoints
from limbwise.core.labels import PointState
from limbwise.core.pose import Pose
from limbwise.core.skeleton import BENCHMARK_SKELETON, STANDS_IN_FOR
from limbwise.io.writer import ExportFrame
from limbwise.video.index import FileIndex


def build_example(frame: ExportFrame, pose: Pose, picture: Callable[[], Image]) -> Example:
    """Return a pose as an example of the benchmark's keypoints.

    The box only frames the crop, as it will when the model is used, so a proposed one will do.
    """
    skeleton = BENCHMARK_SKELETON
    track = pose.track
    on_body = skeleton.mask(pose.placed)
    absent = impossible_keypoints(on_body)
    if track.anatomy.declared:
        absent |= ~skeleton.mask(pose.points)
    stand_ins = {STANDS_IN_FOR[name]: position for name, position in pose.placed.items() if name in STANDS_IN_FOR}
    positions = stand_ins | pose.placed
    states = np.array([pose.state(name) for name in skeleton])
    return Example(
        picture=picture,
        box=frame.box(pose),
        points=np.array([positions.get(name, (0, 0)) for name in skeleton], float),
        placed=on_body | (absent & skeleton.mask(stand_ins)),
        absent=absent & ~on_body,
        occluded=states == PointState.OCCLUDED,
        outside=(states == PointState.OUTSIDE) & ~absent,
        origin=track.person.uuid if track.person else f"{frame.video.uuid}:{frame.frame}",
        moment=(frame.video.uuid, frame.frame) if track.person else None,
        time=(frame.video.uuid, frame.timestamp) if isinstance(frame.index, FileIndex) else None,
    )
