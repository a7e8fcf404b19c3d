"""Adding a keypoint architecture as CONTRIBUTING says, and models with more than the benchmark's 25 keypoints."""

import json
from dataclasses import dataclass, replace

import cv2
import numpy as np
import PIL.Image
import pytest
import torch
from torch import nn

from limbwise.core.examples import Example
from limbwise.core.labels import MAX_PEAKS
from limbwise.core.model_header import FILE_NAME, read_header
from limbwise.core.skeleton import COCO_SKELETON, FULL_SKELETON
from limbwise.models.crop import Crop
from limbwise.models.keypoints import registry
from limbwise.models.keypoints.architectures import dark
from limbwise.models.keypoints.architectures.htpe.positions import body_coordinate
from limbwise.models.keypoints.estimator import BoxedPerson, Estimator
from limbwise.models.keypoints.network import Heatmaps, NetworkOutput, PoseNetwork, TrainableScope
from limbwise.models.keypoints.spec import ModelSpec
from limbwise.models.keypoints.weights import KeypointModel, load_model
from limbwise.models.training import trainer
from limbwise.models.training.augmentation import Sample
from limbwise.models.training.recipe import Recipe
from tests.support.helpers import finish, run_cli

CPU = torch.device("cpu")
BOX = (0, 0, 96, 96)
DOTS = {"nose": (48, 12), "left_heel": (72, 60), "right_heel": (24, 60), "left_leg_device_tip": (48, 84)}
COLOURS = [(255, 255, 255), (255, 0, 0), (0, 0, 255), (0, 255, 0)]


@dataclass(frozen=True)
class TinyConfig:
    keypoints: tuple[str, ...] = COCO_SKELETON.names


class Tiny(PoseNetwork):
    """The least that an architecture has to implement: here, one convolution."""

    architecture = "tiny"

    def __init__(self, config):
        super().__init__()
        self.config = config
        self.conv = nn.Conv2d(3, len(config.keypoints), kernel_size=5, stride=4, padding=2)

    def crop(self, box):
        return Crop.around(box, (32, 32), margin=1.25)

    def forward(self, pixels):
        return self.conv(pixels)

    def predict(self, pixels, box_scales, *, flip_test=False):
        cells, scores = dark.decode(self(pixels), MAX_PEAKS)
        return NetworkOutput(4 * cells, scores, np.ones(scores.shape[:2]))

    def heatmaps(self, output, pixels):
        return Heatmaps(output[0], (4, 4))

    def with_keypoints(self, names):
        return Tiny(replace(self.config, keypoints=self.skeleton.extended_with(names).names))

    def prepare_for_training(self, scope, device):
        return dict.fromkeys(self.to(device).parameters(), 1.0)

    def loss(self, pixels, encoded, targets):
        return dark.mse_loss(self(pixels), targets.points / 4, targets.weights, targets.unseen)


TINY = ModelSpec(name="tiny", title="Tiny net", build=lambda fields: Tiny(TinyConfig(**fields)), scratch_name="tiny")


def dotted_picture():
    """A synthetic picture with a coloured dot at each of `DOTS`."""
    picture = np.zeros((96, 96, 3), np.uint8)
    for centre, colour in zip(DOTS.values(), COLOURS, strict=True):
        cv2.circle(picture, centre, 8, colour, cv2.FILLED)
    return picture


def dotted_example():
    points = np.array([DOTS.get(name, (0, 0)) for name in FULL_SKELETON], float)
    none = FULL_SKELETON.mask(())
    return Example(dotted_picture, BOX, points, FULL_SKELETON.mask(DOTS), none, none, none, skeleton=FULL_SKELETON)


def train_and_reload(network, steps, folder):
    network = network.with_keypoints(FULL_SKELETON.names)
    samples = [Sample(dotted_example(), network.crop(BOX))]
    recipe = Recipe(samples=1, steps=steps, lr=0.005, scope=TrainableScope.HEAD, batch_size=1)
    finish(trainer.train(network, samples, recipe, CPU, folder))
    (folder / FILE_NAME).write_bytes(KeypointModel(network, "").to_bytes())
    return finish(load_model(str(folder)))


def test_a_new_architecture_needs_only_its_line_in_the_registry(tmp_path, monkeypatch):
    monkeypatch.setattr(registry, "MODELS", [*registry.MODELS, TINY])
    PIL.Image.fromarray(dotted_picture()).save(tmp_path / "a.png")
    dataset = tmp_path / "set.json"
    document = {
        "images": [{"id": 1, "file_name": "a.png"}],
        "categories": [{"id": 1, "keypoints": COCO_SKELETON.names}],
        "annotations": [{"image_id": 1, "category_id": 1, "bbox": BOX, "keypoints": [48, 12, 2] + [0] * 48}],
    }
    dataset.write_text(json.dumps(document))
    assert run_cli("train", dataset, "--model", "tiny", "--steps", 2, "--out", tmp_path / "trained") == 0
    assert read_header(tmp_path / "trained").summary == "Tiny net, 17 keypoints"
    assert run_cli("models", "add", tmp_path / "trained") == 0
    assert run_cli("predict", dataset, "--model", "trained", "--out", tmp_path / "results.json") == 0
    assert len(json.loads((tmp_path / "results.json").read_text())[0]["keypoints"]) == 3 * 17


@pytest.mark.models
def test_a_starter_learns_heels_and_a_device_tip_and_predicts_them_after_reloading(tmp_path):
    torch.manual_seed(0)
    small = {"grids": [[4, 4]], "width": 32, "depth": 1, "heads": 2, "cell_width": 16}
    model = train_and_reload(finish(registry.build("starter", small)), 100, tmp_path)
    assert model.network.skeleton == FULL_SKELETON
    (pose,) = Estimator(model, CPU).estimate([BoxedPerson(dotted_picture(), BOX)])
    assert tuple(pose) == FULL_SKELETON.names
    for name, dot in DOTS.items():
        assert pose[name].place == pytest.approx(dot, abs=4), name


def test_htpe_takes_extra_points_without_moving_cocos_17(tmp_path):
    network = finish(registry.build("RLE")).extended().eval()
    pixels = torch.randn(1, 3, 256, 192)
    with torch.no_grad():
        before = network(pixels)
        network = network.with_keypoints({"left_heel", "right_heel"})
        (tmp_path / FILE_NAME).write_bytes(KeypointModel(network, "").to_bytes())
        reloaded = finish(load_model(str(tmp_path))).network
        assert torch.allclose(reloaded(pixels)[:, :17], before[:, :17], atol=1e-5)
    assert reloaded.trained_skeleton.names == (*COCO_SKELETON, "left_heel", "right_heel")


@pytest.mark.parametrize("released", [False, True])
def test_every_keypoint_has_a_body_coordinate_of_its_own(released):
    assert len({body_coordinate(name, released=released) for name in FULL_SKELETON}) == len(FULL_SKELETON)
