"""Make the manual's screenshots from the sample clip: python -m scripts.screenshots FOLDER [--dark]

Limbwise tracks the people in them. The labels in them are accepted proposals, and a script's small changes to those.
Nobody in the clip has a limb difference: one is declared for the first picture, to show the body diagram at work.
`--tracked FOLDER` keeps the tracked projects for the next run, and `--skip SCENE` leaves a scene out. The gait report's
picture needs Poppler's pdftoppm.
"""

import shutil
import subprocess
import tempfile
from collections.abc import Collection
from pathlib import Path

import PIL.Image
import typer
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QWidget

from limbwise.app.cli.main import run_command
from limbwise.app.cli.terminal import run_job
from limbwise.app.jobs.library.sample_clip import open_sample
from limbwise.app.jobs.merge.requests import MergePreviewRequest
from limbwise.app.jobs.merge.teamwork import preview_merge
from limbwise.app.window.features.attention.feature import AttentionFeature
from limbwise.app.window.features.gait.feature import GaitFeature
from limbwise.app.window.features.merge.conflicts_dialog import ConflictsDialog
from limbwise.app.window.features.people.feature import PeopleFeature
from limbwise.app.window.features.projects.feature import ProjectsFeature
from limbwise.app.window.features.review.feature import ReviewFeature
from limbwise.app.window.features.training.feature import TrainingFeature
from limbwise.app.window.widgets import theme
from limbwise.core.anatomy import Anatomy, Level
from limbwise.core.skeleton import Limb
from limbwise.store.project import Project
from tests.support.window_driver import WindowDriver

_FRAMES = range(66, 112)
_ACCEPTED_FRAMES = _FRAMES[:12]
_SHOWN_FRAME = 107
_WALKER_BOX = "908,520,1046,934"
_VIDEO_ID = 1
_ANNOTATOR = "Annotator A"


def run_limbwise(*arguments: object) -> None:
    if run_command([str(argument) for argument in arguments]):
        raise typer.Exit(1)


def track_sample(folder: Path) -> None:
    """Make the projects that are missing: Sample, with everyone in a few frames, and Walk, with one whole walk."""
    annotate = ("annotate", run_job(open_sample()).path)
    for name, options in (
        ("Sample", ("--frames", f"{_FRAMES.start}:{_FRAMES.stop}")),
        ("Walk", ("--box", _WALKER_BOX, "--at", _SHOWN_FRAME)),
    ):
        if not (folder / name).exists():
            run_limbwise(*annotate, *options, "--out", folder / f"{name}.json", "--project", folder / name)


class Screenshots:
    """Takes the window through the manual's scenes. Each scene goes on from the one before."""

    def __init__(self, out: Path, scratch: Path, *, dark: bool) -> None:
        self._out = out
        self._scratch = scratch
        self._driver = WindowDriver(scratch / "Sample", scratch)
        if dark:
            theme.is_dark = lambda: True
            theme.apply(self._driver.qt_app)
        self._window = self._driver.window
        self._app = self._driver.app
        assert self._app.state.project
        self._project = self._app.state.project
        self._app.state.set_annotator(_ANNOTATOR)
        self._declare_everyone_intact()
        poses = self._project.poses.in_frame(_VIDEO_ID, _SHOWN_FRAME)
        self._walker = max(poses, key=lambda pose: pose.box[3] if pose.box else 0)  # The nearest to the camera.

    def take_all(self, skipped: Collection[str]) -> None:
        scenes = {
            "window": self._take_window,
            "correcting": self._take_correcting,
            "review": self._take_review,
            "merge": self._take_merge,
            "learning": self._take_learning,
            "attention": self._take_attention,
            "figure": self._take_figure,
            "motion": self._take_motion,
            "report": self._take_report,
        }
        with self._app.state.edit_or_raise() as project:
            project.pose_edits(_ANNOTATOR).accept([self._walker.track], _ACCEPTED_FRAMES)
        for name, take in scenes.items():
            if name not in skipped:
                take()
        self._window.close()

    def _save(self, widget: QWidget, name: str) -> None:
        self._driver.wait_until_idle()
        self._driver.pause(0.3)
        widget.grab().save(str(self._out / f"{name}.png"))

    def _declare_everyone_intact(self) -> None:
        with self._app.state.edit_or_raise() as project:
            for track in self._app.state.tracks:
                project.people.set_anatomy(track, Anatomy(declared=True), _ANNOTATOR)

    def _take_window(self) -> None:
        self._app.selection.go_to(self._walker.track.id, _SHOWN_FRAME, None)
        self._driver.wait_until_idle()
        diagram = self._app.feature(PeopleFeature).panel.limbs.diagram
        shin = diagram.spot(Limb.LEFT_LEG, Level.BELOW).toPoint()
        QTest.mouseClick(diagram, Qt.MouseButton.LeftButton, pos=shin)
        self._app.selection.select(self._walker.track.id, "below_left_knee_end")
        self._save(self._window, "window")
        self._driver.trigger("undo")

    def _take_correcting(self) -> None:
        self._driver.trigger("next_doubt", "magnifier")
        self._save(self._window, "correcting")
        self._driver.trigger("magnifier")

    def _take_review(self) -> None:
        self._driver.trigger("hand_in")
        self._app.state.set_annotator("Reviewer B")
        review = self._app.feature(ReviewFeature).controller
        review.mask_fraction = 0.2
        review.open(review.batches[0])
        self._driver.trigger("agree", "agree", "agree")
        self._window.banner.hide()
        self._save(self._window, "review")
        self._app.state.set_annotator(_ANNOTATOR)

    def _take_merge(self) -> None:
        folder = self._scratch / "Colleague"
        run_limbwise("handout", self._project.folder, folder, "--video", self._project.videos.get(_VIDEO_ID).name)
        self._edit_walker(self._project, _ANNOTATOR, shift=2, name="P-012")
        with Project(folder, writable=True) as theirs:
            self._edit_walker(theirs, "Annotator C", shift=22, name="P-032")
        plan = run_job(preview_merge(MergePreviewRequest(self._project.folder, folder)))
        dialog = ConflictsDialog(self._window, self._project, plan, lambda _: None)
        dialog.setAttribute(Qt.WidgetAttribute.WA_DontShowOnScreen)
        dialog.show()
        self._save(dialog, "merge")
        dialog.close()

    def _edit_walker(self, project: Project, annotator: str, shift: int, name: str) -> None:
        track = next(track for track in project.people.tracks(_VIDEO_ID) if track.uuid == self._walker.track.uuid)
        x, y = self._walker.placed["left_knee"]
        project.labelling(annotator).place_point(track, _SHOWN_FRAME, "left_knee", (x + shift, y + shift))
        project.people.rename(track, name)

    def _take_learning(self) -> None:
        with self._app.state.edit_or_raise() as project:
            labelling = project.labelling(_ANNOTATOR)
            for frame in _FRAMES:
                pose = project.poses.for_track(self._walker.track, frame)
                labelling.accept(pose.track, frame)
                for name in ("left_hip", "right_hip"):
                    x, y = pose.placed[name]
                    labelling.place_point(pose.track, frame, name, (x, y - 20))
        self._app.actions["train"].trigger()
        training = self._app.feature(TrainingFeature).controller
        self._driver.wait_until(lambda: not training.job)
        self._window.banner.hide()
        self._app.selection.go_to(self._walker.track.id, _SHOWN_FRAME, None)
        self._save(self._window, "learning")

    def _take_attention(self) -> None:
        self._driver.trigger("attention_workspace")
        self._app.selection.go_to(self._walker.track.id, _SHOWN_FRAME, None)
        attention = self._app.feature(AttentionFeature).controller
        attention.choose(keypoint="left_hip", layer=2)
        if fine_tuned := self._app.feature(TrainingFeature).controller.models:
            attention.compare_with(str(fine_tuned[0].folder))
        self._driver.pause(1)
        self._save(self._window, "attention-tab")

    def _take_figure(self) -> None:
        figure = self._out / "attention.png"
        person = self._project.people.track(self._walker.track.id).name
        options = ("--at", 114, "--model", "starter", "--person", person)
        run_limbwise("attention", self._project.folder, *options, "--out", figure)
        with PIL.Image.open(figure) as image:
            image.reduce(2).save(figure)

    def _take_motion(self) -> None:
        self._app.feature(ProjectsFeature).controller.open(self._scratch / "Walk")
        self._declare_everyone_intact()
        self._app.selection.go_to(self._app.state.tracks[0].id, _SHOWN_FRAME, None)
        self._driver.trigger("motion_workspace")
        gait = self._app.feature(GaitFeature).controller
        self._driver.wait_until(lambda: gait.analysis and not gait.is_busy)
        self._save(self._window, "motion")

    def _take_report(self) -> None:
        report = self._scratch / "report.pdf"
        run_limbwise("gait", self._scratch / "Walk", "--out", report)
        subprocess.run(["pdftoppm", "-png", "-r", "90", "-singlefile", report, self._out / "gait-report"], check=True)


def main(folder: Path, *, dark: bool = False, tracked: Path | None = None, skip: list[str] | None = None) -> None:
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        track_sample(tracked or scratch)
        if tracked:
            shutil.copytree(tracked, scratch, dirs_exist_ok=True)
        Screenshots(folder, scratch, dark=dark).take_all(skip or ())


if __name__ == "__main__":
    typer.run(main)
