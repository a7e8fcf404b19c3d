"""Measure gait from a laboratory's marker file."""

from collections.abc import Container, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from limbwise.analysis.gait.analysis import GaitAnalysis, analyse_gait
from limbwise.analysis.gait.filtering import retime
from limbwise.analysis.gait.stepping import describe_seen_stepping, steps_with
from limbwise.analysis.gait.trial import GaitTrial
from limbwise.core.anatomy import Anatomy, Level
from limbwise.core.skeleton import Limb
from limbwise.core.trajectories import LEGS, Trajectories
from limbwise.io.formats.marker_file import read_marker_file
from limbwise.io.safe_read import parse_text

_MAX_FLAT_METRES = 0.001


def analyse_marker_file(
    path: Path,
    markers: Mapping[str, str],
    anatomy: Anatomy | None,
    worn: Sequence[Limb],
    capture_rate: float | None = None,
) -> GaitAnalysis:
    """Measure a .trc or a .c3d file.

    Args:
        markers: The file's marker name for each keypoint that the user has named.
        anatomy: None infers it from which markers there are.
        worn: Limbs that are said to wear a prosthesis. So does any limb with a marker for a device point, and any
            leg with a limb difference whose foot's markers take steps.
        capture_rate: The frames in each real second, if the file's times are those of slow motion.
    """
    recording = read_marker_file(path, markers)
    slowdown = capture_rate / recording.paths.fps if capture_rate else 1
    paths = _recognise_flat(retime(recording.paths, slowdown))
    anatomy = anatomy or _infer_anatomy({*paths.points, *recording.unmarked})
    wearing: dict[Limb, bool | None] = {
        limb: limb in worn or any(name in paths.points for name in limb.device_points) or None for limb in Limb
    }
    remarks = []
    for side, leg in LEGS.items():
        if leg.joints[-1] not in anatomy.present and not wearing[leg] and steps_with(paths, leg, paths.foot(side)):
            wearing[leg] = True
            remarks.append(describe_seen_stepping(leg))
    # A laboratory puts the same markers on a prosthesis. Without one, a joint that the person lacks has no path.
    lacking = {joint for limb in Limb if not wearing[limb] for joint in limb.joints} - anatomy.present
    lacking |= {point for leg in LEGS.values() if leg.joints[-1] in lacking for point in leg.foot_points}
    paths = replace(paths, points={name: points for name, points in paths.points.items() if name not in lacking})
    trial = GaitTrial(
        parse_text(path.stem),
        parse_text(path.name),
        anatomy,
        wearing,
        paths,
        remarks=remarks,
        methods=recording.remarks,
        slowdown=slowdown,
        is_rate_stated=bool(capture_rate),
    )
    return analyse_gait(trial)


def _recognise_flat(paths: Trajectories) -> Trajectories:
    """Return a recording whose markers all lie in one upright plane as 2D, with that plane's axes as x and y."""
    places = np.concatenate(list(paths.points.values()))
    extent_x, _, extent_z = np.fmax.reduce(places) - np.fmin.reduce(places)
    if min(extent_x, extent_z) > _MAX_FLAT_METRES:
        return paths
    axes = [0, 1, 2] if extent_z <= extent_x else [2, 1, 0]
    return replace(paths, points={name: path[:, axes] * [1, 1, 0] for name, path in paths.points.items()}, is_2d=True)


def _infer_anatomy(names: Container[str]) -> Anatomy:
    """A leg ends where the file has a marker for its end, or lacks the next joint."""
    levels = []
    for leg in LEGS.values():
        for level, end, joint in zip((Level.ABOVE, Level.BELOW), leg.ends, leg.joints[1:], strict=True):
            if end in names or joint not in names:
                levels.append((leg, level))
                break
    return Anatomy.from_levels(levels) if levels else Anatomy()
