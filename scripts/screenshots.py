"""Make the manual's screenshots from the sample clip: python -m scripts.screenshots FOLDER [--dark]

Limbwise tracks the people in them. The labels in them are accepted proposals, and a script's small changes to those.
It needs Poppler's pdftoppm.
"""

import subprocess
import tempfile
from pathlib import Path

import PIL.Image
import typer
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QWidget

from limbwise.app.cli.main import run_command
from limbwise.app.cli.terminal import run_job
from limbwise.app.jobs.library.sample_clip import open_sample
from limbwise.app.jobs.merge.requests import HandOutRequest, MergePreviewRequest
from limbwise.app.jobs.merge.teamwork import hand_out, preview_merge
from limbwise.app.window.features.attention.feature import AttentionFeature
from limbwise.app.window.features.gait.feature import GaitFeature
from limbwise.app.window.features.merge.conflicts_dialog import ConflictsDialog
from limbwise.app.window.features.projects.feature import ProjectsFeature
from limbwise.app.window.features.review.feature import ReviewFeature
from limbwise.app.window.features.training.feature import TrainingFeature
from limbwise.app.window.widgets import theme
from limbwise.core.anatomy import Anatomy
from limbwise.store.project import Project
from tests.support.window_driver import WindowDriver

_FRAMES, _SHOWN = range(70, 130), 107


def take(folder: Path, scratch: Path, dark: bool) -> None:
    def save(widget: QWidget, name: str) -> None:
        driver.settle()
        driver.rest(0.3)
        widget.grab().save(str(folder / f"{name}.png"))

    annotate = ["annotate", str(run_job(open_sample()).path), "--out", str(scratch / "labels.json")]
    run_command([*annotate, "--frames", f"{_FRAMES.start}:{_FRAMES.stop}", "--project", str(scratch / "Sample")])
    run_command([*annotate, "--box", "908,520,1046,934", "--at", str(_SHOWN), "--project", str(scratch / "Walk")])
    driver = WindowDriver(scratch / "Sample", scratch)
    if dark:
        theme.is_dark = lambda: True
        theme.apply(driver.qt_app)
    window, app, project = driver.window, driver.app, driver.app.state.project
    assert project
    app.state.set_annotator("Annotator A")
    for track in app.state.tracks:
        project.people.set_anatomy(track, Anatomy(declared=True), app.state.annotator)
    app.state.reload()
    walker = max(project.poses.in_frame(1, _SHOWN), key=lambda pose: pose.box[3] if pose.box else 0)
    project.pose_edits(app.state.annotator).accept([walker.track], _FRAMES[:12])
    app.state.reload()
    app.selection.go_to(walker.track.id, _SHOWN, None)
    window.app.canvas.fit()
    save(window, "window")

    for name in ("next_doubt", "magnifier"):
        window.app.actions[name].trigger()
        driver.settle()
    save(window, "correcting")

    for name in ("magnifier", "hand_in"):
        window.app.actions[name].trigger()
    app.state.set_annotator("Reviewer B")
    window.app.feature(ReviewFeature).controller.mask_share = 0.2
    window.app.feature(ReviewFeature).controller.open(window.app.feature(ReviewFeature).controller.batches[0])
    for name in ("agree", "agree", "agree"):
        window.app.actions[name].trigger()
        driver.settle()
    window.banner.hide()
    save(window, "review")

    run_job(hand_out(HandOutRequest(project.folder, scratch / "Colleague", (1,))))
    x, y = walker.placed["left_knee"]
    with Project(scratch / "Colleague", writable=True) as theirs:
        for side, who, shift in ((project, "Annotator A", 2), (theirs, "Annotator C", 22)):
            track = side.people.track(next(one.id for one in side.people.tracks(1) if one.uuid == walker.track.uuid))
            side.labelling(who).place_point(track, _SHOWN, "left_knee", (x + shift, y + shift))
            side.people.rename(track, f"P-0{shift + 10}")
    dialog = ConflictsDialog(
        window, project, run_job(preview_merge(MergePreviewRequest(project.folder, theirs.folder))), lambda _: None
    )
    dialog.setAttribute(Qt.WidgetAttribute.WA_DontShowOnScreen)
    dialog.show()
    save(dialog, "merge")
    dialog.close()

    for frame in _FRAMES:
        pose = project.poses.for_track(walker.track, frame)
        project.labelling("Annotator A").accept(pose.track, frame)
        for name in ("left_hip", "right_hip"):
            x, y = pose.placed[name]
            project.labelling("Annotator A").place_point(pose.track, frame, name, (x, y - 20))
    app.state.set_annotator("Annotator A")
    app.state.reload()
    window.app.sidebar.setCurrentIndex(0)
    window.app.actions["train"].trigger()
    driver.wait(lambda: not window.app.feature(TrainingFeature).controller.job)
    window.banner.hide()
    app.selection.go_to(walker.track.id, _SHOWN, None)
    save(window, "learning")

    window.app.dock.hide()
    window.app.actions["attention"].trigger()
    window.app.feature(AttentionFeature).controller.choose(
        keypoint="left_hip", layer=2, rival=str(window.app.feature(TrainingFeature).controller.models[0].folder)
    )
    driver.rest(1)
    save(window, "attention-tab")
    figure = ["--at", "114", "--model", "starter", "--person", project.people.track(walker.track.id).name]
    run_command(["attention", str(project.folder), *figure, "--out", str(folder / "attention.png")])
    with PIL.Image.open(folder / "attention.png") as image:
        image.reduce(2).save(folder / "attention.png")

    window.app.sidebar.setCurrentIndex(0)
    window.app.feature(ProjectsFeature).controller.open(scratch / "Walk")
    assert app.state.project
    app.state.project.people.set_anatomy(app.state.tracks[0], Anatomy(declared=True), app.state.annotator)
    app.state.reload()
    app.selection.go_to(1, _SHOWN, None)
    window.app.actions["motion"].trigger()
    driver.wait(
        lambda: (
            window.app.feature(GaitFeature).controller.study and not window.app.feature(GaitFeature).controller.is_busy
        )
    )
    save(window, "motion")
    window.close()
    run_command(["gait", str(scratch / "Walk"), "--out", str(report := scratch / "report.pdf")])
    subprocess.run(["pdftoppm", "-png", "-r", "90", "-singlefile", report, folder / "gait-report"], check=True)


def main(folder: Path, dark: bool = False) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        take(folder, Path(scratch), dark)


if __name__ == "__main__":
    typer.run(main)
