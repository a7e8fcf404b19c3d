"""A model's attention on a person, and its position codes."""

from dataclasses import replace

import cv2
import numpy as np
from torch import Tensor

from limbwise.analysis.attention.maps import Attention, no_tokens_message
from limbwise.analysis.attention.positions import Positions
from limbwise.arrays import Floats, Image
from limbwise.errors import LimbwiseError
from limbwise.models.crop import Crop, normalise_pixels
from limbwise.models.keypoints import inspection
from limbwise.models.keypoints.estimator import BoxedPerson, Estimator, box_scale


def extract_subject_attention(estimator: Estimator, subject: BoxedPerson, shown: Image | None = None) -> Attention:
    """`shown` is the picture as it may be seen, such as with its faces blurred."""
    crop = estimator.crop(subject)
    seen = crop.cut(subject.picture)
    result = extract_input_attention(
        estimator, normalise_pixels(seen[np.newaxis], estimator.device), crop, box_scale(subject.box)
    )
    return replace(result, crop=seen if shown is None else crop.cut(shown))


def extract_input_attention(estimator: Estimator, pixels: Tensor, crop: Crop, size: float) -> Attention:
    model = estimator.model
    seen = inspection.extract_attention(model.network, pixels, size * crop.zoom)
    to_picture: Floats = np.asarray(cv2.invertAffineTransform(crop.matrix))
    blank = np.zeros((*crop.size[::-1], 3), np.uint8)
    return Attention(
        model.identity,
        model.network.skeleton.names,
        seen.weights,
        seen.grid,
        seen.heatmaps,
        crop.to_picture(seen.points),
        blank,
        to_picture,
        seen.heatmap_to_crop,
    )


def extract_positions(estimator: Estimator) -> Positions:
    model = estimator.model
    if not (transformer := model.network.htpe_transformer):
        raise LimbwiseError(no_tokens_message(model.identity.rpartition("@")[0]))
    encodings = inspection.extract_position_encodings(transformer)
    return Positions(
        model.identity,
        model.network.skeleton.names,
        encodings.body_coordinates,
        encodings.keypoint_angles,
        encodings.absolute_weights,
        encodings.rotary_weights,
        encodings.patch_frequencies,
    )
