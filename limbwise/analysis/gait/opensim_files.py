"""Turn a gait analysis into a .mot and a .trc for OpenSim's Rajagopal model."""

from dataclasses import replace

import numpy as np

from limbwise.analysis.gait.analysis import GaitAnalysis
from limbwise.analysis.gait.filtering import lowpass_filter
from limbwise.analysis.gait.heading import estimate_heading, measure_leg_length
from limbwise.arrays import Floats
from limbwise.core.skeleton import Limb
from limbwise.core.skeleton_3d import MEAN_HEIGHT
from limbwise.core.trajectories import SIDES, Trajectories
from limbwise.core.vectors import UP, finite_median, project_onto_plane, unit_vectors
from limbwise.io.formats.opensim import format_mot, format_trc

_COORDINATES = {
    "thigh": ("hip_flexion", 1),
    "hip_abduction": ("hip_adduction", -1),
    "knee": ("knee_angle", 1),
    "ankle": ("ankle_angle", 1),
    "trunk": ("lumbar_extension", -1),
    "trunk_sway": ("lumbar_bending", 1),
    "shoulder": ("arm_flex", 1),
    "elbow": ("elbow_flex", 1),
    "residual_leg": ("residual_leg", 1),
    "residual_arm": ("residual_arm", 1),
}
"""Each angle's name and sign in the model, with its pelvis level. The model has no residual limbs."""
_MODEL_MARKERS = {
    "hip": "HJC",
    "knee": "KJC",
    "ankle": "AJC",
    "heel": "CAL",
    "toe": "TOE",
    "shoulder": "SJC",
    "elbow": "EJC",
}
"""The model's names for our points, after an L or an R."""
# In metres, on the model before it is scaled. The pelvis's markers are ahead of, above and beside the hips' middle.
_MODEL_PELVIS = {"ASI": (0.066, 0.097, 0.128), "PSI": (-0.099, 0.113, 0.045)}
_MODEL_WRIST = {"FAradius": 0.036, "FAulna": -0.036}
_MODEL_LEG_LENGTH = 0.8
_ANKLE_HEIGHT_METRES = 0.08
_ALONG_X = np.array([1e-9, 0, 0])
"""Added to the summed headings, so that someone who walks there and back still has a direction."""


def format_angles_mot(analysis: GaitAnalysis) -> str:
    """Return the angles as a .mot."""
    columns = {}
    for (joint, side), angle in analysis.angles[analysis.space].items():
        if joint in _COORDINATES and np.isfinite(angle).any():
            name, sign = _COORDINATES[joint]
            columns[f"{name}_{side[0]}" if side else name] = sign * angle
    return format_mot(analysis.paths.times, columns)


def format_markers_trc(analysis: GaitAnalysis, file_name: str) -> str:
    """Return the 3D points as a .trc, facing along x. A video's are made the person's size, and stood on the floor."""
    trial = analysis.trial
    paths = lowpass_filter(trial.paths_3d)
    headings = estimate_heading(paths)[np.isfinite(paths.midpoint("hip")[:, 0])]
    ahead = unit_vectors(np.nansum(headings, 0) + _ALONG_X)
    rotation = np.stack([ahead, UP, np.cross(ahead, UP)], 1)
    points = {name: path @ rotation for name, path in paths.points.items()}
    if trial.is_video:
        scale = (trial.height or MEAN_HEIGHT) / MEAN_HEIGHT
        lowest = np.fmin.reduce([path[:, 1] for path in points.values()]) * scale
        lift = UP * (_ANKLE_HEIGHT_METRES - finite_median(lowest))
        points = {name: path * scale + lift for name, path in points.items()}
    paths = replace(paths, points={name: path for name, path in points.items() if np.isfinite(path).any()})
    return format_trc(file_name, paths, {} if paths.is_2d else _place_model_markers(paths))


def _place_model_markers(paths: Trajectories) -> dict[str, Floats]:
    """Return the markers that the model's inverse kinematics needs, by the model's names.

    Two hips leave a pelvis free to tilt about them, so it gets four virtual markers that hold it level.
    """
    ahead = estimate_heading(paths)
    across_hips = paths.trajectory("right_hip") - paths.trajectory("left_hip")
    right = unit_vectors(project_onto_plane(across_hips, ahead))
    up = np.cross(right, ahead)
    scale = measure_leg_length(paths) / _MODEL_LEG_LENGTH
    device_joints = {joint: device for limb in Limb for joint, device in limb.device_joints.items()}

    def find_point(name: str) -> Floats:
        return paths.trajectory(name, device_joints.get(name, name))

    markers = {}
    for side, outwards in zip(SIDES, (-right, right), strict=True):
        letter = side[0].upper()
        for joint, name in _MODEL_MARKERS.items():
            markers[letter + name] = find_point(f"{side}_{joint}")
        for name, (x, y, z) in _MODEL_PELVIS.items():
            markers[letter + name] = paths.midpoint("hip") + scale * (x * ahead + y * up + z * outwards)
        for name, z in _MODEL_WRIST.items():
            markers[letter + name] = find_point(f"{side}_wrist") + scale * z * outwards
    return {name: path for name, path in markers.items() if np.isfinite(path).any()}
