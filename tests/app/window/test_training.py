"""Training and scoring from the window, with the real model on the sample clip."""

import math
import os
import signal
import sys
from functools import partial

import pytest
from PySide6.QtCore import QPoint

from limbwise.app.jobs.training.requests import FineTuneRequest
from limbwise.app.library import project_models, user_models
from limbwise.app.window.features.evaluation.feature import EvaluationFeature
from limbwise.app.window.features.library.feature import LibraryFeature
from limbwise.app.window.features.training.feature import TrainingFeature
from limbwise.core.anatomy import Anatomy, Level
from limbwise.core.skeleton import Limb
from limbwise.store.project import Project
from limbwise.video.writer import mp4_writer
from tests.support.helpers import WALKER, export_coco, read_frames, run_cli
from tests.support.window_user import CTRL, LEFT, Key

END = "below_left_knee_end"
FRAMES = range(14)
IDLE_PRIORITY = 19


def misplace_end(pose):
    """Return a place for the limb's end where the starter would never put it."""
    return pose.placed["left_elbow"]


@pytest.fixture
def folder(sample, tmp_path):
    """A project of the sample's walker, with that end labelled in all but her last two frames.

    They are written a second apart, since learning refuses frames that are too close to test a model on.
    """
    with mp4_writer(tmp_path / "walk.mp4", sample.index.size(0), fps=1) as write:
        for picture in read_frames(sample, range(100, 114)):
            write(picture)
    options = ["--box", ",".join(map(str, WALKER)), "--at", 7, "--quality", "draft"]
    assert (
        run_cli(
            "annotate", tmp_path / "walk.mp4", "--out", tmp_path / "a.json", *options, "--project", tmp_path / "walk"
        )
        == 0
    )
    with Project(tmp_path / "walk", writable=True) as project:
        project.people.set_anatomy(project.people.track(1), Anatomy.from_levels([(Limb.LEFT_LEG, Level.BELOW)]), "test")
        track = project.people.track(1)
        for frame in FRAMES[:12]:
            place = misplace_end(project.poses.for_track(track, frame))
            project.labelling("test").place_point(track, frame, END, place)
    return project.folder


class TrainingTab:
    """Reaches the Training panel of the user's window, also after a restart."""

    def __init__(self, user):
        self.user = user

    @property
    def controller(self):
        return self.user.app.feature(TrainingFeature).controller

    @property
    def panel(self):
        return self.user.app.feature(TrainingFeature).page.panel

    def count_steps(self):
        curves = self.controller.curves
        return curves.losses[-1][0] if curves else 0


@pytest.mark.models
@pytest.mark.slow
def test_corrections_train_a_model_that_survives_a_crash_and_a_quit_and_is_adopted(user, folder, monkeypatch):
    """One run from start to end, since each check needs the state that the one before it leaves."""
    short_run = partial(FineTuneRequest, steps=25)  # It is then of one length on any machine.
    monkeypatch.setattr("limbwise.app.window.features.training.controller.FineTuneRequest", short_run)
    user.drop(folder)
    user.wait_for_jobs()
    user.press("learn_workspace")
    tab = TrainingTab(user)

    check_training_starts_after_enough_poses(tab)
    paused_at = check_pausing_stops_the_steps(tab)
    check_a_restart_resumes_the_run(tab, paused_at)
    check_a_killed_run_can_be_resumed(tab, paused_at)
    model = check_the_better_model_is_adopted(tab)
    check_refreshing_changes_only_the_proposed_points(user)
    check_a_score_leads_to_its_worst_pose(user)
    check_the_model_can_be_offered_to_other_projects(user, folder, model)
    check_the_starter_can_be_taken_back(tab)
    check_cancelling_leaves_nothing(tab, folder)


def check_training_starts_after_enough_poses(tab):
    user = tab.user
    tab.panel.every.setValue(10)
    user.qtbot.mouseClick(tab.panel.automatic, LEFT, pos=QPoint(8, 8))
    user.selection.set_span(FRAMES[:9])
    user.press("accept_range")
    assert tab.controller.job is None
    assert tab.controller.new_pose_count == 9

    user.selection.set_span(FRAMES[:12])
    user.press("accept_range")
    user.wait(lambda: tab.count_steps() >= 5)
    assert "left" in tab.panel.status.text()
    assert "stretches of time of the same person" in tab.controller.curves.held_out
    assert len(tab.panel.curves.loss.getData()[0]) >= 2
    assert len(tab.panel.curves.error.getData()[0]) >= 1
    if sys.platform != "win32":
        assert os.getpriority(os.PRIO_PROCESS, tab.controller.worker.process_id) == IDLE_PRIORITY


def check_pausing_stops_the_steps(tab):
    tab.user.press("pause_training")
    tab.user.wait(lambda: not tab.controller.worker._stepping)
    paused_at = tab.count_steps()
    tab.user.qtbot.wait(1000)
    assert tab.count_steps() == paused_at
    assert tab.panel.status.text() == "Paused."
    return paused_at


def check_a_restart_resumes_the_run(tab, paused_at):
    user = tab.user
    user.state.project.labelling("test").place_point(user.state.tracks[0], 0, "nose", (1040, 550))
    user.restart()
    user.wait(tab.count_steps)
    first_step, _ = tab.controller.curves.losses[0]
    assert first_step == 1
    assert 1 < paused_at <= tab.count_steps()


def check_a_killed_run_can_be_resumed(tab, paused_at):
    user = tab.user
    os.kill(tab.controller.worker.process_id, signal.SIGKILL)
    user.qtbot.waitUntil(lambda: bool(user.problems))
    user.problems.clear()
    user.key(Key.Key_T, CTRL)
    assert "cut short" in tab.panel.status.text()
    user.press("train")
    user.wait(tab.count_steps)
    assert tab.count_steps() >= paused_at


def check_the_better_model_is_adopted(tab):
    tab.user.wait(lambda: tab.controller.models)
    (model,) = tab.controller.models
    _, old_error, new_error, *_ = model.comparison.groups["End below knee"]
    assert new_error < old_error / 2
    assert tab.user.app.inference.settings.keypoints == str(model.folder)
    assert tab.panel.models.currentText() == "fine-tuned-1  ✓ in use"
    assert tab.panel.comparison.rowCount() == len(model.comparison.groups)
    return model


def export_labels(project):
    """Return the exported poses, without what a model suggests of prostheses that nobody has declared."""
    suggested = ("suggested", "prosthesis", "prosthesis_kinds")
    return [{key: pose[key] for key in pose if key not in suggested} for pose in export_coco(project)["annotations"]]


def check_refreshing_changes_only_the_proposed_points(user):
    project = user.state.project
    track = user.state.tracks[0]
    labels = export_labels(project)
    before = project.poses.for_track(track, 13)
    user.press("refresh")
    user.wait_for_jobs()
    after = project.poses.for_track(track, 13)
    assert export_labels(project) == labels
    assert after.mask == before.mask
    assert after.points[END].source.model.startswith("fine-tuned-1@")
    wanted = misplace_end(before)
    assert math.dist(after.placed[END], wanted) < math.dist(before.placed[END], wanted) / 2


def check_a_score_leads_to_its_worst_pose(user):
    evaluation = user.app.feature(EvaluationFeature)
    user.run("Score the model")
    user.wait(lambda: evaluation.controller.result)
    panel = evaluation.page.panel
    assert [panel.scores.item(row, 0).text() for row in (0, 1)] == ["fine-tuned-1", "starter"]
    assert "flatters it" in panel.note.text()

    starter_on_ends = panel.scores.item(1, 6)
    panel.scores.scrollToItem(starter_on_ends)
    user.qtbot.mouseClick(panel.scores.viewport(), LEFT, pos=panel.scores.visualItemRect(starter_on_ends).center())
    user.qtbot.mouseClick(panel.worst.viewport(), LEFT, pos=QPoint(20, 10))
    user.wait_for_frame()
    assert user.selection.point == END
    assert f"frame {user.player.frame} " in panel.worst.rows[0].title


def check_the_model_can_be_offered_to_other_projects(user, folder, model):
    assert user_models.resolve_model(str(folder)) == str(model.folder)
    user.run("Offer the project's model")
    user.wait(lambda: len(user_models.list_models()) == 2)
    user.app.feature(LibraryFeature).dialog.close()
    assert user_models.list_models()[1].name == "walk-fine-tuned-1"


def check_the_starter_can_be_taken_back(tab):
    user = tab.user
    user.app.feature(TrainingFeature).page.open()
    tab.panel.models.setCurrentIndex(1)
    user.qtbot.mouseClick(tab.panel.use, LEFT)
    assert user.app.inference.settings.keypoints == "starter"
    assert project_models.active_model(user.state.project) is None


def check_cancelling_leaves_nothing(tab, folder):
    tab.user.press("train")
    tab.user.wait(lambda: tab.controller.is_unfinished)
    tab.user.press("cancel_training")
    assert [path.name for path in (folder / "models").iterdir()] == ["fine-tuned-1"]


@pytest.mark.models
@pytest.mark.slow
def test_a_model_that_is_no_better_is_not_adopted(folder, capfd):
    assert run_cli("learn", folder, "--minutes", 0.001) == 0
    assert "no better than starter" in capfd.readouterr().out
    assert run_cli("predict", folder.parent / "a.json", "--out", folder.parent / "b.json", "--model", folder) == 1
    assert "no fine-tuned model in use" in capfd.readouterr().err
