"""Attention figures are fit for print, and can be drawn again from their saved numbers."""

import json
import re
from dataclasses import replace
from pathlib import Path

import av
import matplotlib.text
import numpy as np
import PIL.Image
import pytest

from limbwise import attention as api
from limbwise.analysis.attention.figure_data import read_figure_data
from limbwise.analysis.figures.page_layout import print_style
from limbwise.analysis.figures.render import render_figure
from limbwise.core.skeleton import COCO_SKELETON
from limbwise.errors import LimbwiseError
from tests.support.helpers import DATA, WALKER, run_cli

ON_WALKER = ["--box", ",".join(map(str, WALKER)), "--at", 107]
RELEASED_FIGURE = DATA / "figure/figure.npz"


def assert_fit_for_print(figure, inches):
    """It has this width, all its type is 7 points or more, and nothing lies beyond its edges."""
    with print_style():
        figure.draw_without_rendering()
        assert figure.get_figwidth() == inches
        assert min(text.get_fontsize() for text in figure.findobj(matplotlib.text.Text) if text.get_text()) >= 7
        left, bottom, right, top = figure.get_tightbbox().extents
    assert min(left, bottom, inches - right, figure.get_figheight() - top) > -0.02


def read_grey_frames(path):
    with av.open(path) as video:
        return [frame.to_ndarray(format="gray").astype(int) for frame in video.decode(video=0)]


@pytest.mark.models
@pytest.mark.parametrize(("width", "inches"), [("one", 3.5), ("two", 7.16)])
def test_every_figure_fits_its_width_in_type_that_can_be_read(starter, picture, save_untrained, width, inches):
    models = [starter, api.Model(save_untrained("S-V1", "S-V1"))]
    attentions = [model.attention(picture, WALKER) for model in models]
    second_picture = [replace(attention, caption="Again") for attention in attentions]
    figures = [
        api.figure("layers", *attentions, keypoints=["nose", "RKnee", "left hip"], head="rollout", width=width),
        api.figure("layers", attentions[0], keypoints="below_left_knee_end", layer=2, width=width),
        api.figure("matrix", attentions[0], width=width),
        api.figure("matrix", *attentions, *second_picture, head=2, width=width),
        *(api.figure("krope", model.positions(), width=width) for model in models),
    ]
    for figure in figures:
        assert_fit_for_print(figure, inches)


@pytest.fixture(scope="module")
def saved(sample, tmp_path_factory):
    """The folder of figure.pdf and its numbers, figure.npz."""
    folder = tmp_path_factory.mktemp("figure")
    options = ["--keypoint", "Right Wrist", "--head", 2, "--width", "one", "--blur-faces"]
    outputs = ["--out", folder / "figure.pdf", "--arrays", folder / "figure.npz"]
    assert run_cli("attention", sample.path, *ON_WALKER, *options, *outputs) == 0
    return folder


@pytest.mark.models
def test_the_numbers_make_the_same_figure_again_with_its_fonts_in_it(saved):
    assert run_cli("attention", saved / "figure.npz", "--out", saved / "again.pdf") == 0
    pdf = (saved / "again.pdf").read_bytes()
    assert pdf == (saved / "figure.pdf").read_bytes()
    assert b"/FontFile2" in pdf
    assert b"/Type3" not in pdf

    assert run_cli("attention", saved / "figure.npz", "--out", saved / "again.svg") == 0
    svg = (saved / "again.svg").read_text(encoding="utf-8")
    assert ">Right wrist<" in svg
    assert "data:font/ttf" in svg


@pytest.mark.models
def test_the_numbers_name_their_model_and_hold_no_path_or_face(saved, sample):
    with np.load(saved / "figure.npz") as arrays:
        record = str(arrays["record"])
        crop = arrays["attentions/0/crop"].astype(int)
        assert arrays["attentions/0/weights"].shape == (3, 6, 291, 291)
    assert re.fullmatch(r"starter@[0-9a-f]{12}", json.loads(record)["attentions"][0]["model"])
    assert str(sample.path.parent) not in record
    face_detail = np.abs(np.diff(crop[40:60, 45:70], axis=1)).mean()
    feet_detail = np.abs(np.diff(crop[280:300, 45:70], axis=1)).mean()
    assert face_detail < feet_detail / 3


def test_the_numbers_that_the_release_saved_are_read():
    data = read_figure_data(RELEASED_FIGURE)
    assert data.attentions[0].patches("nose").sum() == pytest.approx(0.5)
    assert all((data.positions, data.plates, data.solids, data.times))
    assert render_figure(data).get_figwidth() == 3.5


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"record": "[]"}, "is not as in the numbers of a figure"),
        ({"record": '{"format": 2}'}, "a newer Limbwise"),
        ({"record": '{"format": 1, "settings": {"layer": "last"}, "source": {}}'}, "settings.layer is wrong"),
        ({"attentions/0/places": np.zeros((7, 3))}, "attentions/0 .* its places has the shape"),
        ({"attentions/0/weights": np.zeros((1, 1, 2, 3))}, "its weights has the shape"),
        ({"positions/0/rotary": np.array(["a"])}, "its rotary does not hold numbers"),
        ({"plates/0/parts": None}, "it has no 'plates/0/parts'"),
    ],
)
def test_damaged_numbers_are_refused_with_the_cause(tmp_path, changes, cause):
    with np.load(RELEASED_FIGURE) as arrays:
        changed = {name: array for name, array in (dict(arrays) | changes).items() if array is not None}
    np.savez(tmp_path / "damaged.npz", **changed)
    with pytest.raises(LimbwiseError, match=cause):
        read_figure_data(tmp_path / "damaged.npz")


@pytest.mark.models
@pytest.mark.slow
def test_a_video_sweeps_through_the_layers(sample, tmp_path):
    assert run_cli("attention", sample.path, *ON_WALKER, "--out", tmp_path / "layers.mp4") == 0
    first, _, last = read_grey_frames(tmp_path / "layers.mp4")
    assert np.abs(first - last).mean() > 1


@pytest.mark.models
@pytest.mark.slow
def test_a_projects_video_sweeps_through_the_frames_that_have_the_person(sample, tmp_path):
    options = ["--frames", "106:108", "--out", tmp_path / "a.json", "--project", tmp_path / "project"]
    assert run_cli("annotate", sample.path, *ON_WALKER, *options) == 0
    assert run_cli("attention", tmp_path / "project", "--frames", "104:109", "--out", tmp_path / "frames.mp4") == 0
    assert len(read_grey_frames(tmp_path / "frames.mp4")) == 2


@pytest.mark.models
@pytest.mark.slow
def test_a_plate_shows_the_persons_mask_and_proposals(sample, tmp_path):
    outputs = ["--out", tmp_path / "plate.png", "--arrays", tmp_path / "plate.npz"]
    assert run_cli("attention", sample.path, *ON_WALKER, "--figure", "plate", *outputs) == 0
    data = read_figure_data(tmp_path / "plate.npz")
    (panel,) = data.plates
    x, y, is_label = panel.people[0]["left_hip"]
    assert not is_label
    assert panel.parts[round(y), round(x)] == 1
    assert panel.parts[0, 0] == 0
    with PIL.Image.open(tmp_path / "plate.png") as image:
        assert image.width == 7.16 * 400
    assert_fit_for_print(render_figure(data), 7.16)


@pytest.mark.models
def test_a_model_without_keypoint_tokens_says_so_and_shows_its_heatmaps(sample, save_untrained, tmp_path, capfd):
    backbone = {"hidden_size": 32, "num_hidden_layers": 1, "num_attention_heads": 2}
    options = {"keypoints": COCO_SKELETON.names, "backbone": backbone, "simple_decoder": True, "scale_factor": 4}
    command = ["attention", sample.path, *ON_WALKER, "--model", save_untrained("vit", "vitpose", options)]
    assert run_cli(*command, "--out", tmp_path / "a.svg", "--arrays", tmp_path / "a.npz") == 0
    assert "no keypoint tokens" in (tmp_path / "a.svg").read_text(encoding="utf-8")
    assert read_figure_data(tmp_path / "a.npz").attentions[0].layers == 0
    for figure in ("matrix", "krope"):
        assert run_cli(*command, "--figure", figure, "--out", tmp_path / "b.svg") == 1
        assert "vit has no keypoint tokens" in capfd.readouterr().err


@pytest.mark.models
@pytest.mark.parametrize(
    ("options", "choices"),
    [
        (["--keypoint", "left_flipper"], "Give one of nose, left_eye"),
        (["--layer", 4], "from 1 to 3"),
        (["--layer", 0, "--figure", "krope"], "from 1 to 3"),
        (["--head", 7, "--figure", "matrix"], "1, 2, 3, 4, 5, 6, mean, rollout"),
        (["--head", "rollout", "--figure", "krope"], "6, mean."),
    ],
)
def test_an_unknown_choice_is_refused_with_the_valid_ones(sample, tmp_path, capfd, options, choices):
    assert run_cli("attention", sample.path, *ON_WALKER, *options, "--out", tmp_path / "a.pdf") == 1
    assert choices in capfd.readouterr().err
    assert list(tmp_path.iterdir()) == []


@pytest.mark.models
def test_the_manuals_example_runs(picture, tmp_path, monkeypatch):
    manual = (Path(__file__).parents[2] / "docs/attention.md").read_text(encoding="utf-8")
    monkeypatch.chdir(tmp_path)
    PIL.Image.fromarray(picture).save("person.jpg")
    exec(re.search(r"```python\n(.*?)```", manual, re.DOTALL)[1], {})
    assert {path.name for path in tmp_path.iterdir()} == {"person.jpg", "layers.pdf", "krope.svg"}
