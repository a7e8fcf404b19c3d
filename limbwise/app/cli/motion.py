"""The commands that lift poses to 3D, and measure gait."""

import json
from pathlib import Path
from typing import Annotated

import numpy as np
import typer

from limbwise.annotation import lengths
from limbwise.annotation.formats.arrays_2d import read_flat
from limbwise.annotation.outputs import check_outputs, write_file
from limbwise.annotation.rig import Kind, slot_names
from limbwise.annotation.store.folder import is_project
from limbwise.annotation.store.project import Project
from limbwise.app.cli import arguments
from limbwise.app.cli.options import PersonOption, VideoOption
from limbwise.app.cli.terminal import run, say
from limbwise.app.jobs.messages import ReportGait
from limbwise.errors import LimbwiseError
from limbwise.progress import counted


def lift(
    source: Annotated[Path, typer.Argument(metavar="IN.npz", help="With keypoints, size and fps.")],
    out: Annotated[Path, typer.Option(metavar="OUT.npz", help="Gets joints, names and states.")],
) -> None:
    """Lift 2D joints to 3D."""
    flat = read_flat(source)
    with write_file(out, [source]) as partial, partial.open("wb") as file:
        from limbwise.app.jobs.measure import lifted

        is_guess = np.isnan(flat.places[..., 0]) & (flat.kinds == Kind.OBSERVED)
        states = np.array([kind.name.lower() for kind in Kind])[np.where(is_guess, Kind.HIDDEN, flat.kinds)]
        np.savez_compressed(file, joints=lifted(flat), names=slot_names(flat.kinds), states=states, fps=flat.rate)
    say(f"Wrote {counted(len(flat.places), 'pose')} to {out}.")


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
    from limbwise.analysis.motion import summary
    from limbwise.app.jobs import gait_files

    outs = tuple(dict.fromkeys(out or ()))
    inputs = [Path(given) for given in (source, before) if given]
    for path in (*outs, *filter(None, [measures])):
        if path.suffix.lower() not in (suffixes := gait_files.SUFFIXES if path in outs else (".csv",)):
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
            track = arguments.track(project, video, person, must_be_alone=True)
            earlier = arguments.track(project, before, track.name).id if before else None
            span = arguments.frame_range(frames, project.videos.places(track.video)[0]) if frames else None
        metres = lengths.metres(height, is_height=True) if height else None
        study = run(
            gait_files.report_gait(ReportGait(source, track.id, outs, measures, span, earlier, not show_faces, metres))
        )
    else:
        if video or person or frames or height:
            raise LimbwiseError(f"{source}: is no project. --video, --person, --frames and --height are for one.")
        about = arguments.markers(marker or ()), arguments.anatomy(limb or ()), arguments.limbs(prosthesis or ())
        study, *others = (gait_files.study_markers(Path(one), *about) for one in (source, before) if one)
        gait_files.write_files(study, inputs, outs, measures, next(iter(others), None))
    typer.echo(json.dumps(summary.plain(study), indent=1) if as_json else summary.as_text(study))
