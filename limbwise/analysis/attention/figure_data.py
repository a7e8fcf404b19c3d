"""Everything that a figure is drawn from. Saved as .npz, it draws the figure again without the model or the video.

The fields of these dataclasses, and of those that they hold, are the file's keys. They cannot be renamed.
"""

import json
import math
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field, fields
from pathlib import Path
from typing import IO, Any

import msgspec
import numpy as np

from limbwise import __version__
from limbwise.analysis.attention.array_shapes import Shape, check_shapes
from limbwise.analysis.attention.colour_scale import LOG_SCALE_FLOOR
from limbwise.analysis.attention.maps import Attention
from limbwise.analysis.attention.positions import Positions
from limbwise.analysis.attention.selection import HeadChoice
from limbwise.analysis.gait.pose_3d import Pose3D
from limbwise.arrays import Image
from limbwise.core.skeleton_3d import PART_SLOTS, TemporalAttention
from limbwise.errors import LimbwiseError
from limbwise.io.safe_read import InvalidDataError, convert, open_arrays, parse_errors, parse_json

FORMAT = 1
FIGURES = ("layers", "matrix", "krope", "plate", "poses3d", "lifter")
WIDTHS = {"one": 3.5, "two": 7.16}
"""In inches: one or two columns of an IEEE paper."""
PROSTHESIS_PART = 255
"""The value of `FramePanel.parts` on a prosthesis."""


@dataclass(frozen=True)
class FigureSettings:
    """Which figure to draw, and of what."""

    figure: str = "layers"
    """One of `FIGURES`."""
    keypoints: tuple[str, ...] = ("left_shoulder", "left_knee")
    layer: int | None = None
    """None is all the layers where a figure can show that, and otherwise the last."""
    head: HeadChoice | None = None
    width: str = "two"
    """A key of `WIDTHS`."""
    top: float | None = None
    """The top of the colour scale, in multiples of even attention. None is the highest value shown."""

    @property
    def is_wide(self) -> bool:
        """Whether the figure spans both columns of a page."""
        return self.width == "two"


@dataclass(frozen=True, eq=False)
class FramePanel:
    """A part of a video frame, with the masks and keypoints of the people in it."""

    picture: Image
    parts: Image
    """Height x width: 0 on the background, a person's number from 1, or `PROSTHESIS_PART`."""
    people: list[dict[str, tuple[float, float, bool]]]
    """For each person and keypoint: x and y in this picture, and whether it is a label."""
    caption: str = ""


@dataclass(frozen=True)
class FigureData:
    """A figure's settings, and the arrays that it shows. Each kind of figure needs only one of the lists."""

    settings: FigureSettings
    attentions: Sequence[Attention] = ()
    """For each picture in turn, one for each model."""
    positions: Sequence[Positions] = ()
    plates: Sequence[FramePanel] = ()
    source: dict[str, Any] = field(default_factory=dict)
    """The inputs' names, frames and boxes."""
    solids: Sequence[Pose3D] = ()
    times: Sequence[TemporalAttention] = ()

    def save(self, file: IO[bytes]) -> None:
        """Write an .npz. Arrays are named such as "attentions/0/weights", and all else is JSON in "record"."""
        arrays: dict[str, Any] = {}
        record = {"format": FORMAT, "limbwise": __version__, "settings": asdict(self.settings), "source": self.source}
        for kind in _ITEM_TYPES:
            entries = []
            for number, item in enumerate(getattr(self, kind)):
                entry = {}
                for item_field in fields(item):
                    value = getattr(item, item_field.name)
                    if isinstance(value, np.ndarray):
                        arrays[f"{kind}/{number}/{item_field.name}"] = value
                    else:
                        entry[item_field.name] = value
                entries.append(entry)
            record[kind] = entries
        np.savez_compressed(file, record=json.dumps(record), **arrays)


_ITEM_TYPES: dict[str, type] = {
    "attentions": Attention,
    "positions": Positions,
    "plates": FramePanel,
    "solids": Pose3D,
    "times": TemporalAttention,
}
"""The lists of a `FigureData`, and what each holds."""

_SHAPES: dict[type, dict[str, Shape]] = {
    Attention: {
        "weights": ("layers", "heads", "tokens", "tokens"),
        "heatmaps": ("keypoints", "rows", "columns"),
        "places": ("keypoints", 2),
        "crop": ("height", "width", 3),
        "crop_to_picture": (2, 3),
        "heatmap_to_crop": (2, 3),
    },
    Positions: {
        "coordinates": ("keypoints", 2),
        "angles": ("layers", "heads", "keypoints", "pairs"),
        "absolute": ("layers",),
        "rotary": ("layers",),
        "frequencies": ("layers", "heads", "patch pairs", 2),
    },
    FramePanel: {"picture": ("height", "width", 3), "parts": ("height", "width")},
    TemporalAttention: {
        "weights": ("layers", "tokens", "tokens"),
        "edges": ("frames", len(PART_SLOTS), len(PART_SLOTS)),
    },
}


class _Version(msgspec.Struct):
    format: int


class _Record(msgspec.Struct):
    settings: FigureSettings
    source: dict[str, Any]


def read_figure_data(path: Path) -> FigureData:
    """Read what `FigureData.save` wrote. A file whose values have the wrong types or shapes is refused."""
    with open_arrays(path) as saved, parse_errors(path, "the numbers of a figure") as cursor:
        data = parse_json(str(saved["record"]).encode(errors="replace"), path)
        if convert(data, _Version).format > FORMAT:
            raise LimbwiseError(f"{path}: was written by a newer Limbwise. Upgrade to use it.")
        record = convert(data, _Record)
        if record.settings.top is not None and not LOG_SCALE_FLOOR < record.settings.top < np.inf:
            raise InvalidDataError(f"the top of its colour scale is {record.settings.top}")
        lists: dict[str, Any] = {}
        for kind, item_type in _ITEM_TYPES.items():
            cursor.place = kind
            lists[kind] = []
            for number, entry in enumerate(convert(data.get(kind, []), list[dict[str, Any]])):
                cursor.place = f"{kind}/{number}"
                arrays = {name: saved[f"{kind}/{number}/{name}"] for name in _SHAPES.get(item_type, ())}
                item: Any = convert(entry | arrays, item_type)
                _check_item(item)
                lists[kind].append(item)
        return FigureData(record.settings, **lists, source=record.source)


def _check_item(item: object) -> None:
    """Raise `InvalidDataError` if its fields, whose types are right, do not fit together."""
    lengths = {}
    if isinstance(item, Attention | Positions):
        lengths["keypoints"] = len(item.keypoints)
    if isinstance(item, Attention):
        lengths["tokens"] = len(item.keypoints) + math.prod(item.grid)
        if not item.weights.size:  # The model has no keypoint tokens.
            lengths |= {"layers": 0, "heads": 0, "tokens": 0}
        if item.crop.dtype != np.uint8 or min(item.grid) < 0:
            raise InvalidDataError("its crop is not made of bytes, or its grid is negative")
    if isinstance(item, Pose3D) and any(len(point) != 3 for point in item.points.values()):
        raise InvalidDataError("one of its points does not have x, y and z")
    if isinstance(item, TemporalAttention) and not item.rate > 0:
        raise InvalidDataError("its rate is not above 0")
    check_shapes(item, _SHAPES.get(type(item), {}), lengths)
