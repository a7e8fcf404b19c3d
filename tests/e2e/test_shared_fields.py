"""People's fields stay in the project, unless the user has chosen them to leave."""

import json

import pytest
from matplotlib.text import Text
from PySide6.QtCore import Qt

from limbwise.analysis.figures.gait_report import GaitReport, render_report_pages
from limbwise.app.jobs.gait.analyse import analyse_track
from limbwise.store.project import Project
from tests.support.helpers import finish, label_two_people, run_cli
from tests.support.synthetic_walker import propose_walk

PRIVATE = {"name": "Quilla Zed", "date of birth": "1961-07-23", "hospital number": "HX90417"}
FORMATS = ("coco", "inclusivevidpose", "mmpose", "yolo", "posetrack", "labelme", "csv")


@pytest.fixture
def study(project, track):
    track, _ = label_two_people(project, track)
    project.people.set_fields(track, PRIVATE | {"gender": "female"})
    project.close()
    return project.folder


def exported_fields(study, tmp_path):
    assert run_cli("export", study, tmp_path / "labels.json") == 0
    return json.loads((tmp_path / "labels.json").read_bytes())["people"][0]["fields"]


def test_no_field_is_in_any_export_release_or_figure(study, tmp_path):
    (out := tmp_path / "out").mkdir()
    for kind in FORMATS:
        assert run_cli("export", study, out / kind, "--format", kind, "--every", 4) == 0
    assert run_cli("stats", study, "--out", out / "stats.csv", "--plot", out / "stats.svg") == 0
    assert run_cli("release", study, "v1") == 0
    files = [path for folder in (out, study / "releases") for path in folder.rglob("*") if path.is_file()]
    written = b"".join(path.read_bytes() for path in files)
    assert b"Person 1" in written
    assert [value for value in PRIVATE.values() if value.encode() in written] == []
    assert "Female" in (study / "releases/v1/DATASHEET.md").read_text("utf-8")


def test_only_the_chosen_fields_are_exported(study, tmp_path, capfd):
    assert exported_fields(study, tmp_path) == {}
    assert run_cli("fields", study, "--share", "Gender", "--share", "name") == 0
    assert exported_fields(study, tmp_path) == {"gender": "female", "name": "Quilla Zed"}
    capfd.readouterr()
    assert run_cli("fields", study, "--keep", "name") == 0
    assert {"gender\tshared", "name\tkept in the project"} <= set(capfd.readouterr().out.splitlines())
    assert exported_fields(study, tmp_path) == {"gender": "female"}


def test_a_field_that_nobody_has_is_refused_and_nothing_is_shared(study, capfd):
    assert run_cli("fields", study, "--share", "gender", "--share", "age") == 1
    assert "nobody has a field 'age'" in capfd.readouterr().err
    with Project(study) as project:
        assert not project.sharing.shared_names()


def test_the_window_chooses_fields_and_can_choose_none(user, study):
    user.drop(study)
    user.app.workers.models.stop()
    user.wait_for_frame()
    for state, shared in ((Qt.CheckState.Checked, {"gender"}), (Qt.CheckState.Unchecked, set())):
        user.app.actions["shared_fields"].trigger()
        assert user.dialog().items["gender"].checkState() != state
        user.dialog().items["gender"].setCheckState(state)
        user.dialog().accept()
        assert user.app.state.project.sharing.shared_names() == shared


@pytest.mark.models
def test_a_gait_report_states_the_height_only_if_it_is_shared(project, track):
    propose_walk(project, track)
    project.set_setting("cuts in 1", [])
    project.people.set_fields(track, PRIVATE | {"height": "1.83 m"})
    for shared in ([], ["height"]):
        project.sharing.set_shared_names(shared)
        first, *_ = render_report_pages(GaitReport(finish(analyse_track(project, track)), [], None, []))
        words = " ".join(text.get_text() for text in first.findobj(Text))
        assert ("1.83" in words) == bool(shared)
        assert not any(value in words for value in PRIVATE.values())
