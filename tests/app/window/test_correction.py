"""Spreading a correction, and going to the frames worth a look, on made-up proposals."""

from dataclasses import replace

import pytest

from limbwise.app.window.features.correction.feature import CorrectionFeature
from limbwise.store.db.history import Step
from tests.support.helpers import make_proposals
from tests.support.window_user import CTRL, SHIFT, Key


def test_a_correction_spreads_as_proposals_and_one_undo_takes_both(editor):
    editor.scrub(50)
    editor.drag((60, 20), (70, 24))
    editor.wait_for_background_jobs()
    near = editor.read_point(51, "nose")
    assert not near.is_label
    assert near.source.model == "spread"
    assert editor.read_point(90, "nose").source.model == "made-up"
    assert near.place == pytest.approx((70, 24), abs=4)
    editor.key(Key.Key_Z, CTRL)
    assert [editor.read_point(frame, "nose").place for frame in (50, 51)] == [(60, 20)] * 2


def test_n_goes_to_the_fault_and_says_why(editor):
    made_up = make_proposals()
    wrist = replace(made_up.points["left_wrist"], place=(85, 100))
    run = editor.state.project.start_run(Step("Track", 1))
    for frame in (70, 71, 72):
        run.propose(editor.selection.track_id, frame, replace(made_up, points=made_up.points | {"left_wrist": wrist}))
    run.finish()
    editor.state.reload()
    editor.wait_for_background_jobs()

    def press_n():
        editor.key(Key.Key_N)
        editor.wait_for_frame()

    press_n()
    assert editor.message == "Person 1, frame 0: anatomy not declared."
    assert editor.selection.point is None
    press_n()
    assert editor.message.startswith("Person 1, frame 71: left wrist")
    assert editor.selection.point == "left_wrist"
    press_n()
    assert editor.message.startswith("Nothing else")


def test_n_can_go_to_every_60th_frame_instead(editor):
    editor.scrub(70)
    editor.run("every 60th")
    editor.key(Key.Key_N, SHIFT)
    assert editor.player.wanted == 60


def test_scene_cuts_are_marked_on_the_timeline(editor):
    editor.wait_for_background_jobs()
    cuts = editor.app.feature(CorrectionFeature).monitor.cuts
    assert cuts  # The clip's frames show their own numbers in large blocks, which flip like cuts.
    marked = editor.app.timeline.grab().toImage()
    editor.app.timeline.show_cuts([])
    unmarked = editor.app.timeline.grab().toImage()
    x = round(editor.app.timeline.x_of(cuts[0]))
    assert marked.copy(x, 0, 1, marked.height()) != unmarked.copy(x, 0, 1, marked.height())


def propose_masks(editor, frames, model):
    made_up = make_proposals()
    masks = {part: replace(mask, model=model) for part, mask in made_up.masks.items()}
    run = editor.state.project.start_run(Step("Track", 1))
    for frame in frames:
        run.propose(editor.selection.track_id, frame, replace(made_up, masks=masks))
    run.finish()


@pytest.mark.parametrize(("model", "redone"), [("sam2.1-tiny", [range(40, 56)]), ("made-up", [])])
def test_a_painted_mask_is_tracked_again_through_what_sam_had_tracked_round_it(editor, monkeypatch, model, redone):
    propose_masks(editor, range(40, 56), model)
    requests = []
    monkeypatch.setattr(editor.app.inference, "run_recorded", lambda title, video, request: requests.append(request))
    editor.scrub(50)
    editor.key(Key.Key_B)
    editor.drag((85, 60), (110, 60))
    assert not requests
    editor.scrub(51)
    assert [request.frames for request in requests] == redone


def test_a_mask_that_was_painted_before_tracking_is_not_tracked_from_twice(editor, monkeypatch):
    requests = []
    monkeypatch.setattr(editor.app.inference, "run_recorded", lambda title, video, request: requests.append(request))
    editor.scrub(50)
    editor.key(Key.Key_B)
    editor.drag((85, 60), (110, 60))
    propose_masks(editor, range(51, 56), "sam2.1-tiny")
    editor.scrub(51)
    assert not requests
