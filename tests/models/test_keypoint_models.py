"""Adding, using, training and refusing keypoint models. The authors' and ViTPose's weights here are made up."""

import io
import json
import zipfile
from pathlib import Path

import numpy as np
import PIL.Image
import pytest
import safetensors.torch
import torch
import transformers

from limbwise import offline
from limbwise.app.library import user_models
from limbwise.core.model_header import FILE_NAME, read_header
from limbwise.core.skeleton import BENCHMARK_SKELETON, COCO_SKELETON
from limbwise.errors import LimbwiseError
from limbwise.models.devices import Batcher
from limbwise.models.keypoints.architectures import dark
from limbwise.models.keypoints.architectures.htpe.network import VARIANTS
from limbwise.models.keypoints.estimator import BoxedPerson, Estimator
from limbwise.models.keypoints.weights import load_model
from tests.support.goldens import build_authors_state, golden_input
from tests.support.helpers import WALKER, finish, read_frames, run_cli, shared_data

CPU = torch.device("cpu")


@pytest.fixture
def dataset(sample, tmp_path):
    """One picture of the sample, with made-up labels that include a limb end."""
    PIL.Image.fromarray(read_frames(sample, [107])[0][500:960, 850:1100]).save(tmp_path / "a.png")
    keypoints = [(120, 30 + 16 * row, 2 * (row < 15 or row == 23)) for row in range(25)]
    annotation = {
        "image_id": 1,
        "category_id": 1,
        "bbox": [58, 20, 138, 414],
        "keypoints": np.ravel(keypoints).tolist(),
    }
    categories, images = [{"id": 1, "keypoints": BENCHMARK_SKELETON.names}], [{"id": 1, "file_name": "a.png"}]
    (tmp_path / "set.json").write_text(
        json.dumps({"images": images, "categories": categories, "annotations": [annotation]})
    )
    return tmp_path / "set.json"


def predicted(dataset, model):
    assert run_cli("predict", dataset, "--out", dataset.with_name("results.json"), "--model", model) == 0
    return np.reshape(json.loads(dataset.with_name("results.json").read_text())[0]["keypoints"], (25, 3))


def test_a_checkpoint_is_added_listed_used_and_removed(dataset, tmp_path, capfd):
    state = {f"module.{name}": tensor for name, tensor in build_authors_state("T", shared_data("htpe")).items()}
    path = tmp_path / "best AP (epoch 290).PTH"
    torch.save({"state_dict": state, "meta": {"best": np.float64(0.71)}, "optimizer": {"state": {}}}, path)
    assert run_cli("models", "add", path) == 0
    assert run_cli("models", "add", path) == 1
    assert run_cli("models", "list") == 0
    printed = capfd.readouterr()
    assert "already a model called best-AP-epoch-290" in printed.err
    assert printed.out.splitlines()[1].startswith("starter")
    assert "HTPE T, 25 keypoints (8 untrained)" in printed.out.splitlines()[2]

    network = finish(load_model(user_models.resolve_model("best-ap-epoch-290"))).network
    golden = np.load(shared_data("htpe/golden-T.npz"))["output"]
    assert np.abs(network(golden_input())[:, :17].detach().numpy() - golden).max() < 1e-4
    assert (predicted(dataset, "best-AP-epoch-290") == predicted(dataset, path)).all()
    assert run_cli("models", "remove", "best-AP-epoch-290") == 0
    assert [model.name for model in user_models.list_models()] == ["starter"]
    assert [run_cli("models", "remove", name) for name in ("starter", "best-AP-epoch-290", "..")] == [1, 1, 1]
    assert path.exists()


def test_a_checkpoint_from_numpy_1_opens(tmp_path):
    """NumPy 1 pickled its numbers under another module name."""
    saved = io.BytesIO()
    torch.save({"state_dict": build_authors_state("T", shared_data("htpe")), "meta": {"best": np.float64(0.71)}}, saved)
    with zipfile.ZipFile(saved) as new, zipfile.ZipFile(tmp_path / "old.pth", "w") as old:
        for name in new.namelist():
            old.writestr(name, new.read(name).replace(b"numpy._core.multiarray", b"numpy.core.multiarray"))
    assert b"numpy.core.multiarray" in (tmp_path / "old.pth").read_bytes()
    assert finish(load_model(str(tmp_path / "old.pth"))).network.config.variant == "T"


class Toucher:
    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return Path.touch, (self.path,)


@pytest.mark.parametrize(
    ("kind", "cause"),
    [
        ("code", "asks to run code"),
        ("cut", "cut off"),
        ("empty", "cut off"),
        ("text", "not a PyTorch checkpoint"),
        ("foreign", "not those of HTPE"),
        ("list", "not those of HTPE"),
        ("reshaped", "not those of HTPE"),
        ("nan", "not numbers"),
    ],
)
def test_a_wrong_checkpoint_is_refused_by_name_and_nothing_is_added(tmp_path, capfd, kind, cause):
    path, state = tmp_path / f"{kind}.pth", {"fc.weight": torch.ones(2, 2)}
    if kind in ("reshaped", "nan"):
        state = build_authors_state("T", shared_data("htpe"))
        state["backbone.bn1.bias"] = torch.full((64 if kind == "nan" else 3,), torch.nan)
    torch.save({"code": {"meta": Toucher(tmp_path / "ran")}, "list": [1]}.get(kind, state), path)
    path.write_bytes({"cut": path.read_bytes()[:-200], "empty": b"", "text": b"hello\n"}.get(kind, path.read_bytes()))
    assert run_cli("models", "add", path) == 1
    (line,) = capfd.readouterr().err.splitlines()
    assert path.name in line
    assert cause in line
    assert list(tmp_path.iterdir()) == [path]


@pytest.mark.parametrize("kind", ["missing", "pickle", "foreign", "newer"])
def test_a_wrong_folder_is_refused_by_name(tmp_path, kind):
    if kind == "pickle":
        torch.save({"a": torch.ones(1)}, tmp_path / FILE_NAME)
    elif kind != "missing":
        header = {"limbwise": json.dumps({"format": 99})} if kind == "newer" else None
        safetensors.torch.save_file({"a": torch.ones(1)}, tmp_path / FILE_NAME, header)
    with pytest.raises(LimbwiseError, match=f"{tmp_path.name}.*{'newer' if kind == 'newer' else 'not a model'}"):
        finish(load_model(str(tmp_path)))


@pytest.mark.parametrize("name", ["../up", "Starter", "s-v1", "", "a/b", "x" * 61])
def test_a_name_that_is_no_plain_folder_name_is_refused(name):
    with pytest.raises(LimbwiseError, match="cannot be a model's name"):
        user_models.new_model_folder("a.pth", name)


def small_vitpose(folder, simple=True, experts=1):
    torch.manual_seed(0)
    backbone = transformers.VitPoseBackboneConfig(
        hidden_size=16,
        num_hidden_layers=1,
        num_attention_heads=2,
        num_experts=experts,
        part_features=4,
        out_indices=[1],
    )
    labels = [name.replace("left_", "L_").replace("right_", "R_").title() for name in COCO_SKELETON]
    config = transformers.VitPoseConfig(
        backbone_config=backbone, use_simple_decoder=simple, id2label=dict(enumerate(labels))
    )
    model = transformers.VitPoseForPoseEstimation(config).eval()
    model.save_pretrained(folder)
    return model


@pytest.mark.parametrize(("simple", "experts"), [(True, 1), (False, 6)])
@torch.no_grad()
def test_a_vitpose_sees_and_answers_as_it_does_in_transformers(sample, tmp_path, simple, experts):
    stock, processor = small_vitpose(tmp_path, simple, experts), transformers.VitPoseImageProcessor()
    (picture,), boxes = read_frames(sample, [107]), [[[908, 520, 138, 414]]]
    pixels = processor(picture, boxes=boxes, return_tensors="pt").pixel_values
    output, network = (
        stock(pixels, dataset_index=torch.tensor([0])),
        (model := finish(load_model(str(tmp_path)))).network,
    )
    assert torch.allclose(network(pixels), output.heatmaps, atol=1e-6)

    # Random weights make no peaks, so for the crop and the decoding, both sides are given the same made-up ones.
    centres, seen = torch.rand(17, 2) * torch.tensor([40, 56]) + 4, []
    output.heatmaps = dark.gaussian_targets(centres[None], torch.ones(1, 17, dtype=bool), (64, 48))[0]
    network.forward = lambda crops: seen.append(crops) or output.heatmaps
    (ours,) = Estimator(model, CPU).estimate([BoxedPerson(picture, WALKER)])
    (theirs,) = processor.post_process_pose_estimation(output, boxes=boxes)[0]
    assert (seen[0] - pixels).abs().mean() < 0.02
    assert np.abs([ours[name].place for name in COCO_SKELETON] - theirs["keypoints"].numpy()).max() < 0.5


def test_a_vitpose_is_found_by_its_hub_name_kept_and_fine_tuned(dataset, tmp_path, monkeypatch):
    small_vitpose(tmp_path / "hub" / "vitpose-tiny")
    monkeypatch.setenv(offline.VARIABLE, str(tmp_path / "hub"))
    assert run_cli("models", "add", "someone/vitpose-tiny") == 0
    assert (predicted(dataset, "vitpose-tiny") == predicted(dataset, "someone/vitpose-tiny")).all()
    assert run_cli("train", dataset, "--model", "vitpose-tiny", "--steps", 2, "--out", tmp_path / "tuned") == 0
    assert read_header(tmp_path / "tuned").summary == "ViTPose, 19 keypoints"
    assert np.isfinite(predicted(dataset, tmp_path / "tuned")).all()


def test_another_kind_of_hub_model_is_refused_by_name(tmp_path):
    (tmp_path / "config.json").write_text('{"model_type": "bert"}')
    (tmp_path / FILE_NAME).touch()
    with pytest.raises(LimbwiseError, match=r"config\.json.*'bert', not a ViTPose"):
        finish(load_model(str(tmp_path)))


@pytest.mark.parametrize(
    "variant", [name if name in ("T", "RLE") else pytest.param(name, marks=pytest.mark.slow) for name in VARIANTS]
)
def test_every_variant_trains_into_a_usable_model(dataset, tmp_path, variant):
    options = {"T": ["--form", "published", "--ablation", "additive"], "B": ["--synthetic", 1]}.get(variant, [])
    options += ["--batch", 2, *["--recipe", "paper"] * (variant in ("S-V1", "S-V2", "RLE"))]
    assert run_cli("train", dataset, "--model", variant, "--steps", 2, "--out", tmp_path / "model", *options) == 0
    header = read_header(tmp_path / "model")
    assert (header.architecture, header.config["form"]["released"]) == (variant, variant != "T")
    assert np.isfinite(predicted(dataset, tmp_path / "model")).all()
    assert variant in user_models.RESERVED_NAMES


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--ablation", "sakpe-only"], "is a trained one"),
        (["--model", "new", "--ablation", "sakpe"], "sakpe-only"),
        (["--model", "T", "--rate", "5"], "--rate"),
        (["--device", "mps" if torch.cuda.is_available() else "cuda"], "no such device"),
    ],
)
def test_a_mistake_in_training_options_leaves_no_output(dataset, tmp_path, capfd, options, cause):
    assert run_cli("train", dataset, "--out", tmp_path / "model", *options) == 1
    assert cause in capfd.readouterr().err
    assert not (tmp_path / "model").exists()


def test_a_batch_that_does_not_fit_is_halved():
    def work(batch, room):
        if len(batch) > room:
            raise torch.OutOfMemoryError
        return [2 * item for item in batch]

    batcher = Batcher(CPU)
    batcher.size = 32
    assert batcher.map(lambda batch: work(batch, 5), range(21)) == list(range(0, 42, 2))
    assert batcher.size == 5
    with pytest.raises(LimbwiseError, match="out of memory"):
        batcher.map(lambda batch: work(batch, 0), range(3))
