"""`EncodingForm`, the switches of an HTPE transformer's position encodings, and the paper's ablations of them."""

from dataclasses import dataclass
from typing import Any, Literal


@dataclass(frozen=True)
class EncodingForm:
    """Which position encodings a transformer uses. The defaults are the paper's equations."""

    released: bool = False
    """As the authors' code has it: their body coordinates, a running product of λ, no rho, and their patch order."""
    keypoints: Literal["rotary", "additive", "none"] = "rotary"
    """How the keypoint tokens are given their body coordinates. Rotary is K-RoPE."""
    coordinates: bool = True
    """Whether the keypoints' body coordinates differ. If not, all are 1."""
    scale: bool = True
    """Whether ξ is learned."""
    shift: bool = True
    """Whether β is learned."""
    patch_rotation: bool = True
    """Whether the patches have P-RoPE."""
    layer_weights: bool = True
    """Whether λ and rho are learned."""
    learned_frequencies: bool = True
    """Whether P-RoPE's frequencies are learned."""
    other: Literal["sine", "relative-bias", "rope", "irpe"] | None = None
    """A common position encoding on all tokens, in place of HTPE's."""


_PLAIN_PATCHES = {"patch_rotation": False, "layer_weights": False}
_BASELINE = {"keypoints": "none", **_PLAIN_PATCHES}
ABLATIONS: dict[str, dict[str, Any]] = {
    "no-rotation": _BASELINE,
    "sakpe-only": _PLAIN_PATCHES,
    "lhppe-only": {"keypoints": "none"},
    "no-coordinates": {"coordinates": False},
    "no-scale-or-shift": {"scale": False, "shift": False},
    "no-shift": {"shift": False},
    "additive": {"keypoints": "additive"},
    "no-patch-rotation": {"patch_rotation": False},
    "no-layer-weights": {"layer_weights": False},
    "fixed-frequencies": {"learned_frequencies": False},
    **{other: {**_BASELINE, "other": other} for other in ("sine", "relative-bias", "rope", "irpe")},
}
"""The rows of the paper's ablation tables, as changes to a form."""
