"""The window's state without its widgets: the project, the selection, and keeping one job in flight."""

import pytest

from limbwise.app.jobs.correction.requests import QualityCheckRequest
from limbwise.app.window.state.latest_request import LatestRequest
from limbwise.app.window.state.messages import Messages
from limbwise.app.window.state.player import Player
from limbwise.app.window.state.project_state import ProjectState, one_frame
from limbwise.app.window.state.selection import Selection
from limbwise.app.window.state.worker_client import JobHandle, WorkerClient
from limbwise.core.anatomy import Anatomy, Level
from limbwise.core.skeleton import Limb
from limbwise.errors import LimbwiseError
from tests.support.helpers import propose
from tests.support.window_user import MODEL_TIMEOUT_MS


@pytest.fixture
def messages(qapp):
    return Messages()


@pytest.fixture
def player(qapp):
    return Player()


@pytest.fixture
def state(player, messages, project):
    """It asks for the project so that it is torn down first, while the project is still open."""
    state = ProjectState(player, messages)
    yield state
    state.use_project(None)


@pytest.fixture
def selection(state, player, project, track):
    """The selection in an open project, whose one person is proposed in the first ten frames."""
    selection = Selection(state, player)
    propose(project, track, range(10))
    state.use_project(project)
    return selection


def test_an_edit_refreshes_the_selected_pose(state, selection, track, qtbot):
    with qtbot.waitSignal(selection.changed, timeout=0), state.edit(one_frame(0)) as project:
        project.labelling("A").place_point(track, 0, "nose", (5, 6))
    assert selection.pose.placed["nose"] == (5, 6)


def test_a_step_made_outside_an_edit_refreshes_the_selected_pose_too(selection, project, track, qtbot):
    project.labelling("A").place_point(track, 0, "nose", (5, 6))
    qtbot.waitUntil(lambda: selection.pose.placed["nose"] == (5, 6))


def test_a_video_removed_outside_an_edit_is_closed(state, selection, project, track, qtbot):
    with qtbot.waitSignal(state.video_changed):
        project.videos.remove(track.video)
    assert state.video is None


def test_an_edit_of_one_frame_reads_only_that_frame_again(state, selection, track, qapp):
    changed = []
    state.frames_changed.connect(changed.append)
    with state.edit(one_frame(3)) as project:
        project.labelling("A").place_point(track, 3, "nose", (5, 6))
    qapp.processEvents()
    assert changed == [range(3, 4)]


def test_a_refused_edit_is_shown_to_the_user(state, selection, messages, qtbot):
    with qtbot.waitSignal(messages.posted, timeout=0) as posted, state.edit():
        raise LimbwiseError("The disk is full.")
    assert posted.args == ["The disk is full.", True]


def test_a_point_that_the_person_no_longer_has_is_deselected(state, selection, track):
    selection.select(track.id, "left_ankle", placing=True)
    with state.edit() as project:
        project.people.set_anatomy(track, Anatomy.from_levels([(Limb.LEFT_LEG, Level.BELOW)]), "A")
    assert selection.point is None
    assert not selection.is_placing


def test_a_range_is_open_ended_until_both_ends_are_set(selection, player):
    player.go(30)
    selection.start_span_here()
    assert selection.span == range(30, 120)
    player.go(40)
    selection.end_span_here()
    assert selection.span == range(30, 41)
    player.go(10)
    selection.end_span_here()
    assert selection.span == range(11)


class Follower:
    """Asks a real worker for a job, as a view would, and notes which wish each answer was for."""

    def __init__(self, worker, project, track):
        self.wish = None
        self.answered = []
        self._request = QualityCheckRequest(project.folder, track.video, range(10))
        self.latest = LatestRequest(worker, self._make_job)

    def ask(self, wish):
        self.wish = wish
        self.latest.request()

    def _make_job(self):
        wish = self.wish
        return JobHandle("Checking", self._request, on_done=lambda _: self.answered.append(wish))


@pytest.fixture
def follower(qapp, project, track):
    worker = WorkerClient()
    yield Follower(worker, project, track)
    worker.stop()


def test_requests_made_while_a_job_runs_are_served_by_one_job_for_the_latest(follower, qtbot):
    for wish in ("first", "second", "third"):
        follower.ask(wish)
    qtbot.waitUntil(lambda: not follower.latest.is_busy, timeout=MODEL_TIMEOUT_MS)
    assert follower.answered == ["first", "third"]


def test_cancelling_drops_the_running_job_and_the_waiting_request(follower, qtbot):
    follower.ask("first")
    follower.ask("second")
    follower.latest.cancel()
    assert not follower.latest.is_busy
    follower.ask("third")
    qtbot.waitUntil(lambda: not follower.latest.is_busy, timeout=MODEL_TIMEOUT_MS)
    assert follower.answered == ["third"]
