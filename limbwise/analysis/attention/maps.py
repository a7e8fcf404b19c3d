"""The attention weights and heatmaps of one forward pass, and where they lie in the picture.

`Attention` is public, as `limbwise.attention.Attention`, and its fields name the arrays of a figure's .npz.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from limbwise.analysis.attention.selection import MEAN, HeadChoice, head_index, keypoint_index, layer_index
from limbwise.arrays import Floats, Image
from limbwise.errors import LimbwiseError

_CELL_CORNERS = ((-0.5, -0.5), (0.5, -0.5), (0.5, 0.5), (-0.5, 0.5))


@dataclass(frozen=True, eq=False)
class Attention:
    """What a model attended to for one person.

    Tokens are the keypoints, and then the patches row by row. Each `a_to_b` is a 2 x 3 affine matrix, which takes
    (x, y) in one grid to the other. Whole numbers are the centres of pixels or cells.
    """

    model: str
    """The model's name, "@", and the start of its file's SHA-256."""
    keypoints: tuple[str, ...]
    weights: Floats
    """Layers x heads x attending token x attended token. It is empty for a model with no keypoint tokens."""
    grid: tuple[int, int]
    """The rows and columns of patches."""
    heatmaps: Floats
    """Keypoints x rows x columns, each scaled to a peak of 1."""
    places: Floats
    """Keypoints x 2: where the model put each keypoint, in the picture's pixels."""
    crop: Image
    """What the model was shown."""
    crop_to_picture: Floats
    heatmap_to_crop: Floats
    caption: str = ""

    @property
    def name(self) -> str:
        """The model's name, without its hash."""
        return self.model.rpartition("@")[0]

    @property
    def layers(self) -> int:
        """The number of layers."""
        return len(self.weights)

    @property
    def heads(self) -> int:
        """The number of heads in each layer."""
        return int(self.weights.shape[1])

    @property
    def tokens(self) -> int:
        """The number of tokens: keypoints and patches together."""
        return int(self.weights.shape[-1])

    @property
    def patch_to_crop(self) -> Floats:
        """From a patch's column and row to the crop's pixels."""
        return grid_to_pixels(self.grid, self.crop.shape[:2])

    @property
    def patch_to_picture(self) -> Floats:
        """From a patch's column and row to the picture's pixels."""
        return compose_affine(self.patch_to_crop, self.crop_to_picture)

    @property
    def heatmap_to_picture(self) -> Floats:
        """From a heatmap's column and row to the picture's pixels."""
        return compose_affine(self.heatmap_to_crop, self.crop_to_picture)

    @cached_property
    def mixes(self) -> Floats:
        """Layers x 2 x tokens x tokens: the mean of the heads, and the attention rollout up to that layer.

        Rollout multiplies the layers' means together. Each token keeps half of itself, for the residual connection.
        """
        mixes = np.empty((self.layers, 2, self.tokens, self.tokens), self.weights.dtype)
        rollout = None
        for layer, heads in enumerate(self.weights):
            mean = heads.mean(0, dtype=np.float32)
            with_residual = (mean + np.eye(self.tokens, dtype=np.float32)) / 2
            rollout = with_residual if rollout is None else with_residual @ rollout
            mixes[layer] = mean, rollout
        return mixes

    def matrix(self, layer: int | None = None, head: HeadChoice = MEAN) -> Floats:
        """Return tokens x tokens. Each row sums to 1. Layers and heads count from 1, and None is the last layer."""
        if not self.layers:
            raise LimbwiseError(no_tokens_message(self.name))
        layer_row = layer_index(layer, self.layers, self.name)
        head_row = head_index(head, self.heads, self.name)
        if head_row < self.heads:
            return np.asarray(self.weights[layer_row, head_row])
        return np.asarray(self.mixes[layer_row, head_row - self.heads])

    def patches(self, keypoint: str, layer: int | None = None, head: HeadChoice = MEAN) -> Floats:
        """Return rows x columns: a keypoint's attention on the patches. The rest of it is on the keypoints."""
        row = self.matrix(layer, head)[keypoint_index(keypoint, self.keypoints)]
        return np.asarray(row[len(self.keypoints) :].reshape(self.grid), np.float32)

    def heatmap(self, keypoint: str) -> Floats:
        """Return rows x columns: a keypoint's output, scaled to a peak of 1."""
        return np.asarray(self.heatmaps[keypoint_index(keypoint, self.keypoints)])

    def corners(self, row: int, column: int) -> Floats:
        """Return 4 x 2: a patch's corners, in the picture's pixels."""
        return apply_affine(np.add(_CELL_CORNERS, (column, row)), self.patch_to_picture)


def no_tokens_message(model: str) -> str:
    """Return what to tell someone who asks for the attention of a model such as ViTPose."""
    return f"{model} has no keypoint tokens, so it has no attention for a keypoint. It has only its heatmaps to show."


def grid_to_pixels(cells: tuple[int, ...], pixels: tuple[int, ...]) -> Floats:
    """Return the 2 x 3 matrix from a grid of (rows, columns) to the (height, width) pixels that it covers evenly."""
    cell_height, cell_width = np.divide(pixels, np.maximum(cells, 1))
    return np.array([[cell_width, 0, (cell_width - 1) / 2], [0, cell_height, (cell_height - 1) / 2]])


def compose_affine(first: Floats, second: Floats) -> Floats:
    """Return the 2 x 3 matrix that applies `first` and then `second`."""
    return np.asarray(second @ np.vstack([first, (0, 0, 1)]))


def apply_affine(points: Floats, matrix: Floats) -> Floats:
    """Transform points (... x 2) by a 2 x 3 matrix."""
    return np.asarray(points @ matrix[:, :2].T + matrix[:, 2])
