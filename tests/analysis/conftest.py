"""Fixtures for the tests of attention."""

import pytest

from tests.support.helpers import finish, read_frames


@pytest.fixture(scope="module")
def picture(sample):
    """The frame of the sample clip in which `WALKER` is a person's box."""
    return read_frames(sample, [107])[0]


@pytest.fixture(scope="package")
def starter():
    from limbwise import attention  # Only the tests that need torch wait for it.

    return attention.Model()


@pytest.fixture
def save_untrained(tmp_path):
    """Return a function that saves a model with random weights under a name, and returns its folder."""
    import torch

    from limbwise.models.keypoints import registry
    from limbwise.models.keypoints.weights import KeypointModel

    def save(name, architecture, options=None):
        torch.manual_seed(0)
        network = finish(registry.build(architecture, options or {}))
        folder = tmp_path / name
        folder.mkdir()
        (folder / "model.safetensors").write_bytes(KeypointModel(network, "").to_bytes())
        return folder

    return save
