"""What a release stored must open, whole. A release wrote these fixtures, so never make them again: add new ones."""

import hashlib
import json
import shutil

import numpy as np
import pytest
import torch

from limbwise.core.labels import BODY, Click, Prompt
from limbwise.core.model_header import read_header
from limbwise.core.skeleton import Limb
from limbwise.models.keypoints import registry
from limbwise.models.keypoints.estimator import BoxedPerson, Estimator
from limbwise.models.keypoints.weights import load_model
from limbwise.store.db import backups, schema
from limbwise.store.db.connection import verify_format
from limbwise.store.project import Project
from limbwise.store.tables.prostheses import ProsthesisSpan
from tests.support.helpers import CLIP, DATA, export_coco, finish, read_frames, run_cli

STORE_FORMAT_4 = DATA / "format-4"
MODEL_FORMAT_2 = DATA / "format-2"
MODEL_FORMAT_3 = DATA / "format-3"


def copy_project(name, tmp_path):
    """Copy a stored project, with its video at the relative path that it has recorded."""
    (tmp_path / "clips").mkdir()
    shutil.copy(CLIP, tmp_path / "clips")
    return shutil.copytree(STORE_FORMAT_4 / name, tmp_path / "format-4" / name)


def assert_export_holds(document, stored_name, ignored=()):
    """Check that an export has all that a stored one has. The stored ones number their images by position."""
    positions = {image["id"]: position for position, image in enumerate(document["images"], 1)}
    renumbered = document | {
        "images": [image | {"id": positions[image["id"]]} for image in document["images"]],
        "annotations": [pose | {"image_id": positions[pose["image_id"]]} for pose in document["annotations"]],
    }
    for section, stored in json.loads((STORE_FORMAT_4 / stored_name).read_bytes()).items():
        if section not in ignored:
            pairs = zip(stored, renumbered[section], strict=True)
            assert [{key: new[key] for key in old} for old, new in pairs] == stored


def count_undo_steps(project):
    return len(list(iter(project.history.undo, None)))


def test_a_project_opens_with_its_labels_and_video(tmp_path):
    with Project(copy_project("labels", tmp_path), writable=True) as project:
        assert_export_holds(export_coco(project, proposals=True), "labels.json")
        assert read_frames(project.videos.source(1), [119])[0].shape == (180, 320, 3)
        clicks = Click(5, 6), Click(7, 8, positive=False)
        assert project.poses.prompt(1, 2, BODY) == Prompt((1, 2, 30, 40), clicks)
        assert project.prostheses.spans(1, Limb.LEFT_LEG) == [ProsthesisSpan(range(1, 120), worn=True, kind="blade")]


def test_a_project_opens_with_its_history(tmp_path):
    with Project(copy_project("labels", tmp_path), writable=True) as project:
        project.history.redo()
        assert project.poses.in_frame(1, 0)[0].placed["nose"] == (3, 4)
        assert count_undo_steps(project) == 11
        assert export_coco(project, proposals=True)["annotations"] == []


def test_a_project_opens_with_its_review_and_curation(tmp_path):
    with Project(copy_project("review", tmp_path), writable=True) as project:
        project.sharing.set_shared_names(["gender"])
        assert_export_holds(export_coco(project, proposals=True), "review.json")
        (batch,) = project.review.batches()
        assert [check.comment for check in project.review.checks(batch)] == ["Too high", None]
        assert count_undo_steps(project) == 9


@pytest.mark.parametrize("source", ["the project", "its export"])
def test_imported_labels_are_kept(tmp_path, source):
    if source == "the project":
        folder = copy_project("import", tmp_path)
    else:
        folder = tmp_path / "new"
        assert run_cli("import", folder, STORE_FORMAT_4 / "import.json") == 0
    with Project(folder) as project:
        document = export_coco(project)
    assert_export_holds(document, "import.json", ignored=["info"])
    assert (document["annotations"][0]["area"], document["annotations"][0]["presence"][23]) == (4321, 1)


def test_a_project_opens_with_its_gait_events_and_so_does_its_backup(tmp_path):
    folder = copy_project("project", tmp_path)
    for expected in ([(0.5, "left", "strike")], []):
        with Project(folder, writable=True) as project:
            events = project.gait_events.for_track(project.people.track(1), is_there=True)
            assert [(round(event.time, 2), event.side, event.kind) for event in events] == expected
            assert (project.people.track(1).name, len(project.erasure.tombstones())) == ("P-01", 2)
            assert project.poses.in_frame(1, 0)[0].placed == {"nose": (3, 4)}
        assert run_cli("restore", folder, "--backup", len(backups.list_backups(folder))) == 0


def test_a_project_of_format_5_opens_with_its_suggestions_visibility_and_history(tmp_path):
    with Project(shutil.copytree(DATA / "format-5", tmp_path / "project"), writable=True) as project:
        (pose,) = project.poses.in_frame(1, 0)
        assert (pose.state("nose"), pose.points["nose"].source.visibility) == ("occluded", 0.2)
        assert (pose.kinds, set(pose.parts)) == ({Limb.LEFT_LEG: "blade"}, {BODY, Limb.LEFT_LEG})
        assert project.suggestions.pending(pose.track).summary() == "Left leg below knee, with a blade"
        project.history.redo()
        assert project.poses.in_frame(1, 0)[0].is_declared


def test_a_new_project_has_the_tables_of_a_stored_one(tmp_path, project):
    sql = (
        "SELECT item.name, info.* FROM sqlite_master AS item LEFT JOIN pragma_table_info(item.name) AS info "
        "ORDER BY item.name, cid"
    )
    with Project(copy_project("project", tmp_path)) as stored:
        assert project._database.rows(sql) == stored._database.rows(sql)


def test_a_data_set_release_of_format_1_is_sound_and_the_next_is_compared_with_it(tmp_path):
    folder = copy_project("import", tmp_path)
    shutil.unpack_archive(DATA / "dataset-release-1.zip", folder)
    assert run_cli("check", folder) == 0
    assert run_cli("release", folder, "v2") == 0
    assert "Nothing has changed" in (folder / "releases/v2/CHANGES.md").read_text(encoding="utf-8")


def test_reading_an_older_project_changes_nothing_and_editing_it_backs_it_up_first(tmp_path, monkeypatch):
    next_migration = tmp_path / "next.sql"
    next_migration.write_text("CREATE TABLE made_up (id);")
    monkeypatch.setattr(schema, "MIGRATIONS", [*schema.MIGRATIONS, next_migration])
    folder = copy_project("labels", tmp_path)
    stored = STORE_FORMAT_4 / "labels" / "project.sqlite"
    assert run_cli("export", folder, tmp_path / "before.json") == 0
    assert [file.read_bytes() for file in folder.iterdir()] == [stored.read_bytes()]
    Project(folder, writable=True).close()
    (backup,) = backups.list_backups(folder)
    assert (backup.reason, verify_format(backup.path, "integrity_check")) == ("before upgrading from format 4", 4)
    assert run_cli("restore", folder) == run_cli("export", folder, tmp_path / "after.json") == 0
    assert (tmp_path / "before.json").read_bytes() == (tmp_path / "after.json").read_bytes()


def test_a_figure_of_format_1_is_drawn_again_from_its_numbers(tmp_path):
    stored = DATA / "figure" / "figure.npz"
    assert run_cli("attention", stored, "--out", tmp_path / "figure.png") == 0
    assert (tmp_path / "figure.png").stat().st_size > 0


@pytest.mark.models
@pytest.mark.parametrize("folder", [MODEL_FORMAT_2, MODEL_FORMAT_3], ids=lambda folder: folder.name)
def test_a_stored_model_gives_the_same_proposals(monkeypatch, folder):
    """Each keypoint has its score and presence, and from format 3 its visibility."""
    monkeypatch.setattr("limbwise.models.int8.is_supported", lambda _: False)
    picture = (np.indices((60, 40, 3)).sum(0) ** 2 % 256).astype(np.uint8)
    estimator = Estimator(finish(load_model(str(folder / "model"))), torch.device("cpu"))
    (pose,) = estimator.estimate([BoxedPerson(picture, (5, 5, 35, 55))])
    for name, stored in json.loads((folder / "model.json").read_bytes()).items():
        found = [pose[name].score, pose[name].presence, pose[name].visibility]
        assert found[: len(stored)] == pytest.approx(stored, abs=0.01)


def hash_layout(tensors):
    """Some models are too large to keep here, so this stands for their tensors' names and shapes."""
    layout = repr(sorted((name, tuple(tensor.shape)) for name, tensor in tensors.items()))
    return hashlib.sha256(layout.encode()).hexdigest()


@pytest.mark.parametrize("variant", ["T", "RLE"])
def test_the_papers_variants_keep_the_tensors_of_format_2(variant):
    tensors = finish(registry.build(variant)).extended().tensors()
    assert hash_layout(tensors) == json.loads((MODEL_FORMAT_2 / "layouts.json").read_bytes())[variant]


def test_a_starter_with_its_whole_backbone_keeps_the_tensors_of_format_3():
    network = finish(registry.build("starter", read_header(MODEL_FORMAT_3 / "model").config | {"whole_backbone": True}))
    assert hash_layout(network.tensors()) == json.loads((MODEL_FORMAT_3 / "layouts.json").read_bytes())["starter"]
