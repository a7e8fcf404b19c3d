"""No output replaces an input, a video, or a file of a project or a release, and none is left half written."""

import os
import shutil
import signal
import subprocess
import sys

import numpy as np
import PIL.Image
import pytest

from limbwise import user as account
from limbwise.errors import LimbwiseError
from limbwise.filesystem import partials
from limbwise.io.outputs import write_file
from limbwise.store.project import Project
from limbwise.video.source import open_source
from tests.support.helpers import CLIP, finish, label_two_people, read_all_files, run_cli, save_folder

needs_links = pytest.mark.skipif(sys.platform == "win32", reason="needs the right to make links")


@pytest.fixture
def study(tmp_path, monkeypatch):
    """In the working folder: a project `study` of `walk.mp4` and `stills`, with a release and a backup."""
    monkeypatch.chdir(tmp_path)
    shutil.copy(CLIP, "walk.mp4")
    save_folder(tmp_path / "stills", [np.zeros((20, 20, 3), np.uint8)]).joinpath("0.png").rename("stills/000000.png")
    with Project(tmp_path / "study", writable=True) as project:
        walk, _ = (project.videos.add(finish(open_source(tmp_path / name))) for name in ("walk.mp4", "stills"))
        label_two_people(project, project.people.track(project.people.new_track(walk.id)))
    (release := tmp_path / "study/releases/v1").mkdir(parents=True)
    for name in ("release.json", "SHA256SUMS", "train.json"):
        (release / name).write_text("{}")
    return tmp_path


def check_refused(folder, capfd, line, reason):
    before = read_all_files(folder)
    assert run_cli(*line.split()) == 1
    assert reason in capfd.readouterr().err
    assert read_all_files(folder) == before


@pytest.mark.parametrize(
    ("line", "reason"),
    [
        ("export study walk.mp4 --format mp4 --video walk.mp4", "is a video of the project"),
        ("export study stills/../walk.mp4 --format csv", "is a video of the project"),
        ("export study stills/000000.png", "is a video of the project"),
        ("export study study/releases/v1/train.json", "frozen"),
        ("export study study/releases/v1/more --format yolo", "frozen"),
        ("export study study/Backups/labels.json", "belongs to the project"),
        ("export study study/models --format labelme", "belongs to the project"),
        ("export study study/project.lock", "belongs to the project"),
        ("export study study/PROJECT.sqlite-wal", "a project's own file"),
        ("stats study --out study/releases/v1/train.json", "frozen"),
        ("stats study --plot stills/000000.png", "is a video of the project"),
        ("stats study --out twice.csv --out stills/../twice.csv", "two outputs"),
        ("evaluate study results.json --out study/releases/v1/train.json", "frozen"),
        ("frames walk.mp4 --out stills", "is a video of the project"),
        ("frames stills --out stills", "is an input"),
        ("frames walk.mp4 --out study/releases/v1/images", "frozen"),
        ("annotate stills --out walk.mp4", "is a video of the project"),
        ("annotate stills --out stills/000000.png", "is an input"),
        ("attention study --out walk.mp4", "is a video of the project"),
        ("attention walk.mp4 --out figure.pdf --arrays study/imported/a.npz", "belongs to the project"),
        ("gait study --out study/releases/v1/report.pdf", "frozen"),
        ("handout study study/releases/v2 --video walk.mp4", "belongs to the project"),
        ("add study/releases/v1/inner walk.mp4", "frozen"),
    ],
)
def test_a_command_refuses_to_overwrite_what_matters(study, capfd, line, reason):
    check_refused(study, capfd, line, reason)


@pytest.mark.models
def test_training_replaces_neither_its_model_nor_a_projects(study, capfd):
    (study / "mine").mkdir()
    (study / "mine/model.safetensors").write_text("weights")
    check_refused(study, capfd, "train study --model mine --out mine", "is an input")
    check_refused(study, capfd, "train study --out study/models/fine-tuned-1", "belongs to the project")


@needs_links
@pytest.mark.parametrize("link", [os.symlink, os.link])
@pytest.mark.parametrize("target", ["walk.mp4", "stills/000000.png", "study/releases/v1/train.json"])
def test_a_link_to_a_protected_file_is_refused(study, capfd, link, target):
    link(target, "labels.json")
    check_refused(study, capfd, "export study labels.json", "labels.json")


@needs_links
def test_a_link_to_a_protected_folder_is_refused(study, capfd):
    (study / "latest").symlink_to("study/releases/v1")
    check_refused(study, capfd, "export study latest/train.json", "frozen")
    check_refused(study, capfd, "export study latest/../v2 --format yolo", "belongs to the project")


def test_a_release_is_protected_wherever_it_is_copied(study, capfd):
    shutil.copytree("study/releases/v1", "published")
    check_refused(study, capfd, "export study published/train.json", "frozen")


def test_footage_of_no_known_project_is_not_replaced(study, capfd):
    shutil.copy(CLIP, "visit")
    PIL.Image.new("RGB", (8, 8)).save("photo.jpg")
    PIL.Image.new("RGB", (8, 8)).save("photo.png")
    check_refused(study, capfd, "export study visit --format csv", "not marked as made by Limbwise")
    check_refused(study, capfd, "export study photo.jpg", "not marked as made by Limbwise")
    check_refused(study, capfd, "export study photo.png", "is a picture")


def test_our_own_film_is_replaced_until_another_project_takes_it(study, capfd):
    line = "export study film.mp4 --format mp4 --video walk.mp4 --every 60"
    assert run_cli(*line.split()) == run_cli(*line.split()) == run_cli("add", "other", "film.mp4") == 0
    check_refused(study, capfd, line, "is a video of the project")


@pytest.mark.parametrize(
    ("line", "out"),
    [
        ("export study study/labels.json", "study/labels.json"),
        ("export study stills/labels.csv --format csv", "stills/labels.csv"),
        ("frames walk.mp4 --at 7,7 --out frames", "frames/000007.png"),
    ],
)
def test_an_earlier_output_is_replaced(study, line, out):
    assert run_cli(*line.split()) == 0
    first = (study / out).read_bytes()
    with (study / out).open("ab") as file:
        file.write(b"stale")
    assert run_cli(*line.split()) == 0
    assert (study / out).read_bytes() == first
    assert not list(study.rglob(".limbwise-*"))


@needs_links
def test_a_pipe_is_not_replaced(tmp_path):
    os.mkfifo(tmp_path / "pipe")
    with pytest.raises(LimbwiseError, match="a device or a pipe"), write_file(tmp_path / "pipe", []):
        pass


_STALLED_WRITER = """
import sys
from pathlib import Path
from limbwise import user
user.data_folder = lambda: Path(sys.argv[1])
from limbwise.filesystem.atomic import atomic_directory
with atomic_directory(Path(sys.argv[2])) as partial:
    (partial / "names.json").write_text("Alice")
    print(partial, flush=True)
    sys.stdin.read()
"""


@pytest.mark.skipif(sys.platform == "win32", reason="uses SIGKILL")
def test_a_killed_export_is_listed_and_then_removed_and_a_running_one_is_not(study, capfd):
    (study / "far").mkdir()
    line = [sys.executable, "-c", _STALLED_WRITER, account.data_folder(), study / "far/out"]
    with subprocess.Popen(line, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as writer:
        partial = study / writer.stdout.readline().strip()
        assert run_cli("export", "study", "far/labels.json") == 0
        assert (partial / "names.json").exists()
        writer.send_signal(signal.SIGKILL)
    shutil.rmtree("study/releases")
    assert run_cli("check", "study") == 0
    assert str(partial) in capfd.readouterr().out
    assert run_cli("export", "study", "labels.json") == 0
    assert os.listdir("far") == ["labels.json"]  # noqa: PTH208


def test_opening_a_project_removes_what_an_earlier_version_left(study):
    (left := study / "study/releases/.limbwise-0123456789ab.partial").mkdir()
    (left / "train.json").write_text("Alice")
    Project(study / "study", writable=True).close()
    assert not left.exists()


def test_another_computers_partial_is_removed_only_when_it_is_old(tmp_path):
    (theirs := tmp_path / ".limbwise-0123456789ab@other.partial").touch()
    assert partials.find_abandoned([tmp_path]) == []
    os.utime(theirs, (0, 0))
    assert partials.find_abandoned([tmp_path]) == [theirs]
