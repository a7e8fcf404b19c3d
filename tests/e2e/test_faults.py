"""What goes wrong round a running Limbwise. Each gets a true message, and a way on."""

import os
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pytest
import torch
from PySide6.QtWidgets import QDialogButtonBox

from limbwise.app.jobs import protocol, worker
from limbwise.app.window.features.backup import controller as backup_controller
from limbwise.app.window.features.backup.feature import BackupFeature
from limbwise.errors import LimbwiseError
from limbwise.store.db import backups
from limbwise.store.db.folder import FILE_NAME
from limbwise.store.project import Project
from limbwise.video.source import open_source
from tests.support.helpers import CLIP, CLIPS, damage_labels, finish, label_two_people, propose, read_all_files
from tests.support.window_user import LEFT, MODEL_TIMEOUT_MS, Key

linux = pytest.mark.skipif(sys.platform != "linux", reason="needs Linux's means to cause the fault")


def run_script(script, *arguments, within=()):
    ran = [*within, sys.executable, "-c", script, *map(str, arguments)]
    return subprocess.run(ran, capture_output=True, text=True, timeout=120)


def problem(user):
    user.qtbot.waitUntil(lambda: bool(user.problems), timeout=60_000)
    said, user.problems[:] = " ".join(user.problems), []
    return said


def edit_the_first_video(user):
    user.key(Key.Key_PageUp)
    user.qtbot.waitUntil(lambda: user.player.picture is not None, timeout=MODEL_TIMEOUT_MS)
    user.key(Key.Key_Return)
    assert user.app.state.project.poses.frames_in_use(1, proposals=False) == [0]


FILLING = """
import pathlib, sys
from limbwise.store.project import Project
from limbwise.video.source import open_source
from limbwise.errors import LimbwiseError
from tests.support.helpers import CLIP, run_cli, finish
disk = pathlib.Path(sys.argv[1])
(disk / "ballast").write_bytes(bytes(2 << 20))
with Project(disk / "project", writable=True) as project:
    track = project.people.track(project.people.new_track(project.videos.add(finish(open_source(CLIP))).id))
    try:
        for x in range(10_000):
            project.labelling("A").place_point(track, 0, "nose", (x / 100, 1))
    except LimbwiseError as error:
        print(error)
    assert project.poses.for_track(track, 0).placed == {"nose": ((x - 1) / 100, 1)}
    assert run_cli("export", project.folder, disk / "labels.json") == 1
    assert sorted(path.name for path in disk.iterdir()) == ["ballast", "project"]
    (disk / "ballast").unlink()
    project.labelling("A").place_point(track, 1, "nose", (5, 5))
assert run_cli("check", disk / "project") == 0
"""


@linux
def test_a_disk_that_fills_refuses_the_edit_and_takes_it_once_there_is_room(tmp_path):
    small_disk = ["unshare", "-rm", "sh", "-c", 'mount -t tmpfs -o size=4m none "$0" && exec "$@"', tmp_path]
    if not shutil.which("unshare") or subprocess.run([*small_disk, "true"], capture_output=True).returncode:
        pytest.skip("this system lets no user mount a small disk")
    result = run_script(FILLING, tmp_path, within=small_disk)
    assert result.returncode == 0, result.stderr
    assert "the change was not saved: the disk is full. Earlier edits are safe" in result.stdout
    assert "labels.json: cannot be written: No space left" in result.stderr


@linux
def test_a_read_only_project_can_be_exported_and_says_how_to_edit_it(project, track, tmp_path):
    label_two_people(project, track)
    project.close()
    as_a_user = ["setpriv", "--bounding-set=-dac_override"] * (os.geteuid() == 0)
    if subprocess.run([*as_a_user, "true"], capture_output=True).returncode:
        pytest.skip("root cannot give up its right to write here")
    for path in (*project.folder.iterdir(), project.folder):
        path.chmod(0o555)
    before, main = read_all_files(project.folder), "from limbwise.app.cli.main import main; main()"
    assert run_script(main, "export", project.folder, tmp_path / "labels.json", within=as_a_user).returncode == 0
    assert "is read-only. To edit, copy it" in run_script(main, "add", project.folder, CLIP, within=as_a_user).stderr
    assert read_all_files(project.folder) == before
    project.folder.chmod(0o755)


def test_a_second_program_can_read_but_not_write(editor, project, tmp_path):
    main = "from limbwise.app.cli.main import main; main()"
    assert "is open in another Limbwise. Close it there" in run_script(main, "add", project.folder, CLIP).stderr
    assert run_script(main, "export", project.folder, tmp_path / "labels.json").returncode == 0
    editor.key(Key.Key_Return)
    assert editor.app.state.project.poses.frames_in_use(1, proposals=False) == [0]


@linux
def test_a_store_that_is_replaced_while_open_takes_no_edit_that_would_vanish(project, track):
    backups.make_backup(project.folder).path.replace(project.folder / FILE_NAME)
    with pytest.raises(LimbwiseError, match="moved or replaced while it was open"):
        project.labelling("A").place_point(track, 0, "nose", (1, 1))


@linux
@pytest.mark.parametrize(
    ("harm", "words"),
    [
        (Path.unlink, "is no longer there"),
        (lambda path: shutil.copyfile(CLIPS / "h264_long_gop.mp4", path), "has changed"),
    ],
)
def test_a_video_that_goes_while_open_is_never_shown_wrong_and_leaves_the_others(
    user, project, track, tmp_path, harm, words
):
    video = project.videos.add(finish(open_source(path := shutil.copyfile(CLIPS / "h264.mkv", tmp_path / "walk.mkv"))))
    propose(project, track, range(3))
    project.set_setting("video", video.id)
    project.close()
    user.drop(project.folder)
    user.wait_for_frame()
    harm(path)
    user.player.go(100)
    user.qtbot.waitUntil(lambda: user.player.frame == 100)
    assert f"walk.mkv: {words}" in problem(user)
    assert user.player.picture is None
    edit_the_first_video(user)
    shutil.copyfile(CLIPS / "h264.mkv", path)
    user.key(Key.Key_PageDown)
    user.qtbot.waitUntil(lambda: user.player.picture is not None, timeout=MODEL_TIMEOUT_MS)


def test_a_video_whose_list_of_frames_is_garbled_leaves_the_others_editable(user, project, track):
    video = project.videos.add(finish(open_source(CLIPS / "h264.mkv")))
    propose(project, track, range(3))
    project._database.execute("UPDATE video SET frame_index = x'00' WHERE id = ?", [video.id])
    project.set_setting("video", video.id)
    project.close()
    user.drop(project.folder)
    assert "h264.mkv's list of frames" in user.app.state.video_error
    edit_the_first_video(user)


@pytest.mark.parametrize("allocate", [np.ones, torch.ones])
def test_a_job_that_runs_out_of_memory_says_so(allocate):
    """The system may kill the worker instead, which the tests of the window cover."""
    reply = worker._take_step(protocol.StepOrder(1), {1: (allocate(1 << 56) for _ in range(1))})
    assert reply.message.startswith("There is not enough memory. Finished edits are saved")


@linux
def test_no_worker_outlives_a_window_that_is_killed(project, track, tmp_path):
    def workers():
        return Path(f"/proc/{window.pid}/task/{window.pid}/children").read_text().split()

    def is_alive(child):
        status = Path(f"/proc/{child}/status")
        return status.exists() and "zombie" not in status.read_text()

    def wait(condition):
        deadline = time.monotonic() + 60
        while not condition():
            assert time.monotonic() < deadline
            time.sleep(0.1)

    propose(project, track, range(9))
    project.close()
    own = os.environ | {"XDG_DATA_HOME": str(tmp_path)}
    with subprocess.Popen([sys.executable, "-m", "limbwise", project.folder], env=own) as window:
        try:
            wait(lambda: len(workers()) > 1)
            started = workers()
        finally:
            window.send_signal(signal.SIGKILL)
    wait(lambda: not any(map(is_alive, started)))
    Project(project.folder, writable=True).close()


def test_the_window_backs_up_unasked_and_offers_that_for_a_damaged_project(user, project, track, monkeypatch):
    monkeypatch.setattr(backup_controller, "FIRST_SECONDS", 0)
    label_two_people(project, track)
    project.close()
    user.drop(project.folder)
    user.wait(lambda: backups.list_backups(project.folder))
    user.window.close()
    damage_labels(project.folder / FILE_NAME)
    user.start()
    user.app.opener.open_last()
    assert "is damaged" in problem(user)
    user.qtbot.mouseClick(user.dialog().buttons.button(QDialogButtonBox.StandardButton.Ok), LEFT)
    assert "Restored the backup" in user.message
    assert user.app.state.project.poses.frames_in_use(1, proposals=False) == [3, 4, 5, 6, 7, 8]
    user.refocus()
    user.run("check the project")
    user.wait(lambda: not user.app.feature(BackupFeature).controller.worker.jobs)
    assert user.dialog().text.toPlainText().startswith("Backup of")


def test_erasing_in_the_window_takes_a_typed_word(editor):
    editor.run("erase a person")
    editor.choose("Person 1")
    dialog, qtbot = editor.dialog(), editor.qtbot
    qtbot.keyClick(dialog.word, Key.Key_Return)
    assert (editor.dialog(), len(editor.app.state.tracks)) == (dialog, 1)
    qtbot.keyClicks(dialog.word, "erase")
    qtbot.keyClick(dialog.word, Key.Key_Return)
    assert "No model in this project" in editor.dialog().text.toPlainText()
    assert (editor.app.state.project.people.ever_known(), editor.app.state.videos, editor.problems) == ([], [], [])


def test_an_unexpected_error_gets_one_line_and_a_log_without_paths(tmp_path, monkeypatch):
    script = """
import sys
from limbwise.app.cli import main
from limbwise.app.jobs.backup import maintenance
maintenance.check_integrity = lambda request: {}[f"in {request.project}"]
main.main()
"""
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path))
    result = run_script(script, "check", tmp_path / "A patient's name")
    assert (result.returncode, result.stderr.count("\n")) == (1, 1)
    log = Path(result.stderr.split("The details are in ")[1].strip().removesuffix(".")).read_text()
    assert "limbwise.app.cli.commands.backup, line" in log
    assert not any(word in log for word in ("patient", "/", "\\"))
