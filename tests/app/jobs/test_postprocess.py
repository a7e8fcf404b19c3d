"""The step after tracking, on made-up proposals of a model that has learned prostheses."""

from dataclasses import replace

import pytest

from limbwise.app.jobs.inference.video_context import VideoContext
from limbwise.app.jobs.runtime.recorder import run_recorded
from limbwise.app.jobs.runtime.settings import ModelSettings, VideoTarget
from limbwise.app.jobs.tracking.postprocess import postprocess_track
from limbwise.core.anatomy import Anatomy, Level
from limbwise.core.labels import MaskProposal, PointState
from limbwise.core.skeleton import Limb, mirror_name
from limbwise.store.tables.proposals import Proposals
from tests.support.helpers import finish, rectangle_mask
from tests.support.wearers import WHOLE_BODIED, make_wearer, propose_poses

HEIGHTS = {"shoulder": 35, "elbow": 60, "wrist": 80, "hip": 80, "knee": 110, "end": 122, "ankle": 140}
HEIGHTS |= {"heel": 146, "toe": 148, "tip": 148}


def stand(points):
    return {
        name: replace(point, place=(80 if "left" in name else 50, HEIGHTS.get(name.rpartition("_")[2], 20)))
        for name, point in points.items()
    }


def postprocess(project, track, frames):
    target = VideoTarget(project.folder, track.video, ModelSettings())
    context = VideoContext(target, project, project.videos.source(track.video), None, None)
    finish(run_recorded(postprocess_track(context, track.id, frames), project, track.video, "Track"))


def test_a_prosthesis_seen_on_the_wrong_side_goes_back_with_its_mask_and_foot(project, track):
    wearer = make_wearer(kind="foot", hidden=["left_heel"])
    points = stand(wearer.points)
    shanks = {Limb.LEFT_LEG: rectangle_mask(77, 115, 83, 148), Limb.RIGHT_LEG: rectangle_mask(47, 115, 53, 148)}
    masks = wearer.masks | {limb: replace(wearer.masks[limb], mask=mask) for limb, mask in shanks.items()}
    right = Proposals(masks, points)
    mirrored = Proposals(*({mirror_name(name): value for name, value in part.items()} for part in (masks, points)))
    track = propose_poses(project, track, [right] * 8 + [mirrored] * 2 + [right] * 8)
    assert project.poses.for_track(track, 8).placed["left_device_ankle"][0] == 50

    postprocess(project, track, range(18))
    first, repaired = (project.poses.for_track(track, frame) for frame in (0, 8))
    assert repaired.placed["left_device_ankle"] == pytest.approx(first.placed["left_device_ankle"], abs=2)
    assert repaired.parts[Limb.LEFT_LEG] == first.parts[Limb.LEFT_LEG]
    assert repaired.state("left_heel") is PointState.OCCLUDED


@pytest.mark.parametrize(("socket_top", "expected"), [(115, 107), (95, 92)])
def test_an_outline_that_creeps_up_the_thigh_is_cut_back_to_the_users(project, track, socket_top, expected):
    crept = MaskProposal(rectangle_mask(77, 82, 83, 148), 0.9, "sam")
    pose = Proposals(WHOLE_BODIED.masks | {Limb.LEFT_LEG: crept}, stand(WHOLE_BODIED.points))
    track = propose_poses(project, track, [pose] * 6)
    project.people.set_anatomy(track, Anatomy.from_levels([(Limb.LEFT_LEG, Level.BELOW)]), "A")
    track = project.people.track(track.id)
    project.prostheses.set(track, Limb.LEFT_LEG, range(6), worn=True, kind="foot")
    project.labelling("A").paint_mask(track, 0, Limb.LEFT_LEG, rectangle_mask(77, socket_top, 83, 148), "Paint")
    postprocess(project, track, range(6))
    assert project.poses.for_track(track, 4).parts[Limb.LEFT_LEG].mask.box == pytest.approx(
        (77, expected, 83, 148), abs=1
    )
