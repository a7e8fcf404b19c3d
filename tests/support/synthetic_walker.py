"""A synthetic walker whose every event and angle is known."""

from dataclasses import replace

import numpy as np

from limbwise.analysis.gait.analysis import analyse_gait
from limbwise.analysis.gait.trial import GaitTrial
from limbwise.core.anatomy import Anatomy
from limbwise.core.labels import BODY, MaskProposal, PointProposal
from limbwise.core.trajectories import SIDES, Trajectories
from limbwise.store.db.history import Step
from limbwise.store.tables.proposals import Proposals
from limbwise.store.video_state import store_cuts
from tests.support.helpers import rectangle_mask

STRIDE, STANCE, SPEED, SEGMENT = 1.1, 0.6, 1.1, 0.45


def make_walker(seconds=6.0, rate=30.0, start=0.3):
    """They walk along x, with y up and their right towards z. The left foot strikes at 0, and the right at 0.55 s."""
    times = start + np.arange(round(seconds * rate)) / rate
    zero = 0 * times
    pelvis, points = np.stack([SPEED * times, zero + 0.88, zero], 1), {}
    for side, across, delay in (("left", -1, 0), ("right", 1, 0.5)):
        count, phase = np.divmod(times / STRIDE - delay, 1)
        swing = ((phase - STANCE) / (1 - STANCE)).clip(0)
        x = SPEED * STRIDE * (count + delay + 0.27 + (1 - np.cos(np.pi * swing)) / 2)
        hip = pelvis + np.array([0, 0, 0.09 * across])
        ankle = np.stack([x, 0.1 + 0.1 * np.sin(np.pi * swing), hip[:, 2]], 1)
        reach = np.linalg.norm(ankle - hip, axis=1, keepdims=True)
        knee = (hip + ankle) / 2 + np.cross([0, 0, 1], ankle - hip) / reach * np.sqrt(
            (SEGMENT**2 - reach**2 / 4).clip(1e-4)
        )
        shoulder, arm = pelvis + np.array([0, 0.5, 0.19 * across]), -0.4 * np.cos(2 * np.pi * (phase - 0.05))
        elbow = shoulder + 0.3 * np.stack([np.sin(arm), -np.cos(arm), zero], 1)
        wrist = elbow + 0.27 * np.stack([np.sin(arm + 0.35), -np.cos(arm + 0.35), zero], 1)
        own = {"hip": hip, "knee": knee, "ankle": ankle, "shoulder": shoulder, "elbow": elbow, "wrist": wrist}
        points |= {f"{side}_{joint}": path for joint, path in own.items()}
    return Trajectories(points | {"nose": pelvis + np.array([0.1, 0.66, 0])}, rate, start)


def transform_paths(paths, change, **more):
    return replace(paths, points={name: change(path) for name, path in paths.points.items()}, **more)


def analyse_walk(paths, anatomy=None, worn=None, **more):
    return analyse_gait(GaitTrial("P-01", "First visit", anatomy or Anatomy(declared=True), worn or {}, paths, **more))


def select_events(study, side=SIDES, kind=("strike", "off")):
    return [event.time for event in study.gait.events if event.side in side and event.kind in kind]


def propose_walk(project, track, pixels=70, limp=0.0):
    """The walker on a treadmill, from their right, in the tests' clip. Their left leg could be a prosthesis."""
    paths, run = make_walker(4, start=0), project.start_run(Step("Track", track.video))
    points = dict(paths.points, left_device_ankle=paths.points["left_ankle"] + [limp, 0, 0])
    points["below_left_knee_end"] = (points["left_knee"] + points["left_ankle"]) / 2
    for frame in range(120):
        origin = paths.midpoint("hip")[frame]
        places = {name: (path[frame] - origin)[:2] * [pixels, -pixels] + [160, 95] for name, path in points.items()}
        pose = {name: PointProposal(tuple(place.tolist()), 0.9, 1, "made-up") for name, place in places.items()}
        run.propose(
            track.id, frame, Proposals({BODY: MaskProposal(rectangle_mask(120, 35, 200, 160), 0.8, "made-up")}, pose)
        )
    run.finish()
    store_cuts(project, track.video, [])  # The clip's frames are unlike each other, and do not show the walker.
