"""Results are matched to the frames that they were made for, or refused."""

import json
import os
import time

import pytest
from PySide6.QtWidgets import QFileDialog

from limbwise.app.window.features.evaluation.feature import EvaluationFeature
from limbwise.core.skeleton import BENCHMARK_SKELETON
from limbwise.store.project import Project
from tests.support.helpers import export_coco, propose, run_cli

FRAMES = (10, 11, 12, 13)


def label_frame(project, track, frame):
    """The person moves a little, so that a neighbouring frame's pose nearly fits."""
    propose(project, track, [frame], shift=4 * frame)
    project.pose_edits("A").accept([track], range(frame, frame + 1))


def save_perfect_results(document, path):
    keys = ("image_id", "category_id", "keypoints", "score")
    path.write_text(json.dumps([{key: pose[key] for key in keys} for pose in document["annotations"]]))
    os.utime(path, (time.time(), time.time()))
    return path


def number_by_position(document, path):
    """Save an export with the ids that the first release gave it."""
    positions = {image["id"]: position for position, image in enumerate(document["images"], 1)}
    images = [image | {"id": positions[image["id"]]} for image in document["images"]]
    poses = [pose | {"image_id": positions[pose["image_id"]]} for pose in document["annotations"]]
    path.write_text(json.dumps(old := document | {"images": images, "annotations": poses}))
    return old


@pytest.fixture
def export(project, track):
    for frame in FRAMES:
        label_frame(project, track, frame)
    return export_coco(project)


@pytest.fixture
def score(project, capfd):
    def score(*arguments):
        capfd.readouterr()
        status, said = run_cli("evaluate", project.folder, *arguments, "--json"), capfd.readouterr()
        return said.err if status else round(json.loads(said.out)["ar"])

    return score


def test_a_frame_has_the_same_id_in_every_export(project, track, export):
    label_frame(project, track, 9)
    assert [image["id"] for image in export_coco(project)["images"][1:]] == [image["id"] for image in export["images"]]


def test_perfect_results_stay_perfect_when_an_earlier_frame_is_labelled(project, track, export, score, tmp_path):
    results = save_perfect_results(export, tmp_path / "results.json")
    label_frame(project, track, 9)
    assert score(results) == 100
    assert score(results, "--every", 2) == 100


def test_a_frame_that_the_model_missed_counts_against_it(export, score, tmp_path):
    assert score(save_perfect_results({"annotations": export["annotations"][1:]}, tmp_path / "results.json")) == 75


def test_a_frame_that_may_not_have_been_exported_needs_the_export(project, track, export, score, tmp_path):
    label_frame(project, track, 9)
    results = save_perfect_results(export, tmp_path / "results.json")
    assert "may have been labelled after the export" in score(results)
    assert score(results, "--dataset", tmp_path / "exported.json") == 100


def test_results_for_an_export_of_the_first_release_need_that_export(project, track, export, score, tmp_path):
    results = save_perfect_results(number_by_position(export, tmp_path / "old.json"), tmp_path / "results.json")
    label_frame(project, track, 9)
    assert "--dataset" in score(results)
    assert score(results, "--dataset", tmp_path / "old.json") == 100


def test_results_follow_the_keypoint_order_of_their_dataset(export, score, tmp_path):
    export["categories"][0]["keypoints"] = BENCHMARK_SKELETON.names[::-1]
    for pose in export["annotations"]:
        pose["keypoints"] = [value for row in range(24, -1, -1) for value in pose["keypoints"][3 * row : 3 * row + 3]]
    results = save_perfect_results(number_by_position(export, tmp_path / "old.json"), tmp_path / "results.json")
    assert score(results, "--dataset", tmp_path / "old.json") == 100


def test_a_whole_export_is_matched_by_its_videos_and_not_its_file_names(export, score, tmp_path):
    names = [image["file_name"] for image in export["images"]]
    for image, name in zip(export["images"], reversed(names), strict=True):
        image["file_name"] = name
    (tmp_path / "whole.json").write_text(json.dumps(export))
    assert score(tmp_path / "whole.json") == 100


def test_a_whole_file_is_refused_where_file_names_do_not_tell_images_apart(export, tmp_path, capfd):
    export["images"][1]["file_name"] = export["images"][0]["file_name"]
    (path := tmp_path / "whole.json").write_text(json.dumps(export))
    assert run_cli("evaluate", path, path) == 1
    assert "two images of the truth have the same one" in capfd.readouterr().err


def test_imported_results_land_on_their_own_frames_or_are_refused(project, track, export, tmp_path):
    new = save_perfect_results(export, tmp_path / "new.json")
    old = save_perfect_results(number_by_position(export, tmp_path / "export.json"), tmp_path / "old.json")
    label_frame(project, track, 9)
    project.close()
    assert run_cli("import", project.folder, old) == 1
    assert run_cli("import", project.folder, old, "--dataset", tmp_path / "export.json") == 0
    assert run_cli("import", project.folder, new) == 0
    with Project(project.folder) as reader:
        for frame in (9, *FRAMES):
            (stored,) = reader.poses.records_in_frame(track.video, frame).values()
            assert stored.point_proposals["nose"].place[0] == 60 + 4 * frame


def test_the_window_asks_for_the_export(user, project, export, tmp_path, monkeypatch):
    results = save_perfect_results(number_by_position(export, tmp_path / "old.json"), tmp_path / "results.json")
    project.close()
    monkeypatch.setattr(QFileDialog, "getOpenFileNames", lambda *_: ([str(results)], ""))
    monkeypatch.setattr(QFileDialog, "getOpenFileName", lambda *_: (str(tmp_path / "old.json"), ""))
    user.drop(project.folder)
    user.run("score a file")
    user.wait(lambda: user.app.feature(EvaluationFeature).controller.result)
    assert user.app.feature(EvaluationFeature).controller.result.report.as_json()["ap"] == pytest.approx(100)
