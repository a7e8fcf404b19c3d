"""Training and scoring from the window, with the real model on the sample clip."""

import os
import signal
import sys
from functools import partial

import numpy as np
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
from tests.support.helpers import WALKER, export_coco, run_cli
from tests.support.window_user import CTRL, LEFT, Key

END, FRAMES = "below_left_knee_end", range(100, 114)


def end_of(pose):
    """Where the model would never put it."""
    return pose.placed["left_elbow"]


@pytest.fixture
def folder(sample, tmp_path):
    options = ["--box", ",".join(map(str, WALKER)), "--at", 107, "--frames", "100:114", "--quality", "draft"]
    assert run_cli("annotate", sample.path, "--out", tmp_path / "a.json", *options, "--project", tmp_path / "walk") == 0
    with Project(tmp_path / "walk", writable=True) as project:
        project.people.set_anatomy(project.people.track(1), Anatomy.from_levels([(Limb.LEFT_LEG, Level.BELOW)]), "test")
        for frame in FRAMES[:12]:
            track = project.people.track(1)
            project.labelling("test").place_point(track, frame, END, end_of(project.poses.for_track(track, frame)))
    return project.folder


@pytest.mark.models
def test_corrections_train_a_model_that_survives_a_crash_and_a_quit_and_is_adopted(user, folder, monkeypatch):
    def step():
        curves = user.app.feature(TrainingFeature).controller.curves
        return curves.losses[-1][0] if curves else 0

    # A short run, and of one length on any machine.
    monkeypatch.setattr(
        "limbwise.app.window.features.training.controller.FineTuneRequest", partial(FineTuneRequest, steps=25)
    )
    user.drop(folder)
    user.wait_for_jobs()
    user.press("training_panel")
    panel, learning = user.app.feature(TrainingFeature).page.panel, user.app.feature(TrainingFeature).controller
    panel.every.setValue(10)
    user.qtbot.mouseClick(panel.auto, LEFT, pos=QPoint(8, 8))
    user.app.selection.set_span(FRAMES[:9])
    user.press("accept_range")
    assert (learning.job, learning.fresh) == (None, 9)
    user.app.selection.set_span(FRAMES[:12])
    user.press("accept_range")
    user.wait(lambda: step() >= 5)
    assert "left" in panel.state.text()
    assert "stretches of time of the same person" in learning.curves.held_out
    assert (len(panel.curves.loss.getData()[0]), len(panel.curves.error.getData()[0])) >= (2, 1)
    assert sys.platform == "win32" or os.getpriority(os.PRIO_PROCESS, learning.worker.process_id) == 19

    user.press("pause_training")
    user.wait(lambda: not learning.worker._stepping)
    paused = step()
    user.qtbot.wait(1000)
    assert (step(), panel.state.text()) == (paused, "Paused.")
    user.app.state.project.labelling("test").place_point(user.app.state.tracks[0], 100, "nose", (1040, 550))
    user.restart()
    user.wait(step)
    learning = user.app.feature(TrainingFeature).controller
    assert learning.curves.losses[0][0] == 1 < paused <= step()

    os.kill(learning.worker.process_id, signal.SIGKILL)
    user.qtbot.waitUntil(lambda: bool(user.problems))
    user.problems.clear()
    user.key(Key.Key_T, CTRL)
    panel = user.app.feature(TrainingFeature).page.panel
    assert "cut short" in panel.state.text()
    user.press("train")
    user.wait(step)
    assert step() >= paused
    user.wait(lambda: learning.models)
    (model,) = learning.models
    assert model.comparison.groups["End below knee"][2] < model.comparison.groups["End below knee"][1] / 2
    assert (user.app.inference.settings.keypoints, panel.models.currentText()) == (
        str(model.folder),
        "fine-tuned-1  ✓ in use",
    )
    assert panel.comparison.rowCount() == len(model.comparison.groups)

    project, track = user.app.state.project, user.app.state.tracks[0]
    labels, before = export_coco(project), project.poses.for_track(track, 113)
    user.press("refresh")
    user.wait_for_jobs()
    after = project.poses.for_track(track, 113)
    assert (export_coco(project), after.mask) == (labels, before.mask)
    assert after.points[END].source.model.startswith("fine-tuned-1@")
    old, new = (np.linalg.norm(np.subtract(pose.placed[END], end_of(before))) for pose in (before, after))
    assert new < old / 2

    user.run("Score the model")
    user.wait(lambda: user.app.feature(EvaluationFeature).controller.result)
    scores = user.app.feature(EvaluationFeature).page.panel
    assert [scores.figures.item(row, 0).text() for row in (0, 1)] == ["fine-tuned-1", "starter"]
    assert "flatters it" in scores.note.text()
    user.qtbot.mouseClick(
        scores.figures.viewport(), LEFT, pos=scores.figures.visualItemRect(scores.figures.item(1, 6)).center()
    )
    user.qtbot.mouseClick(scores.worst.viewport(), LEFT, pos=QPoint(20, 10))
    user.wait_for_frame()
    assert (user.app.selection.point, f"frame {user.player.frame} " in scores.worst.rows[0].title) == (END, True)

    assert user_models.resolve_model(str(folder)) == str(model.folder)
    user.run("Offer the project's model")
    user.wait(lambda: len(user_models.list_models()) == 2)
    user.app.feature(LibraryFeature).dialog.close()
    assert user_models.list_models()[1].name == "walk-fine-tuned-1"
    user.app.feature(TrainingFeature).page.open()
    panel.models.setCurrentIndex(1)
    user.qtbot.mouseClick(panel.use, LEFT)
    assert (user.app.inference.settings.keypoints, project_models.active_model(project)) == ("starter", None)

    user.press("train")
    user.wait(lambda: learning.is_unfinished)
    user.press("cancel_training")
    assert [path.name for path in (folder / "models").iterdir()] == ["fine-tuned-1"]


@pytest.mark.models
@pytest.mark.slow
def test_a_model_that_is_no_better_is_not_adopted(folder, capfd):
    assert run_cli("learn", folder, "--minutes", 0.001) == 0
    assert "no better than starter" in capfd.readouterr().out
    assert run_cli("predict", folder.parent / "a.json", "--out", folder.parent / "b.json", "--model", folder) == 1
    assert "no fine-tuned model in use" in capfd.readouterr().err
