"""A synthetic walker whose every event and angle is known."""

from dataclasses import replace

import numpy as np
from scipy.interpolate import PchipInterpolator

from limbwise.analysis.gait.analysis import analyse_gait
from limbwise.analysis.gait.trial import GaitTrial
from limbwise.core.anatomy import Anatomy
from limbwise.core.labels import BODY, MaskProposal, PointProposal
from limbwise.core.trajectories import SIDES, Trajectories
from limbwise.store.db.history import Step
from limbwise.store.tables.proposals import Proposals
from limbwise.store.video_state import store_cuts
from tests.support.helpers import rectangle_mask

STRIDE = 1.1
"""In seconds."""
STANCE = 0.6
"""As a fraction of the stride."""
SPEED = 1.1
"""In metres a second."""
SEGMENT = 0.45
"""The length of a thigh, and of a shank, in metres."""
_REAL_ANKLE_TRAVEL = PchipInterpolator(
    [0, 0.05, 0.25, 0.45, 0.5, 0.55, 0.6, 0.65, 0.7, 0.8, 0.9, 0.95, 1],
    [-0.018, -0.007, 0, 0.012, 0.022, 0.048, 0.101, 0.184, 0.291, 0.552, 0.838, 0.937, 0.982],
)
"""In stride lengths, through a cycle whose toe-off is at 0.6: the mean of 40 strides in the gait laboratories."""


def swing_from_rest(phase):
    """Return the ankle's travel in stride lengths. It stays put through stance."""
    return (1 - np.cos(np.pi * ((phase - STANCE) / (1 - STANCE)).clip(0))) / 2


def roll_over_toes(phase, stance):
    """Return the travel of an ankle that, like a real one, is on its way before the toe leaves the ground."""
    return _REAL_ANKLE_TRAVEL(np.interp(phase, [0, stance, 1], [0, 0.6, 1]))


def make_walker(seconds=6.0, rate=30.0, start=0.3, ankle_travel=swing_from_rest):
    """They walk along x, with y up and their right towards z. The left foot strikes at 0, and the right at 0.55 s."""
    times = start + np.arange(round(seconds * rate)) / rate
    pelvis = SPEED * times[:, None] * [1, 0, 0] + [0, 0.88, 0]
    points = {}
    for side, outwards, delay in (("left", -1, 0), ("right", 1, 0.5)):
        stride_number, phase = np.divmod(times / STRIDE - delay, 1)
        leg = _place_leg(pelvis + np.array([0, 0, 0.09 * outwards]), stride_number + delay + ankle_travel(phase), phase)
        arm = _place_arm(pelvis + np.array([0, 0.5, 0.19 * outwards]), phase)
        points |= {f"{side}_{joint}": path for joint, path in (leg | arm).items()}
    points["nose"] = pelvis + np.array([0.1, 0.66, 0])
    return Trajectories(points, rate, start)


def _place_leg(hip, strides_travelled, phase):
    """The knee bends to fit."""
    swing = ((phase - STANCE) / (1 - STANCE)).clip(0)
    x = SPEED * STRIDE * (strides_travelled + 0.27)
    ankle = np.stack([x, 0.1 + 0.1 * np.sin(np.pi * swing), hip[:, 2]], 1)
    reach = np.linalg.norm(ankle - hip, axis=1, keepdims=True)
    bulge = np.sqrt((SEGMENT**2 - reach**2 / 4).clip(1e-4))
    knee = (hip + ankle) / 2 + np.cross([0, 0, 1], ankle - hip) / reach * bulge
    return {"hip": hip, "knee": knee, "ankle": ankle}


def _place_arm(shoulder, phase):
    def point_down_at(radians):
        return np.stack([np.sin(radians), -np.cos(radians), np.zeros_like(radians)], 1)

    swing = -0.4 * np.cos(2 * np.pi * (phase - 0.05))
    elbow = shoulder + 0.3 * point_down_at(swing)
    return {"shoulder": shoulder, "elbow": elbow, "wrist": elbow + 0.27 * point_down_at(swing + 0.35)}


def add_feet(paths, pitch=0.0):
    """Give each ankle a heel and a toe. `pitch` is in degrees, toes up, throughout or at each sample."""
    radians = np.radians(pitch) + np.zeros(len(paths))
    along = np.stack([np.cos(radians), np.sin(radians), 0 * radians], 1)
    feet = {}
    for side in SIDES:
        heel = paths.points[f"{side}_ankle"] + [-0.05, -0.07, 0]
        feet |= {f"{side}_heel": heel, f"{side}_toe": heel + 0.2 * along}
    return replace(paths, points={**paths.points, **feet})


def transform_paths(paths, change, **fields):
    """Apply `change` to every point's trajectory, and replace these fields."""
    return replace(paths, points={name: change(path) for name, path in paths.points.items()}, **fields)


def replace_points(paths, *removed, **added):
    return replace(paths, points={name: path for name, path in paths.points.items() if name not in removed} | added)


def film_side_on(paths):
    """Return the points in a picture, at 250 pixels a metre."""
    return transform_paths(paths, lambda path: 250 * path * [1, 1, 0], is_2d=True)


def rotate(path, degrees):
    """Turn samples x 3 about the vertical, by one angle or by one for each sample."""
    cos, sin = np.cos(np.radians(degrees)), np.sin(np.radians(degrees))
    x, y, z = path.T
    return np.stack([cos * x + sin * z, y, cos * z - sin * x], 1)


def turn_paths(paths, degrees):
    return transform_paths(paths, lambda path: rotate(path, degrees))


def analyse_walk(paths, anatomy=None, worn=None, **fields):
    return analyse_gait(
        GaitTrial("P-01", "First visit", anatomy or Anatomy(declared=True), worn or {}, paths, **fields)
    )


def film_walk(paths, degrees, aside=0.0, **more):
    """Analyse the walker as a phone sees them from 6 m, this far round from their right. The 3D poses are exact.

    `aside` is how many metres the middle of their path lies to the right of where the phone points.
    """
    cos, sin = np.cos(np.radians(degrees)), np.sin(np.radians(degrees))
    middle = np.nanmean(paths.midpoint("hip"), 0)
    turned = transform_paths(paths, lambda path: (path - middle) @ np.array([[cos, 0, sin], [0, 1, 0], [-sin, 0, cos]]))
    picture = transform_paths(
        turned,
        lambda path: 1536 * (path + np.array([aside, 0, 0])) * [1, 1, 0] / (6 - path[:, 2:]) + [959.5, -539.5, 0],
        is_2d=True,
    )
    lifted = transform_paths(turned, lambda path: path - turned.midpoint("hip"))
    return analyse_walk(lifted, paths_2d=picture, picture_size=(1920, 1080), **more)


def select_events(analysis, side=SIDES, kind=("strike", "off")):
    """Return the times of the events of these sides and kinds."""
    return [event.time for event in analysis.gait.events if event.side in side and event.kind in kind]


def propose_walk(project, track, pixels=70, limp=0.0, device_frames=range(120)):
    """The walker on a treadmill, from their right, in the tests' clip. Their left leg could be a prosthesis."""
    paths, run = make_walker(4, start=0), project.start_run(Step("Track", track.video))
    points = dict(paths.points, left_device_ankle=paths.points["left_ankle"] + [limp, 0, 0])
    points["below_left_knee_end"] = (points["left_knee"] + points["left_ankle"]) / 2
    for frame in range(120):
        origin = paths.midpoint("hip")[frame]
        places = {name: (path[frame] - origin)[:2] * [pixels, -pixels] + [160, 95] for name, path in points.items()}
        pose = {name: PointProposal(tuple(place.tolist()), 0.9, 1, "made-up") for name, place in places.items()}
        if frame not in device_frames:
            del pose["left_device_ankle"]
        run.propose(
            track.id, frame, Proposals({BODY: MaskProposal(rectangle_mask(120, 35, 200, 160), 0.8, "made-up")}, pose)
        )
    run.finish()
    store_cuts(project, track.video, [])  # The clip's frames are unlike each other, and do not show the walker.
