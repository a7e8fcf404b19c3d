"""What an earlier release stored must open, whole. Never make these fixtures again: add a folder for a new format."""

import hashlib
import json
import shutil

import numpy as np
import pytest
import torch

from limbwise.core.labels import BODY, Click, Prompt
from limbwise.core.skeleton import Limb
from limbwise.models.keypoints import registry
from limbwise.models.keypoints.estimator import BoxedPerson, Estimator
from limbwise.models.keypoints.weights import load_model
from limbwise.store.db import backups
from limbwise.store.db.connection import verify_format
from limbwise.store.project import Project
from limbwise.store.tables.prostheses import ProsthesisSpan
from tests.support.helpers import DATA, export_coco, finish, read_frames, run_cli

FIRST, SECOND, THIRD, FOURTH = (DATA / f"format-{number}" for number in (1, 2, 3, 4))


def numbered_by_position(document):
    """Give an export the image ids that the stored ones have."""
    positions = {image["id"]: position for position, image in enumerate(document["images"], 1)}
    return document | {
        "images": [image | {"id": positions[image["id"]]} for image in document["images"]],
        "annotations": [pose | {"image_id": positions[pose["image_id"]]} for pose in document["annotations"]],
    }


def test_a_project_of_format_1_opens_with_its_labels_video_and_history(tmp_path):
    shutil.copytree(DATA / "clips", tmp_path / "clips")
    with Project(shutil.copytree(FIRST, tmp_path / "format-1") / "project", writable=True) as project:
        document = numbered_by_position(export_coco(project, proposals=True))
        for name, stored in json.loads((FIRST / "project.json").read_bytes()).items():
            assert [{key: new[key] for key in old} for old, new in zip(stored, document[name], strict=True)] == stored
        assert read_frames(project.videos.source(1), [119])[0].shape == (180, 320, 3)
        assert project.poses.prompt(1, 2, BODY) == Prompt((1, 2, 30, 40), (Click(5, 6), Click(7, 8, False)))
        assert project.prostheses.spans(1, Limb.LEFT_LEG) == [ProsthesisSpan(range(1, 120), True, "blade")]
        project.history.redo()
        assert project.poses.in_frame(1, 0)[0].placed["nose"] == (3, 4)
        assert len(list(iter(project.history.undo, None))) == 11
        assert export_coco(project, proposals=True)["annotations"] == []


def test_a_project_of_format_2_opens_with_its_review_curation_and_history(tmp_path):
    shutil.copytree(DATA / "clips", tmp_path / "clips")
    with Project(shutil.copytree(SECOND, tmp_path / "format-2") / "project", writable=True) as project:
        project.sharing.set_shared_names(["gender"])
        document = numbered_by_position(export_coco(project, proposals=True))
        for name, stored in json.loads((SECOND / "project.json").read_bytes()).items():
            assert [{key: new[key] for key in old} for old, new in zip(stored, document[name], strict=True)] == stored
        (batch,) = project.review.batches()
        assert [check.comment for check in project.review.checks(batch)] == ["Too high", None]
        assert len(list(iter(project.history.undo, None))) == 9


def test_a_project_of_format_3_opens_with_its_import_and_release_and_so_does_its_export(tmp_path):
    folder = shutil.copytree(THIRD, tmp_path / "format-3") / "project"
    assert run_cli("import", tmp_path / "new", THIRD / "project.json") == 0
    for one in (folder, tmp_path / "new"):
        with Project(one) as project:
            document = numbered_by_position(export_coco(project))
        for name, stored in json.loads((THIRD / "project.json").read_bytes()).items():
            if name != "info":
                assert [
                    {key: new[key] for key in old} for old, new in zip(stored, document[name], strict=True)
                ] == stored
    assert (document["annotations"][0]["area"], document["annotations"][0]["presence"][23]) == (4321, 1)
    assert run_cli("release", folder, "v2") == 0
    assert "Nothing has changed" in (folder / "releases/v2/CHANGES.md").read_text(encoding="utf-8")


def test_a_project_of_format_4_opens_with_its_gait_events_and_so_does_its_backup(tmp_path):
    folder = shutil.copytree(FOURTH, tmp_path / "format-4") / "project"
    for expected in ([(0.5, "left", "strike")], []):
        with Project(folder, writable=True) as project:
            events = project.gait_events.for_track(project.people.track(1), is_there=True)
            assert [(round(event.time, 2), event.side, event.kind) for event in events] == expected
            assert (project.people.track(1).name, len(project.erasure.tombstones())) == ("P-01", 2)
            assert project.poses.in_frame(1, 0)[0].placed == {"nose": (3, 4)}
        assert run_cli("restore", folder) == 0


def test_reading_an_older_project_changes_nothing_and_editing_it_backs_it_up_first(tmp_path):
    folder, stored = shutil.copytree(FIRST / "project", tmp_path / "project"), FIRST / "project" / "project.sqlite"
    assert run_cli("export", folder, tmp_path / "before.json") == 0
    assert [file.read_bytes() for file in folder.iterdir()] == [stored.read_bytes()]
    Project(folder, writable=True).close()
    (backup,) = backups.list_backups(folder)
    assert (backup.reason, verify_format(backup.path, "integrity_check")) == ("before upgrading from format 1", 1)
    assert run_cli("restore", folder) == run_cli("export", folder, tmp_path / "after.json") == 0
    assert (tmp_path / "before.json").read_bytes() == (tmp_path / "after.json").read_bytes()


@pytest.mark.models
def test_a_model_of_format_2_gives_the_same_proposals(monkeypatch):
    monkeypatch.setattr("limbwise.models.int8.is_supported", lambda _: False)
    picture = (np.indices((60, 40, 3)).sum(0) ** 2 % 256).astype(np.uint8)
    estimator = Estimator(finish(load_model(str(SECOND / "model"))), torch.device("cpu"))
    (pose,) = estimator.estimate([BoxedPerson(picture, (5, 5, 35, 55))])
    for name, stored in json.loads((SECOND / "model.json").read_bytes()).items():
        assert [pose[name].score, pose[name].presence] == pytest.approx(stored, abs=0.01)


@pytest.mark.parametrize("variant", ["T", "RLE"])
def test_the_papers_variants_keep_the_tensors_of_format_2(variant):
    """Such a model is too large to keep here, so this is a hash of its tensors' names and shapes."""
    tensors = finish(registry.build(variant)).extended().tensors()
    layout = repr(sorted((name, tuple(tensor.shape)) for name, tensor in tensors.items()))
    assert hashlib.sha256(layout.encode()).hexdigest() == json.loads((SECOND / "layouts.json").read_bytes())[variant]
