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
from limbwise.analysis.scoring.pose_arrays import parse_ground_truth, parse_predictions
from limbwise.analysis.scoring.posetrack_ap import average_precision
from limbwise.analysis.scoring.report import build_score_report
from limbwise.core.skeleton import INDEX, NAMES, SIGMAS
from tests.support.helpers import export_coco, finish, label_two_people, run_cli, shared_data

HERE = Path("test.json")


def flat(points):
    return [value for name in NAMES for value in points.get(name, (0, 0, 0))]


def true(image, box=(0, 0, 100, 200), **points):
    return {"image_id": image, "category_id": 1, "bbox": list(box), "area": 10_000, "keypoints": flat(points)}


def guess(image, score=1.0, **points):
    return {"image_id": image, "category_id": 1, "score": score, "keypoints": flat(points)}


def dataset(annotations, images=3, names=NAMES):
    annotations = [
        {"id": n, "iscrowd": 0, "num_keypoints": np.count_nonzero(one["keypoints"][2::3]).item()} | one
        for n, one in enumerate(annotations, 1)
    ]
    images = [{"id": n, "file_name": f"{n}.jpg"} for n in range(1, images + 1)]
    return {"images": images, "annotations": annotations, "categories": [{"id": 1, "keypoints": list(names)}]}


def scored(document, results):
    truth = parse_ground_truth(document, HERE)
    return finish(build_score_report(truth, {"model": parse_predictions(results, HERE, truth)}))


def row(result, key, index=0):
    return tables.to_json_data(result.tables)[key]["rows"][index]


def by_pycocotools(document, results, rows):
    document, results = copy.deepcopy((document, results))
    for one in document["annotations"] + results:
        one["keypoints"] = np.reshape(one["keypoints"], (-1, 3))[rows].ravel().tolist()
        one["num_keypoints"] = np.count_nonzero(one["keypoints"][2::3])
    coco = COCO()
    coco.dataset = document
    coco.createIndex()
    scorer = COCOeval(coco, coco.loadRes(results), "keypoints")
    scorer.params.kpt_oks_sigmas = np.array(SIGMAS)[rows]
    scorer.evaluate()
    scorer.accumulate()
    scorer.summarize()
    return [None if value < 0 else pytest.approx(100 * value) for value in scorer.stats]


@given(st.integers(0, 10**6))
def test_coco_figures_equal_pycocotools(seed):
    random, annotations, results = np.random.default_rng(seed), [], []
    for image in random.integers(1, 5, 9).tolist():
        size, corner = random.uniform(30, 250), random.uniform(0, 99, 2)
        points = np.column_stack([corner + random.uniform(0, size, (25, 2)), random.choice(3, 25, p=[0.5, 0.1, 0.4])])
        points[17:, 2] *= random.random() < 0.5
        annotations.append(true(image, (*corner, size, size)) | {"keypoints": points.ravel().tolist()})
        annotations[-1] |= {"area": size**2 / 2, "iscrowd": int(random.random() < 0.1)}
        for _ in range(random.integers(0, 3) + (not results)):
            near = np.column_stack([points[:, :2] + random.normal(0, size / 25, (25, 2)), random.random(25)])
            results.append(guess(image, round(random.random(), 1)) | {"keypoints": near.ravel().tolist()})
    document = dataset(annotations, 5)
    document["images"].reverse()
    result = scored(document, results)
    for index, rows in enumerate((slice(25), slice(17), slice(17, 25))):
        assert list(row(result, "points", index).values())[2:] == by_pycocotools(document, results, rows)


def test_licc_needs_a_confidence_strictly_above_what_is_ruled_out():
    truth = dataset(
        [
            true(1, left_knee=(5, 50, 2), below_left_knee_end=(5, 70, 1), left_wrist=(9, 9, 2)),
            true(1, (300, 0, 100, 200), above_right_elbow_end=(350, 9, 2)),
            true(2, left_knee=(5, 50, 2)),
        ]
    )
    results = [
        guess(1, above_right_elbow_end=(351, 9, 0.6), right_elbow=(1, 1, 0.5), right_wrist=(1, 1, 0.1)),
        guess(
            1, left_knee=(5, 50, 0.9), below_left_knee_end=(5, 70, 0.4), left_ankle=(5, 99, 0.4), left_wrist=(9, 9, 0.2)
        ),
    ]
    # The knee, the wrist and the arm's end hold. The leg's end ties with the ankle. Image 2 has no prediction.
    result = scored(truth, results)
    assert (result.as_json()["licc"], result.as_json()["licc_ends"]) == (75, 50)
    (fault,) = result.faults["summary", 0, 7]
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
    truth = dataset(
        [
            true(1, left_knee=(50, 50, 2), below_left_knee_end=(50, 80, 2)) | head,
            true(2, left_knee=(50, 50, 2), left_ankle=(50, 99, 2), right_knee=(70, 50, 2)) | head,
        ]
    )
    results = [
        guess(1, left_knee=(65, 50, 0.9), below_left_knee_end=(50, 96, 0.9), left_ankle=(50, 99, 0.8)),
        guess(2, left_knee=(50, 50, 0.7), left_ankle=(50, 99, 0.5)),
        guess(2, left_knee=(50, 50, 0.8)),  # A second of the same person, which matches fewer joints.
        guess(3, left_knee=(50, 50, 1)),  # A picture without people is dropped.
    ]
    figures = row(scored(truth, results), "posetrack")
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
    assert row(scored(truth, results), "posetrack")["Ankle"] == 100


def test_pck_and_pckh_by_hand():
    trunk = {"left_shoulder": (0, 10, 2), "left_hip": (0, 70, 2)}  # So the head is 30.
    truth = dataset([true(1, **trunk, nose=(0, 0, 2), left_knee=(0, 100, 1)), true(2, nose=(0, 0, 2))])
    result = scored(truth, [guess(1, left_shoulder=(10, 10, 1), left_hip=(15, 70, 1), nose=(40, 0, 1))])
    means = [row(result, "pck", index)["Mean"] for index in range(3)]
    assert means == [20, 60, 40]
    assert [row(result, "pck", 1)[name] for name in ("Head", "Knee", "Wrist")] == [50, 0, None]
    assert "2 poses is 0.5 of the shoulder-to-hip length" in result.tables[-1].note


def test_groups_keep_their_own_points_and_clips():
    whole, short = {"nose": (9, 9, 2), "left_wrist": (5, 5, 1)}, {"nose": (9, 9, 2), "above_right_knee_end": (7, 7, 2)}
    truth = dataset([true(1, **whole), true(2, **short), true(3, **whole)])
    for image, video in zip(truth["images"], (1, 2, 2), strict=True):
        image["video_id"] = video
    result = scored(
        truth, [guess(1, 0.1, nose=(9, 9, 1), left_wrist=(900, 900, 1)), guess(2, **short), guess(3, **whole)]
    )
    figures = {
        (key, list(one.values())[1]): one["AR"]
        for key in ("sites", "visibility", "parts")
        for one in tables.to_json_data(result.tables)[key]["rows"]
    }
    assert [figures["sites", site] for site in ("Right leg", "Left leg", "Intact")] == [100, None, pytest.approx(10)]
    assert [figures["visibility", "Visible"], figures["visibility", "Occluded"]] == [100, 50]
    assert [figures["parts", part] for part in ("Head", "Arms", "Legs")] == [100, 50, 100]


def test_empty_sets_score_without_a_fault():
    nothing = scored(dataset([true(1, nose=(1, 1, 2))]), []).as_json()
    assert [nothing[name] for name in ("ap", "ar", "ap_17", "ap_8", "licc")] == [0] * 5
    assert nothing["empty"] == ["ap_8"]
    assert "ap" in scored(dataset([]), [guess(1, nose=(1, 1, 1))]).as_json()["empty"]


def test_the_command_compares_files_in_every_form(project, track, tmp_path, capfd):
    label_two_people(project, track)
    results = [{key: a[key] for key in ("image_id", "keypoints", "score")} for a in export_coco(project)["annotations"]]
    (tmp_path / "=a_b&c.json").write_text(json.dumps(results))
    (tmp_path / "half.json").write_text(json.dumps(results[::2]))
    files = [tmp_path / "=a_b&c.json", tmp_path / "half.json"]
    outs = [word for suffix in ("csv", "TEX", "json", "txt") for word in ("--out", tmp_path / f"scores.{suffix}")]
    assert run_cli("evaluate", tmp_path / "exported.json", *files, "--json", *outs) == 0
    printed = json.loads(capfd.readouterr().out)
    assert [printed[name] for name in ("ap", "ap50", "ap75", "ar", "ap_17", "licc")] == pytest.approx([100] * 6)
    assert [one["AR"] for one in printed["tables"]["summary"]["rows"]] == [100, 50]
    assert json.loads((tmp_path / "scores.json").read_text(encoding="utf-8")) == printed["tables"]
    assert ["summary", "'=a_b&c", "AR", "100.0"] in csv.reader(io.StringIO((tmp_path / "scores.csv").read_text()))
    assert r"=a\_b\&c & 100.0 & " in (tmp_path / "scores.TEX").read_text(encoding="utf-8")
    assert run_cli("evaluate", project.folder, *files) == 0
    assert capfd.readouterr().out == (tmp_path / "scores.txt").read_text(encoding="utf-8")

    results[0]["image_id"] = 99
    files[1].write_text(json.dumps(results))
    assert run_cli("evaluate", project.folder, files[1], "--out", tmp_path / "new.csv") == 1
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
    assert INDEX["left_eye"] not in parse_ground_truth(document, HERE).rows
