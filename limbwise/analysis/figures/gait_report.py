"""The gait report: two A4 pages."""

import io
import textwrap
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from matplotlib.backends.backend_pdf import PdfPages
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from limbwise import __version__
from limbwise.analysis.attention.figure_data import FramePanel
from limbwise.analysis.figures.frame_panels import draw_frame_panel
from limbwise.analysis.figures.gait_plots import SHADES, STYLES, draw_body, draw_cycle, draw_trend
from limbwise.analysis.figures.page_layout import GREY, PageLayout, print_style, truncate_to_width
from limbwise.analysis.figures.poses_3d import draw_pose_3d
from limbwise.analysis.gait import summary
from limbwise.analysis.gait.analysis import DISCLAIMER, GaitAnalysis
from limbwise.analysis.gait.pose_3d import Pose3D
from limbwise.analysis.gait.spatiotemporal import MEASURES
from limbwise.analysis.tables import Cell, Table
from limbwise.core.skeleton import Limb, display_name
from limbwise.core.trajectories import SIDES

_PAGE, _MARGIN = (8.27, 11.69), 0.6
_ROOM, _LINE = _PAGE[0] - 2 * _MARGIN, 0.155
_WARNING = "#7a4500"
_CURVES = (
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
_TRENDS = ("cadence", "stance", "step_time", "double_support", "step_length", "speed")
_MOST_LISTED = 9


@dataclass(frozen=True)
class GaitReport:
    study: GaitAnalysis
    plates: Sequence[FramePanel] = ()
    """The key frames. Without them, the poses are drawn."""
    before: GaitAnalysis | None = None
    visits: Sequence[GaitAnalysis] = ()


def select_key_moments(study: GaitAnalysis) -> list[tuple[float, str]]:
    """Return the events of the middle stride, of the prosthetic side if it has one. Else some times throughout."""
    gait = study.gait
    strides = [one for one in gait.strides if one.side == study.prosthetic_side] or gait.strides
    if strides:
        stride = strides[len(strides) // 2]
        events = [event for event in gait.events if stride.strike <= event.time <= stride.end]
        return [(event.time, f"{event.side.capitalize()} {event.kind}") for event in events[:5]]
    times = _times_seen(study)
    return [
        (time, f"{time:.1f} s")
        for time in dict.fromkeys(times[len(times) * n // 5 + len(times) // 10] for n in range(5) if times)
    ]


def _times_seen(study: GaitAnalysis) -> list[float]:
    return list(study.paths.times[np.isfinite(study.paths.midpoint("hip")[:, 0])])


def render_report_pdf(report: GaitReport) -> bytes:
    with print_style(), PdfPages(file := io.BytesIO(), metadata={"Title": "Gait report", "CreationDate": None}) as pdf:
        for page in render_report_pages(report):
            pdf.savefig(page, dpi=200)
    return file.getvalue()


def render_report_pages(report: GaitReport) -> list[Figure]:
    with print_style():
        return [_first(report).finish(), _second(report).finish()]


class _Page:
    """Each thing goes under the last."""

    def __init__(self, study: GaitAnalysis, number: int) -> None:
        self.sheet, self.y = PageLayout(_PAGE[0]), 0.5
        self.sheet.text("Gait report", _MARGIN, self.y, size=16, weight="bold")
        self.sheet.text(truncate_to_width(study.trial.person, 2.2), _PAGE[0] - _MARGIN, self.y, size=16, ha="right")
        self.rule(self.y + 0.3, "0.2", 0.8)
        self.y += 0.42
        self.rule(_PAGE[1] - 0.62)
        self.sheet.text(DISCLAIMER, _MARGIN, _PAGE[1] - 0.56)
        self.sheet.text(f"Limbwise {__version__}, page {number} of 2", _MARGIN, _PAGE[1] - 0.42, color=GREY)

    @property
    def left_over(self) -> float:
        return _PAGE[1] - 0.72 - self.y

    def rule(self, y: float, colour: str = "0.8", width: float = 0.5) -> None:
        place = [_MARGIN / _PAGE[0], 1 - _MARGIN / _PAGE[0]], [1 - y / _PAGE[1]] * 2
        self.sheet.figure.add_artist(Line2D(*place, color=colour, linewidth=width))

    def heading(self, words: str) -> None:
        self.sheet.text(words, _MARGIN, self.y + 0.1, size=10, weight="bold")
        self.y += 0.32

    def words(self, words: str, colour: str = "k", size: int = 8, left: float = _MARGIN, room: float = _ROOM) -> None:
        for line in textwrap.wrap(words, int(room * 140 / size), subsequent_indent="    " * words.startswith("⚠")):
            self.sheet.text(line, left, self.y + 0.1, size=size, color=colour, va="baseline")
            self.y += _LINE * size / 8.5

    def table(self, table: Table, first: float = 2) -> None:
        pitch = (_ROOM - first) / (len(table.header) - 1)
        for number, row in enumerate(table.texts):
            for column, cell in enumerate(row):
                x, style = _MARGIN + (first + column * pitch - 0.04 if column else 0), "normal" if number else "bold"
                self.sheet.text(
                    cell, x, self.y + 0.12, size=8, va="baseline", ha="right" if column else "left", weight=style
                )
            self.y += 0.172
            self.rule(self.y, "0.88" if number else "0.3")
        self.y += 0.04
        self.words(table.note, GREY, 7)

    def finish(self) -> Figure:
        return self.sheet.finish(_PAGE[1])


def _first(report: GaitReport) -> _Page:
    study, before, page = report.study, report.before, _Page(report.study, 1)
    _introduce(page, report)
    warnings = study.warnings + [
        f"Before: {one}" for one in (before.warnings if before else ()) if one not in study.warnings
    ]
    if before and before.space != study.space:
        warnings.append("One recording is measured in 2D and the other in 3D, so their angles do not compare.")
    for warning in warnings:
        page.words(f"⚠ {warning}", _WARNING)
    page.heading("Time and distance")
    page.table(_compared(study, before) if before else summary.gait_table(study), 1.75)

    joints = [joint for joint in _CURVES if any(joint == key[0] for key in study.angles[study.space])]
    page.heading(f"Joint angles in {study.space}")
    key = [
        Line2D([], [], color=SHADES[s], linestyle=STYLES[s], linewidth=1.4, label=study.side_title(s)) for s in SIDES
    ]
    key += [Line2D([], [], color=GREY, linewidth=0.7, label="Before")] * bool(before)
    at = 1 - _MARGIN / _PAGE[0], 1 - (page.y - 0.15) / _PAGE[1]
    page.sheet.figure.legend(handles=key, loc="center right", bbox_to_anchor=at, ncols=3, fontsize=8, borderaxespad=0)
    rows = min((len(joints) + 2) // 3, 2 if page.left_over > 2.8 else 1)
    pitch = min((page.left_over - 0.2) / max(rows, 1), 2.2)
    for index, joint in enumerate(joints[: 3 * rows]):
        left, top = _MARGIN + 0.3 + index % 3 * (_ROOM + 0.05) / 3, page.y + 0.17 + index // 3 * pitch
        draw_cycle(page.sheet.axes(left, top, _ROOM / 3 - 0.4, pitch - 0.57), joint, study, before)
    page.y += rows * pitch
    if study.gait.strides:
        page.words(
            "Each side from its own strike to its next. Bands are ± 1 standard deviation. Dotted lines mark foot off.",
            GREY,
            7,
        )
    return page


def _introduce(page: _Page, report: GaitReport) -> None:
    """The body diagram and the key frames, and under them what this recording is."""
    study, recording, top, height = report.study, report.study.trial, page.y, 1.75
    draw_body(
        page.sheet.axes(_MARGIN, top + 0.08, height * 108 / 184, height), recording.anatomy, recording.worn, height
    )
    left, width = _MARGIN + 1.25, (_ROOM - 1.2) / 5
    for number, plate in enumerate(report.plates):
        draw_frame_panel(page.sheet, plate, left + number * width, top + 0.13, width - 0.05, height)
    for number, (time, title) in enumerate(() if report.plates else select_key_moments(study)):
        axes, paths = page.sheet.axes(left + number * width, top + 0.13, width, height), recording.paths_3d
        draw_pose_3d(axes, Pose3D.from_sample(paths, paths, paths.sample_at(time)).facing_right(), 0, 8, height / width)
        axes.set_title(title, size=7, pad=2)
    page.y += height + 0.2
    devices = [display_name(limb).lower() for limb in Limb if recording.worn.get(limb)]
    anatomy = recording.anatomy.summary() + (f". Prosthesis: {', '.join(devices)}" if devices else "")
    length = f"{len(_times_seen(study)) / study.paths.fps:.1f} s at {study.paths.fps:.0f} frames a second"
    view = "" if study.view is None else f", {study.view:.0f}° from side-on"
    scale = ""
    if recording.paths_2d and study.metres is not None:
        if recording.metres_per_pixel:
            scale = " Scaled by a line of known length."
        elif recording.is_height_shared:
            scale = f" Scaled by a height of {recording.height:.2f} m."
        else:
            scale = " Scaled by the person's height."
    lines = {
        "Anatomy": f"{anatomy}.",
        "Recording": f"{truncate_to_width(recording.visit, 3)}: {length}{view}.{scale}",
        "Before": report.before
        and f"{truncate_to_width(report.before.trial.visit, 3)}. {summary.describe_provenance(report.before)}",
        "Checked": summary.describe_provenance(study),
    }
    for title, words in lines.items():
        if words:
            page.sheet.text(title, _MARGIN, page.y + 0.1, size=8, weight="bold", va="baseline")
            page.words(words, left=_MARGIN + 0.8, room=_ROOM - 0.8)
    page.y += 0.06


def _compared(study: GaitAnalysis, before: GaitAnalysis) -> Table:
    side, rows = study.prosthetic_side or "left", list[list[Cell]]()
    for measure, (title, unit, _) in MEASURES.items():
        if any(one.gait.overall(measure) is not None for one in (before, study)):
            ratios = [one.gait.symmetry(measure, side) for one in (before, study)]
            figures = [summary.format_measure(one, measure, which) for which in SIDES for one in (before, study)]
            rows.append([f"{title}, {unit}", *figures, " → ".join(f"{r:.0f}%" if r else "-" for r in ratios)])
    rows.append(["Strides", *(str(one.stride_count(which)) for which in SIDES for one in (before, study)), ""])
    header = ["Measure", *(f"{which.capitalize()} {when}" for which in SIDES for when in ("before", "now")), "Symmetry"]
    return replace(summary.gait_table(study), header=header, rows=rows)


def _second(report: GaitReport) -> _Page:
    study, visits, page = report.study, report.visits, _Page(report.study, 2)
    page.y -= 0.1
    page.heading(f"Range of motion and speed in {study.space}")
    page.table(summary.angle_table(study))
    trends = [measure for measure in _TRENDS if sum(one.gait.overall(measure) is not None for one in visits) > 1]
    if trends:
        page.heading("Across visits")
        for index, measure in enumerate(trends):
            left, top = _MARGIN + 0.35 + index % 3 * (_ROOM + 0.05) / 3, page.y + 0.17 + index // 3 * 1.5
            draw_trend(page.sheet.axes(left, top, _ROOM / 3 - 0.45, 0.95), measure, visits)
        page.y += (len(trends) + 2) // 3 * 1.5
        listed = [
            f"{n}: {truncate_to_width(one.trial.visit, 2)} ({len(one.gait.strides)} strides)"
            for n, one in enumerate(visits, 1)
        ]
        listed = listed if len(listed) <= _MOST_LISTED else [listed[0], "…", *listed[2 - _MOST_LISTED :]]
        page.words(f"Left is ●, and right ■, each ± 1 standard deviation. Visit {'; '.join(listed)}.", GREY, 7)
    page.heading("How it was measured")
    page.words(
        "Paths are filtered without lag, at 6 Hz, or 4 Hz for a filmed walk's angles. From the side, the hips are "
        "at 2.5 Hz, and thigh and shank keep their lengths. Gaps over 0.15 s stay gaps. "
        "Events follow from how far each "
        "ankle, a prosthesis's ankle or a blade's tip is ahead of the pelvis. Strides with a turn, a pause or a gap "
        "are left out. Angles are 0 when standing upright, and flexion is positive. The hip's is against the trunk, "
        "so it reads lower than a laboratory's, which is against the pelvis. The method was "
        "tested on walkers without a limb difference only.",
        GREY,
        7,
    )
    return page
