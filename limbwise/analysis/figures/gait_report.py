"""Compose the gait report, a PDF of A4 pages. Sizes are in inches."""

import datetime
import io
import math
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np
from matplotlib.backends.backend_pdf import PdfPages
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Patch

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
    ReportPages,
)
from limbwise.analysis.gait import measures, result_tables, summary
from limbwise.analysis.gait.activity import Activity
from limbwise.analysis.gait.analysis import GaitAnalysis
from limbwise.analysis.gait.pose_3d import Pose3D
from limbwise.analysis.gait.reference import load_reference
from limbwise.analysis.tables import Cell, Table
from limbwise.core import body_diagram
from limbwise.core.skeleton import Limb, display_name
from limbwise.core.trajectories import EVENT_TITLES, SIDES

_KEY_FRAME_COUNT = 5
_KEY_FRAME_HEIGHT = 1.75
_KEY_POSE_ELEVATION_DEGREES = 8
_ENTRY_TITLE_WIDTH = 0.95
_MEASURE_TITLE_WIDTH = 2.05
_VISIT_NAME_WIDTH = 3
_LISTED_VISIT_NAME_WIDTH = 2
_MAX_LISTED_VISITS = 9
_PLOTS_ACROSS = 3
_PLOT_PITCH_ACROSS = (TEXT_WIDTH + 0.05) / _PLOTS_ACROSS
_PLOT_TITLE_HEIGHT = 0.17
_CYCLE_PITCH = 1.85
_MAX_PLOTTED_ANGLES = 6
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
"""The most important first, since the page may have room for only six."""
_TRENDED_MEASURES = ("cadence", "stance", "step_time", "double_support", "step_length", "speed")
_METHOD = (
    "Angles are 0 when standing upright, and flexion is positive. The hip's is against the trunk, so it reads lower "
    "than a laboratory's, which is against the pelvis. Paths are filtered without lag. Hidden points and impossible "
    "angles count for nothing, and nor do strides with a turn, a pause or a gap. Events follow from how each foot, "
    "prosthetic foot or blade moves against the pelvis. The manual's page on motion defines each measure."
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
    date: datetime.date = field(default_factory=datetime.date.today)
    """The day on which the report is made."""


def select_key_moments(analysis: GaitAnalysis) -> list[tuple[float, str]]:
    """Return up to five times to illustrate, each with its caption.

    They are the events of the middle stride, on the prosthetic side if there is one. Without strides, they are spread
    over the middle repetition, or over the recording.
    """
    gait = analysis.gait
    strides = [stride for stride in gait.strides if stride.side == analysis.prosthetic_side] or gait.strides
    if strides:
        stride = strides[len(strides) // 2]
        events = [event for event in gait.events if stride.strike <= event.time <= stride.end]
        return [
            (event.time, f"{event.side.capitalize()} {EVENT_TITLES[event.kind]}") for event in events[:_KEY_FRAME_COUNT]
        ]
    times = _list_times_seen(analysis)
    if analysis.repetitions:
        repetition = analysis.repetitions[len(analysis.repetitions) // 2]
        times = [time for time in times if repetition.start <= time <= repetition.end]
    if not times:
        return []
    half_step = len(times) // (2 * _KEY_FRAME_COUNT)
    chosen = [times[len(times) * index // _KEY_FRAME_COUNT + half_step] for index in range(_KEY_FRAME_COUNT)]
    return [(time, f"{time:.1f} s") for time in dict.fromkeys(chosen)]


def render_report_pdf(report: GaitReport) -> bytes:
    """Return the report as a PDF. The same report gives the same bytes."""
    file = io.BytesIO()
    with print_style(), PdfPages(file, metadata={"Title": "Gait report", "CreationDate": None}) as pdf:
        for page in render_report_pages(report):
            pdf.savefig(page, dpi=200)
    return file.getvalue()


def render_report_pages(report: GaitReport) -> list[Figure]:
    """Return the report's pages as figures."""
    analysis, before = report.analysis, report.before
    with print_style():
        page = ReportPages(analysis.trial.person)
        _add_pictures(page, report)
        for title, text in _describe_trial(report).items():
            page.add_entry(title, text, _ENTRY_TITLE_WIDTH)
        page.y += 0.06
        for remark in _list_remarks(analysis, before):
            page.add_warning(remark)
        first, *others = (
            _extend_table(table, analysis, before) for table in result_tables.list_measure_tables(analysis)
        )
        page.add_table(first, _MEASURE_TITLE_WIDTH)
        _add_cycle_plots(page, analysis, before)
        for table in others:
            page.add_table(table, _MEASURE_TITLE_WIDTH)
        if (angles := result_tables.angle_table(analysis)).rows:
            page.add_table(replace(angles, title=f"Range of motion in {analysis.space}"), first_column_width=1.6)
        _add_omissions(page, analysis, before)
        _add_trends(page, report.visits)
        page.add_heading("How it was measured")
        page.add_note(_METHOD)
        if _has_reference(analysis):
            page.add_note(load_reference().source)
        return page.finish()


def _has_reference(analysis: GaitAnalysis) -> bool:
    return analysis.activity is Activity.WALKING and bool(analysis.gait.strides)


def _list_times_seen(analysis: GaitAnalysis) -> list[float]:
    return list(analysis.paths.times[np.isfinite(analysis.paths.midpoint("hip")[:, 0])])


def _add_pictures(page: ReportPages, report: GaitReport) -> None:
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
            axes = draw_frame_panel(page.layout, panel, Rect(left + index * pitch, top, pitch - 0.05, height))
            set_panel_title(axes, panel.caption)
    else:
        paths = trial.paths_3d
        for index, (time, caption) in enumerate(select_key_moments(report.analysis)):
            axes = page.layout.add_axes(Rect(left + index * pitch, top, pitch, height))
            pose = Pose3D.from_sample(paths, paths, paths.sample_at(time)).facing_right()
            draw_pose_3d(axes, pose, azimuth=0, elevation=_KEY_POSE_ELEVATION_DEGREES, aspect=height / pitch)
            set_panel_title(axes, caption)
    page.y += height + 0.2


def _describe_trial(report: GaitReport) -> dict[str, str]:
    """Return the entries that say what this recording is, by their titles."""
    analysis, before = report.analysis, report.before
    trial = analysis.trial
    notes = trial.notes
    anatomy = f"{trial.anatomy.summary()}."
    if prostheses := [display_name(limb).lower() for limb in Limb if trial.worn.get(limb)]:
        anatomy += f" Prosthesis: {', '.join(prostheses)}."
    recorded = f"Recorded {notes.date}. " if notes.date else ""
    entries = {
        "Date": f"{recorded}Report made {report.date.isoformat()}.",
        "Clinician": notes.clinician,
        "Anatomy": anatomy,
        "Components": notes.components,
        "Alignment": notes.alignment,
        "Walking aid": notes.walking_aid,
        "Recording": _describe_recording(analysis),
        "Checked": summary.describe_provenance(analysis),
    }
    if before:
        earlier = before.trial.notes
        fitting = {"Components": earlier.components, "Alignment": earlier.alignment, "Walking aid": earlier.walking_aid}
        described = "".join(f"{title}: {text}. " for title, text in fitting.items() if text)
        earlier_visit = truncate_to_width(before.trial.visit, _VISIT_NAME_WIDTH)
        entries["Before"] = f"{earlier_visit}. {described}{summary.describe_provenance(before)}"
    entries["Comments"] = notes.comments
    return {title: text for title, text in entries.items() if text.strip()}


def _describe_recording(analysis: GaitAnalysis) -> str:
    fps = analysis.paths.fps
    frames = len(_list_times_seen(analysis))
    recording = f"{frames} frames" if analysis.rate_doubt else f"{frames / fps:.1f} s at {fps:.0f} frames a second"
    if analysis.view_degrees is not None:
        recording += f", {analysis.view_degrees:.0f}° from side-on"
    return f"{truncate_to_width(analysis.trial.visit, _VISIT_NAME_WIDTH)}: {recording}.{_describe_scale(analysis)}"


def _describe_scale(analysis: GaitAnalysis) -> str:
    trial = analysis.trial
    if not trial.is_video or np.isnan(analysis.metres_per_unit).all():
        return ""
    if trial.metres_per_pixel and analysis.paths.is_2d:
        return " Scaled by a line of known length."
    if trial.is_height_shared:
        return f" Scaled by a height of {trial.height:.2f} m."
    return " Scaled by the person's height."


def _list_remarks(analysis: GaitAnalysis, before: GaitAnalysis | None) -> list[str]:
    remarks = analysis.remarks
    if before:
        remarks += [f"Before: {remark}" for remark in before.remarks if remark not in remarks]
    return [str(analysis.rate_doubt), *remarks] if analysis.rate_doubt else remarks


def _add_omissions(page: ReportPages, analysis: GaitAnalysis, before: GaitAnalysis | None) -> None:
    omissions = analysis.list_omissions()
    items = [f"{omission.title}. {omission.cause}" for omission in omissions]
    if before:
        earlier = [omission for omission in before.list_omissions() if omission not in omissions]
        items += [f"Before: {omission.title.lower()}. {omission.cause}" for omission in earlier]
        if before.space != analysis.space:
            items.append("The earlier curves. One recording is in 2D and the other in 3D. Film both from the side.")
    if items:
        page.add_heading("Left out, and why")
    for item in items:
        page.add_item(item)


def _extend_table(table: Table, analysis: GaitAnalysis, before: GaitAnalysis | None) -> Table:
    """Return a table with the earlier recording's figures beside its own, or else with the reference."""
    if table.key == "repetitions":
        return _compare_repetitions(table, before) if before and before.repetitions else table
    is_gait = table.key == "gait"
    names = measures.TIME_AND_DISTANCE if is_gait else measures.FROM_THE_SIDE | measures.FROM_THE_FRONT
    if before:
        return _compare_measures(table, result_tables.list_measured(names, before, analysis), before, analysis)
    if not _has_reference(analysis):
        return table
    cells = {result_tables.format_measure_title(name): _format_reference(name) for name in names}
    rows = [[*row, cells.get(str(row[0]), "")] for row in table.rows]
    return replace(table, header=[*table.header, "Reference"], rows=rows)


def _format_reference(measure: str) -> str:
    value = load_reference().measures.get(measure)
    decimals = measures.MEASURES[measure].decimals
    return f"{value.mean:z.{decimals}f} ± {value.sd:.{decimals}f}" if value else ""


def _compare_measures(table: Table, names: Sequence[str], before: GaitAnalysis, analysis: GaitAnalysis) -> Table:
    """Return the table with two columns for each side: before, and now."""
    both = (before, analysis)
    rows: list[list[Cell]] = [
        [
            result_tables.format_measure_title(name),
            *(result_tables.format_measure(visit, name, side) for side in SIDES for visit in both),
        ]
        for name in names
    ]
    header = ["Measure", *(f"{side.capitalize()} {when}" for side in SIDES for when in ("before", "now"))]
    if table.key == "gait":
        header.append("Symmetry")
        side = result_tables.choose_symmetry_side(analysis)
        for name, row in zip(names, rows, strict=True):
            row.append(" → ".join(result_tables.format_symmetry(visit, name, side) or "-" for visit in both))
        rows.append(["Strides", *(str(visit.stride_count(side)) for side in SIDES for visit in both), ""])
    return replace(table, header=header, rows=rows)


def _compare_repetitions(table: Table, before: GaitAnalysis) -> Table:
    earlier = {title: mean for title, mean, *_ in result_tables.repetition_table(before).rows}
    rows = [[title, earlier.get(title), mean] for title, mean, *_ in table.rows]
    return replace(table, header=["Measure", "Before", "Now"], rows=rows, note="Mean ± SD (count).")


def _add_cycle_legend(page: ReportPages, analysis: GaitAnalysis, before: GaitAnalysis | None) -> None:
    """Add the legend at the right of the heading that was just added."""
    handles: list[Line2D | Patch] = [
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
    if _has_reference(analysis):
        handles.append(Patch(color=gait_plots.REFERENCE_COLOUR, label="Reference"))
    anchor = (1 - PAGE_MARGIN / PAGE_WIDTH, 1 - (page.y - 0.15) / PAGE_HEIGHT)
    page.layout.figure.legend(
        handles=handles, loc="center right", bbox_to_anchor=anchor, ncols=4, fontsize=BODY_TYPE, borderaxespad=0
    )


def _add_cycle_plots(page: ReportPages, analysis: GaitAnalysis, before: GaitAnalysis | None) -> None:
    """Add the most important angles, over the gait cycle or else over time."""
    measured = {joint for (joint, _), extremes in analysis.ranges[analysis.space].items() if extremes}
    joints = [joint for joint in _PLOTTED_ANGLES if joint in measured][:_MAX_PLOTTED_ANGLES]
    if not joints:
        return
    if before and before.space != analysis.space:
        before = None
    references = load_reference().angles if _has_reference(analysis) else {}
    page.add_heading(f"Joint angles in {analysis.space}", keep_with=_CYCLE_PITCH)
    _add_cycle_legend(page, analysis, before)
    for first in range(0, len(joints), _PLOTS_ACROSS):
        page.make_room(_CYCLE_PITCH)
        for index, joint in enumerate(joints[first : first + _PLOTS_ACROSS]):
            rect = _place_plot(page, index, axis_room=0.3, pitch=_CYCLE_PITCH, height=_CYCLE_PITCH - 0.57)
            gait_plots.draw_cycle(page.layout.add_axes(rect), joint, analysis, before, references.get(joint))
        page.y += _CYCLE_PITCH
    if analysis.gait.strides:
        page.add_note(
            "Each side from its own initial contact to its next. Bands are ± 1 SD. Dotted lines mark toe-off."
        )


def _add_trends(page: ReportPages, visits: Sequence[GaitAnalysis]) -> None:
    """Add a plot of each measure that was taken at more than one visit."""
    trended = [
        measure for measure in _TRENDED_MEASURES if sum(visit.gait.overall(measure) is not None for visit in visits) > 1
    ]
    if not trended:
        return
    height = math.ceil(len(trended) / _PLOTS_ACROSS) * _TREND_PITCH
    page.add_heading("Across visits", keep_with=height)
    for index, measure in enumerate(trended):
        rect = _place_plot(page, index, axis_room=0.35, pitch=_TREND_PITCH, height=_TREND_HEIGHT)
        gait_plots.draw_trend(page.layout.add_axes(rect), measure, visits)
    page.y += height
    listed = [
        f"{number}: {truncate_to_width(visit.trial.visit, _LISTED_VISIT_NAME_WIDTH)} "
        f"({len(visit.gait.strides)} strides)"
        for number, visit in enumerate(visits, 1)
    ]
    if len(listed) > _MAX_LISTED_VISITS:
        listed = [listed[0], "…", *listed[2 - _MAX_LISTED_VISITS :]]
    page.add_note(f"Left is ●, and right ■, each ± 1 SD. Visit {'; '.join(listed)}.")


def _place_plot(page: ReportPages, index: int, *, axis_room: float, pitch: float, height: float) -> Rect:
    """Return the place of one plot in a grid below `page.y`. `axis_room` is left for its y axis's numbers."""
    row, column = divmod(index, _PLOTS_ACROSS)
    left = PAGE_MARGIN + axis_room + column * _PLOT_PITCH_ACROSS
    top = page.y + _PLOT_TITLE_HEIGHT + row * pitch
    return Rect(left, top, TEXT_WIDTH / _PLOTS_ACROSS - axis_room - 0.1, height)
