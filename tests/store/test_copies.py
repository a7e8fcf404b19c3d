"""The store's file alone holds each edit, and a project is not edited where others can reach it."""

import shutil
import sqlite3
import subprocess
import sys
import time
from contextlib import closing
from pathlib import PurePosixPath, PureWindowsPath
from types import SimpleNamespace

import psutil
import pytest

from limbwise import user as account
from limbwise.store.db.connection import sqlite_uri
from limbwise.store.db.folder import FILE_NAME
from limbwise.store.db.location import describe_sharing
from limbwise.store.project import Project
from tests.support.helpers import CLIP, CLIPS, export_coco, label_two_people, read_all_files, run_cli

PATIENCE_SECONDS = 20


def labels_in_the_file_alone(folder):
    """Another process copies it, since closing the file in this one would drop SQLite's locks."""
    copy = folder.with_name("copy.sqlite")
    subprocess.run([sys.executable, "-Sc", "import shutil, sys; shutil.copy(*sys.argv[1:])", folder / FILE_NAME, copy])
    try:
        with closing(sqlite3.connect(f"{sqlite_uri(copy)}?immutable=1", uri=True)) as connection:
            return connection.execute("SELECT count(*) FROM point_label").fetchone()[0]
    except sqlite3.DatabaseError:  # It was copied in the middle of a checkpoint.
        return None


def wait_for_labels_in_the_file(folder, count):
    deadline = time.monotonic() + PATIENCE_SECONDS
    while labels_in_the_file_alone(folder) != count:
        assert time.monotonic() < deadline
        time.sleep(0.1)


def label_frames(project, track, frames):
    for frame in frames:
        project.labelling("A").place_point(track, frame, "nose", (5, 5))


def test_edits_reach_the_file_while_the_project_sits_idle(project, track):
    label_frames(project, track, range(20))
    wait_for_labels_in_the_file(project.folder, 20)


def test_edits_reach_the_file_while_a_reader_keeps_seeing_an_older_state(project, track):
    label_frames(project, track, range(5))
    with Project(project.folder) as reader:
        with reader.transaction():
            assert len(reader.poses.frames_in_use(track.video, proposals=False)) == 5
            label_frames(project, track, range(5, 20))
            wait_for_labels_in_the_file(project.folder, 20)
            assert len(reader.poses.frames_in_use(track.video, proposals=False)) == 5
        assert len(reader.poses.frames_in_use(track.video, proposals=False)) == 20


def test_closing_leaves_every_edit_in_the_file_although_a_reader_has_it_open(project, track):
    with Project(project.folder):
        label_frames(project, track, range(3))
        project.close()
        assert labels_in_the_file_alone(project.folder) == 3


@pytest.mark.parametrize(
    ("path", "uri"),
    [
        (PureWindowsPath(r"\\nas\study\project.sqlite"), "file:////nas/study/project.sqlite"),
        (PureWindowsPath(r"C:\a b\project.sqlite"), "file:///C:/a%20b/project.sqlite"),
        (PurePosixPath("/a?b#c/project.sqlite"), "file:///a%3Fb%23c/project.sqlite"),
    ],
)
def test_no_path_becomes_a_uri_with_a_host(path, uri):
    assert sqlite_uri(path) == uri


@pytest.mark.parametrize(
    ("folder", "marker", "service"),
    [
        ("OneDrive - Clinic", None, "OneDrive"),
        ("Dropbox (Personal)", None, "Dropbox"),
        ("Library/Mobile Documents/com~apple~CloudDocs", None, "iCloud"),
        ("Library/CloudStorage/Box-Box", None, "a cloud service"),
        ("Work", ".stfolder", "Syncthing"),
        ("Work", ".dropbox.cache", "Dropbox"),
        ("home", ".dropbox", None),
        ("Not OneDrive", None, None),
    ],
)
def test_synced_folders_are_recognised(tmp_path, folder, marker, service):
    (tmp_path / folder / (marker or "")).mkdir(parents=True)
    assert describe_sharing(tmp_path / folder / "studies/new") == (service and f"in a folder that {service} syncs")


@pytest.fixture
def on_share(project, track, tmp_path, monkeypatch):
    """A labelled project, in a folder that the system is made to list as a mounted share."""
    label_two_people(project, track)
    project.close()
    (share := tmp_path / "nas").mkdir()
    mounts = [*psutil.disk_partitions(all=True), SimpleNamespace(mountpoint=str(share), fstype="cifs")]
    monkeypatch.setattr(psutil, "disk_partitions", lambda all: mounts)
    return shutil.move(project.folder, share / "study")


def test_a_project_on_a_share_is_read_but_not_edited(on_share, tmp_path, capfd):
    before = read_all_files(on_share)
    for edit in (["add", on_share, CLIPS / "h264.mkv"], ["erase", on_share, "Person 1", "--yes"]):
        assert run_cli(*edit) == 1
        assert "is on a network drive, where editing a project could lose work" in capfd.readouterr().err
    assert run_cli("check", on_share) == run_cli("export", on_share, tmp_path / "labels.json") == 0
    with Project(on_share) as reader:
        assert reader.videos.all()
        assert read_all_files(on_share) == before


def test_no_project_is_begun_on_a_share(on_share):
    assert run_cli("add", on_share.with_name("new"), CLIP) == 1
    assert not on_share.with_name("new").exists()


def test_a_copy_from_a_share_can_be_edited_and_copied_back(on_share, tmp_path):
    assert run_cli("copy", on_share, tmp_path / "local") == 0
    assert run_cli("add", tmp_path / "local", CLIPS / "h264.mkv") == 0
    assert run_cli("copy", tmp_path / "local", on_share) == 1
    back = on_share.with_name("study 2")
    assert run_cli("copy", tmp_path / "local", back) == run_cli("check", back) == 0
    with Project(on_share) as original, Project(back) as copy:
        assert export_coco(copy)["annotations"] == export_coco(original)["annotations"]
        assert len(copy.videos.all()) == 2


def test_a_hand_out_can_be_written_to_a_share_and_merged_from_it(on_share, tmp_path):
    assert run_cli("copy", on_share, tmp_path / "local") == 0
    assert run_cli("handout", tmp_path / "local", on_share.with_name("away"), "--video", CLIP.name) == 0
    assert run_cli("merge", tmp_path / "local", on_share.with_name("away")) == 0


def test_the_window_offers_a_copy_on_this_computer(user, on_share):
    user.drop(on_share)
    assert user.app.state.project is None
    user.dialog().accept()
    user.wait_for_frame()
    assert user.app.state.project.folder == account.data_folder() / "projects/study"
    assert user.app.state.project.poses.frames_in_use(1, proposals=False) == [3, 4, 5, 6, 7, 8]
