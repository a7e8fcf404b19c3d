"""All that a figure is made from. Saved as .npz, it makes the same figure again without the model or the video."""

import json
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field, fields
from pathlib import Path
from typing import IO, Any

import numpy as np

from limbwise import __version__
from limbwise.analysis.attention.maps import Attention
from limbwise.analysis.attention.positions import Positions
from limbwise.analysis.attention.selection import HeadChoice
from limbwise.analysis.gait.pose_3d import Pose3D
from limbwise.arrays import Image
from limbwise.core.skeleton_3d import TemporalAttention
from limbwise.errors import LimbwiseError
from limbwise.io.safe_read import open_arrays, parse_errors

FORMAT = 1
FIGURES = ("layers", "matrix", "krope", "plate", "poses3d", "lifter")
WIDTHS = {"one": 3.5, "two": 7.16}
"""In inches: one or two columns of an IEEE paper."""


@dataclass(frozen=True)
class FigureSettings:
    figure: str = "layers"
    keypoints: tuple[str, ...] = ("left_shoulder", "left_knee")
    layer: int | None = None
    """None is all of them where a figure can show that, and else the last."""
    head: HeadChoice | None = None
    width: str = "two"
    top: float | None = None
    """The top of the colour scale, if not the highest value."""


@dataclass(frozen=True, eq=False)
class FramePanel:
    """A part of a frame, with its people."""

    picture: Image
    parts: Image
    """For each pixel: 0, a person's number from 1, or 255 on a prosthesis."""
    people: list[dict[str, tuple[float, float, bool]]]
    """For each: where their points are in this picture, and whether each is a label."""
    caption: str = ""


@dataclass(frozen=True)
class FigureData:
    settings: FigureSettings
    attentions: Sequence[Attention] = ()
    """For each picture, one for each model."""
    positions: Sequence[Positions] = ()
    plates: Sequence[FramePanel] = ()
    source: dict[str, Any] = field(default_factory=dict)
    """The inputs' names, frames and boxes."""
    solids: Sequence[Pose3D] = ()
    times: Sequence[TemporalAttention] = ()

    def save(self, file: IO[bytes]) -> None:
        arrays: dict[str, Any] = {}
        record = {"format": FORMAT, "limbwise": __version__, "settings": asdict(self.settings), "source": self.source}
        for kind in _KINDS:
            record[kind] = entries = list[dict[str, Any]]()
            for number, item in enumerate(getattr(self, kind)):
                values = {one.name: getattr(item, one.name) for one in fields(item)}
                arrays |= {f"{kind}/{number}/{name}": v for name, v in values.items() if isinstance(v, np.ndarray)}
                entries.append({name: v for name, v in values.items() if not isinstance(v, np.ndarray)})
        np.savez_compressed(file, record=json.dumps(record), **arrays)


_KINDS: dict[str, type] = {
    "attentions": Attention,
    "positions": Positions,
    "plates": FramePanel,
    "solids": Pose3D,
    "times": TemporalAttention,
}


def read_figure_data(path: Path) -> FigureData:
    with open_arrays(path) as saved, parse_errors(path, "the numbers of a figure"):
        if (record := json.loads(str(saved["record"])))["format"] > FORMAT:
            raise LimbwiseError(f"{path}: was written by a newer Limbwise. Upgrade to use it.")
        items: dict[str, Any] = {
            kind: [_item(make, entry, saved, f"{kind}/{number}/") for number, entry in enumerate(record.get(kind, ()))]
            for kind, make in _KINDS.items()
        }
        return FigureData(
            _item(FigureSettings, record["settings"], saved, "settings/"), **items, source=record["source"]
        )


def _item(make: type, entry: dict[str, Any], saved: Any, prefix: str) -> Any:
    arrays = {name.removeprefix(prefix): saved[name] for name in saved.files if name.startswith(prefix)}
    return make(**{name: tuple(v) if name in ("keypoints", "grid") else v for name, v in entry.items()}, **arrays)
