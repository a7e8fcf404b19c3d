"""Mistakes on the command line."""

import pytest

from tests.support.helpers import CLIP, CLIPS, run_cli

ANNOTATE = ["annotate", CLIP, "--out", "labels.json", "--project", "project"]


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["annotate", CLIPS / "bad_no_moov.mp4", "--out", "labels.json"], "bad_no_moov.mp4: not a video"),
        ([*ANNOTATE, "--box", "400,0,500,100"], "outside the frame, which is 320 x 180"),
        ([*ANNOTATE, "--box", "50,50,10,10"], "is empty"),
        ([*ANNOTATE, "--box", "nan,0,10,10"], "is empty"),
        ([*ANNOTATE, "--box", "1,2,3"], "not four numbers"),
        ([*ANNOTATE, "--frames", "100:121"], "past the end. The video has 120 frames"),
        ([*ANNOTATE, "--frames", "5:5"], "holds no frame"),
        ([*ANNOTATE, "--frames", "5-9"], "give A:B"),
        ([*ANNOTATE, "--frames", "5:9", "--at", "9"], "not within"),
        ([*ANNOTATE, "--at", "120"], "has no frame 120"),
        ([*ANNOTATE, "--limb", "left-wing=below"], "unknown limb. Give one of left-arm"),
        ([*ANNOTATE, "--limb", "left-leg=short"], "unknown level"),
        ([*ANNOTATE, "--limb", "left-leg=below", "--limb", "Left_Leg=ABOVE"], "already given as below"),
        ([*ANNOTATE, "--limb", "left-leg=below", "--prosthesis", "right-leg"], "that limb is intact"),
        ([*ANNOTATE, "--prosthesis", "left-leg=900,900,950,950"], "outside the frame"),
        ([*ANNOTATE, "--model", "nowhere"], "nowhere: not a model"),
        ([*ANNOTATE, "--quality", "perfect"], "perfect"),
        (["annotate", CLIP, "--out", "nowhere/labels.json"], "there is no folder"),
        (["annotate", CLIP, "--out", "."], "it is a folder"),
        (["annotate", CLIP, "--out", CLIP], "is an input"),
        (["annotate", CLIP], "--out"),
        (["frames", CLIP, "--at", "1,120", "--out", "pictures"], "has no frame 120"),
        (["frames", CLIP, "--at", "-1", "--out", "pictures"], "has no frame -1"),
        (["frames", CLIP, "--at", "one", "--out", "pictures"], "frame numbers"),
        (["frames", CLIP, "--out", CLIP / "pictures"], "cannot be written"),
        (["export", "nowhere", "labels.json"], "nowhere: not a Limbwise project"),
        (["export", "nowhere", "labels.json", "--format", "doc"], "unknown format"),
        (["predict", "nowhere.zip", "--out", "results.json"], "nowhere.zip: cannot be read"),
        (["train", CLIPS / "truth.json", "--out", "model"], "truth.json: the file is not as in a COCO keypoint set"),
        (["train", CLIP, "--out", "model", "--minutes", "0"], "more than 0"),
        (["anotate"], "anotate: there is no such"),
    ],
)
def test_a_mistake_gets_one_line_and_writes_nothing(tmp_path, monkeypatch, capfd, arguments, words):
    monkeypatch.chdir(tmp_path)
    assert run_cli(*arguments) in (1, 2)
    out, err = capfd.readouterr()
    assert out == ""
    assert err.count("\n") == 1
    assert words in err
    assert list(tmp_path.iterdir()) == []
