"""Write a gait analysis as a PDF report, and as files for other programs."""

import datetime
import re
from collections.abc import Sequence
from contextlib import ExitStack, suppress
from dataclasses import replace
from pathlib import Path

from limbwise.analysis.attention.figure_data import FramePanel
from limbwise.analysis.gait import summary
from limbwise.analysis.gait.analysis import GaitAnalysis
from limbwise.app.jobs.gait.requests import GaitReportRequest
from limbwise.app.jobs.runtime.results import Task
from limbwise.core.pose import Track
from limbwise.core.visit_notes import VisitNotes
from limbwise.errors import LimbwiseError
from limbwise.io.outputs import write_file
from limbwise.progress import Progress
from limbwise.store.project import Project

SUFFIXES = (".pdf", *summary.WRITERS)
_DATE_LENGTH = len("2026-03-31")


def report_gait(request: GaitReportRequest) -> Task[GaitAnalysis]:
    """Measure a project's track, and write the requested files."""
    from limbwise.app.jobs.gait.analyse import analyse_track  # A laboratory's file needs no torch.

    with Project(request.project) as project:
        track = project.people.track(request.track)
        analysis = yield from analyse_track(project, track, request.frames, request.capture_rate)
        analysis = add_notes(analysis, request.notes)
        if request.height:
            analysis = replace(analysis, trial=replace(analysis.trial, height=request.height, metres_per_pixel=None))
        visits = list_visits(project, track)
        analyses = {track.id: analysis}
        stills: list[FramePanel] = []
        if any(map(_is_pdf, request.outs)):
            for visit in visits:
                if visit.id != track.id:
                    with suppress(LimbwiseError):  # A visit with nothing to measure is left out.
                        analyses[visit.id] = yield from analyse_track(project, visit)
            if request.before and request.before not in analyses:
                analyses[request.before] = yield from analyse_track(project, project.people.track(request.before))
            stills = yield from _try_key_frames(request, project, track, analysis)
    write_gait_files(
        analysis,
        [request.project],
        request.outs,
        request.measures,
        analyses.get(request.before) if request.before else None,
        visits=[analyses[visit.id] for visit in visits if visit.id in analyses and analyses[visit.id].gait.strides],
        stills=stills,
    )
    return analysis


def add_notes(analysis: GaitAnalysis, notes: VisitNotes) -> GaitAnalysis:
    """Return the analysis with these notes in place of any that it has under the same titles."""
    return replace(analysis, trial=replace(analysis.trial, notes=analysis.trial.notes.updated(notes)))


def write_gait_files(
    analysis: GaitAnalysis,
    inputs: Sequence[Path],
    outs: Sequence[Path],
    measures: Path | None = None,
    before: GaitAnalysis | None = None,
    *,
    visits: Sequence[GaitAnalysis] = (),
    stills: Sequence[FramePanel] = (),
) -> None:
    """Write each of `outs` in the format of its suffix. All the files appear or none, and none replaces an input."""
    with ExitStack() as stack:
        for out in outs:
            partial = stack.enter_context(write_file(out, inputs))
            if _is_pdf(out):
                from limbwise.analysis.figures import gait_report  # matplotlib is slow to import.

                report = gait_report.GaitReport(analysis, stills, before, visits)
                partial.write_bytes(gait_report.render_report_pdf(report))
            else:
                text = summary.WRITERS[out.suffix.lower()](analysis, out)
                partial.write_bytes(text.encode(errors="replace"))
        if measures:
            partial = stack.enter_context(write_file(measures, inputs))
            partial.write_bytes(summary.format_measures_csv(analysis).encode())


def list_visits(project: Project, track: Track) -> list[Track]:
    """Return the person's tracks, by date if all their videos have one as 2026-03-31, and else as they were added.

    Tracks in excluded videos are left out, except `track` itself.
    """
    visits = [
        other
        for video in project.videos.all()
        for other in project.people.tracks(video.id)
        if other.person == track.person and (other.id == track.id or project.curation.kept_segments(video))
    ]
    try:
        return sorted(visits, key=lambda visit: _read_date(project, visit.video))
    except ValueError:
        return visits


def _read_date(project: Project, video: int) -> datetime.date:
    text = project.curation.fields(video).get("date", "")[:_DATE_LENGTH]
    return datetime.date.fromisoformat(re.sub(r"[./]", "-", text))


def _try_key_frames(
    request: GaitReportRequest, project: Project, track: Track, analysis: GaitAnalysis
) -> Task[list[FramePanel]]:
    """Return no stills if the video or a model is not at hand. The report then draws the poses instead."""
    from limbwise.app.jobs.gait.stills import extract_key_frames
    from limbwise.app.jobs.inference.model_cache import shared_model_cache

    yield Progress("Drawing the report")
    try:
        models = shared_model_cache(request.device)
        return (yield from extract_key_frames(project, track, analysis, models, blur_faces=request.blur_faces))
    except LimbwiseError:
        return []


def _is_pdf(path: Path) -> bool:
    return path.suffix.lower() == ".pdf"
