"""All that one forward pass attended to."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from limbwise.analysis.attention.selection import MEAN, HeadChoice, head_index, keypoint_index, layer_index
from limbwise.arrays import Floats, Image
from limbwise.errors import LimbwiseError


@dataclass(frozen=True, eq=False)
class Attention:
    """Tokens are the keypoints, and then the patches row by row. Each map is 2 x 3, between pixel or cell centres."""

    model: str
    """Its name, and the start of its file's SHA-256."""
    keypoints: tuple[str, ...]
    weights: Floats
    """Layers x heads x attending token x attended token. It is empty for a model with no keypoint tokens."""
    grid: tuple[int, int]
    heatmaps: Floats
    """Keypoints x rows x columns, each scaled to a peak of 1."""
    places: Floats
    """Where the model put each keypoint, in the picture."""
    crop: Image
    crop_to_picture: Floats
    heatmap_to_crop: Floats
    caption: str = ""

    @property
    def name(self) -> str:
        return self.model.rpartition("@")[0]

    @property
    def layers(self) -> int:
        return len(self.weights)

    @property
    def heads(self) -> int:
        return int(self.weights.shape[1])

    @property
    def tokens(self) -> int:
        return int(self.weights.shape[-1])

    @property
    def patch_to_crop(self) -> Floats:
        return grid_to_pixels(self.grid, self.crop.shape[:2])

    @property
    def patch_to_picture(self) -> Floats:
        return compose_affine(self.patch_to_crop, self.crop_to_picture)

    @property
    def heatmap_to_picture(self) -> Floats:
        return compose_affine(self.heatmap_to_crop, self.crop_to_picture)

    @cached_property
    def mixes(self) -> Floats:
        """For each layer: the heads' mean, and the rollout up to it, in which a token keeps half of itself."""
        result, rolled = np.empty((self.layers, 2, self.tokens, self.tokens), self.weights.dtype), None
        for layer, heads in enumerate(self.weights):
            step = ((mean := heads.mean(0, dtype=np.float32)) + np.eye(self.tokens, dtype=np.float32)) / 2
            result[layer] = mean, (rolled := step if rolled is None else step @ rolled)
        return result

    def matrix(self, layer: int | None = None, head: HeadChoice = MEAN) -> Floats:
        """Return tokens x tokens. Each row sums to 1."""
        if not self.layers:
            raise LimbwiseError(no_tokens_message(self.name))
        depth, row = layer_index(layer, self.layers, self.name), head_index(head, self.heads, self.name)
        return np.asarray(self.weights[depth, row] if row < self.heads else self.mixes[depth, row - self.heads])

    def patches(self, keypoint: str, layer: int | None = None, head: HeadChoice = MEAN) -> Floats:
        """Return a keypoint's attention on the grid. The rest of its row is on the keypoints."""
        row = self.matrix(layer, head)[keypoint_index(keypoint, self.keypoints)]
        return np.asarray(row[len(self.keypoints) :].reshape(self.grid), np.float32)

    def heatmap(self, keypoint: str) -> Floats:
        return np.asarray(self.heatmaps[keypoint_index(keypoint, self.keypoints)])

    def corners(self, row: int, column: int) -> Floats:
        """Return a patch's four corners in the picture."""
        return apply_affine(
            np.add([(-0.5, -0.5), (0.5, -0.5), (0.5, 0.5), (-0.5, 0.5)], (column, row)), self.patch_to_picture
        )


def no_tokens_message(model: str) -> str:
    return f"{model} has no keypoint tokens, so it has no attention for a keypoint. It has only its heatmaps to show."


def grid_to_pixels(cells: tuple[int, ...], pixels: tuple[int, ...]) -> Floats:
    """Return the map from rows and columns of cells to the height and width of pixels that they cover evenly."""
    down, across = np.divide(pixels, np.maximum(cells, 1))
    return np.array([[across, 0, (across - 1) / 2], [0, down, (down - 1) / 2]])


def compose_affine(first: Floats, second: Floats) -> Floats:
    return np.asarray(second @ np.vstack([first, (0, 0, 1)]))


def apply_affine(places: Floats, matrix: Floats) -> Floats:
    return np.asarray(places @ matrix[:, :2].T + matrix[:, 2])
