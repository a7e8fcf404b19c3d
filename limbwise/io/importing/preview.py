"""Cut a few of a file's poses out of their pictures, so that the user can see what its points are."""

import math
from contextlib import closing, suppress

import numpy as np

from limbwise.arrays import Image
from limbwise.core.labels import PointProposal
from limbwise.errors import LimbwiseError
from limbwise.io.bundle import ImportBundle, PosePreview
from limbwise.io.importing.normalise import normalise_pose
from limbwise.store.edits.imported import ImportedImage, ImportedPose

_MAX_PREVIEWS = 4
_MIN_SCORE = 0.3
"""A model puts the points that it cannot see anywhere."""


def make_previews(bundle: ImportBundle) -> list[PosePreview]:
    """Return a spread of the poses with the most points, or none if the file raises no question."""
    if not (bundle.point_order or bundle.unknown_names()):
        return []
    counts = {pose: len(_list_placed(pose)) for pose in bundle.poses}
    most = max(counts.values(), default=0)
    fullest = [pose for pose, count in counts.items() if count == most > 0]
    step = max(math.ceil(len(fullest) / _MAX_PREVIEWS), 1)
    return [_cut_out(pose) for pose in fullest[::step]]


def _list_placed(pose: ImportedPose) -> list[str]:
    return [
        name
        for name, point in pose.points.items()
        if point.place and not (isinstance(point, PointProposal) and point.score < _MIN_SCORE)
    ]


def _cut_out(pose: ImportedPose) -> PosePreview:
    names = dict.fromkeys(pose.points) | {name: name for name in _list_placed(pose)}
    upright = normalise_pose(pose, names, None)
    places = {name: point.place for name, point in upright.points.items() if point.place}
    picture = _read_picture(pose.image)
    if picture is None or not places:
        return PosePreview(None, places)
    low, high = np.min(list(places.values()), axis=0), np.max(list(places.values()), axis=0)
    margin = (high - low).max() / 2 + 1
    (left, top), (right, bottom) = np.clip([low - margin, high + margin], 0, picture.shape[1::-1]).astype(int).tolist()
    part = picture[top:bottom, left:right].copy()
    return PosePreview(part if part.size else None, {name: (x - left, y - top) for name, (x, y) in places.items()})


def _read_picture(image: ImportedImage) -> Image | None:
    if image.video and image.frame is not None:
        with suppress(LimbwiseError), closing(image.video.source.open_reader()) as reader:
            return reader.read(image.frame)
    return None
