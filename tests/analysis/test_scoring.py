"""Scores, against pycocotools and against cases worked by hand."""

import copy
import csv
import io
import json
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pycocotools.coco import COCO
from pycocotools.cocoeval import COCOeval

from limbwise.analysis import tables
from limbwise.analysis.scoring.licc import compute_licc
from limbwise.analysis.scoring.pose_arrays import parse_ground_truth, parse_predictions
from limbwise.analysis.scoring.posetrack_ap import average_precision
from limbwise.analysis.scoring.report import build_score_report
from limbwise.core.skeleton import BENCHMARK_SKELETON, COCO_SKELETON
from tests.support.helpers import export_coco, finish, label_two_people, run_cli, shared_data

PATH = Path("test.json")


def flatten_points(points):
    return [value for name in BENCHMARK_SKELETON for value in points.get(name, (0, 0, 0))]


def make_annotation(image, box=(0, 0, 100, 200), **points):
    return {"image_id": image, "category_id": 1, "bbox": list(box), "area": 10_000, "keypoints": flatten_points(points)}


def make_result(image, score=1.0, **points):
    return {"image_id": image, "category_id": 1, "score": score, "keypoints": flatten_points(points)}


def make_dataset(annotations, images=3, names=BENCHMARK_SKELETON):
    annotations = [
        {"id": n, "iscrowd": 0, "num_keypoints": np.count_nonzero(entry["keypoints"][2::3]).item()} | entry
        for n, entry in enumerate(annotations, 1)
    ]
    images = [{"id": n, "file_name": f"{n}.jpg"} for n in range(1, images + 1)]
    return {"images": images, "annotations": annotations, "categories": [{"id": 1, "keypoints": list(names)}]}


def score(document, results):
    truth = parse_ground_truth(document, PATH)
    return finish(build_score_report(truth, {"model": parse_predictions(results, PATH, truth)}))


def read_row(result, key, index=0):
    return tables.to_json_data(result.tables)[key]["rows"][index]


def score_with_pycocotools(document, results, rows):
    document, results = copy.deepcopy((document, results))
    for entry in document["annotations"] + results:
        entry["keypoints"] = np.reshape(entry["keypoints"], (-1, 3))[rows].ravel().tolist()
        entry["num_keypoints"] = np.count_nonzero(entry["keypoints"][2::3])
    coco = COCO()
    coco.dataset = document
    coco.createIndex()
    scorer = COCOeval(coco, coco.loadRes(results), "keypoints")
    scorer.params.kpt_oks_sigmas = np.array(BENCHMARK_SKELETON.sigmas)[rows]
    scorer.evaluate()
    scorer.accumulate()
    scorer.summarize()
    return [None if value < 0 else pytest.approx(100 * value) for value in scorer.stats]


@given(st.integers(0, 10**6))
def test_coco_figures_equal_pycocotools(seed):
    random = np.random.default_rng(seed)
    annotations = []
    results = []
    for image in random.integers(1, 5, 9).tolist():
        size, corner = random.uniform(30, 250), random.uniform(0, 99, 2)
        points = np.column_stack([corner + random.uniform(0, size, (25, 2)), random.choice(3, 25, p=[0.5, 0.1, 0.4])])
        points[17:, 2] *= random.random() < 0.5
        annotations.append(make_annotation(image, (*corner, size, size)) | {"keypoints": points.ravel().tolist()})
        annotations[-1] |= {"area": size**2 / 2, "iscrowd": int(random.random() < 0.1)}
        for _ in range(random.integers(0, 3) + (not results)):
            near = np.column_stack([points[:, :2] + random.normal(0, size / 25, (25, 2)), random.random(25)])
            results.append(make_result(image, round(random.random(), 1)) | {"keypoints": near.ravel().tolist()})
    document = make_dataset(annotations, 5)
    document["images"].reverse()
    result = score(document, results)
    for index, names in enumerate((BENCHMARK_SKELETON, COCO_SKELETON, BENCHMARK_SKELETON.ends)):
        rows = BENCHMARK_SKELETON.indices(names)
        assert list(read_row(result, "points", index).values())[2:] == score_with_pycocotools(document, results, rows)


def test_licc_worked_by_hand():
    labelled = np.zeros((1, len(BENCHMARK_SKELETON)), bool)
    confidence = np.zeros(labelled.shape)
    assert compute_licc(labelled, confidence) == 0
    confidences = {"left_knee": 0.9, "below_left_knee_end": 0.4, "right_wrist": 0.5, "nose": 0.1}
    labelled[0] = BENCHMARK_SKELETON.mask(confidences)
    confidence[0, BENCHMARK_SKELETON.indices(confidences)] = list(confidences.values())
    confidence[0, BENCHMARK_SKELETON.index("left_ankle")] = 0.4  # A tie is no success.
    assert compute_licc(labelled, confidence) == pytest.approx(200 / 3)
    assert compute_licc(labelled, confidence, ends_only=True) == 0


def test_licc_needs_a_confidence_strictly_above_what_is_ruled_out():
    truth = make_dataset(
        [
            make_annotation(1, left_knee=(5, 50, 2), below_left_knee_end=(5, 70, 1), left_wrist=(9, 9, 2)),
            make_annotation(1, (300, 0, 100, 200), above_right_elbow_end=(350, 9, 2)),
            make_annotation(2, left_knee=(5, 50, 2)),
        ]
    )
    results = [
        make_result(1, above_right_elbow_end=(351, 9, 0.6), right_elbow=(1, 1, 0.5), right_wrist=(1, 1, 0.1)),
        make_result(
            1, left_knee=(5, 50, 0.9), below_left_knee_end=(5, 70, 0.4), left_ankle=(5, 99, 0.4), left_wrist=(9, 9, 0.2)
        ),
    ]
    # The knee, the wrist and the arm's end hold. The leg's end ties with the ankle. Image 2 has no prediction.
    result = score(truth, results)
    assert (result.as_json()["licc"], result.as_json()["licc_ends"]) == (75, 50)
    (fault,) = result.pose_errors["summary", 0, 7]
    assert (fault.pose, fault.point) == (0, "below_left_knee_end")


@pytest.mark.parametrize(
    ("scores", "right", "positives", "expected"),
    [
        ([0.9, 0.8, 0.7], [1, 0, 1], 2, 100 * (1 + 2 / 3) / 2),
        ([0.9, 0.8, 0.7], [0, 1, 1], 4, 100 * (2 / 3 + 2 / 3) / 4),
        ([0.5, 0.5], [1, 0], 1, 50),
        ([0.5, 0.5], [0, 1], 1, 50),
        ([], [], 3, 0),
        ([0.5], [0], 0, np.nan),
    ],
)
def test_average_precision_by_hand(scores, right, positives, expected):
    assert average_precision(np.array(scores), np.array(right, bool), positives) == pytest.approx(expected, nan_ok=True)


def test_posetrack_ap_counts_a_joint_that_is_not_there_as_false():
    head = {"bbox_head": [0, 0, 30, 40]}  # Its size is 30, so a joint matches within 15.
    truth = make_dataset(
        [
            make_annotation(1, left_knee=(50, 50, 2), below_left_knee_end=(50, 80, 2)) | head,
            make_annotation(2, left_knee=(50, 50, 2), left_ankle=(50, 99, 2), right_knee=(70, 50, 2)) | head,
        ]
    )
    results = [
        make_result(1, left_knee=(65, 50, 0.9), below_left_knee_end=(50, 96, 0.9), left_ankle=(50, 99, 0.8)),
        make_result(2, left_knee=(50, 50, 0.7), left_ankle=(50, 99, 0.5)),
        make_result(2, left_knee=(50, 50, 0.8)),  # A second of the same person, which matches fewer joints.
        make_result(3, left_knee=(50, 50, 1)),  # A picture without people is dropped.
    ]
    figures = read_row(score(truth, results), "posetrack")
    assert list(figures)[1:] == [
        "Head",
        "Shoulder",
        "Elbow",
        "Wrist",
        "Hip",
        "Knee",
        "Ankle",
        "ArmUp",
        "ArmLow",
        "LegUp",
        "LegLow",
        "Mean",
    ]
    knee = 100 * (1 + 2 / 3) / 2
    assert [figures[name] for name in ("Knee", "Ankle", "LegLow", "Head")] == [pytest.approx(knee / 2), 50, 0, None]
    assert figures["Mean"] == pytest.approx((knee + 0 + 50 + 0) / 4)
    truth["images"][0] |= {"ignore_regions_x": [[40, 60, 60, 40]], "ignore_regions_y": [[97, 97, 110, 110]]}
    assert read_row(score(truth, results), "posetrack")["Ankle"] == 100


def test_pck_and_pckh_by_hand():
    trunk = {"left_shoulder": (0, 10, 2), "left_hip": (0, 70, 2)}  # So the head is 30.
    truth = make_dataset(
        [make_annotation(1, **trunk, nose=(0, 0, 2), left_knee=(0, 100, 1)), make_annotation(2, nose=(0, 0, 2))]
    )
    result = score(truth, [make_result(1, left_shoulder=(10, 10, 1), left_hip=(15, 70, 1), nose=(40, 0, 1))])
    means = [read_row(result, "pck", index)["Mean"] for index in range(3)]
    assert means == [20, 60, 40]
    assert [read_row(result, "pck", 1)[name] for name in ("Head", "Knee", "Wrist")] == [50, 0, None]
    assert "2 poses is 0.5 of the shoulder-to-hip length" in result.tables[-1].note


def test_groups_keep_their_own_points_and_clips():
    whole, short = {"nose": (9, 9, 2), "left_wrist": (5, 5, 1)}, {"nose": (9, 9, 2), "above_right_knee_end": (7, 7, 2)}
    truth = make_dataset([make_annotation(1, **whole), make_annotation(2, **short), make_annotation(3, **whole)])
    for image, video in zip(truth["images"], (1, 2, 2), strict=True):
        image["video_id"] = video
    result = score(
        truth,
        [
            make_result(1, 0.1, nose=(9, 9, 1), left_wrist=(900, 900, 1)),
            make_result(2, **short),
            make_result(3, **whole),
        ],
    )
    figures = {
        (key, list(entry.values())[1]): entry["AR"]
        for key in ("sites", "visibility", "parts")
        for entry in tables.to_json_data(result.tables)[key]["rows"]
    }
    assert [figures["sites", site] for site in ("Right leg", "Left leg", "Intact")] == [100, None, pytest.approx(10)]
    assert [figures["visibility", "Visible"], figures["visibility", "Occluded"]] == [100, 50]
    assert [figures["parts", part] for part in ("Head", "Arms", "Legs")] == [100, 50, 100]


def test_empty_sets_score_without_a_fault():
    nothing = score(make_dataset([make_annotation(1, nose=(1, 1, 2))]), []).as_json()
    assert [nothing[name] for name in ("ap", "ar", "ap_17", "ap_8", "licc")] == [0] * 5
    assert nothing["empty"] == ["ap_8"]
    assert "ap" in score(make_dataset([]), [make_result(1, nose=(1, 1, 1))]).as_json()["empty"]


@pytest.fixture
def result_files(project, track, tmp_path):
    """Perfect results under an awkward name, and every second one of them. The truth is exported.json."""
    label_two_people(project, track)
    annotations = export_coco(project)["annotations"]
    results = [{key: annotation[key] for key in ("image_id", "keypoints", "score")} for annotation in annotations]
    files = [tmp_path / "=a_b&c.json", tmp_path / "half.json"]
    files[0].write_text(json.dumps(results))
    files[1].write_text(json.dumps(results[::2]))
    return files


def test_the_command_prints_and_writes_the_same_json(result_files, tmp_path, capfd):
    out = tmp_path / "scores.json"
    assert run_cli("evaluate", tmp_path / "exported.json", *result_files, "--json", "--out", out) == 0
    printed = json.loads(capfd.readouterr().out)
    assert [printed[name] for name in ("ap", "ap50", "ap75", "ar", "ap_17", "licc")] == pytest.approx([100] * 6)
    assert [row["AR"] for row in printed["tables"]["summary"]["rows"]] == [100, 50]
    assert json.loads(out.read_text(encoding="utf-8")) == printed["tables"]


def test_a_models_name_stays_text_in_csv_and_latex(result_files, tmp_path):
    outs = ["--out", tmp_path / "scores.csv", "--out", tmp_path / "scores.TEX"]
    assert run_cli("evaluate", tmp_path / "exported.json", *result_files, *outs) == 0
    assert ["summary", "'=a_b&c", "AR", "100.0"] in csv.reader(io.StringIO((tmp_path / "scores.csv").read_text()))
    assert r"=a\_b\&c & 100.0 & " in (tmp_path / "scores.TEX").read_text(encoding="utf-8")


def test_a_project_scores_as_its_export_does(project, result_files, tmp_path, capfd):
    assert run_cli("evaluate", tmp_path / "exported.json", *result_files, "--out", tmp_path / "scores.txt") == 0
    capfd.readouterr()
    assert run_cli("evaluate", project.folder, *result_files) == 0
    assert capfd.readouterr().out == (tmp_path / "scores.txt").read_text(encoding="utf-8")


def test_results_for_an_unknown_image_are_refused(project, result_files, tmp_path, capfd):
    results = json.loads(result_files[0].read_bytes())
    results[0]["image_id"] = 99
    (tmp_path / "stray.json").write_text(json.dumps(results))
    assert run_cli("evaluate", project.folder, tmp_path / "stray.json", "--out", tmp_path / "new.csv") == 1
    assert "image 99" in capfd.readouterr().err
    assert not (tmp_path / "new.csv").exists()


def test_real_posetrack_and_shuffled_points_score_against_themselves(tmp_path, capfd):
    truth = shared_data("formats/posetrack18/annotations/test_posetrack18_val.json")
    document = json.loads(truth.read_bytes())
    document["categories"][0]["keypoints"].reverse()
    for annotation in document["annotations"]:
        annotation["keypoints"] = np.reshape(annotation["keypoints"], (-1, 3))[::-1].ravel().tolist()
    (tmp_path / "results.json").write_text(json.dumps(document))
    assert run_cli("evaluate", truth, tmp_path / "results.json", "--json") == 0
    printed = json.loads(capfd.readouterr().out)
    assert (printed["ap"], printed["tables"]["posetrack"]["rows"][0]["Mean"]) == pytest.approx((100, 100))
    assert "licc" not in printed
    assert BENCHMARK_SKELETON.index("left_eye") not in parse_ground_truth(document, PATH).keypoint_rows
