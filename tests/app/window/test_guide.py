"""The next-step button, from a tracked person to their motion, on made-up proposals."""

from dataclasses import replace

from limbwise.app.window.features.correction.feature import CorrectionFeature
from limbwise.app.window.shell.workspaces import Workspace
from limbwise.core.anatomy import Level
from limbwise.core.labels import BODY
from limbwise.core.mask import Mask
from limbwise.core.skeleton import Limb
from limbwise.store.db.history import Step
from limbwise.store.tables.proposals import Proposals
from tests.support.helpers import make_proposals, rectangle_mask
from tests.support.window_user import CTRL, Key


def misplace(user, faults):
    """Move a point off the body in each of these frames."""
    made_up = make_proposals()
    run = user.state.project.start_run(Step("Track", 1))
    for frame, name in faults.items():
        wrong = replace(made_up.points[name], place=(150, 100))
        run.propose(user.selection.track_id, frame, replace(made_up, points=made_up.points | {name: wrong}))
    run.finish()
    user.state.reload()
    user.wait_for_background_jobs()


def test_one_button_leads_through_the_anatomy_and_three_frames_to_the_motion(editor, monkeypatch):
    monkeypatch.setattr(editor.app.workers.models, "submit", lambda job: None)  # Motion would start the models.
    body_faults = {20: "left_knee", 45: "right_ankle", 70: "left_wrist", 95: "right_knee"}
    misplace(editor, {5: "left_ear", **body_faults})
    button = editor.window.hint_bar.step_button
    assert button.text() == "Confirm four whole limbs"
    editor.press("next_step")
    assert editor.pose.track.anatomy.declared
    editor.wait_for_background_jobs()

    visited = set()
    for number in (1, 2, 3):
        assert button.text() == f"Check frame {number} of 3"
        editor.key(Key.Key_Return, CTRL)
        editor.wait_for_frame()
        assert body_faults[editor.player.frame] == editor.selection.point
        visited.add(editor.player.frame)
    assert len(visited) == 3

    editor.press("next_step")
    assert editor.app.workspaces.current is Workspace.MOTION


def test_a_change_of_anatomy_drops_the_doubts_about_a_lost_joint_in_far_frames(editor):
    misplace(editor, {100: "left_ankle"})
    monitor = editor.app.feature(CorrectionFeature).monitor
    assert (100, "left_ankle") in [(flag.frame, flag.point) for flag in monitor.ranked]
    editor.set_limb(Limb.LEFT_LEG, Level.BELOW)
    editor.wait_for_background_jobs()
    assert "left_ankle" not in [flag.point for flag in monitor.ranked]


def test_a_frame_that_shows_the_whole_person_is_offered_before_one_where_they_enter(editor):
    editor.press("next_step")
    misplace(editor, {20: "left_knee", 60: "left_knee"})
    first, second = (flag.frame for flag in editor.app.feature(CorrectionFeature).monitor.ranked[:2])
    proposed = editor.state.project.poses.point_proposals(editor.selection.track_id, first)
    body = make_proposals().masks[BODY]
    at_edge = replace(body, mask=Mask.union([body.mask, rectangle_mask(0, 60, 60, 61)]))
    run = editor.state.project.start_run(Step("Track", 1))
    run.propose(editor.selection.track_id, first, Proposals({BODY: at_edge}, proposed))
    run.finish()
    editor.restart()
    editor.wait_for_background_jobs()
    assert editor.app.feature(CorrectionFeature).monitor.ranked[0].frame == first
    editor.press("next_step")
    editor.wait_for_frame()
    assert editor.player.frame == second
