"""Compose the gait report, a PDF of two A4 pages. Sizes are in inches."""

import io
import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from matplotlib.backends.backend_pdf import PdfPages
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from limbwise.analysis.attention.figure_data import FramePanel
from limbwise.analysis.figures import gait_plots
from limbwise.analysis.figures.frame_panels import draw_frame_panel
from limbwise.analysis.figures.page_layout import GREY, Rect, print_style, set_panel_title, truncate_to_width
from limbwise.analysis.figures.poses_3d import draw_pose_3d
from limbwise.analysis.figures.report_page import (
    BODY_TYPE,
    PAGE_HEIGHT,
    PAGE_MARGIN,
    PAGE_WIDTH,
    TEXT_WIDTH,
    ReportPage,
)
from limbwise.analysis.gait import summary
from limbwise.analysis.gait.analysis import GaitAnalysis
from limbwise.analysis.gait.pose_3d import Pose3D
from limbwise.analysis.gait.spatiotemporal import MEASURES
from limbwise.analysis.tables import Cell, Table
from limbwise.core import body_diagram
from limbwise.core.skeleton import Limb, display_name
from limbwise.core.trajectories import SIDES

_PAGE_COUNT = 2
_KEY_FRAME_COUNT = 5
_KEY_FRAME_HEIGHT = 1.75
_KEY_POSE_ELEVATION_DEGREES = 8
_ENTRY_TITLE_WIDTH = 0.8
_VISIT_NAME_WIDTH = 3
_LISTED_VISIT_NAME_WIDTH = 2
_MAX_LISTED_VISITS = 9
_PLOTS_ACROSS = 3
_PLOT_PITCH_ACROSS = (TEXT_WIDTH + 0.05) / _PLOTS_ACROSS
_PLOT_TITLE_HEIGHT = 0.17
_MAX_CYCLE_PITCH = 2.2
_ROOM_FOR_TWO_ROWS = 2.8
_TREND_PITCH = 1.5
_TREND_HEIGHT = 0.95
_PLOTTED_ANGLES = (
    "hip",
    "knee",
    "ankle",
    "residual_leg",
    "trunk",
    "thigh",
    "hip_abduction",
    "shoulder",
    "residual_arm",
    "elbow",
)
"""The most important first, since the page may have room for only three."""
_TRENDED_MEASURES = ("cadence", "stance", "step_time", "double_support", "step_length", "speed")
_METHOD = (
    "Paths are filtered without lag, at 6 Hz, or 4 Hz for a filmed walk's angles. From the side, the hips are at "
    "2.5 Hz, and thigh and shank keep their lengths. Gaps over 0.15 s stay gaps. Events follow from how far each "
    "ankle, a prosthesis's ankle or a blade's tip is ahead of the pelvis. Strides with a turn, a pause or a gap "
    "are left out. Angles are 0 when standing upright, and flexion is positive. The hip's is against the trunk, "
    "so it reads lower than a laboratory's, which is against the pelvis. The method was "
    "tested on walkers without a limb difference only."
)


@dataclass(frozen=True)
class GaitReport:
    """What a report shows."""

    analysis: GaitAnalysis
    key_frames: Sequence[FramePanel] = ()
    """The video's frames at `select_key_moments`. Without them, the 3D poses are drawn."""
    before: GaitAnalysis | None = None
    """An earlier recording to compare with."""
    visits: Sequence[GaitAnalysis] = ()
    """All the person's recordings in order, this one among them."""


def select_key_moments(analysis: GaitAnalysis) -> list[tuple[float, str]]:
    """Return up to five times to illustrate, each with its caption.

    They are the events of the middle stride, on the prosthetic side if there is one. Without strides, they are spread
    over the recording.
    """
    gait = analysis.gait
    strides = [stride for stride in gait.strides if stride.side == analysis.prosthetic_side] or gait.strides
    if strides:
        stride = strides[len(strides) // 2]
        events = [event for event in gait.events if stride.strike <= event.time <= stride.end]
        return [(event.time, f"{event.side.capitalize()} {event.kind}") for event in events[:_KEY_FRAME_COUNT]]
    times = _list_times_seen(analysis)
    if not times:
        return []
    half_step = len(times) // (2 * _KEY_FRAME_COUNT)
    chosen = [times[len(times) * index // _KEY_FRAME_COUNT + half_step] for index in range(_KEY_FRAME_COUNT)]
    return [(time, f"{time:.1f} s") for time in dict.fromkeys(chosen)]


def render_report_pdf(report: GaitReport) -> bytes:
    """Return the report as a PDF. It holds no date, so the same report gives the same bytes."""
    file = io.BytesIO()
    with print_style(), PdfPages(file, metadata={"Title": "Gait report", "CreationDate": None}) as pdf:
        for page in render_report_pages(report):
            pdf.savefig(page, dpi=200)
    return file.getvalue()


def render_report_pages(report: GaitReport) -> list[Figure]:
    """Return the report's pages as figures."""
    with print_style():
        return [_compose_first_page(report), _compose_second_page(report)]


def _compose_first_page(report: GaitReport) -> Figure:
    analysis, before = report.analysis, report.before
    page = ReportPage(analysis.trial.person, 1, _PAGE_COUNT)
    _add_pictures(page, report)
    for title, text in _describe_trial(analysis, before).items():
        page.add_entry(title, text, _ENTRY_TITLE_WIDTH)
    page.y += 0.06
    for warning in _list_warnings(analysis, before):
        page.add_warning(warning)
    page.add_heading("Time and distance")
    table = _tabulate_comparison(analysis, before) if before else summary.gait_table(analysis)
    page.add_table(table, first_column_width=1.75)
    page.add_heading(f"Joint angles in {analysis.space}")
    _add_cycle_legend(page, analysis, before)
    _add_cycle_plots(page, analysis, before)
    return page.finish()


def _compose_second_page(report: GaitReport) -> Figure:
    analysis = report.analysis
    page = ReportPage(analysis.trial.person, 2, _PAGE_COUNT)
    page.y -= 0.1  # A heading brings its own space.
    page.add_heading(f"Range of motion and speed in {analysis.space}")
    page.add_table(summary.angle_table(analysis))
    _add_trends(page, report.visits)
    page.add_heading("How it was measured")
    page.add_note(_METHOD)
    return page.finish()


def _list_times_seen(analysis: GaitAnalysis) -> list[float]:
    return list(analysis.paths.times[np.isfinite(analysis.paths.midpoint("hip")[:, 0])])


def _add_pictures(page: ReportPage, report: GaitReport) -> None:
    """Add the body diagram, and beside it the key frames."""
    trial = report.analysis.trial
    height = _KEY_FRAME_HEIGHT
    diagram_width, diagram_height = body_diagram.SIZE
    axes = page.layout.add_axes(Rect(PAGE_MARGIN, page.y + 0.08, height * diagram_width / diagram_height, height))
    gait_plots.draw_body(axes, trial.anatomy, trial.worn, height)

    left = PAGE_MARGIN + 1.25
    top = page.y + 0.13
    pitch = (TEXT_WIDTH - 1.2) / _KEY_FRAME_COUNT
    if report.key_frames:
        for index, panel in enumerate(report.key_frames):
            draw_frame_panel(page.layout, panel, Rect(left + index * pitch, top, pitch - 0.05, height))
    else:
        paths = trial.paths_3d
        for index, (time, caption) in enumerate(select_key_moments(report.analysis)):
            axes = page.layout.add_axes(Rect(left + index * pitch, top, pitch, height))
            pose = Pose3D.from_sample(paths, paths, paths.sample_at(time)).facing_right()
            draw_pose_3d(axes, pose, azimuth=0, elevation=_KEY_POSE_ELEVATION_DEGREES, aspect=height / pitch)
            set_panel_title(axes, caption)
    page.y += height + 0.2


def _describe_trial(analysis: GaitAnalysis, before: GaitAnalysis | None) -> dict[str, str]:
    """Return the entries that say what this recording is, by their titles."""
    trial = analysis.trial
    anatomy = f"{trial.anatomy.summary()}."
    if prostheses := [display_name(limb).lower() for limb in Limb if trial.worn.get(limb)]:
        anatomy += f" Prosthesis: {', '.join(prostheses)}."
    fps = analysis.paths.fps
    recording = f"{len(_list_times_seen(analysis)) / fps:.1f} s at {fps:.0f} frames a second"
    if analysis.view_degrees is not None:
        recording += f", {analysis.view_degrees:.0f}° from side-on"
    visit = truncate_to_width(trial.visit, _VISIT_NAME_WIDTH)
    entries = {"Anatomy": anatomy, "Recording": f"{visit}: {recording}.{_describe_scale(analysis)}"}
    if before:
        earlier_visit = truncate_to_width(before.trial.visit, _VISIT_NAME_WIDTH)
        entries["Before"] = f"{earlier_visit}. {summary.describe_provenance(before)}"
    entries["Checked"] = summary.describe_provenance(analysis)
    return entries


def _describe_scale(analysis: GaitAnalysis) -> str:
    trial = analysis.trial
    if not trial.paths_2d or analysis.metres_per_unit is None:
        return ""
    if trial.metres_per_pixel:
        return " Scaled by a line of known length."
    if trial.is_height_shared:
        return f" Scaled by a height of {trial.height:.2f} m."
    return " Scaled by the person's height."


def _list_warnings(analysis: GaitAnalysis, before: GaitAnalysis | None) -> list[str]:
    warnings = analysis.warnings
    if before:
        warnings += [f"Before: {warning}" for warning in before.warnings if warning not in warnings]
        if before.space != analysis.space:
            warnings.append("One recording is measured in 2D and the other in 3D, so their angles do not compare.")
    return warnings


def _tabulate_comparison(analysis: GaitAnalysis, before: GaitAnalysis) -> Table:
    """Return the gait table with two columns for each side: before, and now."""
    both = (before, analysis)
    symmetry_side = analysis.prosthetic_side or "left"
    rows: list[list[Cell]] = []
    for measure, (title, unit, _) in MEASURES.items():
        if all(visit.gait.overall(measure) is None for visit in both):
            continue
        values = [summary.format_measure(visit, measure, side) for side in SIDES for visit in both]
        symmetries = [visit.gait.symmetry(measure, symmetry_side) for visit in both]
        change = " → ".join(f"{symmetry:.0f}%" if symmetry else "-" for symmetry in symmetries)
        rows.append([f"{title}, {unit}", *values, change])
    rows.append(["Strides", *(str(visit.stride_count(side)) for side in SIDES for visit in both), ""])
    header = ["Measure", *(f"{side.capitalize()} {when}" for side in SIDES for when in ("before", "now")), "Symmetry"]
    return replace(summary.gait_table(analysis), header=header, rows=rows)


def _add_cycle_legend(page: ReportPage, analysis: GaitAnalysis, before: GaitAnalysis | None) -> None:
    """Add the legend at the right of the heading that was just added."""
    handles = [
        Line2D(
            [],
            [],
            color=gait_plots.SIDE_COLOURS[side],
            linestyle=gait_plots.SIDE_LINE_STYLES[side],
            linewidth=gait_plots.CURRENT_LINE_WIDTH,
            label=analysis.side_title(side),
        )
        for side in SIDES
    ]
    if before:
        handles.append(Line2D([], [], color=GREY, linewidth=gait_plots.EARLIER_LINE_WIDTH, label="Before"))
    anchor = (1 - PAGE_MARGIN / PAGE_WIDTH, 1 - (page.y - 0.15) / PAGE_HEIGHT)
    page.layout.figure.legend(
        handles=handles, loc="center right", bbox_to_anchor=anchor, ncols=3, fontsize=BODY_TYPE, borderaxespad=0
    )


def _add_cycle_plots(page: ReportPage, analysis: GaitAnalysis, before: GaitAnalysis | None) -> None:
    """Add as many angles as fit in the rest of the page, in one row or two."""
    measured = {joint for joint, _ in analysis.angles[analysis.space]}
    joints = [joint for joint in _PLOTTED_ANGLES if joint in measured]
    rows = min(math.ceil(len(joints) / _PLOTS_ACROSS), 2 if page.room_left > _ROOM_FOR_TWO_ROWS else 1)
    pitch = min((page.room_left - 0.2) / max(rows, 1), _MAX_CYCLE_PITCH)
    for index, joint in enumerate(joints[: _PLOTS_ACROSS * rows]):
        rect = _place_plot(page, index, axis_room=0.3, pitch=pitch, height=pitch - 0.57)
        gait_plots.draw_cycle(page.layout.add_axes(rect), joint, analysis, before)
    page.y += rows * pitch
    if analysis.gait.strides:
        page.add_note(
            "Each side from its own strike to its next. Bands are ± 1 standard deviation. Dotted lines mark foot off."
        )


def _add_trends(page: ReportPage, visits: Sequence[GaitAnalysis]) -> None:
    """Add a plot of each measure that was taken at more than one visit."""
    measures = [
        measure for measure in _TRENDED_MEASURES if sum(visit.gait.overall(measure) is not None for visit in visits) > 1
    ]
    if not measures:
        return
    page.add_heading("Across visits")
    for index, measure in enumerate(measures):
        rect = _place_plot(page, index, axis_room=0.35, pitch=_TREND_PITCH, height=_TREND_HEIGHT)
        gait_plots.draw_trend(page.layout.add_axes(rect), measure, visits)
    page.y += math.ceil(len(measures) / _PLOTS_ACROSS) * _TREND_PITCH
    listed = [
        f"{number}: {truncate_to_width(visit.trial.visit, _LISTED_VISIT_NAME_WIDTH)} "
        f"({len(visit.gait.strides)} strides)"
        for number, visit in enumerate(visits, 1)
    ]
    if len(listed) > _MAX_LISTED_VISITS:
        listed = [listed[0], "…", *listed[2 - _MAX_LISTED_VISITS :]]
    page.add_note(f"Left is ●, and right ■, each ± 1 standard deviation. Visit {'; '.join(listed)}.")


def _place_plot(page: ReportPage, index: int, *, axis_room: float, pitch: float, height: float) -> Rect:
    """Return the place of one plot in a grid below `page.y`. `axis_room` is left for its y axis's numbers."""
    row, column = divmod(index, _PLOTS_ACROSS)
    left = PAGE_MARGIN + axis_room + column * _PLOT_PITCH_ACROSS
    top = page.y + _PLOT_TITLE_HEIGHT + row * pitch
    return Rect(left, top, TEXT_WIDTH / _PLOTS_ACROSS - axis_room - 0.1, height)
