"""Points with no names: their layout is guessed, checked against the file, and said."""

import json

import numpy as np
import PIL.Image
import pytest

from limbwise.core.skeleton import BENCHMARK_SKELETON, COCO_SKELETON, FULL_SKELETON, mirror_name
from limbwise.errors import LimbwiseError
from limbwise.io.formats.coco.dataset import read_dataset
from limbwise.io.importing.body_shapes import PoseSample
from limbwise.io.importing.guess_layout import find_fitting_layout
from limbwise.io.keypoint_layouts import BODY_25, COCO, LAYOUTS, find_layout
from tests.support.helpers import DATA, keypoint_triple, run_cli, shared_data

LABELS = DATA / "labels"
SIZE = (320, 240)
_LEFT_SIDE = {
    "eye_inner": (163, 25),
    "eye": (165, 25),
    "eye_outer": (167, 25),
    "ear": (171, 28),
    "mouth": (164, 37),
    "shoulder": (185, 55),
    "elbow": (195, 90),
    "wrist": (200, 120),
    "hip": (175, 125),
    "knee": (177, 170),
    "pinky": (203, 130),
    "index": (201, 132),
    "thumb": (197, 127),
    "ankle": (179, 215),
    "heel": (177, 222),
    "toe": (185, 228),
    "small_toe": (192, 226),
    **{f"hand_{number}": (200, 120 + number) for number in range(21)},
}
FIGURE = {
    "nose": (160, 30),
    "head_top": (160, 10),
    "head_bottom": (160, 44),
    "upper_neck": (160, 44),
    "neck": (160, 55),
    "thorax": (160, 56),
    "chest": (160, 80),
    "spine": (160, 90),
    "mid_hip": (160, 125),
    **{f"face_{number}": (160, 30) for number in range(68)},
    **{f"left_{part}": place for part, place in _LEFT_SIDE.items()},
    **{f"right_{part}": (320 - x, y) for part, (x, y) in _LEFT_SIDE.items()},
}
"""Someone who stands facing the camera."""


def format_row(names, *, v=2, ending=""):
    """With `v` None, the points are pairs."""
    cells = ["0 0.5 0.5 0.3 0.92"]
    for name in names:
        x, y = FIGURE.get(name, (0, 0))
        cells.append(f"{x / SIZE[0]:.6f} {y / SIZE[1]:.6f}" + ("" if v is None else f" {v if x else 0}"))
    return " ".join([*cells, ending])


def save_yolo(folder, rows, description=None):
    """Each row is in a picture of its own."""
    for kind in ("images", "labels"):
        (folder / kind).mkdir(parents=True)
    for number, row in enumerate(rows):
        PIL.Image.new("RGB", SIZE).save(folder / f"images/a_{number}.png")
        (folder / f"labels/a_{number}.txt").write_text(row)
    if description:
        (folder / "data.yaml").write_text(json.dumps(description))
    return folder


def list_places(annotation):
    triples = {name: keypoint_triple(annotation, name) for name in BENCHMARK_SKELETON} | annotation["extra_keypoints"]
    return {name: (x, y) for name, (x, y, v) in triples.items() if v}


@pytest.mark.parametrize("layout", LAYOUTS, ids=lambda layout: layout.name)
def test_each_usual_layout_is_told_by_its_shapes_and_said(import_file, tmp_path, layout):
    (annotation,) = import_file(save_yolo(tmp_path / "in", [format_row(layout.names)]))["annotations"]
    assert list_places(annotation) == {
        name: FIGURE[name] for name in layout.names if name in FIGURE and name in FULL_SKELETON
    }
    assert f"in the order of {layout.title}, which fits the shapes" in import_file.said


def test_openposes_25_are_feet_and_no_amputations(import_file):
    (annotation,) = import_file(LABELS / "yolo-openpose-25")["annotations"]
    places = list_places(annotation)
    assert (places["left_knee"], places["left_toe"], places["right_heel"]) == ((177, 170), (185, 228), (143, 222))
    assert annotation["presence"] == [1] * 17 + [0] * 8
    assert "neck, mid_hip, left_small_toe, right_small_toe" in import_file.said
    assert "--map" not in import_file.said


def test_an_order_that_fits_no_layout_is_asked_for(import_file, tmp_path):
    import_file(LABELS / "yolo-other-order", status=1)
    assert "its flip_idx does not fit COCO" in import_file.said
    assert not (tmp_path / "project").exists()
    limbs = [
        f"{side} {joint}"
        for part in ("shoulder elbow wrist", "hip knee ankle")
        for side in "RL"
        for joint in part.split()
    ]
    order = ",".join(["nose", *limbs, "R eye", "L eye", "R ear", "L ear"])
    (annotation,) = import_file(LABELS / "yolo-other-order", "--layout", order)["annotations"]
    assert list_places(annotation) == {name: FIGURE[name] for name in COCO_SKELETON}


@pytest.mark.parametrize(
    "names",
    [
        COCO_SKELETON.names[::-1],
        tuple(map(mirror_name, COCO_SKELETON)),
        (*COCO_SKELETON.names[:5], *COCO_SKELETON.names[5::2], *COCO_SKELETON.names[6::2]),
        tuple(sorted(COCO_SKELETON)),
    ],
    ids=["backwards", "right first", "side by side", "alphabetical"],
)
def test_the_shapes_alone_show_up_another_order(import_file, tmp_path, names):
    import_file(save_yolo(tmp_path / "in", [format_row(names)]), status=1)
    assert "the shapes of its poses do not fit" in import_file.said


def test_names_in_the_file_come_before_any_guess(import_file, tmp_path):
    names = COCO_SKELETON.names[::-1]
    folder = save_yolo(tmp_path / "in", [format_row(names)], {"kpt_shape": [17, 3], "kpt_names": {0: names}})
    assert list_places(import_file(folder)["annotations"][0])["left_knee"] == (177, 170)
    assert "order" not in import_file.said
    import_file(folder, "--layout", "coco", status=1)
    assert "names its points" in import_file.said


def test_a_folder_above_is_not_read_as_a_description(import_file, tmp_path):
    folder = save_yolo(tmp_path / "from data.yaml" / "in", [format_row(COCO_SKELETON)])
    assert list_places(import_file(folder)["annotations"][0])["left_knee"] == (177, 170)


def test_a_flip_idx_that_exchanges_nothing_says_nothing(import_file, tmp_path):
    folder = save_yolo(tmp_path / "in", [format_row(COCO_SKELETON)], {"kpt_shape": [17, 3], "flip_idx": [*range(17)]})
    assert list_places(import_file(folder)["annotations"][0])["left_knee"] == (177, 170)


def test_a_map_that_contradicts_the_guess_ends_it(import_file, tmp_path):
    folder = save_yolo(tmp_path / "in", [format_row(COCO_SKELETON)])
    assert list_places(import_file(folder, "--map", "14=right_knee")["annotations"][0]) == {"right_knee": (177, 170)}


def build_annotation(order, v):
    keypoints = [value for name in order for value in ((*FIGURE[name], v) if name in FIGURE else (0, 0, 0))]
    return {"image_id": 1, "category_id": 1, "keypoints": keypoints, "bbox": [110, 10, 100, 220]}


def save_set(path, order, names=None):
    """Save the figure as a COCO set, with its points in this order and its category's list of them."""
    document = {
        "images": [{"id": 1, "file_name": "a.png", "width": 320, "height": 240}],
        "categories": [{"id": 1, "name": "person", "keypoints": names}],
        "annotations": [build_annotation(order, 2)],
    }
    path.write_text(json.dumps(document))
    return path


def save_results(path, order):
    path.write_text(json.dumps([build_annotation(order, 0.9) | {"score": 0.9}]))
    return path


@pytest.fixture
def evaluate(capfd):
    """Return the AP, or None if the command fails. `said` then holds what was printed."""

    def evaluate(*arguments):
        status = run_cli("evaluate", *arguments, "--json")
        printed, errors = capfd.readouterr()
        evaluate.said = printed + errors
        return None if status else round(json.loads(printed)["ap"])

    return evaluate


@pytest.mark.parametrize("names", [None, [f"kpt_{number}" for number in range(25)]])
def test_coco_with_no_names_or_only_numbers_is_guessed_too(import_file, evaluate, tmp_path, names):
    path = save_set(tmp_path / "a.json", BODY_25.names, names)
    assert list_places(import_file(path)["annotations"][0])["left_heel"] == (177, 222)

    notes = []
    (entry,) = read_dataset(path, notes=notes)
    assert entry.example.points[BENCHMARK_SKELETON.index("left_knee")].tolist() == [177, 170]
    assert entry.example.placed.sum() == 17
    assert "order of OpenPose BODY_25" in notes[0]

    assert evaluate(path, save_results(tmp_path / "results.json", COCO_SKELETON)) == 100
    assert "order of OpenPose BODY_25" in evaluate.said


def test_a_set_in_no_known_order_is_neither_trained_on_nor_scored(evaluate, tmp_path):
    path = save_set(tmp_path / "a.json", sorted(COCO_SKELETON))
    with pytest.raises(LimbwiseError, match=r"do not fit COCO.*List their names"):
        read_dataset(path)
    assert evaluate(path, save_results(tmp_path / "results.json", COCO_SKELETON)) is None
    assert "a.json: none of its keypoints can be told" in evaluate.said


@pytest.mark.parametrize("truth", [COCO_SKELETON.names, BENCHMARK_SKELETON.names], ids=["17", "25"])
@pytest.mark.parametrize("name", ["body-25", "halpe"])
def test_results_are_scored_and_imported_in_the_layout_that_fits(import_file, evaluate, tmp_path, truth, name):
    layout = find_layout(name)
    dataset, results = save_set(tmp_path / "a.json", truth, truth), save_results(tmp_path / "b.json", layout.names)
    assert evaluate(dataset, results) == 100
    assert f"b.json: Its {len(layout.names)} points have no names" in evaluate.said
    (annotation,) = import_file(results, "--dataset", dataset, proposals=True)["annotations"]
    assert list_places(annotation)["left_knee"] == (177, 170)


def test_results_in_no_known_order_are_scored_once_it_is_given(evaluate, tmp_path):
    order = sorted(COCO_SKELETON)
    dataset = save_set(tmp_path / "a.json", BENCHMARK_SKELETON, BENCHMARK_SKELETON.names)
    results = save_results(tmp_path / "b.json", order)
    assert evaluate(dataset, results) is None
    assert "--layout" in evaluate.said
    assert evaluate(dataset, results, "--layout", ",".join(order)) == 100
    assert evaluate(dataset, results, "--layout", "halpe") is None
    assert "has 17 points in a pose, and --layout gives 26" in evaluate.said


def test_a_clip_of_someone_whose_arms_point_at_the_camera_is_one_view_and_fits():
    reaching = {"left_elbow": (187, 65), "left_wrist": (188, 74), "right_elbow": (133, 65), "right_wrist": (132, 74)}
    places = np.array([(FIGURE | reaching)[name] for name in COCO_SKELETON])
    frames = places + np.random.default_rng(0).normal(0, 1.5, (200, 17, 2))
    is_seen = np.ones((200, 17), bool)
    assert find_fitting_layout(PoseSample(frames, is_seen, is_seen))[0] is COCO


@pytest.mark.parametrize(
    ("v", "ending", "score", "is_tracked"),
    [
        (2, "", None, False),
        (1, "", None, False),
        (None, "", None, False),
        (2, "4", None, True),
        (0.9, "4", 0.9, True),
        (0.9, "0.5", 0.9, False),
        (0.9, "0.5 4", 0.9, True),
        (None, "0.5 4", 0.5, True),
    ],
)
def test_rows_are_understood_without_a_description(import_file, tmp_path, v, ending, score, is_tracked):
    folder = save_yolo(tmp_path / "in", [format_row(COCO_SKELETON, v=v, ending=ending)] * 2)
    first, second = import_file(folder, proposals=True)["annotations"]
    assert keypoint_triple(first, "left_knee") == [177, 170, 2]
    assert first["keypoint_sources"]["left_knee"].get("score") == score
    assert (first["track_id"] is not None and first["track_id"] == second["track_id"]) == is_tracked


def test_real_poses_are_taken_in_their_order_and_not_in_a_shuffled_one(import_file, tmp_path):
    document = json.loads(shared_data("formats/coco/test_coco.json").read_bytes())
    del document["categories"][0]["keypoints"]
    (tmp_path / "a.json").write_text(json.dumps(document))
    import_file(tmp_path / "a.json")
    assert "order of COCO, which fits" in import_file.said
    order = np.random.default_rng(0).permutation(17)
    for annotation in document["annotations"]:
        annotation["keypoints"] = np.reshape(annotation["keypoints"], (17, 3))[order].ravel().tolist()
    (tmp_path / "a.json").write_text(json.dumps(document))
    import_file(tmp_path / "a.json", status=1)
