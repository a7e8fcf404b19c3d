"""Kills, backups, damage and restoring."""

import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing
from datetime import UTC, datetime, timedelta

import pytest

from limbwise.app.library import project_models
from limbwise.core.model_header import FILE_NAME as MODEL
from limbwise.errors import DamagedProject, LimbwiseError
from limbwise.store.db import backups, database
from limbwise.store.db.folder import BACKUPS, FILE_NAME
from limbwise.store.project import Project
from limbwise.video.source import open_source
from tests.support.helpers import (
    CLIPS,
    damage_labels,
    export_coco,
    finish,
    label_two_people,
    propose,
    read_all_files,
    run_cli,
)

NAME = "Pseudonym-7Q"


@pytest.mark.skipif(sys.platform == "win32", reason="needs fork")
def test_a_kill_at_any_moment_loses_no_edit():
    kinds = [f"--only={kind}" for kind in ("Edits", "Backups", "Import", "Merge")]
    subprocess.run([sys.executable, "-m", "benchmarks.crash_recovery", "--count", "8", *kinds], check=True)


def test_a_backup_is_due_after_a_change_and_a_while(project, track, monkeypatch):
    assert backups.is_due(project.folder)
    backups.make_backup(project.folder)
    propose(project, track, [0])
    assert not backups.is_due(project.folder)
    monkeypatch.setattr(backups, "INTERVAL", timedelta(0))
    assert backups.is_due(project.folder)
    backups.make_backup(project.folder)
    assert not backups.is_due(project.folder)


def test_backups_thin_out_with_age_but_never_one_from_before_an_upgrade(project):
    (project.folder / BACKUPS).mkdir()
    for hours in range(3, 24 * 60, 5):
        time = datetime.now(UTC) - timedelta(hours=hours)
        reason = " before upgrading" if hours == 1003 else ""
        (project.folder / BACKUPS / f"{time:%Y-%m-%d %H-%M-%S.%f} UTC{reason}.sqlite").touch()
    newest = backups.make_backup(project.folder)
    kept = backups.list_backups(project.folder)
    assert (kept[0], kept[-1].reason) == (newest, "before upgrading")
    assert 7 <= len(kept) <= 10
    assert timedelta(days=14) < newest.time - kept[-2].time < timedelta(days=28)


@pytest.mark.parametrize(
    "harm",
    [
        damage_labels,
        lambda store: store.write_bytes(b""),
        lambda store: store.write_bytes(store.read_bytes()[:20_000]),
        lambda store: store.write_bytes(b"junk" + store.read_bytes()[4:]),
        lambda store: store.unlink(),
    ],
)
def test_a_damaged_store_is_left_alone_named_by_check_and_kept_by_restore(project, track, capfd, harm):
    label_two_people(project, track)
    good = export_coco(project)
    folder = project.folder
    project.close()
    assert run_cli("add", folder, CLIPS / "h264_bframes.mp4") == run_cli("check", folder) == 0
    harm(store := folder / FILE_NAME)
    before = read_all_files(folder)
    damaged_files = [store.read_bytes()] if store.exists() else []
    for attempt in (("check", folder), ("add", folder, CLIPS / "h264.mkv"), ("clear", folder, "h264_bframes.mp4")):
        assert run_cli(*attempt) == 1
        assert "is damaged" in capfd.readouterr().err
    with pytest.raises(DamagedProject):
        backups.make_backup(folder)
    assert read_all_files(folder) == before
    assert run_cli("restore", folder) == run_cli("check", folder) == 0
    with Project(folder) as restored:
        assert export_coco(restored) == good
    assert [file.read_bytes() for file in folder.glob(f"{BACKUPS}/* damaged/*")] == damaged_files


def test_damage_that_is_met_while_editing_stops_all_edits(project, track, monkeypatch):
    label_two_people(project, track)
    project.close()
    damage_labels(store := project.folder / FILE_NAME)
    monkeypatch.setattr(database, "_MAX_BYTES_CHECKED_ON_OPENING", 0)
    before = store.read_bytes()
    with Project(project.folder, writable=True) as opened:
        for act in (lambda: opened.poses.in_frame(1, 3), lambda: opened.people.rename(track, "Another")):
            with pytest.raises(DamagedProject):
                act()
    assert store.read_bytes() == before


def test_restoring_is_refused_while_the_project_is_open_and_can_be_taken_back(project, track):
    folder = project.folder
    backup = backups.make_backup(folder)
    project.people.rename(track, NAME)
    with pytest.raises(LimbwiseError, match="another Limbwise"):
        backups.restore_backup(folder, backup)
    project.close()
    for name in ("Person 1", NAME):
        assert run_cli("restore", folder) == 0
        with Project(folder) as restored:
            assert restored.people.track(track.id).name == name


def test_a_newer_store_is_not_restored_over(project):
    folder = project.folder
    backups.make_backup(folder)
    project.close()
    with closing(sqlite3.connect(folder / FILE_NAME)) as newer:
        newer.execute("PRAGMA user_version = 99")
    before = read_all_files(folder)
    assert run_cli("restore", folder) == run_cli("check", folder) == 1
    assert read_all_files(folder) == before


def test_a_model_that_was_used_outlasts_a_restore_and_the_next_run(project):
    folder = project.folder
    backup = backups.make_backup(folder)
    for number in (1, 2, 3):
        (model := folder / f"models/fine-tuned-{number}").mkdir(parents=True)
        (model / MODEL).touch()
    used, _, newest = project_models.list_models(folder)
    project_models.activate_model(project, used)
    project.close()
    backups.restore_backup(folder, backup)
    with Project(folder, writable=True) as restored:
        project_models.adopt_if_better(restored, newest)
    assert project_models.list_models(folder) == [used, newest]


def test_check_names_a_missing_video_and_a_garbled_mask(project, track, tmp_path, capfd):
    propose(project, track, [5])
    project.videos.add(finish(open_source(gone := shutil.copyfile(CLIPS / "h264.mkv", tmp_path / "gone.mkv"))))
    gone.unlink()
    project._database.execute("UPDATE mask_proposal SET mask = substr(mask, 1, 20)")
    assert run_cli("check", project.folder) == 1
    out = capfd.readouterr().out
    assert all(words in out for words in ("sound, with 2 problems", "gone.mkv: is no longer", "frame 5's labels"))
