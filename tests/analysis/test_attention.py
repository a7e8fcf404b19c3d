"""Attention is the model's own, and lands where it belongs."""

import json
import re
from dataclasses import replace
from pathlib import Path

import av
import matplotlib.text
import numpy as np
import PIL.Image
import pytest
import torch

from limbwise import attention as api
from limbwise.analysis.attention import colour_scale
from limbwise.analysis.attention.figure_data import read_figure_data
from limbwise.analysis.attention.maps import Attention, apply_affine
from limbwise.analysis.attention.regions import attention_by_region
from limbwise.analysis.figures.page_layout import print_style
from limbwise.analysis.figures.render import render_figure
from limbwise.app.jobs.attention.extract import extract_subject_attention
from limbwise.app.jobs.inference.subjects import load_model_input
from limbwise.core.skeleton import NAMES, Limb
from limbwise.models.keypoints import registry
from limbwise.models.keypoints.architectures.htpe.network import VARIANTS
from limbwise.models.keypoints.estimator import BoxedPerson
from limbwise.models.keypoints.weights import KeypointModel
from limbwise.store.project import Project
from tests.support.goldens import authors_state, golden_input
from tests.support.helpers import DATA, WALKER, finish, propose, read_frames, rectangle_mask, run_cli, shared_data

BOX = ["--box", ",".join(map(str, WALKER)), "--at", 107]


@pytest.fixture(scope="module")
def picture(sample):
    return read_frames(sample, [107])[0]


@pytest.fixture(scope="module")
def starter():
    return api.Model()


def untrained(folder, architecture, options=None):
    torch.manual_seed(0)
    network = finish(registry.build(architecture, options or {}))
    folder.mkdir()
    (folder / "model.safetensors").write_bytes(KeypointModel(network, "").to_bytes())
    return folder


@pytest.mark.parametrize("variant", VARIANTS)
def test_the_public_api_matches_the_goldens(variant, tmp_path):
    golden = np.load(shared_data(f"htpe/golden-{variant}.npz"))
    torch.save({"state_dict": authors_state(variant, shared_data("htpe"))}, tmp_path / "best.pth")
    model = api.Model(tmp_path / "best.pth", exact=True)
    seen, angles = model.attention_of_input(golden_input()[0].numpy()), model.positions().angles[0, :, :17]
    assert np.abs(np.delete(seen.matrix()[:17], range(17, 25), 1) - golden["attention_last"]).max() < 1e-5
    assert np.abs(np.stack([np.cos(angles), np.sin(angles)], -1) - golden["krope_cos_sin"]).max() < 1e-4
    assert seen.patches("left_knee").shape == ((32, 24) if variant == "S-V2" else (16, 16))
    assert seen.heatmaps.shape == (25, 64, 48)
    assert np.abs(seen.weights.sum(-1) - 1).max() < 1e-5


@pytest.mark.models
def test_reading_attention_changes_no_output_and_leaves_nothing_behind(picture, toolbox):
    estimator, subject = finish(toolbox.estimator("starter")), BoxedPerson(picture, WALKER, 20)
    before = estimator.estimate([subject])[0]
    seen = extract_subject_attention(estimator, subject)
    assert estimator.estimate([subject])[0] == before
    assert seen.places == pytest.approx(np.array([point.place for point in before.values()]), abs=0.006)
    assert seen.model == before["nose"].model
    assert not any(module._forward_hooks or module._forward_pre_hooks for module in estimator.model.network.modules())
    for head in (1, 6, "mean", "rollout"):
        assert np.abs(seen.matrix(2, head).sum(1) - 1).max() < 1e-5
    first, second = ((seen.matrix(layer) + np.eye(seen.tokens)) / 2 for layer in (1, 2))
    assert seen.matrix(2, "rollout") == pytest.approx(second @ first, abs=1e-6)
    peak = np.unravel_index(seen.heatmap("nose").argmax(), seen.heatmaps.shape[1:])[::-1]
    assert apply_affine(np.array(peak), seen.heatmap_to_picture) == pytest.approx(before["nose"].place, abs=5)


@pytest.mark.models
@pytest.mark.parametrize(
    ("box", "degrees"),
    [((100, 40, 180, 260), 0), ((60, 100, 300, 190), 0), ((100, 40, 180, 260), 65), ((330, 150, 400, 300), -30)],
)
def test_a_patch_lands_on_the_pixels_that_made_it(starter, box, degrees):
    """A spot is painted at a patch's place in the picture. The network's own patch embedding says which it changed."""
    picture, dino = np.zeros((300, 400, 3), np.uint8), starter._estimator.model.network.dino
    seen = starter.attention(picture, box, degrees)
    rows, columns = seen.grid
    assert degrees or rows != columns
    for row, column in ((rows // 2, columns // 2), (rows // 4, columns // 3)):
        spotted, (x, y) = picture.copy(), seen.corners(row, column).mean(0).round().astype(int)
        spotted[y - 1 : y + 2, x - 1 : x + 2] = 255
        embedded = []
        with dino.embeddings.patch_embeddings.register_forward_hook(lambda *call, keep=embedded.append: keep(call[2])):
            starter.attention(picture, box, degrees)
            starter.attention(spotted, box, degrees)
        assert (embedded[0] != embedded[1])[0].any(1).nonzero().tolist() == [[row * columns + column]]
        lit = colour_scale.overlay_on_crop(
            seen.crop, np.eye(rows * columns)[row * columns + column].reshape(rows, -1), seen.patch_to_crop
        )
        assert np.argwhere(lit.sum(2) == lit.sum(2).max()).mean(0) // 14 == pytest.approx([row, column])


def test_shares_by_hand(project, track):
    """The patches are 40 pixels wide and 90 high. The body covers one, and the device the one below."""
    project.prostheses.set(track, Limb.LEFT_LEG, range(1), True)
    propose(project, track, [0], left_leg=rectangle_mask(40, 90, 80, 180))
    project.labelling("A").paint_mask(track, 0, "body", rectangle_mask(40, 0, 80, 90), "Paint")
    project.labelling("A").place_point(track, 0, "left_leg_device_tip", (59.5, 134.5))
    weights = np.zeros((1, 1, 17, 17))
    weights[..., [0, 2, 10, 16]] = 0.5, 0.1, 0.15, 0.25
    crop, same = np.zeros((180, 320, 3), np.uint8), np.eye(2, 3)
    seen = Attention("m@0", ("nose",), weights, (2, 8), np.zeros((1, 1, 1)), np.zeros((1, 2)), crop, same, same)
    shares = {
        title: one[0, 0, 0] for title, one in attention_by_region(seen, project.poses.for_track(track, 0)).items()
    }
    assert shares.pop("Near left leg device tip") == pytest.approx(0.3 * np.pi * 14.4**2 / 3600, rel=0.3)
    assert shares == pytest.approx({"On the person": 0.5, "On the background": 0.5, "On the prosthesis": 0.3})


def check_type(figure, inches):
    """All of it is 7 points or more, and within the figure."""
    with print_style():
        figure.draw_without_rendering()
        assert figure.get_figwidth() == inches
        assert min(text.get_fontsize() for text in figure.findobj(matplotlib.text.Text) if text.get_text()) >= 7
        left, bottom, right, top = figure.get_tightbbox().extents
    assert min(left, bottom, inches - right, figure.get_figheight() - top) > -0.02


@pytest.mark.models
@pytest.mark.parametrize(("width", "inches"), [("one", 3.5), ("two", 7.16)])
def test_every_figure_fits_its_width_in_type_that_can_be_read(starter, picture, tmp_path, width, inches):
    paper = api.Model(untrained(tmp_path / "S-V1", "S-V1"))
    seen = [model.attention(picture, WALKER) for model in (starter, paper)]
    check_type(
        api.figure("layers", *seen, keypoints=["nose", "RKnee", "left hip"], head="rollout", width=width), inches
    )
    check_type(api.figure("layers", seen[0], keypoints="below_left_knee_end", layer=2, width=width), inches)
    check_type(api.figure("matrix", seen[0], width=width), inches)
    check_type(
        api.figure("matrix", *seen, *(replace(one, caption="Again") for one in seen), head=2, width=width), inches
    )
    for model in (starter, paper):
        check_type(api.figure("krope", model.positions(), width=width), inches)


@pytest.mark.models
def test_the_numbers_make_the_same_figure_again_with_its_fonts_in_it(sample, tmp_path):
    options = ["--keypoint", "Right Wrist", "--head", 2, "--width", "one", "--blur-faces"]
    assert (
        run_cli("attention", sample.path, *BOX, *options, "--out", tmp_path / "a.pdf", "--arrays", tmp_path / "a.npz")
        == 0
    )
    for name in ("b.pdf", "b.svg"):
        assert run_cli("attention", tmp_path / "a.npz", "--out", tmp_path / name) == 0
    pdf, svg = (tmp_path / "a.pdf").read_bytes(), (tmp_path / "b.svg").read_text(encoding="utf-8")
    assert pdf == (tmp_path / "b.pdf").read_bytes()
    assert (b"/FontFile2" in pdf, b"/Type3" in pdf, ">Right wrist<" in svg, "data:font/ttf" in svg) == (
        True,
        False,
        True,
        True,
    )
    with np.load(tmp_path / "a.npz") as saved:
        record, crop = str(saved["record"]), saved["attentions/0/crop"]
        assert saved["attentions/0/weights"].shape == (3, 6, 275, 275)
    assert re.fullmatch(r"starter@[0-9a-f]{12}", json.loads(record)["attentions"][0]["model"])
    assert str(sample.path.parent) not in record
    face, feet = (
        np.abs(np.diff(part.astype(int), axis=1)).mean() for part in (crop[40:60, 45:70], crop[280:300, 45:70])
    )
    assert face < feet / 3


def test_numbers_of_format_1_are_still_drawn():
    exhibit = read_figure_data(DATA / "figure/figure.npz")
    assert exhibit.attentions[0].patches("nose").sum() == pytest.approx(0.5)
    assert render_figure(exhibit).get_figwidth() == 3.5


@pytest.mark.models
@pytest.mark.slow
def test_sweeps_and_plates_of_a_video_and_a_project(sample, tmp_path):
    def frames(name):
        with av.open(tmp_path / name) as film:
            return [frame.to_ndarray(format="gray").astype(int) for frame in film.decode(video=0)]

    assert run_cli("attention", sample.path, *BOX, "--out", tmp_path / "layers.mp4") == 0
    first, _, last = frames("layers.mp4")
    assert np.abs(first - last).mean() > 1
    assert (
        run_cli(
            "attention",
            sample.path,
            *BOX,
            "--figure",
            "plate",
            "--out",
            tmp_path / "a.png",
            "--arrays",
            tmp_path / "a.npz",
        )
        == 0
    )
    (plate,) = read_figure_data(tmp_path / "a.npz").plates
    x, y, is_label = plate.people[0]["left_hip"]
    assert (plate.parts[round(y), round(x)], plate.parts[0, 0], is_label) == (1, 0, False)
    with PIL.Image.open(tmp_path / "a.png") as image:
        assert image.width == 7.16 * 400
    check_type(render_figure(read_figure_data(tmp_path / "a.npz")), 7.16)
    options = ["--frames", "106:108", "--out", tmp_path / "a.json", "--project", tmp_path / "project"]
    assert run_cli("annotate", sample.path, *BOX, *options) == 0
    assert run_cli("attention", tmp_path / "project", "--frames", "104:109", "--out", tmp_path / "frames.mp4") == 0
    assert len(frames("frames.mp4")) == 2


@pytest.mark.models
def test_in_a_project_the_model_is_shown_what_it_was_shown_for_the_proposal(sample, picture, toolbox, tmp_path):
    assert (
        run_cli(
            "annotate", sample.path, "--frames", "107:108", "--out", tmp_path / "a.json", "--project", tmp_path / "p"
        )
        == 0
    )
    with Project(tmp_path / "p") as project:
        for track in project.people.tracks(1):
            pose, subject = load_model_input(project, track.id, 107, picture)
            seen = extract_subject_attention(finish(toolbox.estimator("starter")), subject)
            assert np.median(np.abs(seen.places[:17] - [pose.placed[name] for name in NAMES[:17]])) < 1


@pytest.mark.models
def test_a_model_without_keypoint_tokens_says_so_and_shows_its_heatmaps(sample, picture, tmp_path, capfd):
    backbone = {"hidden_size": 32, "num_hidden_layers": 1, "num_attention_heads": 2}
    options = {"keypoints": NAMES[:17], "backbone": backbone, "simple_decoder": True, "scale_factor": 4}
    model = ["--model", untrained(tmp_path / "vit", "vitpose", options)]
    assert run_cli("attention", sample.path, *BOX, *model, "--out", tmp_path / "a.svg") == 0
    assert "no keypoint tokens" in (tmp_path / "a.svg").read_text(encoding="utf-8")
    for figure in ("matrix", "krope"):
        assert run_cli("attention", sample.path, *BOX, *model, "--figure", figure, "--out", tmp_path / "b.svg") == 1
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
    assert run_cli("attention", sample.path, *BOX, *options, "--out", tmp_path / "a.pdf") == 1
    assert choices in capfd.readouterr().err
    assert list(tmp_path.iterdir()) == []


@pytest.mark.models
def test_the_manuals_example_runs(picture, tmp_path, monkeypatch):
    manual = (Path(__file__).parents[2] / "docs/attention.md").read_text(encoding="utf-8")
    monkeypatch.chdir(tmp_path)
    PIL.Image.fromarray(picture).save("person.jpg")
    exec(re.search(r"```python\n(.*?)```", manual, re.DOTALL)[1], {})
    assert {path.name for path in tmp_path.iterdir()} == {"person.jpg", "layers.pdf", "krope.svg"}
