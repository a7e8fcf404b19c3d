"""Each format that we write. `make readers` also tries them on the other tools' own readers."""

import csv
import json

import av
import numpy as np
import PIL.Image
import pytest
import yaml
from pycocotools.coco import COCO

from limbwise.app.jobs.exchange.export import export
from limbwise.app.jobs.exchange.requests import ExportRequest
from limbwise.core.skeleton import BENCHMARK_SKELETON
from limbwise.io.formats import posetrack
from limbwise.store.project import Project
from tests.data.clips.read_code import read_code
from tests.support.helpers import (
    CLIP,
    CLIPS,
    export_coco,
    keypoint_triple,
    label_two_people,
    placed_points,
    propose,
    run_cli,
)


@pytest.fixture
def export_to(project, track, tmp_path, capfd):
    """Export a project of two labelled people. `said` then holds the message."""
    label_two_people(project, track)

    def export_to(name, *options):
        assert run_cli("export", project.folder, tmp_path / name, *options) == 0
        export_to.said = capfd.readouterr().err
        return tmp_path / name

    return export_to


@pytest.mark.parametrize(
    "form", ["inclusivevidpose", "mmpose", "yolo-pose", "posetrack", "labelme", "X-AnyLabeling", "cvat"]
)
def test_each_exported_format_imports_with_the_same_points(export_to, project, tmp_path, form):
    assert run_cli("import", tmp_path / "new" / "project", export_to("out", "--format", form)) == 0
    with Project(tmp_path / "new" / "project") as new:
        document, expected = export_coco(new), placed_points(export_coco(project))
        assert all(new.videos.source(video.id) for video in new.videos.all())
    if form == "yolo-pose":
        expected = [{name: (x, max(y, 0), v) for name, (x, y, v) in pose.items()} for pose in expected]
    assert placed_points(document) == expected
    assert sum(a["presence"][BENCHMARK_SKELETON.index("below_left_knee_end")] for a in document["annotations"]) == 6


def test_pictures_are_the_frames_that_they_are_named_for(export_to):
    folder = export_to("out", "--images", "--every", 2)
    coco, codes = (
        COCO(folder / "annotations/person_keypoints_default.json"),
        json.loads((CLIPS / "truth.json").read_bytes())[CLIP.name]["codes"],
    )
    read = [read_code(np.array(PIL.Image.open(folder / "images" / image["file_name"]))) for image in coco.imgs.values()]
    assert read == [codes[frame] for frame in (4, 6, 8)]


def test_a_coco_folder_has_no_other_file_that_cvat_would_take_for_annotations(export_to):
    folder = export_to("out", "--by-split")
    assert [path.relative_to(folder).as_posix() for path in folder.rglob("*_*.json")] == [
        "annotations/person_keypoints_train.json"
    ]


def test_posetrack_has_the_names_and_ids_that_poseval_works_out(export_to, monkeypatch):
    """poseval makes an id of the sequence's kind, which is 1 for "mpii", its number, and a frame below 10,000."""
    (file,) = export_to("out", "--format", "posetrack").rglob("*.json")
    image = json.loads(file.read_bytes())["images"][3]
    assert file.name == "000001_mpii_test.json"
    assert (image["file_name"], image["id"]) == ("images/000001_mpii_test/000003.jpg", 10000010003)

    monkeypatch.setattr(posetrack, "_FRAMES_PER_SEQUENCE", 5)
    later = export_to("long", "--format", "posetrack") / "annotations/1000001_mpii_test.json"
    image = json.loads(later.read_bytes())["images"][1]
    assert (image["file_name"], image["frame_index"]) == ("images/1000001_mpii_test/000001.jpg", 6)


def test_posetrack_meets_what_poseval_demands_of_a_truth_and_its_results(export_to, project, track, capfd):
    """poseval pairs frames by their place in the two lists. It needs head boxes, and no track twice in a frame."""
    propose(project, track, [0, 50])
    (truth_file,) = export_to("truth", "--format", "posetrack").rglob("*.json")
    (results_file,) = export_to("results", "--format", "posetrack", "--proposals").rglob("*.json")
    truth, results = (json.loads(file.read_bytes()) for file in (truth_file, results_file))
    assert truth_file.name == results_file.name
    assert [image["file_name"] for image in truth["images"]] == [image["file_name"] for image in results["images"]]
    assert [image["frame_index"] for image in truth["images"] if image["is_labeled"]] == [3, 4, 5, 6, 7, 8]
    assert len(truth["images"]) == truth["images"][0]["nframes"] == 120
    (category,) = truth["categories"]
    assert (category["name"], len(category["keypoints"])) == ("person", 17)
    assert category["keypoints"][:3] == ["nose", "head_bottom", "head_top"]
    assert all(min(pose["bbox_head"][2:]) > 0 for pose in truth["annotations"])
    poses = results["annotations"]
    assert {(len(pose["keypoints"]), len(pose["scores"])) for pose in poses} == {(51, 17)}
    assert len({(pose["image_id"], pose["track_id"]) for pose in poses}) == len(poses)
    assert {pose["track_id"] for pose in poses} == {0, 1}

    for pose in poses:  # Those in the frames that nobody labelled would be the first to count as false.
        pose["score"] = 0.5 if pose["image_id"] in {one["image_id"] for one in truth["annotations"]} else 1
    results["annotations"] = [pose for pose in poses if pose["track_id"] == 0 or pose["image_id"] % 100 < 5]
    results_file.write_text(json.dumps(results))
    assert run_cli("evaluate", truth_file, results_file, "--json") == 0
    assert json.loads(capfd.readouterr().out)["ap"] == pytest.approx(100)


def test_yolo_rows_are_whole_and_within_the_picture(export_to):
    folder = export_to("out", "--format", "yolo")
    rows = np.vstack([np.loadtxt(path, ndmin=2) for path in sorted(folder.glob("labels/train/*/*.txt"))])
    points = rows[:, 5:].reshape(8, 25, 3)
    assert 0 <= points[..., :2].min() <= points[..., :2].max() <= 1
    assert points[:, BENCHMARK_SKELETON.index("left_wrist"), 2].tolist() == [2, 2, 2, 2, 0, 0, 2, 2]
    config = yaml.safe_load((folder / "data.yaml").read_text())
    assert (config["kpt_shape"], config["flip_idx"][23], config["val"]) == ([25, 3], 24, "images/train")


def test_exports_warn_of_undeclared_anatomy_and_of_people_left_out(export_to):
    export_to("a.json")
    assert "Anatomy not declared, so written as suggested, as inferred, or else as intact: Person 2." in export_to.said
    assert "Only some people are labelled in 1 frame" in export_to.said
    export_to("a.json", "--proposals")
    assert "Only some" not in export_to.said


def test_the_table_has_every_state_and_no_formula(export_to, project, track):
    project.people.rename(track, '=1+1,"é"')
    with export_to("a.csv", "--format", "csv", "--proposals").open(encoding="utf-8", newline="") as file:
        rows = {(row["frame"], row["track"], row["keypoint"]): row for row in csv.DictReader(file)}
    assert len(rows) == 9 * len(BENCHMARK_SKELETON) + 1
    states = [rows["5", "1", name]["state"] for name in ("nose", "below_left_knee_end", "left_wrist", "left_ankle")]
    assert states == ["visible", "visible", "outside", "absent"]
    assert [rows["3", "1", "left_device_ankle"][key] for key in ("person", "x", "prosthesis", "source")] == [
        '\'=1+1,"é"',
        "65.0",
        "True",
        "placed",
    ]
    assert [rows["5", "2", "nose"][key] for key in ("source", "by", "score")] == ["proposed", "made-up", "0.9"]


def test_the_film_has_every_kept_frame_with_its_overlay(export_to, project):
    project.curation.drop(project.videos.get(1), range(20, 120))
    with av.open(export_to("a.mp4", "--format", "mp4")) as film:
        frames = [frame.to_ndarray(format="rgb24") for frame in film.decode(video=0)]
    assert (len(frames), frames[0].shape) == (20, (180, 320, 3))
    red, green, blue = frames[4][20 + 5 * BENCHMARK_SKELETON.index("below_left_knee_end"), 60].tolist()
    assert blue > red > green + 40  # The purple of an end.


def test_a_film_has_proposals_unless_told_not_to(export_to, project):
    project.curation.drop(project.videos.get(1), range(7, 120))
    export_to("a.mp4", "--format", "mp4")
    assert "Wrote 7 poses" in export_to.said
    export_to("a.mp4", "--format", "mp4", "--no-proposals")
    assert "Wrote 6 poses" in export_to.said


@pytest.mark.parametrize("form", ["yolo", "mp4", "posetrack"])
def test_a_cancelled_export_leaves_nothing(export_to, project, tmp_path, form):
    (tmp_path / "to").mkdir()
    job = export(ExportRequest(project.folder, tmp_path / "to" / "out", proposals=False, format=form))
    assert [next(job).done for _ in range(3)] == [0, 1, 2]
    job.close()
    assert list((tmp_path / "to").iterdir()) == []


def test_a_folder_with_files_is_never_replaced(export_to, project, tmp_path, capfd):
    assert run_cli("export", project.folder, tmp_path, "--format", "yolo") == 1
    assert "already exists" in capfd.readouterr().err
    assert keypoint_triple(export_coco(project)["annotations"][0], "nose") == [60, 20, 2]
