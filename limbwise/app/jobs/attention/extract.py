"""Extract a keypoint model's attention on one person, and its position encodings."""

from dataclasses import replace

import cv2
import numpy as np
from torch import Tensor

from limbwise.analysis.attention.maps import Attention, no_tokens_message
from limbwise.analysis.attention.positions import Positions
from limbwise.arrays import Image
from limbwise.errors import LimbwiseError
from limbwise.models.crop import Crop, normalise_pixels
from limbwise.models.keypoints import inspection
from limbwise.models.keypoints.estimator import BoxedPerson, Estimator, box_scale


def extract_subject_attention(estimator: Estimator, person: BoxedPerson, shown: Image | None = None) -> Attention:
    """Run the model on one person. The result holds their crop of `shown`, such as a blurred frame, if it is given."""
    crop = estimator.crop(person)
    model_input = crop.cut(person.picture)
    pixels = normalise_pixels(model_input[np.newaxis], estimator.device)
    attention = extract_input_attention(estimator, pixels, crop, box_scale(person.box))
    return replace(attention, crop=model_input if shown is None else crop.cut(shown))


def extract_input_attention(estimator: Estimator, pixels: Tensor, crop: Crop, size: float) -> Attention:
    """Run the model on normalised `pixels` of shape (1, 3, height, width). The result's crop is blank.

    `size` is the square root of the area of the person's box, in the picture's pixels.
    """
    model = estimator.model
    extracted = inspection.extract_attention(model.network, pixels, size * crop.zoom)
    return Attention(
        model=model.identity,
        keypoints=model.network.skeleton.names,
        weights=extracted.weights,
        grid=extracted.grid,
        heatmaps=extracted.heatmaps,
        places=crop.to_picture(extracted.points),
        crop=np.zeros((*crop.size[::-1], 3), np.uint8),
        crop_to_picture=np.asarray(cv2.invertAffineTransform(crop.matrix)),
        heatmap_to_crop=extracted.heatmap_to_crop,
    )


def extract_positions(estimator: Estimator) -> Positions:
    """Return the K-RoPE position encodings of an HTPE transformer."""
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
