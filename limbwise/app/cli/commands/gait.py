"""`limbwise lift` and `gait`, which lift poses to 3D, and measure gait and joint angles."""

import json
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import numpy as np
import typer

from limbwise.app.cli import arguments, lookup
from limbwise.app.cli.options import JsonOption, PersonOption, VideoOption
from limbwise.app.cli.terminal import print_message, run_job
from limbwise.app.jobs.gait.requests import GaitReportRequest
from limbwise.core import lengths
from limbwise.core.skeleton_3d import JointStatus, slot_names
from limbwise.core.visit_notes import VisitNotes
from limbwise.errors import LimbwiseError
from limbwise.io.formats.keypoints_npz import read_keypoints_2d
from limbwise.io.outputs import check_outputs, write_file
from limbwise.io.safe_read import parse_text
from limbwise.progress import format_count
from limbwise.store.db.folder import is_project
from limbwise.store.project import Project
from limbwise.video.capture_rate import parse_capture_rate

if TYPE_CHECKING:
    from limbwise.analysis.gait.analysis import GaitAnalysis


def lift(
    source: Annotated[Path, typer.Argument(metavar="IN.npz", help="With keypoints, size and fps.")],
    out: Annotated[Path, typer.Option(metavar="OUT.npz", help="Gets joints, names and states.")],
) -> None:
    """Lift 2D joints to 3D."""
    keypoints = read_keypoints_2d(source)
    with write_file(out, [source]) as partial, partial.open("wb") as file:
        from limbwise.app.jobs.inference.lifting import lift_to_3d

        is_unseen = np.isnan(keypoints.places[..., 0]) & (keypoints.kinds == JointStatus.OBSERVED)
        statuses = np.where(is_unseen, JointStatus.HIDDEN, keypoints.kinds)
        status_names = np.array([status.name.lower() for status in JointStatus])
        np.savez_compressed(
            file,
            joints=lift_to_3d(keypoints),
            names=slot_names(keypoints.kinds),
            states=status_names[statuses],
            fps=keypoints.fps,
        )
    print_message(f"Wrote {format_count(len(keypoints.places), 'pose')} to {out}.")


def gait(
    source: Annotated[Path, typer.Argument(metavar="FILE.trc-or-PROJECT", help="A project, or a .trc or .c3d file.")],
    as_json: JsonOption = False,
    out: Annotated[
        list[Path] | None, typer.Option(metavar="FILE", help="A .pdf report, a .csv of angles, a .trc or a .mot.")
    ] = None,
    measures: Annotated[Path | None, typer.Option(metavar="FILE.csv", help="Also save each side's measures.")] = None,
    before: Annotated[
        str | None, typer.Option(metavar="FILE.trc-or-VIDEO", help="An earlier recording, for the report to compare.")
    ] = None,
    marker: Annotated[list[str] | None, typer.Option(metavar="POINT=NAME", help="Such as LHip=L_GT.")] = None,
    limb: Annotated[list[str] | None, typer.Option(metavar="LIMB=LEVEL", help="For a .trc: left-leg=below.")] = None,
    prosthesis: Annotated[list[str] | None, typer.Option(metavar="LIMB", help="For a .trc: left-leg.")] = None,
    video: VideoOption = None,
    person: PersonOption = None,
    frames: Annotated[str | None, typer.Option(metavar="A:B", help="In a project: only these frames.")] = None,
    height: Annotated[str | None, typer.Option(metavar="LENGTH", help="In a project: such as 1.72m.")] = None,
    show_faces: Annotated[bool, typer.Option("--show-faces", help="Do not blur the report's key frames.")] = False,
    capture_rate: Annotated[
        str | None, typer.Option(metavar="FPS", help="The frames in each real second, if it is slow motion.")
    ] = None,
    date: Annotated[str, typer.Option(metavar="TEXT", help="For the report: when it was recorded.")] = "",
    clinician: Annotated[str, typer.Option(metavar="TEXT", help="For the report.")] = "",
    components: Annotated[str, typer.Option(metavar="TEXT", help="For the report: the prosthesis's parts.")] = "",
    alignment: Annotated[str, typer.Option(metavar="TEXT", help="For the report.")] = "",
    walking_aid: Annotated[str, typer.Option(metavar="TEXT", help="For the report.")] = "",
    comments: Annotated[str, typer.Option(metavar="TEXT", help="For the report.")] = "",
) -> None:
    """Measure gait and joint angles, and write a report. This is not a validated medical device."""
    from limbwise.app.jobs.gait import marker_file, report  # SciPy and matplotlib are slow to import.

    outs = tuple(dict.fromkeys(out or ()))
    inputs = [Path(given) for given in (source, before) if given]
    for path in outs:
        arguments.check_suffix(path, report.SUFFIXES)
    if measures:
        arguments.check_suffix(measures, [".csv"])
    check_outputs([*outs, *filter(None, [measures])], inputs)
    if before and not any(path.suffix.lower() == ".pdf" for path in outs):
        raise LimbwiseError("--before is compared in the report. Give --out report.pdf.")

    rate = None if capture_rate is None else parse_capture_rate(capture_rate)
    notes = VisitNotes(*map(parse_text, (date, clinician, components, alignment, walking_aid, comments)))

    if is_project(source):
        if marker or limb or prosthesis:
            advice = "--marker, --limb and --prosthesis are for a .trc."
            raise LimbwiseError(f"{source}: a project has its own anatomy. {advice}")
        with Project(source) as project:
            track = lookup.find_track(project, video, person, must_be_unique=True)
            video_source = project.videos.candidate_sources(track.video)[0]
            request = GaitReportRequest(
                source,
                track.id,
                outs,
                measures=measures,
                before=lookup.find_track(project, before, track.name).id if before else None,
                frames=arguments.parse_frame_range(frames, video_source) if frames else None,
                blur_faces=not show_faces,
                height=lengths.parse_metres(height, is_height=True) if height else None,
                capture_rate=rate,
                notes=notes,
            )
        analysis = run_job(request.start())
    else:
        if video or person or frames or height:
            raise LimbwiseError(f"{source}: is no project. --video, --person, --frames and --height are for one.")
        markers = arguments.parse_markers(marker or ())
        anatomy = arguments.parse_anatomy(limb or ())
        worn = arguments.parse_limbs(prosthesis or ())
        analysis = report.add_notes(marker_file.analyse_marker_file(source, markers, anatomy, worn, rate), notes)
        earlier = marker_file.analyse_marker_file(Path(before), markers, anatomy, worn) if before else None
        if rate and before and earlier and earlier.rate_doubt:  # It is slow motion too.
            earlier = marker_file.analyse_marker_file(Path(before), markers, anatomy, worn, rate)
        report.write_gait_files(analysis, inputs, outs, measures, earlier)
    _print_analysis(analysis, as_json=as_json)


def _print_analysis(analysis: "GaitAnalysis", *, as_json: bool) -> None:
    from limbwise.analysis.gait import summary

    typer.echo(json.dumps(summary.to_json_data(analysis), indent=1) if as_json else summary.format_text(analysis))
