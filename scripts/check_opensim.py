"""Write a .mot and a .trc, and have OpenSim read them and solve for the joint angles: make readers

OpenSim and the Rajagopal model are installed apart from Limbwise, in the folder that is given, and
`opensim_reader.py` runs them. The synthetic walker is always checked, and so is each marker file that is named.
"""

# mypy: allow-untyped-calls
import os
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Annotated

import numpy as np
import typer

from limbwise.analysis.gait.analysis import GaitAnalysis
from limbwise.analysis.gait.opensim_files import format_angles_mot, format_markers_trc
from limbwise.app.jobs.gait.marker_file import analyse_marker_file
from limbwise.core.anatomy import Anatomy, Level
from limbwise.core.skeleton import Limb
from tests.support.synthetic_walker import analyse_walk, make_walker, replace_points

_MODEL = Path("nimblephysics", "models", "rajagopal_data", "Rajagopal2015.osim")
_GAP = slice(10, 20)


def analyse_walker() -> GaitAnalysis:
    """They wear a prosthesis below the left knee, and their right knee is hidden for a third of a second."""
    walk = make_walker(seconds=2)
    knee = walk.points["right_knee"].copy()
    knee[_GAP] = np.nan
    walk = replace_points(walk, "left_ankle", left_device_ankle=walk.points["left_ankle"], right_knee=knee)
    analysis: GaitAnalysis = analyse_walk(
        walk, Anatomy.from_levels([(Limb.LEFT_LEG, Level.BELOW)]), {Limb.LEFT_LEG: True}
    )
    return analysis


def main(installed: Path, marker_files: Annotated[list[Path] | None, typer.Argument()] = None) -> None:
    analyses = {"walker": analyse_walker()}
    analyses |= {path.name.replace(".", "-"): analyse_marker_file(path, {}, None, []) for path in marker_files or ()}
    installed = installed.absolute()
    with tempfile.TemporaryDirectory() as scratch:
        for name, analysis in analyses.items():
            Path(scratch, f"{name}.mot").write_text(format_angles_mot(analysis))
            Path(scratch, f"{name}.trc").write_text(format_markers_trc(analysis, f"{name}.trc"))
        reader = Path(__file__).absolute().with_name("opensim_reader.py")
        command = [sys.executable, "-P", str(reader), str(installed / _MODEL), scratch]
        environment = os.environ | {"PYTHONPATH": str(installed)}
        raise typer.Exit(subprocess.run(command, env=environment, cwd=scratch).returncode)


if __name__ == "__main__":
    typer.run(main)
