"""A model's learned position encodings: K-RoPE for the keypoints, and LHPPE for the patches.

None of this depends on the picture. `Positions` is public, as `limbwise.attention.Positions`.
"""

import itertools
from dataclasses import dataclass

import numpy as np

from limbwise.analysis.attention.selection import MEAN, HeadChoice, head_index, layer_index
from limbwise.arrays import Floats
from limbwise.core.skeleton import bones_to_draw, mirror_name


@dataclass(frozen=True, eq=False)
class Positions:
    """How a model tells its tokens where they are. In the methods, layers and heads count from 1."""

    model: str
    """The model's name, "@", and the start of its file's SHA-256."""
    keypoints: tuple[str, ...]
    coordinates: Floats
    """Keypoints x 2: each keypoint's place on the body."""
    angles: Floats
    """K-RoPE's rotations: layers x heads x keypoints x pairs of channels, in radians from 0 to 2π."""
    absolute: Floats
    """LHPPE's λ for each layer: the weight with which the sine table is added to the patches."""
    rotary: Floats
    """LHPPE's rho for each layer: the weight of the rotated patches."""
    frequencies: Floats
    """Layers x heads x pairs x 2: the radians by which a patch is rotated, for each column and for each row."""

    @property
    def name(self) -> str:
        """The model's name, without its hash."""
        return self.model.rpartition("@")[0]

    def select_angles(self, layer: int | None = None, head: HeadChoice = 1) -> Floats:
        """Return keypoints x pairs, in radians. For the mean, every head's pairs stand side by side."""
        return self._select(self.angles, layer, head, pair_axis=1)

    def select_frequencies(self, layer: int | None = None, head: HeadChoice = MEAN) -> Floats:
        """Return pairs x 2. For the mean, every head's pairs follow each other."""
        return self._select(self.frequencies, layer, head, pair_axis=0)

    def alignment(self, layer: int | None = None, head: HeadChoice = MEAN) -> Floats:
        """Return keypoints x keypoints: the mean of cos(θa - θb), which is 1 where the rotation changes nothing."""
        angles = self.select_angles(layer, head)
        return np.asarray(np.cos(angles[:, None] - angles).mean(-1))

    def alignment_by_layer(self, head: HeadChoice = MEAN) -> dict[str, Floats]:
        """Return the mean alignment in each layer, for three kinds of pair of keypoints."""
        matrices = np.array([self.alignment(layer + 1, head) for layer in range(len(self.angles))])
        return {
            kind: np.mean([matrices[:, first, second] for first, second in pairs], 0)
            for kind, pairs in self._group_pairs().items()
        }

    def _select(self, values: Floats, layer: int | None, head: HeadChoice, pair_axis: int) -> Floats:
        heads = values[layer_index(layer, len(self.angles), self.name)]
        row = head_index(head, len(heads), self.name, [MEAN])
        return np.asarray(heads[row] if row < len(heads) else np.concatenate(heads, pair_axis))

    def _group_pairs(self) -> dict[str, set[tuple[int, int]]]:
        """Return every pair of keypoints' rows once, the lower row first, under the title of its kind."""
        rows = {name: row for row, name in enumerate(self.keypoints)}
        mirrored = {
            (row, rows[mirror_name(name)]) for name, row in rows.items() if row < rows.get(mirror_name(name), 0)
        }
        ends_of_bones = [(rows[first], rows[second]) for first, second in bones_to_draw(rows)]
        bones = {(min(pair), max(pair)) for pair in ends_of_bones} - mirrored
        others = set(itertools.combinations(rows.values(), 2)) - mirrored - bones
        return {"Joined by a bone": bones, "Left and right": mirrored, "Other pairs": others}
