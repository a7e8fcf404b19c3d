"""Importing other tools' files, as people really have them."""

import base64
import json
import os
import subprocess
import sys
import zipfile

import numpy as np
import PIL.Image
import pytest
from pycocotools import mask as coco_mask

from limbwise.core.labels import PointState
from limbwise.core.skeleton import BENCHMARK_SKELETON, COCO_SKELETON, Limb
from limbwise.io.keypoint_names import match_keypoint_name
from limbwise.store.project import Project
from tests.support.helpers import (
    CLIP,
    export_coco,
    keypoint_triple,
    placed_points,
    propose,
    read_frames,
    run_cli,
    shared_data,
)

POSE = {"nose": (20, 10, 2), "left_shoulder": (25, 20, 2), "right_hip": (15, 40, 1)}
BELOW_KNEE = POSE | {"left_knee": (22, 50, 2), "below_left_knee_end": (22, 55, 2)}


def shift_right(pose, x):
    return {name: (at_x + x, y, v) for name, (at_x, y, v) in pose.items()}


def save_coco(path, poses, names=BENCHMARK_SKELETON, pictures=True, spell=str):
    """`poses` has a picture's name, its points, and any other fields."""
    path.parent.mkdir(parents=True, exist_ok=True)
    files = list(dict.fromkeys(name for name, *_ in poses))
    for name in files if pictures else ():
        (file := path.parent / name.replace("\\", "/")).parent.mkdir(exist_ok=True)
        PIL.Image.new("RGB", (100, 60), tuple(file.name.encode()[:3])).save(file)
    annotations = [
        {"id": n, "image_id": files.index(file) + 1, "category_id": 1}
        | {"keypoints": [value for name in names for value in points.get(name, (0, 0, 0))], **(more or [{}])[0]}
        for n, (file, points, *more) in enumerate(poses, 1)
    ]
    images = [{"id": n, "file_name": name, "width": 100, "height": 60} for n, name in enumerate(files, 1)]
    categories = [{"id": 1, "name": "person", "keypoints": list(map(spell, names))}]
    path.write_text(json.dumps({"images": images, "annotations": annotations, "categories": categories}))
    return path


def save_labelme(path, shapes, **more):
    shapes = [
        {
            "label": label,
            "points": points,
            "group_id": group,
            "shape_type": "Point " if len(points) == 1 else "rectangle",
        }
        for label, points, group in shapes
    ]
    PIL.Image.new("RGB", (100, 60)).save(path.with_suffix(".png"))
    path.write_text(
        json.dumps({"shapes": shapes, "imagePath": f"{path.stem}.png", "imageWidth": 100, "imageHeight": 60} | more)
    )
    return path


@pytest.mark.parametrize(
    "name", ["LEFT_SHOULDER", "Left Shoulder", "left-shoulder", "leftShoulder", "LShoulder", "l_shoulder", "shoulder.L"]
)
def test_names_match_whatever_their_case_or_separators(name):
    assert match_keypoint_name(name) == "left_shoulder"


def test_two_files_with_the_same_ids_and_shuffled_points_keep_their_own_people(import_file, tmp_path):
    import_file(save_coco(tmp_path / "in/a.json", [("a.png", POSE, {"track_id": 1})]))
    other = [("a.png", shift_right(POSE, 60), {"track_id": 1}), ("b.png", shift_right(POSE, 5), {"track_id": 1})]
    document = import_file(
        save_coco(
            tmp_path / "in/b.json", other, BENCHMARK_SKELETON.names[::-1], spell=lambda n: n.upper().replace("_", " ")
        )
    )
    assert placed_points(document) == [POSE, shift_right(POSE, 5), shift_right(POSE, 60)]
    assert len({a["person_id"] for a in document["annotations"] if a["image_id"] == document["images"][0]["id"]}) == 2


@pytest.fixture
def three_poses(tmp_path):
    poses = [("a.png", BELOW_KNEE, {"track_id": 0}), ("a.png", shift_right(POSE, 3)), ("b.png", POSE)]
    return save_coco(tmp_path / "in/a.json", poses)


def move_first_nose(folder):
    with Project(folder, writable=True) as project:
        project.labelling("A").place_point(project.people.tracks(1)[0], 0, "nose", (21, 11))


def test_importing_twice_adds_nothing(import_file, three_poses):
    first = import_file(three_poses)
    assert import_file(three_poses) == first
    assert "nothing new" in import_file.said


def test_an_import_replaces_labels_only_when_asked(import_file, three_poses, tmp_path):
    first = import_file(three_poses)
    move_first_nose(tmp_path / "project")
    assert keypoint_triple(import_file(three_poses)["annotations"][0], "nose") == [21, 11, 2]
    assert "Kept 1 label" in import_file.said
    assert placed_points(import_file(three_poses, "--overwrite")) == placed_points(first)


def test_each_import_that_changes_anything_is_one_undo(import_file, three_poses, tmp_path):
    first = import_file(three_poses)
    import_file(three_poses)
    move_first_nose(tmp_path / "project")
    import_file(three_poses, "--overwrite")
    with Project(tmp_path / "project", writable=True) as project:
        titles = [step.title for step in iter(project.history.undo, None)]
        assert titles == ["Import a.json", "Place nose", "Import a.json"]
        assert (project.videos.all(), project.people.everyone()) == ([], [])
    assert placed_points(import_file(three_poses)) == placed_points(first)


def test_sparse_files_and_points_at_the_edge(import_file, tmp_path):
    poses = [
        ("a.png", POSE | {"left_wrist": (33, 33, 0), "left_ankle": (100, 60, 2), "right_ankle": (103, 30, 2)}),
        ("a.png", {}, {"keypoints": [], "bbox": [60, 5, 20, 30], "area": 321}),
        ("a.png", {}, {"keypoints": []}),
    ]
    first, boxed = import_file(save_coco(tmp_path / "in/a.json", poses, COCO_SKELETON))["annotations"]
    assert [keypoint_triple(first, n) for n in ("left_wrist", "left_ankle", "right_ankle")] == [
        [0, 0, 0],
        [99.5, 59.5, 2],
        [0, 0, 0],
    ]
    assert [first["keypoint_states"][row] for row in (9, 16)] == [PointState.UNLABELLED, PointState.OUTSIDE]
    assert (boxed["bbox"], boxed["area"], boxed["keypoints"]) == ([60, 5, 20, 30], 321, [0] * 75)
    assert "Skipped poses with no points and no box: 1" in import_file.said


def test_anatomy_is_inferred_for_someone_to_confirm_and_contradictions_are_listed(import_file, tmp_path):
    track = {"attributes": {"track_id": 0}}
    poses = [
        ("a.png", BELOW_KNEE, track),
        ("b.png", BELOW_KNEE | {"left_ankle": (22, 58, 2)}, track),
        ("a.png", shift_right(BELOW_KNEE, 50)),
    ]
    document = import_file(save_coco(tmp_path / "in/a.json", poses))
    assert placed_points(document) == [BELOW_KNEE, BELOW_KNEE, shift_right(BELOW_KNEE, 50)]
    assert {(a["anatomy_declared"], a["presence"][15], a["presence"][23]) for a in document["annotations"]} == {
        (False, 0, 1)
    }
    assert "Anatomy inferred: Person 1 (track 0), left leg below knee (to confirm)" in import_file.said
    assert "Contradiction: Person 1 (track 0): left ankle is labelled in 1 frame" in import_file.said


@pytest.mark.parametrize("name", ["pose_mask.json", "Pose_Mask.JSON"])
def test_pose_masks_declare_anatomy_and_go_out_again(import_file, tmp_path, name):
    path = save_coco(
        tmp_path / "in/instances_default.json", [("a.png", POSE, {"track_id": 3}), ("b.png", POSE, {"track_id": 4})]
    )
    mask = [int(row not in (7, 9) and row < 18) for row in range(25)]
    (tmp_path / "in" / name).write_text(
        json.dumps([{"track_id": 3, "pose_mask": mask}, {"track_id": 4, "pose_mask": [1] * 25}])
    )
    first, second = import_file(path.parent)["annotations"]
    assert (first["presence"], first["anatomy_declared"], second["anatomy_declared"]) == (mask, True, False)
    assert "track 4: A body cannot have both" in import_file.said
    assert run_cli("export", tmp_path / "project", tmp_path / "out", "--format", "InclusiveVidPose") == 0
    assert json.loads((tmp_path / "out/in/pose_mask.json").read_bytes()) == [{"track_id": 1, "pose_mask": mask}]


def test_unknown_names_are_mapped_and_remembered(import_file, tmp_path):
    german = {"nose": "Nase", "right_hip": "Hüfte rechts"}
    path = save_coco(tmp_path / "in/a.json", [("a.png", POSE)], spell=lambda name: german.get(name, name))
    import_file(path, "--map", "Nase=left shoulder", status=1)
    assert "would both be the left shoulder" in import_file.said
    assert not (tmp_path / "project").exists()
    assert placed_points(import_file(path, "--map", "Nase=nose")) == [
        {name: POSE[name] for name in ("nose", "left_shoulder")}
    ]
    assert "--map 'Hüfte rechts=" in import_file.said
    assert placed_points(import_file(path, "--map", "Hüfte rechts=RHip", "--overwrite")) == [POSE]


def test_shapes_without_a_group_go_to_whose_box_holds_them(import_file, tmp_path):
    shapes = [
        ("person", [[40, 50], [0, 0]], None),
        ("Person", [[30, 0], [99, 50]], 7),
        ("chair", [[0, 0], [5, 5]], None),
    ]
    shapes += [
        ("nose", [[10, 5]], None),
        ("nose", [[80, 5]], None),
        ("left_hip", [[35, 30]], None),
        ("right_hip", [[70, 30]], 7),
    ]
    document = import_file(save_labelme(tmp_path / "a.json", shapes))
    assert placed_points(document) == [{"nose": (10, 5, 2)}, {"nose": (80, 5, 2), "right_hip": (70, 30, 2)}]
    assert "skipped left_hip" in import_file.said


def test_a_lone_person_needs_no_group_and_an_embedded_picture_is_kept(import_file, tmp_path):
    path = save_labelme(tmp_path / "a.json", [("nose", [[10, 5]], None), ("left_hip", [[12, 30]], None)])
    picture = path.with_suffix(".png").read_bytes()
    path.write_text(json.dumps(json.loads(path.read_text()) | {"imageData": base64.b64encode(picture).decode()}))
    path.with_suffix(".png").unlink()
    assert (
        placed_points(import_file(path))
        == placed_points(import_file(path))
        == [{"nose": (10, 5, 2), "left_hip": (12, 30, 2)}]
    )
    with Project(tmp_path / "project") as project:
        assert read_frames(project.videos.source(1), [0])[0].shape == (60, 100, 3)


@pytest.mark.parametrize(("turn", "is_upright"), [(6, True), (5, False), (6, False), (7, False), (8, False)])
def test_labels_land_on_the_same_spot_of_a_turned_photograph(import_file, tmp_path, turn, is_upright):
    stored, exif = np.zeros((60, 100), np.uint8), PIL.Image.Exif()
    stored[9:12, 19:22], exif[0x0112] = 255, turn
    outline = coco_mask.encode(np.asfortranarray(stored // 255))
    extra = {"segmentation": outline | {"counts": outline["counts"].decode()}} if not is_upright else {}
    path = save_coco(tmp_path / "in/a.json", [("a.jpg", {"nose": (49, 20, 2) if is_upright else (20, 10, 2)}, extra)])
    PIL.Image.fromarray(stored).save(path.with_name("a.jpg"), exif=exif, quality=100)
    if is_upright:
        path.write_text(path.read_text().replace('"width": 100, "height": 60', '"width": 60, "height": 100'))
    (annotation,) = import_file(path)["annotations"]
    assert run_cli("export", tmp_path / "project", tmp_path / "out", "--images") == 0
    x, y, _ = map(round, keypoint_triple(annotation, "nose"))
    with PIL.Image.open(tmp_path / "out/images/in/a.jpg") as picture:
        assert (picture.size, dict(picture.getexif())) == ((60, 100), {})
        assert np.array(picture)[y - 1 : y + 2, x - 1 : x + 2].min() > 200
    assert is_upright or annotation["bbox"] == [x - 1, y - 1, 3, 3]


def test_non_latin_names_and_backslashes_under_a_non_utf8_locale(tmp_path):
    path = save_coco(tmp_path / "данные/标签.json", [("图片\\Ärm 一.png", POSE)])
    path.write_text(path.read_text().replace("png", "PNG"))
    plain = os.environ | {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    for words in (["import", "проект", path], ["export", "проект", "出", "--format", "yolo"]):
        subprocess.run([sys.executable, "-m", "limbwise", *words], cwd=tmp_path, env=plain, check=True)
    assert (tmp_path / "出/images/train/图片/Ärm 一.png").exists()


def test_labels_without_their_pictures_wait_for_them(import_file, tmp_path):
    path = save_coco(tmp_path / "in/a.json", [("C:\\Users\\x\\a.png", POSE)], pictures=False)
    assert placed_points(import_file(path)) == placed_points(import_file(path)) == [POSE]
    assert "1 picture could not be found" in import_file.said
    save_coco(tmp_path / "elsewhere/b.json", [("a.png", POSE)])
    assert run_cli("relink", tmp_path / "project", tmp_path / "elsewhere") == 0
    with Project(tmp_path / "project") as project:
        assert project.videos.source(1).path == tmp_path / "elsewhere"


def test_pictures_named_on_a_share_are_looked_for_beside_their_labels_only(import_file, tmp_path):
    names = [r"\\clinic\video\day 1\a.png", r"\\clinic\video\day 2\a.png"]
    path = save_coco(tmp_path / "in/a.json", [(name, POSE) for name in names], pictures=False)
    save_coco(tmp_path / "in/b.json", [("day 1/a.png", POSE)])
    assert placed_points(import_file(path)) == [POSE, POSE]
    assert "1 picture could not be found" in import_file.said
    with Project(tmp_path / "project") as project:
        places = {one.path for video in project.videos.all() for one in project.videos.candidate_sources(video.id)}
    assert places == {tmp_path / "in/day 1", tmp_path / "in/clinic/video/day 2"}


def test_numbered_pictures_can_be_a_videos_frames(import_file, tmp_path):
    path = save_coco(tmp_path / "in/a.json", [("frame_000007.PNG", POSE)], pictures=False)
    import_file(path, "--video", CLIP, status=1)
    assert "is 320 x 180, but was labelled as 100 x 60" in import_file.said
    path.write_text(path.read_text().replace('"width": 100, "height": 60', '"width": 320, "height": 180'))
    assert [image["file_name"] for image in import_file(path, "--video", CLIP)["images"]] == ["h264_bframes/000007.png"]


def test_a_cvat_zip_is_unpacked_into_the_project_and_nowhere_else(import_file, tmp_path):
    path = save_coco(tmp_path / "in/a.json", [("a.png", POSE, {"iscrowd": 1, "attributes": {}})])
    for name, member in (("bad.zip", "../../a.png"), ("task.zip", "images/default/a.png")):
        with zipfile.ZipFile(tmp_path / name, "w") as archive:
            archive.write(path, "annotations/person_keypoints_default.json")
            archive.writestr(member, path.with_name("a.png").read_bytes())
    import_file(tmp_path / "bad.zip", status=1)
    assert "outside its folder" in import_file.said
    assert not (tmp_path / "project").exists()
    assert (
        placed_points(import_file(tmp_path / "task.zip")) == placed_points(import_file(tmp_path / "task.zip")) == [POSE]
    )
    with Project(tmp_path / "project") as project:
        assert tmp_path / "project" in project.videos.source(1).path.parents


@pytest.mark.parametrize(("encoding", "folder"), [("utf-8", "图片"), ("cp437", "Gangprüfung")])
def test_a_zip_whose_names_are_not_marked_as_utf8_keeps_them(import_file, tmp_path, encoding, folder):
    path = save_coco(tmp_path / "in/a.json", [(f"{folder}/a.png", POSE)])
    stand_in = "x" * len(folder.encode(encoding))
    with zipfile.ZipFile(tmp_path / "task.zip", "w") as archive:
        archive.write(path, "a.json")
        archive.write(path.parent / folder / "a.png", f"{stand_in}/a.png")
    data = (tmp_path / "task.zip").read_bytes()
    (tmp_path / "task.zip").write_bytes(data.replace(stand_in.encode(), folder.encode(encoding)))
    import_file(tmp_path / "task.zip")
    with Project(tmp_path / "project") as project:
        assert project.videos.source(1).path.name == folder


def test_results_become_proposals_on_the_right_people(import_file, tmp_path):
    path = save_coco(
        tmp_path / "in/a.json",
        [("a.png", POSE), ("a.png", shift_right(POSE, 60)), ("b.png", {}, {"bbox": [1, 1, 5, 5]})],
        COCO_SKELETON,
    )
    poses = [shift_right(POSE | {"left_knee": (20, 50, 2)}, x) for x in (61, 1)]
    results = [[v for n in COCO_SKELETON for v in ((*pose[n][:2], 0.75) if n in pose else (0, 0, 0))] for pose in poses]
    (tmp_path / "vit.json").write_text(json.dumps([{"image_id": 1, "keypoints": one, "score": 0.5} for one in results]))
    import_file(tmp_path / "vit.json", status=1)
    assert "--dataset" in import_file.said
    labels = import_file(path)
    assert import_file(tmp_path / "vit.json") == labels
    first, second, _ = import_file(tmp_path / "vit.json", "--dataset", path, proposals=True)["annotations"]
    assert "nothing new" in import_file.said
    assert [keypoint_triple(one, name) for one in (first, second) for name in ("nose", "left_knee")] == [
        [20, 10, 2],
        [21, 50, 2],
        [80, 10, 2],
        [81, 50, 2],
    ]
    assert first["keypoint_sources"]["left_knee"] == {"score": 0.75, "presence": 1, "model": "vit"}


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"keypoints": [1, 2, 2]}, "it has 3 keypoint values"),
        ({"bbox": [1, 2, "x", 4]}, "annotation 1"),
        ({"image_id": 9}, "not listed"),
        ({"segmentation": {"size": [60, 100], "counts": "99"}}, "do not add up"),
        ({"segmentation": {"size": [60, 100], "counts": "o" * 99}}, "damaged"),
        ({"presence": [1] * 25}, "cannot have both"),
        ({"prosthesis": {"tail": True}}, "tail"),
        ({"bbox": [1, 2, 3]}, "its bbox has 3 values"),
        ({"keypoint_sources": {"nose": {"time": []}}}, "its keypoint_sources"),
    ],
)
def test_a_bad_file_is_named_and_changes_nothing(import_file, tmp_path, change, cause):
    import_file(save_coco(tmp_path / "in/a.json", [("a.png", POSE, change)]), status=1)
    assert cause in import_file.said
    assert "a.json" in import_file.said
    assert not (tmp_path / "project").exists()


def test_clearing_one_videos_proposals_changes_no_label_and_no_other_video(import_file, project, track, tmp_path):
    propose(project, track, range(5))
    project.labelling("A").place_point(track, 2, "nose", (5, 5))
    project.prostheses.set(track, Limb.LEFT_LEG, range(9), worn=True)
    project.close()
    path = save_coco(tmp_path / "in/a.json", [("a.png", POSE)])
    labels, before = import_file(path, "--proposals"), import_file(path, "--proposals", proposals=True)
    assert run_cli("clear", tmp_path / "project", CLIP.name) == 0
    with Project(tmp_path / "project", writable=True) as again:
        after = export_coco(again, proposals=True)
        assert placed_points(export_coco(again)) == placed_points(labels) == [{"nose": (5, 5, 2)}]
        assert [a["keypoints"] for a in after["annotations"]] == [
            a["keypoints"] for a in (labels["annotations"][0], before["annotations"][-1])
        ]
        again.history.undo()
        assert export_coco(again, proposals=True) == before


@pytest.mark.parametrize(
    ("name", "poses", "nose"),
    [
        ("coco/test_coco.json", 14, [367, 81, 2]),
        ("yolo-pose", 12, [367, 81, 2]),
        ("cvat/person_keypoints_default.json", 3, [273.8, 213.5, 2]),
        ("posetrack18", 14, [401, 530, 2]),
        ("posetrack18/annotations/val/003418_mpii_test.json", 1, [621, 471, 2]),
        ("x-anylabeling", 1, [263, 299, 2]),
        ("x-anylabeling/human-pose.txt", 1, [263, 299, 2]),
    ],
)
def test_real_files_of_each_tool(import_file, name, poses, nose):
    annotations = import_file(shared_data(f"formats/{name}"), proposals=True)["annotations"]
    assert len(annotations) == poses
    assert nose in [keypoint_triple(annotation, "nose") for annotation in annotations]


def test_the_same_real_labels_from_two_tools_agree(import_file):
    yolo = placed_points(import_file(shared_data("formats/yolo-pose")))
    assert [pose for pose in placed_points(import_file(shared_data("formats/coco"))) if pose] == yolo
    import_file(shared_data("formats/cvat/tiger_person_keypoints_default.json"), status=1)
    assert "none of its keypoints" in import_file.said
