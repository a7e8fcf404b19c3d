"""The commands that lift poses to 3D, and measure gait."""

import json
from pathlib import Path
from typing import Annotated

import numpy as np
import typer

from limbwise.app.cli import arguments
from limbwise.app.cli.options import PersonOption, VideoOption
from limbwise.app.cli.terminal import print_message, run_job
from limbwise.app.jobs.gait.requests import GaitReportRequest
from limbwise.core import lengths
from limbwise.core.skeleton_3d import JointStatus, slot_names
from limbwise.errors import LimbwiseError
from limbwise.io.formats.keypoints_npz import read_keypoints_2d
from limbwise.io.outputs import check_outputs, write_file
from limbwise.progress import format_count
from limbwise.store.db.folder import is_project
from limbwise.store.project import Project


def lift(
    source: Annotated[Path, typer.Argument(metavar="IN.npz", help="With keypoints, size and fps.")],
    out: Annotated[Path, typer.Option(metavar="OUT.npz", help="Gets joints, names and states.")],
) -> None:
    """Lift 2D joints to 3D."""
    flat = read_keypoints_2d(source)
    with write_file(out, [source]) as partial, partial.open("wb") as file:
        from limbwise.app.jobs.inference.lifting import lift_to_3d

        is_guess = np.isnan(flat.places[..., 0]) & (flat.kinds == JointStatus.OBSERVED)
        states = np.array([kind.name.lower() for kind in JointStatus])[
            np.where(is_guess, JointStatus.HIDDEN, flat.kinds)
        ]
        np.savez_compressed(file, joints=lift_to_3d(flat), names=slot_names(flat.kinds), states=states, fps=flat.fps)
    print_message(f"Wrote {format_count(len(flat.places), 'pose')} to {out}.")


def gait(
    source: Annotated[Path, typer.Argument(metavar="FILE.trc-or-PROJECT")],
    as_json: Annotated[bool, typer.Option("--json", help="Print JSON.")] = False,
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
) -> None:
    """Measure gait and joint angles, and write a report. This is not a validated medical device."""
    from limbwise.analysis.gait import summary
    from limbwise.app.jobs.gait import marker_file, report

    outs = tuple(dict.fromkeys(out or ()))
    inputs = [Path(given) for given in (source, before) if given]
    for path in (*outs, *filter(None, [measures])):
        if path.suffix.lower() not in (suffixes := report.SUFFIXES if path in outs else (".csv",)):
            raise LimbwiseError(f"{path}: its name must end in {', '.join(suffixes)}.")
        check_outputs([path], inputs)
    if before and not any(path.suffix.lower() == ".pdf" for path in outs):
        raise LimbwiseError("--before is compared in the report. Give --out report.pdf.")
    if is_project(source):
        if marker or limb or prosthesis:
            raise LimbwiseError(
                f"{source}: a project has its own anatomy. --marker, --limb and --prosthesis are for a .trc."
            )
        with Project(source) as project:
            track = arguments.find_track(project, video, person, must_be_alone=True)
            earlier = arguments.find_track(project, before, track.name).id if before else None
            span = (
                arguments.parse_frame_range(frames, project.videos.candidate_sources(track.video)[0])
                if frames
                else None
            )
        metres = lengths.parse_metres(height, is_height=True) if height else None
        study = run_job(
            report.report_gait(
                GaitReportRequest(source, track.id, outs, measures, span, earlier, not show_faces, metres)
            )
        )
    else:
        if video or person or frames or height:
            raise LimbwiseError(f"{source}: is no project. --video, --person, --frames and --height are for one.")
        about = (
            arguments.parse_markers(marker or ()),
            arguments.parse_anatomy(limb or ()),
            arguments.parse_limbs(prosthesis or ()),
        )
        study, *others = (marker_file.analyse_marker_file(Path(one), *about) for one in (source, before) if one)
        report.write_gait_files(study, inputs, outs, measures, next(iter(others), None))
    typer.echo(json.dumps(summary.to_json_data(study), indent=1) if as_json else summary.format_text(study))
