"""The commands, with the real models on real video."""

import json
import math
import shutil
import subprocess
import sys
import zipfile

import numpy as np
import PIL.Image
import pycocotools.mask
import pytest
from pycocotools.coco import COCO

from limbwise.analysis.scoring.coco_ap import score_coco_results
from limbwise.app.cli.commands import window
from limbwise.app.jobs.training.plan import TrainRequest
from limbwise.app.jobs.training.train import train
from limbwise.core.mask import Mask
from limbwise.core.model_header import FILE_NAME, read_header
from limbwise.core.skeleton import BENCHMARK_SKELETON, FOOT_POINTS, Limb
from limbwise.store.project import Project
from tests.data.clips.read_code import read_code
from tests.support.helpers import CLIPS, WALKER, ap_against_itself, finish, keypoint_triple, run_cli, shared_data


def test_frames_writes_pictures_and_prints_the_size(tmp_path):
    arguments = ["frames", CLIPS / "rotate_90.mp4", "--at", "7,3,119,3", "--out", tmp_path / "a" / "b"]
    printed = subprocess.run([sys.executable, "-m", "limbwise", *arguments], capture_output=True, check=True).stdout
    assert json.loads(printed) == {"frame_count": 120, "width": 180, "height": 320}
    codes = json.loads((CLIPS / "truth.json").read_bytes())["rotate_90.mp4"]["codes"]
    saved = {path.name: read_code(np.array(PIL.Image.open(path))) for path in (tmp_path / "a" / "b").iterdir()}
    assert saved == {f"{frame:06d}.png": codes[frame] for frame in (3, 7, 119)}


@pytest.mark.models
def test_the_demo_runs_without_a_display(tmp_path, monkeypatch, capfd):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(window, "DEMO_FRAMES", range(70, 73))
    assert run_cli("demo") == 0
    assert "Nobody in it has a limb difference" in capfd.readouterr().err
    coco = COCO(window.DEMO_OUT)
    assert [image["frame_index"] for image in coco.imgs.values()] == [70, 71, 72]
    assert [a["track_id"] for a in coco.anns.values()] == [1, 2] * 3
    for annotation in coco.anns.values():
        assert annotation["anatomy_declared"] is False
        assert annotation["num_keypoints"] == 17
        mask = Mask.from_bitmap(coco.annToMask(annotation) > 0)
        for name in ("left_shoulder", "right_shoulder", "left_hip", "right_hip"):
            # Seen from the side, the far shoulder is on the mask's edge, and processors differ by a pixel or two.
            place = tuple(keypoint_triple(annotation, name)[:2])
            assert math.dist(place, mask.nearest_point(place)) < 0.02 * annotation["bbox"][3]
    assert ap_against_itself(coco.dataset) == pytest.approx(100)


@pytest.mark.models
def test_a_limb_needs_a_box_when_there_are_two_people(sample, tmp_path, capfd):
    options = ["--frames", "107:108", "--limb", "left-leg=below", "--project", tmp_path / "project"]
    assert run_cli("annotate", sample.path, "--out", tmp_path / "labels.json", *options) == 1
    assert "has 2 people" in capfd.readouterr().err
    assert list(tmp_path.iterdir()) == []


@pytest.mark.models
def test_a_limb_describes_a_lone_person(sample, tmp_path):
    options = ["--frames", ":1", "--limb", "right-arm=above"]
    assert run_cli("annotate", sample.path, "--out", tmp_path / "a.json", *options) == 0
    (annotation,) = json.loads((tmp_path / "a.json").read_text())["annotations"]
    assert keypoint_triple(annotation, "right_elbow")[2] == 0
    assert keypoint_triple(annotation, "right_wrist")[2] == 0
    assert keypoint_triple(annotation, "above_right_elbow_end")[2] == 2


@pytest.mark.models
def test_the_walkers_arms_swing_past_each_other(sample, tmp_path):
    """She walks to the left. Her near arm, the left, is behind her at first, then ahead, and then behind again."""
    options = ["--box", ",".join(map(str, WALKER)), "--at", 107, "--frames", "80:116"]
    assert run_cli("annotate", sample.path, "--out", tmp_path / "a.json", *options) == 0
    poses = dict(enumerate(json.loads((tmp_path / "a.json").read_text())["annotations"], 80))
    for frames, is_ahead in ((range(80, 87), False), (range(92, 104), True), (range(110, 116), False)):
        wrists = [[keypoint_triple(poses[frame], f"{side}_wrist")[0] for side in ("left", "right")] for frame in frames]
        assert [left < right for left, right in wrists] == [is_ahead] * len(frames)


@pytest.fixture(scope="module")
def annotated(sample, tmp_path_factory):
    """The walker, declared against the facts to have a prosthesis, which is really her foot."""
    folder = tmp_path_factory.mktemp("annotated")
    person = ["--box", ",".join(map(str, WALKER)), "--at", 107, "--limb", "left-leg=below"]
    options = ["--frames", "105:110", "--prosthesis", "left-leg=985,845,1048,925", "--project", folder / "project"]
    assert run_cli("annotate", sample.path, "--out", folder / "labels.json", *person, *options) == 0
    return folder


@pytest.fixture
def document(annotated):
    """The COCO that `annotate` wrote for her."""
    return json.loads((annotated / "labels.json").read_text())


@pytest.mark.models
def test_a_boxed_person_is_tracked_both_ways(document):
    assert [image["frame_index"] for image in document["images"]] == list(range(105, 110))
    assert len(document["annotations"]) == 5
    for annotation in document["annotations"]:
        _, _, _, height = annotation["bbox"]
        assert 380 < height < 440
    assert ap_against_itself(document) == pytest.approx(100)


@pytest.mark.models
def test_proposed_keypoints_follow_the_declared_anatomy(document):
    for annotation in document["annotations"]:
        assert keypoint_triple(annotation, "left_ankle") == [0, 0, 0]
        assert keypoint_triple(annotation, "below_left_knee_end")[2] > 0
        assert annotation["presence"][BENCHMARK_SKELETON.index("left_ankle")] == 0
        assert annotation["presence"][BENCHMARK_SKELETON.index("below_left_knee_end")] == 1


@pytest.mark.models
def test_a_prosthesis_holds_its_own_points_and_none_of_the_other_legs(document):
    for annotation in document["annotations"]:
        assert annotation["prosthesis"]["left_leg"] is True
        assert list(annotation["prosthesis_masks"]) == ["left_leg"]
        assert set(annotation["extra_keypoints"]) == {"left_device_ankle", "left_leg_device_tip", *FOOT_POINTS}
    # After frame 107, this foot passes behind the other leg, and has no outline of its own.
    for annotation in document["annotations"][:3]:
        prosthesis = pycocotools.mask.decode(annotation["prosthesis_masks"]["left_leg"])
        for name in ("left_device_ankle", "left_leg_device_tip"):
            x, y, _ = annotation["extra_keypoints"][name]
            assert math.dist((x, y), Mask.from_bitmap(prosthesis > 0).nearest_point((x, y))) < 20
        for name in Limb.RIGHT_LEG.joints:
            x, y, _ = keypoint_triple(annotation, name)
            assert not prosthesis[round(y), round(x)]


@pytest.mark.models
def test_a_prosthesis_that_looks_like_a_leg_needs_no_box_and_has_that_legs_points(sample, tmp_path):
    person = ["--box", ",".join(map(str, WALKER)), "--frames", "107:108", "--quality", "draft"]
    poses = []
    for options in ([], ["--prosthesis", "left-leg"]):
        assert run_cli("annotate", sample.path, "--out", tmp_path / f"{len(options)}.json", *person, *options) == 0
        poses += json.loads((tmp_path / f"{len(options)}.json").read_text())["annotations"]
    plain, told = poses
    assert (plain["suggested"], keypoint_triple(told, "left_ankle")) == ({}, [0, 0, 0])
    assert told["extra_keypoints"]["left_device_ankle"] == keypoint_triple(plain, "left_ankle")
    mask = Mask.from_bitmap(pycocotools.mask.decode(told["prosthesis_masks"]["left_leg"]) > 0)
    assert [mask.contains(*keypoint_triple(plain, f"{side}_ankle")[:2]) for side in ("left", "right")] == [True, False]


@pytest.mark.models
def test_the_kept_project_holds_the_same_proposals_and_no_labels(annotated, document, tmp_path):
    assert run_cli("export", annotated / "project", tmp_path / "again.json", "--format", "coco", "--proposals") == 0
    assert json.loads((tmp_path / "again.json").read_text()) == document
    assert run_cli("export", annotated / "project", tmp_path / "none.json") == 0
    assert json.loads((tmp_path / "none.json").read_text())["annotations"] == []


@pytest.fixture
def labelled(annotated, tmp_path):
    """That project with its poses accepted, and the limb's end put well above where it was proposed."""
    with Project(shutil.copytree(annotated / "project", tmp_path / "project"), writable=True) as project:
        (track,) = project.people.tracks(1)
        labelling = project.labelling("test")
        for frame in range(105, 110):
            labelling.accept(track, frame)
            elbow = project.poses.for_track(track, frame).placed["left_elbow"]
            labelling.place_point(track, frame, "below_left_knee_end", elbow)
    return project.folder


@pytest.mark.models
@pytest.mark.slow
def test_training_on_a_project_teaches_a_limb_end(labelled, sample, tmp_path):
    assert run_cli("export", labelled, tmp_path / "truth.json") == 0
    assert run_cli("frames", sample.path, "--at", "105,106,107,108,109", "--out", tmp_path / "sample") == 0
    assert run_cli("train", labelled, "--out", tmp_path / "model", "--crops", 16, "--steps", 30) == 0
    assert [path.name for path in (tmp_path / "model").iterdir()] == [FILE_NAME]
    truth = json.loads((tmp_path / "truth.json").read_text())
    assert read_header(tmp_path / "model").training["people"] == [truth["people"][0]["uuid"]]

    errors = {}
    for model in ("starter", tmp_path / "model"):
        assert run_cli("predict", tmp_path / "truth.json", "--out", tmp_path / "results.json", "--model", model) == 0
        results = json.loads((tmp_path / "results.json").read_text())
        assert {len(result["keypoints"]) for result in results} == {3 * len(BENCHMARK_SKELETON)}
        ends = [
            [keypoint_triple(a, "below_left_knee_end")[:2] for a in poses] for poses in (truth["annotations"], results)
        ]
        errors[model] = np.linalg.norm(np.subtract(*ends), axis=1).mean()
    assert errors[tmp_path / "model"] < errors["starter"] / 4


@pytest.mark.models
@pytest.mark.slow
def test_interrupted_training_goes_on_to_the_same_model(labelled, toolbox, tmp_path):
    whole, broken = (
        TrainRequest([labelled], tmp_path / name, "starter", crops=8, steps=4) for name in ("whole", "broken")
    )
    finish(train(whole, toolbox.device))
    job = train(broken, toolbox.device)
    next(progress for progress in job if progress.detail.startswith("step 2"))
    job.close()
    assert not (broken.out / FILE_NAME).exists()
    assert [p.detail[:6] for p in train(broken, toolbox.device) if p.stage == "Training"] == ["step 3", "step 4"]
    assert (broken.out / FILE_NAME).read_bytes() == (whole.out / FILE_NAME).read_bytes()


@pytest.mark.models
def test_proposals_alone_are_not_trained_on(annotated, tmp_path, capfd):
    assert run_cli("train", annotated / "project", "--out", tmp_path / "model") == 1
    assert "no labelled keypoints" in capfd.readouterr().err


@pytest.mark.models
def test_a_time_limit_shortens_training_to_a_usable_model(labelled, tmp_path):
    assert run_cli("train", labelled, "--out", tmp_path / "model", "--minutes", 0.0001) == 0
    assert read_header(tmp_path / "model").training["steps"] == 1


@pytest.mark.models
@pytest.mark.slow
def test_the_starter_reaches_58_ap(tmp_path):
    dataset = shared_data("pose/coco-val.zip")
    assert run_cli("predict", dataset, "--out", tmp_path / "results.json") == 0
    with zipfile.ZipFile(dataset) as archive:
        truth = json.loads(archive.read("annotations.json"))
    assert score_coco_results(truth, json.loads((tmp_path / "results.json").read_text()))["ap"] >= 58
