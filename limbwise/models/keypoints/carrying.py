"""Carry what the keypoint model said of one frame to a neighbouring frame that it skips, by optical flow."""

from dataclasses import dataclass, replace

import cv2
import numpy as np

from limbwise.arrays import Box, Floats, Image
from limbwise.models.crop import Crop
from limbwise.models.keypoints.estimator import PersonPrediction
from limbwise.models.keypoints.part_masks import PartMasks
from limbwise.video.flow import list_pixels, measure_flow, sample

_CROP_PIXELS = 128 * 128
_CROP_MARGIN = 1.25
_MIN_ASPECT_RATIO = 0.5
_MATCH_DISTANCE = 0.05
"""A peak is found again in the frame on the other side within this fraction of the person's size."""


@dataclass(frozen=True)
class ModelledFrame:
    """One person in a frame that the keypoint model saw."""

    frame: int
    picture: Image
    box: Box
    prediction: PersonPrediction


def carry_prediction(first: ModelledFrame, last: ModelledFrame, frame: int, picture: Image) -> PersonPrediction:
    """Return the prediction for a frame between two others: the nearer one's, with every peak and mask moved.

    Flow says where a peak is heading. If the other frame has a peak there, it goes in a straight line to that one,
    which is more exact than flow over so short a time.
    """
    near, far = sorted((first, last), key=lambda modelled: abs(modelled.frame - frame))
    share = (frame - near.frame) / (far.frame - near.frame)
    motion = _Motion(near, far, share, picture)
    candidates = near.prediction.candidates
    places = np.array([peaks.points for peaks in candidates.values()])
    shifts = motion.find_shifts(places)

    targets = np.array([far.prediction.candidates[name].points for name in candidates])
    distances = np.linalg.norm((places + shifts / share)[:, :, None] - targets[:, None], axis=-1)
    matched = np.take_along_axis(targets, distances.argmin(-1)[..., None], 1)
    is_matched = distances.min(-1) < _MATCH_DISTANCE * np.ptp(np.reshape(near.box, (2, 2)), axis=0).max()
    places += np.where(is_matched[..., None], share * (matched - places), shifts)

    moved = {
        name: replace(peaks, points=points) for (name, peaks), points in zip(candidates.items(), places, strict=True)
    }
    masks = near.prediction.masks
    return PersonPrediction(moved, _move_masks(masks, motion) if masks else None)


class _Motion:
    """The flow from a modelled frame to a picture that lies `share` of the way to another."""

    def __init__(self, near: ModelledFrame, far: ModelledFrame, share: float, picture: Image) -> None:
        corners = np.reshape(near.box, (2, 2))
        extent = np.ptp(corners, axis=0)
        extent = np.maximum(extent, _MIN_ASPECT_RATIO * extent.max())
        width, height = (extent * (_CROP_PIXELS / extent.prod()) ** 0.5).round().astype(int).tolist()
        self._crop = Crop.around(near.box, (width, height), _CROP_MARGIN)
        # The second crop moves with the person, so that flow has only the rest of their motion to find.
        self._drift = share * (np.reshape(far.box, (2, 2)) - corners).mean(0)
        x, y = self._crop.centre + self._drift
        before, after = self._crop.cut(near.picture), replace(self._crop, centre=(x, y)).cut(picture)
        self._flow = measure_flow(
            *(np.asarray(cv2.cvtColor(crop, cv2.COLOR_RGB2GRAY), np.uint8) for crop in (before, after))
        )

    def find_shifts(self, places: Floats) -> Floats:
        """Return how far each of rows x columns x 2 places moves, in the picture's pixels."""
        in_crop = sample(self._flow, self._crop.to_crop(places).astype(np.float32))
        return np.asarray(in_crop / self._crop.zoom + self._drift)


def _move_masks(masks: PartMasks, motion: _Motion) -> PartMasks:
    rows, columns = masks.logits.shape[1:]
    stride = masks.crop.size[0] / columns
    cells = masks.crop.to_picture((list_pixels((columns, rows)) + 0.5) * stride - 0.5)
    # Flow says where things go, and a cell needs to know where it came from. Two steps back come close to that.
    sources = cells - motion.find_shifts(cells - motion.find_shifts(cells))
    source_cells = ((masks.crop.to_crop(sources) + 0.5) / stride - 0.5).astype(np.float32)
    return replace(masks, logits=np.stack([sample(logits, source_cells) for logits in masks.logits]))
