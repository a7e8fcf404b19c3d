"""Draw the "poses3d" figure: each 3D pose from the person's right, obliquely, and from their front."""

import math
from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from limbwise.analysis.attention.figure_data import WIDTHS, FigureSettings
from limbwise.analysis.figures.markers import KEY_MARKER_SIZE, choose_paper_colour, make_marker
from limbwise.analysis.figures.page_layout import LINE, PageLayout, Rect, set_panel_title, truncate_to_width
from limbwise.analysis.gait.pose_3d import Pose3D
from limbwise.core.skeleton_style import MarkerShape, style_point

_VIEWS = {"Side": (0, 0), "Oblique": (50, 15), "Front": (90, 0)}
"""Each view's azimuth and elevation, in degrees."""
_MAX_PANEL_INCHES = 1.15
_PANEL_ASPECT = 1.3
_MAX_POSES_ACROSS = {"one": 4, "two": 8}
_TITLE_INCHES = 1.4 * LINE
_METRES_BELOW_PELVIS = 1.2
_METRES_ABOVE_PELVIS = 1
_JOINT_MARKER_SIZE = 2.2
_SPECIAL_MARKER_SIZE = 3.2
"""In points, for limb ends and points on a prosthesis."""
_RIGHT_SIDE_DASHES = (4, 0.7)
"""So that the sides can be told apart without colour."""


def draw_poses_3d_figure(poses: Sequence[Pose3D], settings: FigureSettings) -> Figure:
    """Draw a column of views for each pose. A lone pose's views stand side by side instead."""
    page = PageLayout(WIDTHS[settings.width])
    if len(poses) == 1:
        bottom = _draw_lone_pose(page, poses[0])
    else:
        bottom = _draw_pose_columns(page, poses, _MAX_POSES_ACROSS[settings.width])
    page.figure.legend(
        handles=_make_key(poses), loc="lower center", ncols=5, handletextpad=0, columnspacing=0.5, borderaxespad=0
    )
    return page.finish(bottom + 1.8 * LINE)


def draw_pose_3d(axes: Axes, pose: Pose3D, azimuth: float, elevation: float, aspect: float) -> None:
    """Draw a pose over a floor of half-metre squares. `aspect` is the axes' height over their width."""
    for line in pose.project_floor(azimuth, elevation):
        axes.plot(*line.T, color="0.82", linewidth=0.5)
    points = pose.project(azimuth, elevation)
    furthest_first = sorted(pose.bones, key=lambda bone: points[bone[0]][2] + points[bone[1]][2])
    for first, second in furthest_first:
        x, y, _ = np.array([points[first], points[second]]).T
        dashes = _RIGHT_SIDE_DASHES if "right" in second else ()
        axes.plot(x, y, color=choose_paper_colour(second), linewidth=1.3, dashes=dashes)
    for name, point in points.items():
        size = _JOINT_MARKER_SIZE if style_point(name).shape is MarkerShape.CIRCLE else _SPECIAL_MARKER_SIZE
        axes.add_line(_make_joint_marker(name, point.tolist(), size=size, is_guessed=name in pose.guessed))
    half_width = (_METRES_BELOW_PELVIS + _METRES_ABOVE_PELVIS) / 2 / aspect
    axes.set(xlim=(-half_width, half_width), ylim=(-_METRES_BELOW_PELVIS, _METRES_ABOVE_PELVIS))
    axes.set_axis_off()


def _fit_columns(page: PageLayout, columns: int) -> tuple[float, float]:
    """Return the left edge of the first column and each one's width, in inches."""
    width = min((page.width - 2 * LINE) / columns, _MAX_PANEL_INCHES)
    return (page.width - columns * width) / 2 + LINE / 2, width


def _draw_lone_pose(page: PageLayout, pose: Pose3D) -> float:
    """Return where the panels end."""
    left, width = _fit_columns(page, len(_VIEWS))
    for column, (title, view) in enumerate(_VIEWS.items()):
        axes = page.add_axes(Rect(left + column * width, _TITLE_INCHES, width, width * _PANEL_ASPECT))
        draw_pose_3d(axes, pose.facing_right(), *view, _PANEL_ASPECT)
        set_panel_title(axes, title)
    return _TITLE_INCHES + width * _PANEL_ASPECT


def _draw_pose_columns(page: PageLayout, poses: Sequence[Pose3D], max_across: int) -> float:
    """Wrap the poses onto bands of equal length, and return where the last band ends."""
    columns = math.ceil(len(poses) / math.ceil(len(poses) / max_across))
    left, width = _fit_columns(page, columns)
    height = width * _PANEL_ASPECT
    band_height = len(_VIEWS) * height + _TITLE_INCHES
    for index, pose in enumerate(poses):
        band, column = divmod(index, columns)
        for row, (title, view) in enumerate(_VIEWS.items()):
            top = _TITLE_INCHES + band * band_height + row * height
            axes = page.add_axes(Rect(left + column * width, top, width, height))
            draw_pose_3d(axes, pose.facing_right(), *view, _PANEL_ASPECT)
            if row == 0:
                set_panel_title(axes, truncate_to_width(pose.caption, width))
            if column == 0:
                page.add_text(title, left, top + height / 2, rotation=90, va="center", ha="right")
    return top + height


def _make_key(poses: Sequence[Pose3D]) -> list[Line2D]:
    shapes = {style_point(name).shape for pose in poses for name in pose.points}
    key = [_make_joint_marker("left_knee", label="Left"), _make_joint_marker("right_knee", label="Right")]
    if MarkerShape.DIAMOND in shapes:
        key.append(_make_joint_marker("below_left_knee_end", label="Limb end"))
    if MarkerShape.SQUARE in shapes:
        key.append(_make_joint_marker("left_device_ankle", label="Prosthesis"))
    if any(pose.guessed for pose in poses):
        key.append(_make_joint_marker("pelvis", label="Guessed", is_guessed=True))
    return key


def _make_joint_marker(
    name: str,
    point: Sequence[float] | None = None,
    *,
    size: float = KEY_MARKER_SIZE,
    label: str = "",
    is_guessed: bool = False,
) -> Line2D:
    colour = choose_paper_colour(name)
    fill = "w" if is_guessed else colour
    return make_marker(name, point, fill=fill, edge=colour, edge_width=0.6, size=size, label=label)
