"""Keypoint models with random weights, for tests that need an architecture and not its accuracy."""

import torch

from limbwise.core.model_header import FILE_NAME
from limbwise.models.keypoints import registry
from limbwise.models.keypoints.weights import KeypointModel
from tests.support.helpers import finish


def save_untrained_model(folder, architecture, options=None):
    torch.manual_seed(0)
    network = finish(registry.build(architecture, options or {}))
    folder.mkdir()
    (folder / FILE_NAME).write_bytes(KeypointModel(network, "").to_bytes())
    return folder
