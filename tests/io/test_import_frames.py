"""Which picture, and which frame of a video, each imported pose belongs to."""

import json
import shutil

import numpy as np
import PIL.Image
import PIL.ImageOps
import pytest

from limbwise.store.project import Project
from limbwise.video.source import open_source
from tests.io.test_import import POSE, save_coco, shift_right
from tests.support.helpers import DATA, finish, keypoint_triple, placed_points, read_frames, shared_data

LABELS = DATA / "labels"
WALK = LABELS / "frame-numbers/walk.mp4"


def list_frames(document):
    return [image["frame_index"] for image in document["images"]]


def save_pictures(folder, frames, change=lambda picture: picture, video=WALK, nose=(80, 60)):
    """Save these frames, by name, each with a labelme file that has a nose."""
    folder.mkdir(exist_ok=True)
    for name, pixels in zip(frames, read_frames(finish(open_source(video)), list(frames.values())), strict=True):
        picture = change(PIL.Image.fromarray(pixels))
        picture.save(folder / f"{name}.jpg")
        shapes = [{"label": "nose", "shape_type": "point", "points": [nose]}]
        size = {"imageWidth": picture.width, "imageHeight": picture.height}
        (folder / f"{name}.json").write_text(json.dumps({"shapes": shapes, "imagePath": f"{name}.jpg"} | size))
    return folder


def list_video_names(folder):
    with Project(folder / "project") as project:
        return [video.name for video in project.videos.all()]


@pytest.mark.parametrize(("name", "frames"), [("roboflow", [10, 20, 30]), ("ffmpeg-from-1", [0, 1, 2])])
def test_pictures_are_found_by_their_contents(import_file, name, frames):
    assert list_frames(import_file(LABELS / "frame-numbers" / name, "--video", WALK)) == frames
    assert "by comparing them" in import_file.said


def test_every_nth_frame_is_found_and_a_missing_picture_follows_the_others(import_file, tmp_path):
    folder = save_pictures(tmp_path / "in", {f"{number + 1}": 7 * number + 2 for number in range(6)})
    (folder / "3.jpg").unlink()
    assert list_frames(import_file(folder, "--video", WALK)) == [2, 9, 16, 23, 30, 37]


@pytest.mark.parametrize(
    ("change", "nose"),
    [
        (lambda picture: picture.resize((160, 120)), (40, 30)),
        (lambda picture: picture.resize((640, 640)), (160, 160)),
        (lambda picture: PIL.ImageOps.pad(picture, (640, 640)), (160, 200)),
    ],
    ids=["halved", "stretched", "padded"],
)
def test_labels_of_resized_pictures_are_scaled(import_file, tmp_path, change, nose):
    folder = save_pictures(tmp_path / "in", {"b": 12, "a": 31}, change, nose=nose)
    document = import_file(folder, "--video", WALK)
    assert list_frames(document) == [12, 31]
    assert placed_points(document) == [{"nose": (80, 60, 2)}] * 2


def test_names_decide_between_frames_that_look_the_same(import_file, tmp_path):
    (still := tmp_path / "still").mkdir()
    for number in range(9):
        PIL.Image.fromarray(np.random.default_rng(number // 6).integers(0, 255, (24, 32, 3), np.uint8)).resize(
            (320, 240)
        ).save(still / f"{number}.png")
    folder = save_pictures(tmp_path / "in", {"3": 2, "6": 5, "7": 6}, video=still)
    assert list_frames(import_file(folder, "--video", still)) == [2, 5, 6]


def test_other_pictures_and_further_copies_are_skipped_and_said(import_file, tmp_path):
    folder = save_pictures(tmp_path / "in", {"other_5": 5}, lambda picture: picture.rotate(90))
    import_file(folder, "--video", WALK, status=1)
    assert "none of its pictures looks like a frame" in import_file.said
    save_pictures(folder, {"a": 8, "b": 8})
    document = import_file(folder, "--video", WALK)
    assert (list_frames(document), len(document["annotations"])) == ([8], 1)
    assert "pictures that were not found in walk.mp4: 1" in import_file.said
    assert "further copies of a frame: 1" in import_file.said


def test_real_frames_are_found_after_resizing(import_file, tmp_path):
    video = shared_data("videos/intel_one_by_one.mp4")
    (clip := tmp_path / "clip").mkdir()
    for frame, pixels in enumerate(read_frames(finish(open_source(video)), range(60, 100))):
        PIL.Image.fromarray(pixels).save(clip / f"{frame}.bmp")
    folder = save_pictures(tmp_path / "in", {"a": 7, "b": 8, "c": 30}, lambda one: one.resize((416, 416)), clip)
    assert list_frames(import_file(folder, "--video", clip)) == [7, 8, 30]


def test_a_video_run_needs_its_video_and_counts_from_1(import_file, tmp_path):
    run = shutil.copytree(LABELS / "ultralytics/video-run", tmp_path / "run")
    shutil.copy(run / "labels/walk_1.txt", run / "labels/another_5.txt")
    import_file(run, status=1)
    assert "name it with --video" in import_file.said
    document = import_file(run, "--video", LABELS / "ultralytics/walk.mp4", proposals=True)
    assert list_frames(document) == [0, 1]
    assert [keypoint_triple(one, "left_knee") for one in document["annotations"]] == [[177, 170, 2]] * 2
    assert "walk_1.txt is frame 0" in import_file.said


def test_subsets_that_repeat_a_name_keep_their_own_pictures(import_file, tmp_path):
    document = import_file(LABELS / "cvat-subsets")
    assert (len(document["images"]), len(document["annotations"])) == (2, 2)
    assert list_video_names(tmp_path) == ["cvat-subsets-Train", "cvat-subsets-Validation"]
    assert import_file(LABELS / "cvat-subsets/annotations/person_keypoints_Validation.json") == document


def test_a_subsets_own_folder_comes_first(import_file, tmp_path):
    for subset, x in (("day_1", 0), ("other_1", 50)):
        path = tmp_path / f"in/annotations/person_keypoints_{subset}.json"
        save_coco(path, [("a.png", shift_right(POSE, x))], pictures=False)
        (folder := tmp_path / "in/images" / subset).mkdir(parents=True)
        PIL.Image.new("RGB", (100, 60), (x, 0, 0)).save(folder / "a.png")
    PIL.Image.new("RGB", (100, 60)).save(tmp_path / "in/images/a.png")
    import_file(tmp_path / "in")
    assert list_video_names(tmp_path) == ["day_1", "other_1"]


def test_splits_of_one_set_get_names_of_their_own(import_file, tmp_path):
    for split in ("train", "valid", "test"):
        save_coco(tmp_path / f"set/{split}/_annotations.coco.json", [(f"{split}.png", POSE)])
    import_file(tmp_path / "set")
    assert list_video_names(tmp_path) == ["set-test", "set-train", "set-valid"]


def test_pictures_of_two_folders_do_not_share_a_file_with_their_bare_name(import_file, tmp_path):
    save_coco(tmp_path / "in/b.json", [("a.png", POSE)])
    path = save_coco(tmp_path / "in/a.json", [("one/a.png", POSE), ("two/a.png", POSE)], pictures=False)
    assert len(import_file(path)["images"]) == 2
    assert "2 pictures could not be found" in import_file.said
