"""Finding, outlining and tracking people in the window, with the real models."""

import json
import os
import signal

import pytest
from PySide6.QtCore import QPoint
from PySide6.QtWidgets import QFileDialog

from limbwise.app.window.features.people.feature import PeopleFeature
from limbwise.app.window.features.tracking.feature import TrackingFeature
from limbwise.core.anatomy import Level
from limbwise.core.labels import BODY
from limbwise.core.skeleton import Limb
from tests.support.helpers import WALKER, ap_against_itself, keypoint_triple
from tests.support.window_user import CTRL, LEFT, Key


def open_the_sample_without_its_walker(user):
    user.press("open_sample")
    user.wait_for_jobs()
    assert (user.player.frame, len(user.state.tracks)) == (115, 2)
    assert user.pose.mask.contains(900, 680)  # The walker is the larger of the two.
    user.run("remove from this video")


def declare_and_outline_a_prosthesis(user):
    user.set_limb(Limb.LEFT_LEG, Level.BELOW)
    user.qtbot.mouseClick(
        user.app.feature(PeopleFeature).panel.limbs.controls[Limb.LEFT_LEG].worn, LEFT, pos=QPoint(8, 8)
    )
    assert user.pose.parts[Limb.LEFT_LEG].is_from_keypoint_model
    user.app.feature(PeopleFeature).panel.limbs.controls[Limb.LEFT_LEG].outline.click()


@pytest.mark.models
def test_from_the_sample_to_an_export_and_back(user, tmp_path, monkeypatch):
    open_the_sample_without_its_walker(user)
    user.scrub(107)
    user.press("add_person")
    user.drag(WALKER[:2], WALKER[2:])
    user.wait_for_jobs()
    user.key(Key.Key_Escape)
    walker = user.pose.track
    user.key(Key.Key_E)
    assert user.pose.track.id != walker.id
    user.click((940, 640))
    assert user.pose.track.id == walker.id

    declare_and_outline_a_prosthesis(user)
    user.click((1028, 880))
    user.wait_for_jobs()
    assert 0 < user.pose.parts[Limb.LEFT_LEG].mask.area < user.pose.mask.area / 3

    user.press("track")
    covered = user.state.coverage[user.selection.track_id]
    user.wait(lambda: covered[110])
    user.press("mask")
    user.click((965, 660))
    user.wait(lambda: not user.app.feature(TrackingFeature).prompts.pending)
    assert [job.title for job in user.app.workers.models.jobs] == [f"Track {walker.name}"]  # The click went first.
    user.cancel_job()
    assert user.app.workers.models.jobs == []

    user.press("points")
    user.key(Key.Key_Right)
    user.key(Key.Key_D)
    user.wait_for_frame()
    user.wait_for_jobs()  # Leaving the frame spreads its corrected mask.
    assert set(user.pose.parts) == {BODY, Limb.LEFT_LEG}
    user.key(Key.Key_Z)
    user.drag(user.pose.placed["below_left_knee_end"], (1070, 820))
    user.wait_for_background_jobs()
    user.key(Key.Key_Return)

    monkeypatch.setattr(QFileDialog, "getSaveFileName", lambda *_: (str(tmp_path / "labels.json"), ""))
    user.key(Key.Key_E, CTRL)
    user.wait_for_jobs()
    document = json.loads((tmp_path / "labels.json").read_text())
    assert [image["frame_index"] for image in document["images"]] == [107, 109]
    accepted = document["annotations"][1]
    assert keypoint_triple(accepted, "below_left_knee_end") == pytest.approx([1070, 820, 2], abs=2)
    assert keypoint_triple(accepted, "left_ankle") == [0, 0, 0]
    assert accepted["num_keypoints"] == 17
    assert ap_against_itself(document) == pytest.approx(100)

    before = user.pose
    user.restart()
    assert user.pose == before
    user.key(Key.Key_Z, CTRL)
    assert user.pose.has_proposals


@pytest.mark.models
@pytest.mark.slow
def test_a_worker_that_dies_costs_nothing_and_is_replaced(user, sample):
    user.drop(sample.path)
    user.wait_for_jobs()
    user.press("track")
    covered = user.state.coverage[user.selection.track_id]
    user.wait(lambda: covered[116])
    os.kill(user.app.workers.models.process_id, signal.SIGTERM)
    user.qtbot.waitUntil(lambda: bool(user.problems))
    assert f"Track {user.pose.track.name} stopped" in user.problems.pop()
    assert user.window.banner.isVisible()
    assert user.app.workers.models.jobs == []
    assert covered[116] == 1
    user.press("find")
    user.wait_for_jobs()
    assert "Found nobody new" in user.message
    worker = user.app.workers.models.process_id
    user.window.close()
    with pytest.raises(OSError, match=r"process|parameter"):
        os.kill(worker, 0)
