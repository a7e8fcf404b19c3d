"""Write a gait report and its figures for other programs, of a project's track or of a laboratory's file."""

import datetime
import re
from collections.abc import Mapping, Sequence
from contextlib import ExitStack, closing, suppress
from dataclasses import replace
from pathlib import Path

from limbwise.analysis.attention.figure_data import FramePanel
from limbwise.analysis.gait import summary
from limbwise.analysis.gait.analysis import GaitAnalysis, analyse_gait
from limbwise.analysis.gait.trial import GaitTrial
from limbwise.app.jobs.gait.requests import GaitReportRequest
from limbwise.app.jobs.inference.face_blurrer import FaceBlurrer
from limbwise.app.jobs.runtime.results import Task
from limbwise.core.anatomy import Anatomy, Level
from limbwise.core.pose import Track
from limbwise.core.skeleton import Limb
from limbwise.core.trajectories import LEGS
from limbwise.errors import LimbwiseError
from limbwise.io.formats.trc import read_trc
from limbwise.io.outputs import write_file
from limbwise.io.safe_read import parse_text
from limbwise.progress import Progress
from limbwise.store.project import Project
from limbwise.video.index import frame_at
from limbwise.video.source import MultiVideoReader

SUFFIXES = (".pdf", *summary.WRITERS)


def analyse_marker_file(
    path: Path, markers: Mapping[str, str], anatomy: Anatomy | None, worn: Sequence[Limb]
) -> GaitAnalysis:
    """Unless the anatomy is given, a limb ends where the file has its end, or where a joint is said to be missing."""
    paths, levels = read_trc(path, markers), []
    for leg in LEGS.values():
        for level, end, joint in zip((Level.ABOVE, Level.BELOW), leg.ends, leg.joints[1:], strict=True):
            if end in paths.points or joint not in paths.points:
                levels.append((leg, level))
                break
    wearing = {limb: limb in worn or any(name in paths.points for name in limb.device_points) for limb in Limb}
    anatomy = anatomy or (Anatomy.from_levels(levels) if levels else Anatomy())
    # A laboratory puts the same markers on a prosthesis. Without one, a joint that the person lacks has no path.
    lacking = {joint for limb in Limb if not wearing[limb] for joint in limb.joints} - anatomy.present
    paths = replace(paths, points={name: points for name, points in paths.points.items() if name not in lacking})
    return analyse_gait(GaitTrial(parse_text(path.stem), parse_text(path.name), anatomy, wearing, paths))


def write_gait_files(
    study: GaitAnalysis,
    inputs: Sequence[Path],
    outs: Sequence[Path],
    measures: Path | None = None,
    before: GaitAnalysis | None = None,
    visits: Sequence[GaitAnalysis] = (),
    plates: Sequence[FramePanel] = (),
) -> None:
    """All appear, or none."""
    with ExitStack() as stack:
        for out in outs:
            partial = stack.enter_context(write_file(out, inputs))
            if out.suffix.lower() == ".pdf":
                from limbwise.analysis.figures.gait_report import (  # matplotlib is slow to import.
                    GaitReport,
                    render_report_pdf,
                )

                partial.write_bytes(render_report_pdf(GaitReport(study, plates, before, visits)))
            else:
                partial.write_bytes(summary.WRITERS[out.suffix.lower()](study, out).encode(errors="replace"))
        if measures:
            stack.enter_context(write_file(measures, inputs)).write_bytes(summary.format_measures_csv(study).encode())


def report_gait(request: GaitReportRequest) -> Task[GaitAnalysis]:
    from limbwise.app.jobs.gait.analyse import analyse_track  # A laboratory's file needs no torch.

    with Project(request.project) as project:
        track = project.people.track(request.track)
        study = yield from analyse_track(project, track, request.frames)
        if request.height:
            study = replace(study, trial=replace(study.trial, height=request.height, metres_per_pixel=None))
        studies, plates = {track.id: study}, []
        if any(out.suffix.lower() == ".pdf" for out in request.outs):
            for visit in (one for one in list_visits(project, track) if one.id != track.id):
                with suppress(LimbwiseError):  # A visit with nothing to measure is no visit.
                    studies[visit.id] = yield from analyse_track(project, visit)
            if request.before and request.before not in studies:
                studies[request.before] = yield from analyse_track(project, project.people.track(request.before))
            yield Progress("Drawing the report")
            with suppress(LimbwiseError):  # Without its video, the poses are drawn instead.
                plates = yield from key_frames(project, track, study, request.blur_faces)
        visits = [
            studies[one.id] for one in list_visits(project, track) if one.id in studies and studies[one.id].gait.strides
        ]
    write_gait_files(
        study, [request.project], request.outs, request.measures, studies.get(request.before or 0), visits, plates
    )
    return study


def list_visits(project: Project, track: Track) -> list[Track]:
    """Return the person's tracks, by date if all their videos have one as 2026-03-31, and else as they were added."""
    tracks = [
        one for video in project.videos.all() for one in project.people.tracks(video.id) if one.person == track.person
    ]
    tracks = [
        one for one in tracks if one.id == track.id or project.curation.kept_segments(project.videos.get(one.video))
    ]
    with suppress(ValueError):
        dates = [re.sub(r"[./]", "-", project.curation.fields(one.video).get("date", "")[:10]) for one in tracks]
        order = list(map(datetime.date.fromisoformat, dates))
        return [tracks[place] for place in sorted(range(len(tracks)), key=order.__getitem__)]
    return tracks


def key_frames(project: Project, track: Track, study: GaitAnalysis, blur_faces: bool) -> Task[list[FramePanel]]:
    """Return stills of the person alone, with everything round them painted over."""
    from limbwise.analysis.figures.gait_report import select_key_moments
    from limbwise.app.jobs.inference import subjects
    from limbwise.app.jobs.inference.model_cache import ModelCache

    source = project.videos.source(track.video)
    toolbox = ModelCache()
    blurrer = (yield from FaceBlurrer.load(toolbox)) if blur_faces else None
    moments = select_key_moments(study)
    found = []
    with closing(MultiVideoReader()) as pictures:
        for count, (time, title) in enumerate(moments):
            yield Progress("Drawing the report", count, len(moments))
            frame = frame_at(source.index, time)
            sitter = subjects.subject_from_project(project, track.id, frame, pictures.read(source, frame))
            if sitter is None:
                continue
            others = [pose for pose in project.poses.in_frame(track.video, frame) if pose.track.id != track.id]
            sitter = yield from subjects.alone(sitter, others, toolbox)
            if blurrer:  # A mask can take in a helper who holds the person, so the cut-out is searched for faces too.
                sitter = replace(sitter, shown=blurrer.blur(sitter.shown, [sitter.pose], source, frame))
            found.append((sitter, title))
    return subjects.build_frame_panels(found) if found else []
