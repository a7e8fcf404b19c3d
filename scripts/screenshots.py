"""Make the manual's screenshots from the sample clip: python -m scripts.screenshots FOLDER

Limbwise tracks the person in them. The labels in them are accepted proposals, and a script's small changes to those.
Nobody in the clip has a limb difference: one is declared for the first picture, to show the body diagram at work.
The gait report's picture needs Poppler's pdftoppm.

`--tracked PROJECT` keeps the tracked project for the next run, which works on a copy of it. After a change of the
keypoint model, `limbwise refresh PROJECT` brings it up to date. `--only SCENE` and `--skip SCENE` choose among the
pictures, by their names without .png.
"""

import shutil
import subprocess
import tempfile
from collections.abc import Callable
from contextlib import closing
from pathlib import Path

import PIL.Image
import typer
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QWidget

from limbwise.app.cli.main import run_command
from limbwise.app.cli.terminal import run_job
from limbwise.app.jobs.gait.requests import GaitReportRequest
from limbwise.app.jobs.library.sample_clip import open_sample
from limbwise.app.jobs.merge.requests import MergePreviewRequest
from limbwise.app.jobs.merge.teamwork import preview_merge
from limbwise.app.window.features.attention.feature import AttentionFeature
from limbwise.app.window.features.gait.feature import GaitFeature
from limbwise.app.window.features.merge.conflicts_dialog import ConflictsDialog
from limbwise.app.window.features.overview.feature import OverviewFeature
from limbwise.app.window.features.people.feature import PeopleFeature
from limbwise.app.window.features.projects.feature import ProjectsFeature
from limbwise.app.window.features.review.feature import ReviewFeature
from limbwise.app.window.features.training.feature import TrainingFeature
from limbwise.app.window.features.watching.comparison_dialog import ComparisonDialog
from limbwise.app.window.state.worker_client import JobHandle
from limbwise.app.window.widgets import theme
from limbwise.core.anatomy import Anatomy, Level
from limbwise.core.skeleton import Limb
from limbwise.store.project import Project
from tests.support.window_driver import WindowDriver

_SHOWN_FRAME = 107
_STRIDING_FRAME = 114
_WALKER_BOX = "908,520,1046,934"
"""In `_SHOWN_FRAME`."""
_ACCEPTED_FRAMES = range(66, 78)
_TAUGHT_FRAMES = range(66, 180, 4)
_PHOTOGRAPH_AREAS = {_STRIDING_FRAME: (620, 470, 1320, 980), 30: (400, 40, 860, 520), 150: (440, 480, 1000, 980)}
"""For each of a few frames, the part that stands in for a photograph."""
_VIDEO_ID = 1
_ANNOTATOR = "Annotator A"


def run_limbwise(*arguments: object) -> None:
    if run_command([str(argument) for argument in arguments]):
        raise typer.Exit(1)


def track_walker(project: Path, scratch: Path) -> None:
    options = ("--box", _WALKER_BOX, "--at", _SHOWN_FRAME, "--out", scratch / "walker.json", "--project", project)
    run_limbwise("annotate", run_job(open_sample()).path, *options)


class Screenshots:
    """Takes the window through the manual's scenes. Those that change the poses come last, and any may be left out."""

    def __init__(self, out: Path, project: Path, scratch: Path, *, dark: bool) -> None:
        self._out = out
        self._scratch = scratch
        self._driver = WindowDriver(project, scratch, loads_models=False)
        if dark:
            theme.is_dark = lambda: True
            theme.apply(self._driver.qt_app)
        self._window = self._driver.window
        self._app = self._driver.app
        assert self._app.state.project
        self._project = self._app.state.project
        self._app.state.set_annotator(_ANNOTATOR)
        self._errors: list[str] = []
        self._app.messages.posted.connect(lambda text, is_error: self._errors.extend([text] if is_error else []))
        with self._app.state.edit_or_raise():
            self._project.people.set_anatomy(self._app.state.tracks[0], Anatomy(declared=True), _ANNOTATOR)
        self._walker = self._app.state.tracks[0]
        self.scenes: dict[str, Callable[[Path], None]] = {
            "next-step": self._take_next_step,
            "motion": self._take_motion,
            "gait-report": self._take_report,
            "measuring": self._take_measuring,
            "side-by-side": self._take_side_by_side,
            "window": self._take_window,
            "correcting": self._take_correcting,
            "overview": self._take_overview,
            "attention": self._take_figure,
            "review": self._take_review,
            "merge": self._take_merge,
            "learning": self._take_learning,
            "attention-tab": self._take_attention,
            "photographs": self._take_photographs,
        }

    def take(self, name: str) -> None:
        """Start from the walker in the Label workspace, and stop if the window reports an error."""
        self._driver.trigger("label_workspace")
        self._show_walker(_SHOWN_FRAME)
        self.scenes[name](self._out / f"{name}.png")
        if self._errors:
            raise SystemExit(f"{name}: {self._errors[0]}")
        print(f"Saved {name}.png", flush=True)

    def close(self) -> None:
        self._window.close()

    def _show_walker(self, frame: int, point: str | None = None) -> None:
        self._app.selection.go_to(self._walker.id, frame, point)
        self._driver.wait_until_idle()
        self._app.canvas.fit_person()

    def _save(self, widget: QWidget, path: Path, *, with_message: bool = False) -> None:
        self._driver.pause(0.3)
        self._driver.wait_until_idle()
        if not with_message:
            self._window.banner.hide()
        self._driver.pause(0.3)
        widget.grab().save(str(path))

    def _open_motion(self) -> None:
        self._driver.trigger("motion_workspace")
        gait = self._app.feature(GaitFeature).controller
        self._driver.wait_until(lambda: not gait.is_busy)

    def _accept_first_frames(self) -> None:
        with self._app.state.edit_or_raise() as project:
            project.pose_edits(_ANNOTATOR).accept([self._walker], _ACCEPTED_FRAMES)

    def _take_next_step(self, path: Path) -> None:
        self._driver.trigger("find", "fit")
        self._app.selection.select(self._walker.id)
        self._save(self._window, path)
        self._driver.trigger("dismiss_bystanders")

    def _take_motion(self, path: Path) -> None:
        self._open_motion()
        self._show_walker(_STRIDING_FRAME)
        self._save(self._window, path)

    def _take_report(self, path: Path) -> None:
        report = self._scratch / "report.pdf"
        request = GaitReportRequest(self._project.folder, self._walker.id, (report,))
        self._app.workers.models.submit(JobHandle("Saving", request))
        self._driver.wait_until_idle()
        subprocess.run(["pdftoppm", "-png", "-r", "90", "-singlefile", report, path.with_suffix("")], check=True)

    def _take_measuring(self, path: Path) -> None:
        self._open_motion()
        for point, action in (("left_ankle", "measure_trail"), ("left_hip", "measure_plumb_line")):
            self._show_walker(_STRIDING_FRAME, point)
            self._driver.trigger(action)
        self._driver.trigger("cancel", "joint_angles")
        self._save(self._app.canvas, path)
        self._driver.trigger("remove_measurements")

    def _take_side_by_side(self, path: Path) -> None:
        dialog = ComparisonDialog(self._app, self._project)
        dialog.show()
        left, right = dialog.comparison.recordings
        self._driver.pause(0.3)
        self._driver.wait_until_idle()
        *_, first, _, last = [contact for contact in left.contacts if contact.side == "left"]
        right.player.go(last.frame)
        dialog.comparison.line_up_on_contact(left, first)
        dialog.angles.click()
        self._driver.wait_until(lambda: not (left.player.is_seeking or right.player.is_seeking))
        self._save(dialog, path)
        dialog.reject()

    def _take_window(self, path: Path) -> None:
        self._accept_first_frames()
        diagram = self._app.feature(PeopleFeature).panel.limbs.diagram
        shin = diagram.spot(Limb.LEFT_LEG, Level.BELOW).toPoint()
        QTest.mouseClick(diagram, Qt.MouseButton.LeftButton, pos=shin)
        self._show_walker(_STRIDING_FRAME, "below_left_knee_end")
        self._save(self._window, path)
        self._driver.trigger("undo")

    def _take_correcting(self, path: Path) -> None:
        self._driver.trigger("next_step", "magnifier")
        self._save(self._window, path, with_message=True)
        self._driver.trigger("magnifier")

    def _take_overview(self, path: Path) -> None:
        overview = self._app.feature(OverviewFeature)
        overview.dialog.open()
        overview.dialog.order.setCurrentText("In time order")
        self._driver.wait_until(lambda: all(tile.crop is not None for tile in overview.controller.tiles))
        self._save(overview.dialog, path)
        overview.dialog.reject()

    def _take_figure(self, path: Path) -> None:
        options = ("--at", _STRIDING_FRAME, "--model", "starter", "--person", self._walker.name)
        run_limbwise("attention", self._project.folder, *options, "--out", path)
        with PIL.Image.open(path) as image:
            image.reduce(2).save(path)

    def _take_review(self, path: Path) -> None:
        self._accept_first_frames()
        self._driver.trigger("hand_in")
        self._app.state.set_annotator("Reviewer B")
        review = self._app.feature(ReviewFeature).controller
        review.mask_fraction = 0.2
        review.open(review.batches[0])
        self._driver.trigger("agree", "agree", "agree")
        self._save(self._window, path)
        self._app.state.set_annotator(_ANNOTATOR)

    def _take_merge(self, path: Path) -> None:
        folder = self._scratch / "Colleague"
        run_limbwise("handout", self._project.folder, folder, "--video", self._project.videos.get(_VIDEO_ID).name)
        self._edit_walker(self._project, _ANNOTATOR, shift=2, name="P-012")
        with Project(folder, writable=True) as theirs:
            self._edit_walker(theirs, "Annotator C", shift=22, name="P-032")
        plan = run_job(preview_merge(MergePreviewRequest(self._project.folder, folder)))
        dialog = ConflictsDialog(self._window, self._project, plan, lambda _: None)
        dialog.show()
        self._save(dialog, path)
        dialog.close()

    def _edit_walker(self, project: Project, annotator: str, shift: int, name: str) -> None:
        track = next(track for track in project.people.tracks(_VIDEO_ID) if track.uuid == self._walker.uuid)
        x, y = project.poses.for_track(track, _SHOWN_FRAME).placed["left_knee"]
        project.labelling(annotator).place_point(track, _SHOWN_FRAME, "left_knee", (x + shift, y + shift))
        project.people.rename(track, name)

    def _take_learning(self, path: Path) -> None:
        with self._app.state.edit_or_raise() as project, project.transaction():
            labelling = project.labelling(_ANNOTATOR)
            for frame in (*_ACCEPTED_FRAMES, *_TAUGHT_FRAMES):
                proposals = project.poses.point_proposals(self._walker.id, frame)
                labelling.accept(self._walker, frame)
                for name in ("left_hip", "right_hip"):
                    x, y = proposals[name].place
                    labelling.place_point(self._walker, frame, name, (x, y - 20))
        self._app.actions["train"].trigger()
        training = self._app.feature(TrainingFeature).controller
        self._driver.wait_until(lambda: not training.job)
        self._save(self._window, path)

    def _take_attention(self, path: Path) -> None:
        self._driver.trigger("attention_workspace")
        self._show_walker(_STRIDING_FRAME)
        self._app.feature(AttentionFeature).controller.choose(keypoint="left_knee")
        self._save(self._window, path)

    def _take_photographs(self, path: Path) -> None:
        folder = self._scratch / "Photographs"
        folder.mkdir()
        with closing(self._project.videos.source(_VIDEO_ID).open_reader()) as reader:
            for number, (frame, area) in enumerate(_PHOTOGRAPH_AREAS.items()):
                PIL.Image.fromarray(reader.read(frame)).crop(area).save(folder / f"{number}.png")
        self._app.feature(ProjectsFeature).controller.open(folder)
        self._driver.wait_until_idle()
        self._driver.trigger("track_all", "intact")
        self._save(self._window, path)


def main(
    folder: Path,
    *,
    dark: bool = False,
    tracked: Path | None = None,
    only: list[str] | None = None,
    skip: list[str] | None = None,
) -> None:
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        tracked = tracked or scratch / "Tracked"
        if not tracked.exists():
            track_walker(tracked, scratch)
        project = shutil.copytree(tracked, scratch / "Sample")
        with closing(Screenshots(folder, project, scratch, dark=dark)) as screenshots:
            if unknown := {*(only or ()), *(skip or ())} - screenshots.scenes.keys():
                raise SystemExit(f"There is no scene {min(unknown)}. Choose from {', '.join(screenshots.scenes)}.")
            for scene in screenshots.scenes:
                if scene in (only or screenshots.scenes) and scene not in (skip or ()):
                    screenshots.take(scene)


if __name__ == "__main__":
    typer.run(main)
