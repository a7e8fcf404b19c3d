"""Cut small pictures out of a video's frames."""

from contextlib import closing

import cv2
import numpy as np

from limbwise.app.jobs.runtime.results import Task
from limbwise.app.jobs.videos.requests import ReadCropsRequest
from limbwise.arrays import Box, Image
from limbwise.progress import Progress

_FRAMES_PER_REPORT = 5


def read_crops(request: ReadCropsRequest) -> Task[list[Image]]:
    """Return the crops in the order asked for. The frames are read in ascending order, which is the quickest."""
    crops = {}
    with closing(request.source.open_reader()) as reader:
        for done, (frame, box) in enumerate(sorted(request.areas)):
            if done % _FRAMES_PER_REPORT == 0:
                yield Progress("Reading the frames", done, len(request.areas))
            crops[frame, box] = _cut_out(reader.read(frame), box, request.longer_side)
    return [crops[area] for area in request.areas]


def _cut_out(picture: Image, box: Box, longer_side: int) -> Image:
    """Return a box of whole pixels within the picture, shrunk if it is larger than `longer_side`."""
    left, top, right, bottom = map(int, box)
    crop = picture[top:bottom, left:right]
    scale = min(longer_side / max(crop.shape[:2]), 1)
    size = max(round(scale * crop.shape[1]), 1), max(round(scale * crop.shape[0]), 1)
    return np.asarray(cv2.resize(crop, size, interpolation=cv2.INTER_AREA))
