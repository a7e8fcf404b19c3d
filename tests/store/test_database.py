"""Opening the store: its lock, its format, migrations, a full disk and a crash."""

import sqlite3
import subprocess
import sys
from contextlib import closing

import pytest

from limbwise.errors import LimbwiseError
from limbwise.store.db import schema
from limbwise.store.db.folder import FILE_NAME
from limbwise.store.project import Project
from tests.support.helpers import propose


def read_pose(project, track, frame=0, proposals=True):
    return project.poses.for_track(project.people.track(track.id), frame, proposals=proposals)


def test_only_one_program_writes(project):
    with pytest.raises(LimbwiseError, match="another Limbwise"):
        Project(project.folder, writable=True)
    with Project(project.folder) as reader, pytest.raises(LimbwiseError, match="readonly"):
        reader.set_setting("a", 1)


@pytest.mark.parametrize(
    "damage", ["PRAGMA user_version = 99", "PRAGMA user_version = 3", "PRAGMA application_id = 7", None]
)
def test_a_newer_foreign_or_damaged_store_is_refused_untouched(tmp_path, damage):
    Project(tmp_path, writable=True).close()
    path = tmp_path / FILE_NAME
    if damage:
        with closing(sqlite3.connect(path)) as connection:
            connection.execute(damage)
    else:
        path.write_bytes(b"not a database" * 100)
    before = path.read_bytes()
    with pytest.raises(LimbwiseError, match=FILE_NAME):
        Project(tmp_path, writable=True)
    assert path.read_bytes() == before


def test_a_migration_runs_once_and_a_failed_one_changes_nothing(tmp_path, monkeypatch):
    Project(tmp_path, writable=True).close()
    script = tmp_path / "next.sql"
    monkeypatch.setattr(schema, "MIGRATIONS", [*schema.MIGRATIONS, script])
    script.write_text("INSERT INTO setting VALUES ('migrated', '1'); NOT SQL;")
    with pytest.raises(LimbwiseError):
        Project(tmp_path, writable=True)
    script.write_text("INSERT INTO setting VALUES ('migrated', '1');")
    for _ in range(2):
        with Project(tmp_path, writable=True) as project:
            assert project.setting("migrated") == 1


def test_a_full_disk_costs_no_finished_edit(project, track):
    project.labelling("A").place_point(track, 0, "nose", (1, 1))
    project._database.execute("PRAGMA max_page_count = 1")
    with pytest.raises(LimbwiseError, match="full"):
        propose(project, track, range(120))
    project._database.execute("PRAGMA max_page_count = 100000")
    project.labelling("A").place_point(track, 1, "nose", (2, 2))
    assert [read_pose(project, track, frame).points["nose"].place for frame in range(2)] == [(1, 1), (2, 2)]


def test_a_crash_keeps_finished_edits_and_the_running_jobs_results(project, track):
    project.close()
    script = f"""
import os, pathlib
from limbwise.store.project import Project, Step
from tests.support.helpers import make_proposals
project = Project(pathlib.Path({str(project.folder)!r}), writable=True)
track = project.people.track({track.id})
project.start_run(Step("Track")).propose(track.id, 3, make_proposals())
project.labelling("A").place_point(track, 0, "nose", (1, 1))
with project.transaction():
    project.labelling("A").place_point(track, 0, "nose", (9, 9))
    os._exit(7)
"""
    assert subprocess.run([sys.executable, "-c", script]).returncode == 7
    with Project(project.folder, writable=True) as reopened:
        assert read_pose(reopened, track).placed == {"nose": (1, 1)}
        assert not read_pose(reopened, track, 3).is_empty
        assert reopened.history.undo().title == "Track"
        assert read_pose(reopened, track, 3).is_empty
