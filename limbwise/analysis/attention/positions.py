"""What a model has learned of where its tokens are. None of it depends on the picture."""

import itertools
from dataclasses import dataclass

import numpy as np

from limbwise.analysis.attention.selection import MEAN, HeadChoice, head_index, layer_index
from limbwise.arrays import Floats
from limbwise.core.skeleton import bones_to_draw, mirror_name


@dataclass(frozen=True, eq=False)
class Positions:
    model: str
    keypoints: tuple[str, ...]
    coordinates: Floats
    """Keypoints x 2: each one's place on the body."""
    angles: Floats
    """K-RoPE: layers x heads x keypoints x pairs of channels, in radians from 0 to 2π."""
    absolute: Floats
    """LHPPE: for each layer, the weight with which the sine table is added."""
    rotary: Floats
    """And that of the turned patches."""
    frequencies: Floats
    """Layers x heads x pairs x 2: a patch's angle for each column and each row."""

    @property
    def name(self) -> str:
        return self.model.rpartition("@")[0]

    def turns(self, layer: int | None = None, head: HeadChoice = 1) -> Floats:
        """Return keypoints x pairs. The mean has every head's pairs, side by side."""
        heads = self.angles[layer_index(layer, len(self.angles), self.name)]
        row = head_index(head, len(heads), self.name, [MEAN])
        return np.asarray(heads[row] if row < len(heads) else np.concatenate(heads, 1))

    def alignment(self, layer: int | None = None, head: HeadChoice = MEAN) -> Floats:
        """Return keypoints x keypoints: the mean of cos(θa - θb), which is 1 where the turn changes nothing."""
        turns = self.turns(layer, head)
        return np.asarray(np.cos(turns[:, None] - turns).mean(-1))

    def through_layers(self, head: HeadChoice = MEAN) -> dict[str, Floats]:
        """Return the mean alignment in each layer, of three kinds of pair."""
        rows = {name: row for row, name in enumerate(self.keypoints)}
        sides = {(row, rows[mirror_name(name)]) for name, row in rows.items() if row < rows.get(mirror_name(name), 0)}
        bones = {(min(pair), max(pair)) for a, b in bones_to_draw(rows) for pair in [(rows[a], rows[b])]} - sides
        others = set(itertools.combinations(rows.values(), 2)) - sides - bones
        matrices = np.array([self.alignment(layer + 1, head) for layer in range(len(self.angles))])
        kinds = {"Joined by a bone": bones, "Left and right": sides, "Other pairs": others}
        return {kind: np.mean([matrices[:, a, b] for a, b in pairs], 0) for kind, pairs in kinds.items()}

    def patch_frequencies(self, layer: int | None = None, head: HeadChoice = MEAN) -> Floats:
        heads = self.frequencies[layer_index(layer, len(self.angles), self.name)]
        row = head_index(head, len(heads), self.name, [MEAN])
        return np.asarray(heads[row] if row < len(heads) else np.concatenate(heads))
