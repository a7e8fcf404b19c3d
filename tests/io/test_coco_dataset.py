"""COCO sets that are read for training and prediction."""

import json
import zipfile

import numpy as np
import PIL.Image
import pytest

from limbwise.core.skeleton import BENCHMARK_SKELETON
from limbwise.errors import LimbwiseError
from limbwise.io.formats.coco.dataset import read_dataset


@pytest.fixture
def document(tmp_path):
    (tmp_path / "images").mkdir()
    PIL.Image.new("RGB", (8, 6)).save(tmp_path / "images" / "é.png")
    return {
        "images": [{"id": 5, "file_name": "images\\é.png", "width": 8, "height": 6}],
        "categories": [{"id": 2, "name": "Human", "keypoints": ["Left Wrist", "NOSE", "leftKnee", "head_top"]}],
        "annotations": [
            {
                "image_id": 5,
                "category_id": 2,
                "iscrowd": "0",
                "bbox": [1, 1, 4, 4],
                "keypoints": [1, 2, 2, 3, 4, 1, 5, 5, 0, 6, 6, 2],
            }
        ],
    }


def read(tmp_path, document, encoding="utf-8"):
    (tmp_path / "set.json").write_text(json.dumps(document, ensure_ascii=False), encoding)
    return read_dataset(tmp_path / "set.json")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_points_are_matched_by_name(tmp_path, document, encoding):
    (entry,) = read(tmp_path, document, encoding)
    assert entry.rows == (9, 0, 13, None)
    assert entry.example.points[[9, 0]].tolist() == [[1, 2], [3, 4]]
    assert np.flatnonzero(entry.example.placed).tolist() == [0, 9]
    assert np.flatnonzero(entry.example.absent).tolist() == [
        BENCHMARK_SKELETON.index("above_left_elbow_end"),
        BENCHMARK_SKELETON.index("below_left_elbow_end"),
    ]
    assert entry.example.picture().shape == (6, 8, 3)


def test_a_pose_with_no_box_is_skipped_and_said(tmp_path, document):
    document["annotations"].append(document["annotations"][0] | {"bbox": [float("nan")] * 4})
    read(tmp_path, document)
    notes = []
    assert len(read_dataset(tmp_path / "set.json", notes=notes)) == 1
    assert notes == ["set.json: Skipped poses with no box: 1."]


def test_a_zip_made_on_a_mac_is_read(tmp_path, document):
    with zipfile.ZipFile(tmp_path / "set.ZIP", "w") as archive:
        archive.writestr("set/annotations/a.json", json.dumps(document))
        archive.writestr("__MACOSX/set/annotations/._a.json", "litter")
        archive.write(tmp_path / "images" / "é.png", "set/images/é.png")
    assert read_dataset(tmp_path / "set.ZIP")[0].example.picture().shape == (6, 8, 3)


@pytest.mark.parametrize(
    ("part", "change", "cause"),
    [
        ("annotations", {"keypoints": [1, 2, 2]}, "annotation 1.*3 keypoint values"),
        ("annotations", {"image_id": 9}, "not listed"),
        ("annotations", {"bbox": [0, 0, "wide", 4]}, "annotation 1"),
        ("annotations", {"bbox": [float("inf"), 0, 4, 4]}, "not a number"),
        ("annotations", {"iscrowd": 1}, "no boxed person"),
        ("categories", {"keypoints": ["nose", "tail", "paw", "claw"]}, "no boxed person"),
        ("images", {"file_name": "gone.png"}, "gone.png"),
        ("images", {"width": 6, "height": 8}, "labelled as 6 x 8"),
    ],
)
def test_a_faulty_set_gets_a_message_with_the_cause(tmp_path, document, part, change, cause):
    document[part][0] |= change
    with pytest.raises(LimbwiseError, match=f"set.json.*{cause}"):
        read(tmp_path, document)[0].example.picture()


@pytest.mark.parametrize("name", ["a.json", "a.zip"])
@pytest.mark.parametrize("contents", ["", "[]", "{}", "[" * 100_000], ids=["empty", "list", "object", "deep"])
def test_a_file_that_is_not_coco_is_refused_by_name(tmp_path, name, contents):
    (tmp_path / name).write_text(contents)
    with pytest.raises(LimbwiseError, match=name):
        read_dataset(tmp_path / name)
