"""The coarse masks that a keypoint network predicts beside its heatmaps: the person's, and each prosthesis's."""

from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

from limbwise.arrays import Floats
from limbwise.core.mask import Mask
from limbwise.core.skeleton import Limb
from limbwise.models.crop import Crop

ANY_PROSTHESIS = 1
_SURE_LOGIT = 1
_MIN_SURE_CELLS = 5
"""A prosthesis is taken to be there if this many cells of that channel are over that logit."""

_LIMB_CHANNELS = {limb: 2 + index for index, limb in enumerate(Limb)}
MIRRORED_CHANNELS = [0, ANY_PROSTHESIS, *(_LIMB_CHANNELS[limb.opposite] for limb in Limb)]
_PROSTHESIS_LOGIT = -1
"""A pylon or a blade fills only part of a cell, so less than an even chance counts."""
_EDGE_CELLS = 3


@dataclass(frozen=True)
class PartMasks:
    """Logits over one crop, which are turned into masks of the picture when they are asked for."""

    logits: Floats
    """6 x rows x columns: the person, any prosthesis, and for each `Limb` the prosthesis that it would wear."""
    crop: Crop
    picture_size: tuple[int, int]
    """Width and height."""

    def person(self) -> Mask:
        """Return the whole person, with their prostheses."""
        return self._to_picture(self.logits[0])

    def prosthesis(self, limb: Limb) -> Mask:
        """Return this limb's prosthesis, given that it wears one.

        Where none can be told from a real limb, this is the forearm and hand, or the shank and foot. It never
        overlaps the mask of the opposite limb.
        """
        own = self.logits[_LIMB_CHANNELS[limb]]
        return self._to_picture(np.minimum(own - _PROSTHESIS_LOGIT, own - self.logits[_LIMB_CHANNELS[limb.opposite]]))

    def any_prosthesis(self) -> Mask:
        """Return the prostheses that can be told from real limbs, whichever limbs they are on."""
        return self._to_picture(self._prosthesis_logits)

    def cuts_off_prosthesis(self) -> bool:
        """Say whether one of those reaches the crop's edge."""
        is_prosthesis = self._prosthesis_logits > 0
        return bool(is_prosthesis.sum() > is_prosthesis[_EDGE_CELLS:-_EDGE_CELLS, _EDGE_CELLS:-_EDGE_CELLS].sum())

    @cached_property
    def _prosthesis_logits(self) -> Floats:
        """Those of any prosthesis, without the pieces that have too few sure cells."""
        logits = self.logits[ANY_PROSTHESIS] - _PROSTHESIS_LOGIT
        count, pieces = cv2.connectedComponents((logits > 0).view(np.uint8))
        is_sure = np.bincount(pieces[self.logits[ANY_PROSTHESIS] > _SURE_LOGIT], minlength=count) >= _MIN_SURE_CELLS
        return np.asarray(np.where(is_sure[pieces], logits, -abs(logits)))

    def _to_picture(self, logits: Floats) -> Mask:
        rows, columns = np.nonzero(logits > 0)
        if not len(rows):
            return Mask()
        stride = self.crop.size[0] / logits.shape[1]
        cells = np.column_stack([columns, rows])
        places = self.crop.to_picture((cells + 0.5) * stride - 0.5)
        margin = 2 * stride / self.crop.zoom
        left, top = np.clip(places.min(0) - margin, 0, self.picture_size).astype(int).tolist()
        right, bottom = np.clip(places.max(0) + margin + 1, 0, self.picture_size).astype(int).tolist()
        if right <= left or bottom <= top:
            return Mask()

        to_cells = self.crop.matrix / stride
        to_cells[:, 2] += to_cells[:, :2] @ (left, top) + 0.5 / stride - 0.5
        flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
        window = cv2.warpAffine(logits, to_cells, (right - left, bottom - top), flags=flags, borderValue=(-10,))
        return Mask.from_bitmap(window > 0, left, top)
