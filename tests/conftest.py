"""Fixtures and settings that all the tests share."""

import gc
import os
import threading

import pytest
from hypothesis import HealthCheck, settings

from limbwise import user as account
from limbwise.app.jobs.library.sample_clip import open_sample
from limbwise.app.window.state.inference import Inference
from limbwise.app.window.widgets import theme
from limbwise.store.project import Project
from limbwise.video.source import open_source
from tests.support.helpers import CLIP, finish, propose
from tests.support.window_user import User

os.environ["QT_QPA_PLATFORM"] = "offscreen"
settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, max_examples=40, suppress_health_check=list(HealthCheck)
)
settings.register_profile("long", settings.get_profile("seeded"), max_examples=1000)
settings.load_profile(os.environ.get("EXAMPLES", "seeded"))


def pytest_collection_finish():
    """Spare every later garbage collection the million objects of torch and the other imports."""
    gc.freeze()


@pytest.fixture(autouse=True)
def own_data_folder(tmp_path_factory, monkeypatch):
    """Keep the tests out of the developer's own projects and settings."""
    folder = tmp_path_factory.mktemp("home") / "user data"
    monkeypatch.setattr(account, "data_folder", lambda: folder)


@pytest.fixture(scope="session")
def sample():
    return finish(open_sample())


@pytest.fixture(scope="session")
def toolbox():
    """The models that the commands use too, so that each is loaded once."""
    from limbwise.app.jobs.inference.model_cache import shared_model_cache

    return shared_model_cache()


@pytest.fixture
def project(tmp_path):
    with Project(tmp_path / "project", writable=True) as project:
        yield project


@pytest.fixture
def track(project):
    """An empty track in a 320 x 180 clip of 120 frames."""
    video = project.videos.add(finish(open_source(CLIP)))
    return project.people.track(project.people.new_track(video.id))


@pytest.fixture(scope="session")
def themed(qapp):
    """Once only, since it restyles every window that has been made."""
    theme.apply(qapp)


@pytest.fixture
def user(qtbot, themed, request, monkeypatch):
    """The window loads the models ahead of need only in a test that is marked `models`, and has no `editor`."""
    if "editor" in request.fixturenames or not request.node.get_closest_marker("models"):
        monkeypatch.setattr(Inference, "warm_up", lambda self: None)
    user = User(qtbot)
    yield user
    user.window.close()
    assert not [thread for thread in threading.enumerate() if thread.name == "frames"]


@pytest.fixture
def editor(user, project, track):
    """The window on a project with made-up proposals, which the editing tests need no model for."""
    propose(project, track, range(120))
    project.close()
    user.drop(project.folder)
    user.wait_for_frame()
    return user
