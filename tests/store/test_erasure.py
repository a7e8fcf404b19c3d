"""Erasing a person for good."""

import shutil

import pytest
from safetensors.numpy import save_file

from limbwise.core.model_header import FILE_NAME as MODEL
from limbwise.core.model_header import STARTER_FOLDER, ModelHeader, read_header
from limbwise.store.db import backups
from limbwise.store.project import Project
from limbwise.video.source import open_source
from tests.support.helpers import (
    CLIPS,
    export_coco,
    finish,
    label_two_people,
    propose,
    read_all_files,
    run_cli,
)

NAME = "Pseudonym-7Q"


@pytest.fixture
def patient(project, track, tmp_path):
    """They share one video, and are alone in another that bears their name. A model was trained on them."""
    track, _ = label_two_people(project, track)
    project.people.rename(track, NAME)
    project.people.set_fields(track, {"notes": f"About {NAME}"})
    project.labelling(f"{NAME}'s carer").place_point(track, 4, "nose", (7, 7))
    video = project.videos.add(finish(open_source(shutil.copy(CLIPS / "h264.mkv", tmp_path / f"{NAME}.mkv"))))
    project.curation.set_fields(video.id, {"licence": f"Consent of {NAME}"})
    visit = project.people.track(project.people.new_track(video.id, track.person.id))
    propose(project, visit, range(3))
    project.pose_edits("A").accept([visit], range(3))
    project.pose_edits("A").mark_absent(visit, range(5, 9))
    backups.make_backup(project.folder, "before upgrading")
    (stills := project.folder / "models/unfinished/labels").mkdir(parents=True)
    (stills / "0.jpg").write_text(NAME)
    (model := project.folder / "models/fine-tuned-1").mkdir()
    save_file(
        {},
        model / MODEL,
        ModelHeader("starter", read_header(STARTER_FOLDER).config, {"people": [track.person.uuid]}).metadata(),
    )
    return visit.person


def test_an_erased_person_is_in_no_file_and_no_undo_restore_merge_or_import_brings_them_back(
    project, patient, tmp_path, capfd
):
    folder = project.folder
    others = [pose for pose in export_coco(project)["annotations"] if pose["person_id"] == 2]
    labels = shutil.copy(tmp_path / "exported.json", tmp_path / "old.json")
    assert run_cli("handout", folder, tmp_path / "away", "--video", "h264_bframes.mp4", "--video", f"{NAME}.mkv") == 0
    project.close()
    before = read_all_files(folder)
    assert run_cli("erase", folder, NAME) == 1
    assert read_all_files(folder) == before
    assert run_cli("erase", folder, NAME, "--yes") == 0
    said = capfd.readouterr().out
    assert all(words in said for words in ("trained on them", "fine-tuned-1", f"{NAME}.mkv", "shows others too"))
    for way_back in (
        ("check", folder),
        ("merge", folder, tmp_path / "away"),
        ("import", folder, labels),
        ("restore", folder),
    ):
        assert run_cli(*way_back) == 0
        for name, data in read_all_files(folder).items():
            assert NAME.encode() not in data
            assert patient.uuid.encode() not in data or name.endswith(MODEL)
        with Project(folder) as left:
            assert [pose["keypoints"] for pose in export_coco(left)["annotations"]] == [
                pose["keypoints"] for pose in others
            ]
            assert (len(left.videos.all()), left._database.rows("PRAGMA foreign_key_check")) == (1, [])
    with Project(folder, writable=True) as left:
        assert left.history.undo() is None


def test_an_erasure_that_is_cut_short_is_finished_on_the_next_opening(project, patient, monkeypatch):
    monkeypatch.setattr(project.erasure, "finish", lambda: None)
    project.erasure.erase(patient)
    project.close()
    assert any(NAME.encode() in data for data in read_all_files(project.folder).values())
    Project(project.folder, writable=True).close()
    assert not any(NAME.encode() in data for data in read_all_files(project.folder).values())
