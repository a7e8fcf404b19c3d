"""`limbwise refine`, after importing a few labels onto made-up proposals."""

import json

import pytest

from limbwise.store.project import Project
from tests.support.helpers import CLIP, propose, run_cli

LABELS = {"left_wrist": (86, 30), "right_wrist": (44, 140), "left_ankle": (85, 145)}
"""On the person's mask, and far from where the model has them."""


@pytest.fixture
def imported(project, track, tmp_path):
    propose(project, track, range(120))
    project.close()
    keypoints = [value for place in LABELS.values() for value in (*place, 2)]
    document = {
        "images": [{"id": 1, "file_name": "frame_000050.png", "frame_index": 50, "width": 320, "height": 180}],
        "annotations": [{"id": 1, "image_id": 1, "category_id": 1, "keypoints": keypoints}],
        "categories": [{"id": 1, "name": "person", "keypoints": list(LABELS)}],
    }
    (tmp_path / "labels.json").write_text(json.dumps(document))
    assert run_cli("import", project.folder, tmp_path / "labels.json", "--video", CLIP) == 0
    return project.folder


def read_wrists(folder, frames):
    with Project(folder) as project:
        poses = [project.poses.in_frame(1, frame) for frame in frames]
        return [pose.points["left_wrist"] for (pose,) in poses]


def test_imported_labels_go_to_whose_mask_they_lie_on_and_refine_spreads_them(imported):
    before = read_wrists(imported, (50, 51, 110))
    assert (before[0].is_label, before[1].place) == (True, before[2].place)
    assert run_cli("refine", imported) == 0
    label, near, far = read_wrists(imported, (50, 51, 110))
    assert (label, far) == (before[0], before[2])
    assert not near.is_label
    assert near.place == pytest.approx(LABELS["left_wrist"], abs=6)


def test_refine_names_a_video_that_is_not_there(imported, capfd):
    assert run_cli("refine", imported, "--video", "other.mp4") != 0
    assert "other.mp4" in capfd.readouterr().err
