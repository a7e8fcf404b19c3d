"""Measure gait from a laboratory's marker file."""

from collections.abc import Container, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from limbwise.analysis.gait.analysis import GaitAnalysis, analyse_gait
from limbwise.analysis.gait.trial import GaitTrial
from limbwise.core.anatomy import Anatomy, Level
from limbwise.core.skeleton import Limb
from limbwise.core.trajectories import LEGS
from limbwise.io.formats.marker_file import read_marker_file
from limbwise.io.safe_read import parse_text


def analyse_marker_file(
    path: Path, markers: Mapping[str, str], anatomy: Anatomy | None, worn: Sequence[Limb]
) -> GaitAnalysis:
    """Measure a .trc or a .c3d file.

    Args:
        markers: The file's marker name for each keypoint that the user has named.
        anatomy: None infers it from which markers there are.
        worn: Limbs that are said to wear a prosthesis. So does any limb with a marker for a device point.
    """
    recording = read_marker_file(path, markers)
    paths = recording.paths
    anatomy = anatomy or _infer_anatomy({*paths.points, *recording.unmarked})
    wearing = {limb: limb in worn or any(name in paths.points for name in limb.device_points) for limb in Limb}
    # A laboratory puts the same markers on a prosthesis. Without one, a joint that the person lacks has no path.
    lacking = {joint for limb in Limb if not wearing[limb] for joint in limb.joints} - anatomy.present
    lacking |= {point for leg in LEGS.values() if leg.joints[-1] in lacking for point in leg.foot_points}
    paths = replace(paths, points={name: points for name, points in paths.points.items() if name not in lacking})
    trial = GaitTrial(parse_text(path.stem), parse_text(path.name), anatomy, wearing, paths, remarks=recording.remarks)
    return analyse_gait(trial)


def _infer_anatomy(names: Container[str]) -> Anatomy:
    """A leg ends where the file has a marker for its end, or lacks the next joint."""
    levels = []
    for leg in LEGS.values():
        for level, end, joint in zip((Level.ABOVE, Level.BELOW), leg.ends, leg.joints[1:], strict=True):
            if end in names or joint not in names:
                levels.append((leg, level))
                break
    return Anatomy.from_levels(levels) if levels else Anatomy()
