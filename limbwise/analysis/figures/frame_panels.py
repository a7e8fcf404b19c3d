"""Draw the "plate" figure: chosen video frames, with their masks and skeletons. Sizes are in inches unless said."""

import math
from collections.abc import Mapping, Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from limbwise.analysis.attention.figure_data import PROSTHESIS_PART, WIDTHS, FigureSettings, FramePanel
from limbwise.analysis.figures.markers import make_marker, to_hex
from limbwise.analysis.figures.page_layout import LINE, PageLayout, Rect, set_panel_title, truncate_to_width
from limbwise.core import colours
from limbwise.core.skeleton_style import style_bones, style_point

_GAP = 0.04
_MIN_PANEL_SIDE = 0.95
_MAX_PANEL_HEIGHT = 2.6
_MASK_OPACITY = 0.22
_DARK = "0.15"
_KEY_COLUMNS_WHEN_NARROW = 3
_KEY_EXAMPLES = {
    "Left": "left_knee",
    "Right": "right_knee",
    "Limb end": "below_left_knee_end",
    "On a prosthesis": "left_device_ankle",
}

# In points.
_MARKER_SIZE = 3
_BONE_WIDTH = 0.9
_BONE_SHADOW = 0.6
_OUTLINE_WIDTH = 0.4


def draw_panels_figure(panels: Sequence[FramePanel], settings: FigureSettings) -> Figure:
    """Draw the frames in a grid, with a key under it."""
    page = PageLayout(WIDTHS[settings.width])
    aspect = max(panel.picture.shape[0] / panel.picture.shape[1] for panel in panels)
    max_columns = max(int(page.width / (_MIN_PANEL_SIDE * max(1, 1 / aspect))), 1)
    rows = math.ceil(len(panels) / max_columns)
    columns = math.ceil(len(panels) / rows)
    width = min((page.width - _GAP) / columns - _GAP, _MAX_PANEL_HEIGHT / aspect)
    pitch = width * aspect + LINE + _GAP
    left = (page.width - columns * (width + _GAP) + _GAP) / 2
    for index, panel in enumerate(panels):
        row, column = divmod(index, columns)
        rect = Rect(left + column * (width + _GAP), LINE + _GAP + row * pitch, width, width * aspect)
        set_panel_title(draw_frame_panel(page, panel, rect), truncate_to_width(panel.caption, rect.width))
    key = _make_key(panels)
    key_columns = max(len(key), 1) if settings.is_wide else _KEY_COLUMNS_WHEN_NARROW
    page.figure.legend(
        handles=key, loc="lower center", ncols=key_columns, handletextpad=0, columnspacing=0.8, borderaxespad=0
    )
    key_height = LINE * (0.8 + 1.15 * math.ceil(len(key) / key_columns))
    return page.finish(rows * pitch + key_height)


def draw_frame_panel(page: PageLayout, panel: FramePanel, rect: Rect) -> Axes:
    """Draw one frame, without its caption."""
    masks = {part: panel.parts == part for part in np.unique(panel.parts).tolist() if part}
    tinted = panel.picture.astype(float)
    for part, mask in masks.items():
        colour = colours.DEVICE if part == PROSTHESIS_PART else colours.person_colour(part)
        tinted[mask] += _MASK_OPACITY * (colour - tinted[mask])
    axes = page.add_picture(tinted.astype(np.uint8), rect)
    axes.set_autoscale_on(b=False)
    for part, mask in masks.items():
        outline = to_hex(colours.DEVICE) if part == PROSTHESIS_PART else "w"
        axes.contour(mask, [0.5], colors=[outline], linewidths=_OUTLINE_WIDTH)
    for points in panel.people:
        _draw_skeleton(axes, points)
    return axes


def _draw_skeleton(axes: Axes, points: Mapping[str, tuple[float, float, bool]]) -> None:
    bones = style_bones(points)
    lines = [(points[bone.first][:2], points[bone.second][:2]) for bone in bones]
    widths = np.array([_BONE_WIDTH * bone.scale for bone in bones])
    axes.add_collection(LineCollection(lines, colors="k", linewidths=widths + _BONE_SHADOW, alpha=0.5))
    axes.add_collection(LineCollection(lines, colors=[to_hex(bone.colour) for bone in bones], linewidths=widths))
    for name, (x, y, is_label) in points.items():
        style = style_point(name)
        colour = to_hex(style.colour)
        size = _MARKER_SIZE * style.scale
        if is_label:
            axes.add_line(make_marker(name, (x, y), fill=colour, edge=_DARK, edge_width=_OUTLINE_WIDTH, size=size))
        else:
            axes.add_line(make_marker(name, (x, y), fill=_DARK, edge=colour, edge_width=size / 4, size=size))


def _make_key(panels: Sequence[FramePanel]) -> list[Line2D]:
    """Return an entry for each kind of marker that the panels show."""
    people = [points for panel in panels for points in panel.people]
    shown = {style_point(name).colour for points in people for name in points}
    key = []
    for title, example in _KEY_EXAMPLES.items():
        colour = style_point(example).colour
        if colour in shown:
            key.append(make_marker(example, fill=to_hex(colour), edge=_DARK, edge_width=_OUTLINE_WIDTH, label=title))
    if not all(is_label for points in people for _, _, is_label in points.values()):
        key.append(make_marker("nose", fill=_DARK, edge="0.7", edge_width=1, label="Proposed"))
    return key
