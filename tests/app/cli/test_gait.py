"""`limbwise gait`: laboratories' files as people have them, projects, and all that it writes."""

import csv
import json
import re
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from matplotlib.text import Text

from limbwise.analysis.figures.gait_report import GaitReport, render_report_pages
from limbwise.analysis.gait.angles import compute_joint_angles
from limbwise.analysis.gait.summary import format_text
from limbwise.app.jobs.gait.analyse import analyse_track
from limbwise.app.jobs.gait.report import list_visits
from limbwise.core.anatomy import Anatomy, Level
from limbwise.core.skeleton import FULL_SKELETON, Limb
from limbwise.core.trajectories import Trajectories
from limbwise.core.visit_notes import VisitNotes
from limbwise.errors import LimbwiseError
from limbwise.io.formats.marker_file import read_marker_file
from limbwise.io.formats.marker_names import marker_name
from limbwise.io.formats.opensim import format_trc
from limbwise.video.source import open_source
from tests.support.helpers import CLIPS, finish, run_cli, shared_data
from tests.support.synthetic_walker import (
    STRIDE,
    analyse_walk,
    make_walker,
    propose_walk,
    select_events,
    transform_paths,
)

WALK = make_walker(4, 100, 2.5)
CLEAN = format_trc("walk.trc", WALK)


def run_gait(capsys, *arguments):
    assert run_cli("gait", *arguments, "--json") == 0
    return json.loads(capsys.readouterr().out)


def add_other_markers():
    junk = {f"junk{number}": np.full((len(WALK), 3), number + 1.0) for number in range(40)}
    return format_trc("walk.trc", Trajectories(dict(reversed({**WALK.points, **junk}.items())), 100, 2.5))


def convert_to_millimetres(axes):
    return format_trc("walk.trc", transform_paths(WALK, lambda path: 1000 * path @ np.array(axes))).replace(
        "\tm\t", "\tmm\t"
    )


WAYS_OF_SAVING = {
    "CRLF and a mark": lambda: "\ufeff" + CLEAN.replace("\n", "\r\n"),
    "upper case": CLEAN.upper,
    "empty rows and a title": lambda: "My walk\n\n" + CLEAN.replace("\n", "\t\n\n"),
    "commas": lambda: CLEAN.replace("\t", ","),
    "semicolons and decimal commas": lambda: CLEAN.replace("\t", ";").replace(".", ","),
    "spaces": lambda: CLEAN.replace("\t", "  "),
    "z up": lambda: convert_to_millimetres([[1, 0, 0], [0, 0, 1], [0, -1, 0]]),
    "y down": lambda: convert_to_millimetres([[0, 0, 1], [0, -1, 0], [1, 0, 0]]),
    "other markers": add_other_markers,
    "a laboratory's names": lambda: (
        re.sub(r"\t([LR])Hip", r"\tP7:\1HJC", CLEAN).replace("Knee", ".KNE").replace("Ankle", "_ank")
    ),
    "rounded times": lambda: re.sub(r"(?m)^(\d+\t\d\.\d\d)\d+", r"\1", CLEAN),
    "short gaps": lambda: re.sub(r"(?m)^(\d*[1-3]7\t[^\t]+\t)([^\t]+\t){6}", r"\1\t\t\t0\t0\t0\t", CLEAN),
    "dropped rows": lambda: re.sub(r"(?m)^\d*27\t.*\n", "", CLEAN),
}


@pytest.mark.parametrize("saved", WAYS_OF_SAVING)
def test_a_trc_as_people_have_it_gives_the_clean_result(tmp_path, capsys, saved):
    (path := tmp_path / "Märsch (1).TRC").write_bytes(WAYS_OF_SAVING[saved]().encode())
    result, true = run_gait(capsys, path), analyse_walk(WALK)
    assert [(e["side"], e["kind"]) for e in result["events"]] == [(e.side, e.kind) for e in true.gait.events]
    assert [event["time"] for event in result["events"]] == pytest.approx(select_events(true), abs=0.002)
    assert (result["cadence"], result["left"]["speed"]["mean"]) == pytest.approx((120 / STRIDE, 1.1), abs=0.05)
    assert result["angles"][2]["Most, °"] == pytest.approx(true.angles["3D"]["knee", "left"].max(), abs=1)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "not a TRC file"),
        (CLEAN.replace("LHip", "Spare"), "--marker LHip=NAME"),
        (CLEAN.replace("LWrist", "left hip"), "both LHip and left hip"),
        (CLEAN.replace("\tm\t", "\tmm\t"), "Units are mm"),
        (CLEAN.replace("\tm\t", "\tcubits\t"), "cubits"),
        (CLEAN.replace("\n9\t2.580000\t", "\n9\t2.580000\tx"), "line 15"),
        (CLEAN.replace("\n9\t2.58", "\n9\t1.58"), "times do not rise"),
        (CLEAN[: CLEAN.index("\n2\t")], "fewer than two"),
    ],
    ids=lambda value: value if len(value) < 30 else "",
)
def test_a_bad_trc_is_refused_by_its_cause(tmp_path, capsys, text, cause):
    (path := tmp_path / "walk.trc").write_text(text)
    assert run_cli("gait", path, "--out", tmp_path / "report.pdf") == 1
    assert re.fullmatch(rf"limbwise: .*walk.trc: .*{cause}.*\n", capsys.readouterr().err)
    assert not (tmp_path / "report.pdf").exists()


def test_a_marker_can_be_named_or_said_to_be_missing(tmp_path, capsys):
    (path := tmp_path / "walk.trc").write_text(CLEAN.replace("LHip", "L_GT").replace("RAnkle", "Spare"))
    result = run_gait(capsys, path, "--marker", "LHip=l_gt", "--marker", "RAnkle=")
    assert {event["side"] for event in result["events"]} == {"left"}
    assert result["cadence"] == pytest.approx(120 / STRIDE, abs=0.2)  # The right thigh is seen stepping.
    result = run_gait(capsys, path, "--marker", "LHip=L_GT", "--marker", "RAnkle=Spare", "--prosthesis", "right-leg")
    assert result["symmetry"]["side"] == "right"


def test_a_flat_file_is_a_2d_recording(tmp_path, capsys):
    (path := tmp_path / "flat.trc").write_text(
        format_trc("flat.trc", transform_paths(WALK, lambda path: path * [1, 1, 0]))
    )
    (whole := tmp_path / "whole.trc").write_text(CLEAN)
    flat, true = run_gait(capsys, path), run_gait(capsys, whole)
    assert (flat["space"], flat["left"]["strides"]) == ("2D", true["left"]["strides"])
    assert flat["left"]["speed"]["mean"] == pytest.approx(true["left"]["speed"]["mean"], abs=0.01)
    assert flat["angles"][:4] == true["angles"][:4]
    assert "step_width" in true["left"].keys() - flat["left"].keys()


def test_a_slow_motion_file_is_timed_by_its_capture_rate(tmp_path, capsys):
    (path := tmp_path / "slow.trc").write_text(format_trc("slow.trc", replace(WALK, fps=25)))
    assert run_gait(capsys, path)["cadence"] is None
    assert run_gait(capsys, path, "--capture-rate", "100")["cadence"] == pytest.approx(120 / STRIDE, abs=0.2)
    assert run_cli("gait", path, "--capture-rate", "nan") == 1
    assert "is no capture rate" in capsys.readouterr().err


def test_a_leg_difference_that_steps_is_taken_to_wear_a_prosthesis(tmp_path, capsys):
    (path := tmp_path / "walk.trc").write_text(CLEAN)
    result = run_gait(capsys, path, "--limb", "right-leg=below")
    assert (result["cadence"], result["symmetry"]["side"]) == (pytest.approx(120 / STRIDE, abs=0.2), "right")


def test_a_run_has_contact_and_flight_times_and_no_double_support(capsys):
    result = run_gait(capsys, shared_data("faults") / "gait" / "run.trc")
    left = {name: figure["mean"] for name, figure in result["left"].items() if name != "strides"}
    assert (result["activity"], "double_support" in left) == ("running", False)
    assert left["contact_time"] == pytest.approx(left["stance"] / 100 * left["stride_time"], abs=0.005)
    assert left["contact_time"] + left["flight_time"] == pytest.approx(left["stride_time"] / 2, abs=0.01)


@given(st.sets(st.sampled_from(FULL_SKELETON.names)), st.sampled_from([24, 29.97, 120]), st.integers(0, 99))
def test_our_trc_round_trips(tmp_path, names, rate, seed):
    walk, random = make_walker(0.5, rate, 0), np.random.default_rng(seed)
    points = {
        name: walk.points["left_ankle"] + random.normal(0, 0.01, (len(walk), 3)) for name in sorted(names)
    } | walk.points
    points["nose"][random.integers(len(walk))] = np.nan
    (path := tmp_path / "walk.trc").write_text(format_trc(path.name, Trajectories(points, rate)))
    read = read_marker_file(path, {}).paths
    assert (read.points.keys(), read.fps) == (points.keys(), pytest.approx(rate))
    assert all(np.allclose(read.points[name], path, atol=1e-6, equal_nan=True) for name, path in points.items())


@given(
    st.lists(st.tuples(st.integers(0, 2500), st.integers(0, 9), st.text('\t\n 0.-e9,;"N#\0', max_size=6)), max_size=4)
)
def test_a_garbled_trc_is_measured_or_refused(tmp_path, edits):
    text = CLEAN[:9000]
    for start, length, new in edits:
        text = text[:start] + new + text[start + length :]
    (path := tmp_path / "walk.trc").write_text(text)
    try:
        assert "Strides" in format_text(analyse_walk(read_marker_file(path, {}).paths))
    except LimbwiseError as error:
        assert "walk.trc" in str(error)  # noqa: PT017


def test_the_report_says_what_it_must_and_fits_its_pages():
    anatomy = Anatomy.from_levels([(Limb.LEFT_LEG, Level.BELOW)])
    now, before = (
        analyse_walk(make_walker(seconds, rate), anatomy, {Limb.LEFT_LEG: True}) for seconds, rate in ((4, 15), (8, 30))
    )
    notes = VisitNotes("2026-03-31", "Clinician A", "Pin lock", "Flexed 5°", "One stick", "SORE AT THE FIBULA. " * 150)
    now = replace(now, trial=replace(now.trial, person=r"$\bad{P}$ <b>", notes=notes))
    figures = render_report_pages(GaitReport(now, before=before, visits=[before, now] * 7))
    texts = [text for figure in figures for text in figure.findobj(Text) if text.get_text() and text.get_visible()]
    words = " ".join(text.get_text() for text in texts)
    for wanted in (
        r"$\bad{P}$ <b>",
        "not a validated medical device",
        "15 frames a second",
        "whole strides",
        "Left before",
    ):
        assert wanted in words
    for wanted in ("Left leg below knee. Prosthesis: left leg", "Across visits", "Knee flexion", "Left (prosthesis)"):
        assert wanted in words
    for wanted in (
        "Recorded 2026-03-31",
        "Clinician A",
        "Pin lock",
        "Flexed 5°",
        "One stick",
        "ROM",
        "initial contact",
    ):
        assert wanted in words
    for wanted in ("under 24 frames a second", "Left out, and why", "CMU's motion capture"):
        assert wanted in words
    for figure in figures:
        left, bottom, right, top = figure.get_tightbbox().extents
        assert 0.4 < left < right < 7.87  # Inches, within the margins of A4.
        assert 0.2 < bottom < top < 11.4


@pytest.fixture
def earlier_track(project, track):
    """The same person's track in a second, earlier video. In both, a synthetic walker wears a prosthetic foot."""
    propose_walk(project, track)
    project.people.set_anatomy(track, Anatomy.from_levels([(Limb.LEFT_LEG, Level.BELOW)]), "A")
    project.prostheses.set(track, Limb.LEFT_LEG, range(120), worn=True, kind="foot")
    person = project.people.track(track.id).person
    video = project.videos.add(finish(open_source(next(CLIPS.glob("*.webm")))))
    earlier = project.people.track(project.people.new_track(video.id, person.id))
    propose_walk(project, earlier, limp=0.1)
    project.curation.set_fields(track.video, {"date": "2026-03-01"})
    project.curation.set_fields(video.id, {"date": "2025/11/30"})
    return earlier


def read_csv(path):
    return list(csv.DictReader(path.read_text().splitlines()))


def test_visits_are_listed_by_date(project, track, earlier_track):
    later_track = project.people.track(track.id)
    assert list_visits(project, later_track) == [earlier_track, later_track]


def test_a_project_with_two_tracks_needs_one_to_be_chosen(project, earlier_track, capsys):
    assert run_cli("gait", project.folder) == 1
    assert "choose with --person and --video" in capsys.readouterr().err


@pytest.mark.models
def test_a_project_gives_a_report_and_its_measures(project, earlier_track, tmp_path, capsys):
    before = project.videos.get(earlier_track.video).name
    options = ["--video", "h264_bframes.mp4", "--before", before, "--height", "180cm", "--show-faces"]
    outputs = ["--out", tmp_path / "walk.pdf", "--measures", tmp_path / "measures.csv"]
    result = run_gait(capsys, project.folder, *options, *outputs)
    assert result["space"] == "2D"
    assert result["symmetry"]["side"] == "left"
    assert result["cadence"] == pytest.approx(120 / STRIDE, rel=0.04)
    assert result["left"]["speed"]["mean"] == pytest.approx(1.1, rel=0.04)
    assert (tmp_path / "walk.pdf").read_bytes().count(b"/Type /Page ") in (2, 3)
    assert {"cadence", "speed"} < {row["measure"] for row in read_csv(tmp_path / "measures.csv") if row["mean"]}


@pytest.mark.models
def test_a_project_gives_its_angles_for_opensim_and_as_csv(project, earlier_track, tmp_path, capsys):
    outputs = ["--out", tmp_path / "walk.mot", "--out", tmp_path / "walk.csv"]
    result = run_gait(capsys, project.folder, "--video", "h264_bframes.mp4", *outputs)

    lines = (tmp_path / "walk.mot").read_text().splitlines()
    columns = lines[6].split("\t")
    assert lines[1:6] == ["version=2", "nRows=120", f"nColumns={len(columns)}", "inDegrees=yes", "endheader"]
    written = np.loadtxt(lines[7:])[:, columns.index("knee_angle_l")]
    true = compute_joint_angles(make_walker(4, start=0))["knee", "left"]
    assert abs(written - true).mean() < 4

    rows = read_csv(tmp_path / "walk.csv")
    assert [float(row["left_knee_2d"]) for row in rows] == pytest.approx(written, abs=0.01)
    assert sum(bool(row["event"]) for row in rows) == len(result["events"])


@pytest.mark.models
def test_a_projects_markers_give_the_same_events_again(project, earlier_track, tmp_path, capsys):
    options = ["--video", "h264_bframes.mp4", "--height", "180cm", "--out", tmp_path / "walk.trc"]
    result = run_gait(capsys, project.folder, *options)
    markers = (tmp_path / "walk.trc").read_text().splitlines()[3].split()
    assert marker_name("left_device_ankle") in markers
    assert "LAnkle" not in markers
    again = run_gait(capsys, tmp_path / "walk.trc")
    times = [event["time"] for event in result["events"]]
    assert [event["time"] for event in again["events"]] == pytest.approx(times, abs=0.02)


@pytest.mark.models
def test_a_limb_end_holds_the_slot_while_no_prosthesis_is_worn(project, track):
    propose_walk(project, track)
    project.people.set_anatomy(track, Anatomy.from_levels([(Limb.LEFT_LEG, Level.BELOW)]), "A")
    project.prostheses.set(track, Limb.LEFT_LEG, range(60), worn=True)
    project.prostheses.set(track, Limb.LEFT_LEG, range(60, 120), worn=False)
    study = finish(analyse_track(project, project.people.track(track.id)))
    has = {
        name: np.flatnonzero(np.isfinite(path[:, 0])).tolist()
        for name, path in study.trial.display_paths.points.items()
    }
    assert "left_ankle" not in has
    assert (has["left_device_ankle"], has["below_left_knee_end"]) == (list(range(60)), list(range(60, 120)))
    assert max(select_events(study, ["left"])) < 2
    assert any("only part" in warning for warning in study.warnings)
