"""Fixtures for the tests of attention."""

import pytest

from tests.support.helpers import read_frames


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
    from tests.support.untrained_models import save_untrained_model

    def save(name, architecture, options=None):
        return save_untrained_model(tmp_path / name, architecture, options)

    return save
