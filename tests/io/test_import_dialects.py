"""What other tools put in their files is taken, or else listed. One odd value refuses nothing."""

import json
import shutil

import pytest

from limbwise.core.skeleton import COCO_SKELETON
from limbwise.store.project import Project
from tests.io.test_import import BELOW_KNEE, POSE, save_coco, save_labelme, shift_right
from tests.io.test_import_layouts import FIGURE, LABELS, list_places
from tests.support.helpers import export_coco, keypoint_triple, label_two_people, placed_points, propose, run_cli

STANDING = {name: (*FIGURE[name], 2) for name in COCO_SKELETON}


def list_tracks(document):
    """Return for each pose, from left to right in each picture, the first pose of its track."""
    annotations = sorted(document["annotations"], key=lambda one: (one["image_id"], one["keypoints"][0]))
    tracks = [one["track_id"] for one in annotations]
    return [track and tracks.index(track) for track in tracks]


def save_groups(folder, pictures):
    """Each picture has its people's poses, by group."""
    folder.mkdir()
    for number, people in enumerate(pictures):
        shapes = [(name, [[x, y]], group) for group, pose in people.items() for name, (x, y, _) in pose.items()]
        save_labelme(folder / f"frame_{number}.json", shapes)
    return folder


@pytest.mark.parametrize("name", ["nan", "pairs", "binary", "percat", "wholebody"])
def test_coco_dialects_give_the_same_pose(import_file, name):
    expected = {point: STANDING[point] for point in STANDING if (name, point) != ("nan", "right_ankle")}
    assert placed_points(import_file(LABELS / f"coco-dialects/{name}.json")) == [expected]


def test_wholebodys_feet_are_taken_and_the_rest_is_listed(import_file, tmp_path):
    document = json.loads((LABELS / "coco-dialects/wholebody.json").read_bytes())
    document["annotations"][0] |= {"face_kpts": [1, 2, 1], "lefthand_kpts": [0, 0, 0], "attributes": {"age": 7}}
    (tmp_path / "a.json").write_text(json.dumps(document))
    places = list_places(import_file(tmp_path / "a.json")["annotations"][0])
    assert (places["left_toe"], places["right_heel"]) == ((185, 228), (143, 222))
    assert "these fields: attributes.age, face_kpts." in import_file.said
    assert "left_small_toe, right_small_toe" in import_file.said


def test_null_and_nested_points_and_a_box_of_nan(import_file, tmp_path):
    keypoints = [[20, 10, 2], [None, None, 0], [None, None, 2], *[[None] * 3] * 14]
    odd = {"keypoints": keypoints, "bbox": [float("nan")] * 4, "area": float("nan")}
    path = save_coco(tmp_path / "in/a.json", [("a.png", {}, odd)], COCO_SKELETON)
    assert placed_points(import_file(path)) == [{"nose": (20, 10, 2)}]
    assert "marked as labelled but have no position: 1" in import_file.said


def test_1_is_occluded_wherever_a_file_also_has_2(import_file, tmp_path):
    hidden = {"nose": (20, 10, 1)}
    assert hidden in placed_points(import_file(save_coco(tmp_path / "a.json", [("a.png", hidden), ("b.png", POSE)])))


@pytest.mark.parametrize("has_boxes", [True, False])
def test_one_object_for_each_point_of_two_people(import_file, tmp_path, has_boxes):
    path = save_coco(tmp_path / "in/a.json", [("a.png", {})])
    people = [{name: (x + shift, y, 2) for name, (x, y, _) in POSE.items()} for shift in (0, 50)]
    objects = [(name, [x - 2, y - 2, 4, 4]) for person in people for name, (x, y, _) in person.items()]
    objects += [("person", [x, 0, 40, 50]) for x in (0, 50) if has_boxes]
    document = json.loads(path.read_bytes()) | {
        "categories": [{"id": name, "name": name} for name in (*POSE, "person")],
        "annotations": [{"image_id": 1, "category_id": name, "bbox": bbox} for name, bbox in objects],
    }
    path.write_text(json.dumps(document))
    assert placed_points(import_file(path)) == people


def test_yolo_labels_beside_fuller_ones_are_listed_as_skipped(import_file, tmp_path):
    folder = shutil.copytree(LABELS / "yolo-openpose-25", tmp_path / "in")
    save_coco(folder / "b.json", [("b.png", POSE)])
    assert placed_points(import_file(folder)) == [POSE]
    assert "Skipped TXT files, since the folder has labels in a fuller format: 1" in import_file.said


def test_numbered_names_are_people(import_file):
    first, second = placed_points(import_file(LABELS / "numbered-names"))
    assert (first["nose"], second["nose"], len(first), len(second)) == ((160, 30, 2), (250, 30, 2), 3, 3)


@pytest.mark.parametrize(
    ("names", "noses"),
    [
        (["nose_1", "left_hip_1", "nose_2", "left_hip_2"], [10, 30]),
        (["p1-nose", "p1-LHip", "p2-nose", "p2-LHip"], [10, 30]),
        (["0_nose", "1_left_hip", "2_right_hip", "3_left_knee"], [10]),
    ],
)
def test_a_number_on_a_name_is_a_person_or_a_row(import_file, tmp_path, names, noses):
    points = {name: (10 * row, 20, 2) for row, name in enumerate(names, 1)}
    poses = placed_points(import_file(save_coco(tmp_path / "a.json", [("a.png", points)], names)))
    assert [pose["nose"][0] for pose in poses] == noses
    assert sum(map(len, poses)) == 4


def test_shapes_with_a_models_score_are_proposals_and_their_box_is_no_label(import_file):
    assert import_file(LABELS / "model-scores")["annotations"] == []
    (annotation,) = import_file(LABELS / "model-scores", proposals=True)["annotations"]
    assert [source["score"] for source in annotation["keypoint_sources"].values()] == [0.21] * 17


def test_coco_poses_with_a_models_score_are_proposals(import_file, tmp_path):
    path = save_coco(tmp_path / "a.json", [("a.png", POSE, {"score": 0.4}), ("b.png", POSE, {"score": 1})])
    guessed, labelled = import_file(path, proposals=True)["annotations"]
    assert (guessed["keypoint_sources"]["nose"]["score"], labelled["keypoint_sources"]["nose"]["origin"]) == (
        0.4,
        "imported",
    )


def test_ultralytics_and_sleap_ids_are_tracks(import_file, tmp_path):
    assert list_tracks(import_file(LABELS / "ultralytics/id", proposals=True)) == [0, 0]
    shutil.rmtree(tmp_path / "project")
    poses = [(name, POSE, {"attributes": {"object_id": 0}}) for name in ("a.png", "b.png")]
    assert list_tracks(import_file(save_coco(tmp_path / "in/a.json", poses))) == [0, 0]


@pytest.mark.parametrize(
    ("pictures", "tracks"),
    [
        ([{0: POSE, 1: shift_right(POSE, 50)}, {0: shift_right(POSE, 2), 1: shift_right(POSE, 52)}], [0, 1, 0, 1]),
        ([{7: POSE}, {7: shift_right(POSE, 50)}], [0, 0]),
        ([{0: POSE, 1: shift_right(POSE, 50)}, {1: POSE, 0: shift_right(POSE, 50)}], [None] * 4),
        ([{0: POSE}, {0: shift_right(POSE, 50)}], [None] * 2),
        ([{0: BELOW_KNEE}, {0: POSE | {"left_ankle": (22, 58, 2)}}], [None] * 2),
    ],
    ids=["tracked", "tracked far apart", "exchanged", "elsewhere", "another body"],
)
def test_groups_are_tracks_only_if_they_follow_people(import_file, tmp_path, pictures, tracks):
    assert list_tracks(import_file(save_groups(tmp_path / "in", pictures))) == tracks
    assert "Group numbers" in import_file.said


def test_our_labelme_has_stable_groups_and_keeps_proposals_apart(project, track, tmp_path):
    label_two_people(project, track)
    propose(project, track, range(20, 22))
    assert run_cli("export", project.folder, tmp_path / "out", "--format", "labelme", "--proposals") == 0
    shapes = [shape for path in (tmp_path / "out").rglob("*.json") for shape in json.loads(path.read_bytes())["shapes"]]
    assert all(shape["group_id"] == shape["track_id"] for shape in shapes if shape.get("track_id"))
    assert run_cli("import", tmp_path / "again", tmp_path / "out") == 0

    def list_noses(store, proposals):
        return sorted(
            keypoint_triple(one, "nose") for one in export_coco(store, proposals)["annotations"] if one["num_keypoints"]
        )

    with Project(tmp_path / "again") as again:
        for proposals in (False, True):
            assert list_noses(again, proposals) == list_noses(project, proposals)
