"""Laboratories' marker sets, in .trc and .c3d files, and the markers that we write for OpenSim."""

import io
import warnings

import c3d
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from limbwise.analysis.gait.opensim_files import format_markers_trc
from limbwise.app.jobs.gait.marker_file import analyse_marker_file
from limbwise.core.skeleton import Limb
from limbwise.core.trajectories import SIDES, Trajectories
from limbwise.errors import LimbwiseError
from limbwise.io.formats.marker_file import read_marker_file
from limbwise.io.formats.marker_names import match_marker_role
from limbwise.io.formats.opensim import format_trc
from tests.support.helpers import shared_data
from tests.support.synthetic_walker import STRIDE, analyse_walk, make_walker, replace_points

WALK = make_walker(3, 50, 0)
MARKER_SETS = {
    "Plug-in Gait": "P7:#ASI P7:#PSI P7:#KNE - P7:#ANK - P7:#HEE P7:#TOE",
    "Helen Hayes": "#.ASIS - #.Knee #.Knee.Medial #.Ankle #.Ankle.Medial #.Heel #.Toe",
    "Helen Hayes, walking": "#.ASIS - #.Knee - #.Ankle - #.Heel #.Toe",
    "CAST": "#_IAS #_IPS #_FLE #_FME #_FAL #_TAM #_FCC #_FM2",
    "IOR": "#ASIS #PSIS #LE #ME #LM #MM #CA #SM",
    "Rajagopal": "#ASI #PSI #LFC #MFC #LMAL #MMAL #CAL #TOE",
    "Gait2392": "#.ASIS - #.Knee.Lat #.Knee.Med #.Ankle.Lat #.Ankle.Med #.Heel #.Toe.Tip",
    "OpenCap": "#.ASIS_study #.PSIS_study #_knee_study #_mknee_study #_ankle_study #_mankle_study #_calc_study #_toe",
    "clusters": "#.ASIS #.PSIS - - - - #.Heel.Bottom #.MT1",
}
"""The ASIS, PSIS, outer and inner knee, outer and inner ankle, heel and toe. # is the side, and - is no marker."""


def place_markers(marker_set):
    """The pelvis is 250.6 mm wide and 170 mm deep, which puts the hips 180 mm apart, 50.7 behind and 86.1 below."""
    front = WALK.midpoint("hip") + np.array([0.0507, 0.0861, 0])
    markers = {}
    for side, outwards in zip(SIDES, np.array([[0, 0, -1], [0, 0, 1]]), strict=True):
        knee, ankle = WALK.points[f"{side}_knee"], WALK.points[f"{side}_ankle"]
        places = [front + 0.1253 * outwards, front - [0.17, 0, 0] + 0.045 * outwards]
        places += [knee + 0.06 * outwards, knee - 0.06 * outwards, ankle + 0.042 * outwards, ankle - 0.042 * outwards]
        places += [ankle - [0.06, 0.06, 0], ankle + np.array([0.15, -0.06, 0])]
        names = MARKER_SETS[marker_set].replace("#", side[0].upper()).split()
        markers |= {name: place for name, place in zip(names, places, strict=True) if name != "-"}
    if MARKER_SETS[marker_set].split()[1] == "-":
        markers["V.Sacral"] = front - [0.17, 0, 0]
    return markers


def write_trc(folder, markers):
    path = folder / "trial.trc"
    path.write_text(format_trc(path.name, Trajectories({"nose": WALK.points["nose"]}, WALK.fps), markers))
    return path


def encode_c3d(markers):
    """In millimetres with z up. A lost marker keeps a position, as it may in a real file."""
    xyz = 1000 * np.roll(np.stack(list(markers.values()), 1), 1, axis=2)
    points = np.zeros((*xyz.shape[:2], 5), np.float32)
    points[..., :3] = np.nan_to_num(xyz, nan=7)
    points[..., 3] = np.where(np.isnan(xyz[..., 0]), -1, 0)
    file = io.BytesIO()
    with warnings.catch_warnings(action="ignore"):
        writer = c3d.Writer(point_rate=WALK.fps)
        writer.set_point_labels(list(markers))
        writer.add_frames([(frame, np.zeros((0, 0))) for frame in points])
        writer.write(file)
    return file.getvalue()


def assert_legs_are_the_walkers(paths, joints=("hip", "knee", "ankle"), scale=(1, 1, 1)):
    for name in (f"{side}_{joint}" for side in SIDES for joint in joints):
        assert paths.points[name] == pytest.approx(WALK.points[name] * scale, abs=0.006), name


@pytest.mark.parametrize("marker_set", [name for name in MARKER_SETS if name != "clusters"])
def test_each_marker_set_gives_the_joint_centres(tmp_path, marker_set):
    recording = read_marker_file(write_trc(tmp_path, place_markers(marker_set)), {})
    assert_legs_are_the_walkers(recording.paths)
    assert {"left_heel", "right_toe"} < recording.paths.points.keys()
    assert "Harrington" in recording.remarks[0]


def test_left_handed_axes_keep_the_hips_below_the_pelvis(tmp_path):
    mirrored = {name: path * [1, 1, -1] for name, path in place_markers("CAST").items()}
    assert_legs_are_the_walkers(read_marker_file(write_trc(tmp_path, mirrored), {}).paths, scale=(1, 1, -1))


def test_markers_that_are_hidden_or_taken_off_are_done_without(tmp_path):
    markers = place_markers("CAST")
    markers["L_IAS"][20:90] = markers["L_FME"][:] = markers["R_TAM"][10:] = np.nan
    assert_legs_are_the_walkers(read_marker_file(write_trc(tmp_path, markers), {}).paths)


def test_a_hip_on_the_skin_gives_way_to_the_pelvis(tmp_path):
    markers = place_markers("Rajagopal")
    trochanters = {"LHip": WALK.points["left_hip"] - [0, 0, 0.09], "RHip": WALK.points["right_hip"] + [0, 0, 0.09]}
    assert_legs_are_the_walkers(read_marker_file(write_trc(tmp_path, markers | trochanters), {}).paths)
    named = {"left_hip": "LASI", "right_hip": "RASI"}
    assert_legs_are_the_walkers(read_marker_file(write_trc(tmp_path, markers), named).paths)


def test_opencaps_anatomical_markers_come_before_its_keypoints(tmp_path):
    keypoints = {f"{side[0].upper()}{joint}": WALK.points["nose"] for side in SIDES for joint in ("Knee", "Ankle")}
    path = write_trc(tmp_path, keypoints | place_markers("OpenCap"))
    assert_legs_are_the_walkers(read_marker_file(path, {}).paths)


def test_the_pelvis_markers_can_be_named(tmp_path):
    markers = place_markers("Gait2392")
    markers["Back"] = markers.pop("V.Sacral")
    path = write_trc(tmp_path, markers)
    with pytest.raises(LimbwiseError, match="name the pelvis's markers"):
        read_marker_file(path, {})
    assert_legs_are_the_walkers(read_marker_file(path, {match_marker_role("Sacrum"): "back"}).paths)


def test_clusters_alone_give_events_and_are_no_limb_difference(tmp_path):
    analysis = analyse_marker_file(write_trc(tmp_path, place_markers("clusters")), {}, None, [])
    assert {"left_ankle", "right_ankle"} < analysis.trial.anatomy.present
    assert analysis.gait.cadence == pytest.approx(120 / STRIDE, abs=1)
    assert ("knee", "left") not in analysis.angles["3D"]


def test_a_real_c3d_is_read_at_its_own_times_and_past_255_markers():
    path = shared_data("laboratory") / "walk.c3d"
    last = read_marker_file(path, {"nose": "RHipMoment"}).paths
    assert "nose" in last.points
    assert (last.start, last.fps, len(last)) == pytest.approx((1.23, 100, 255))
    with np.load(shared_data("gait") / "a01_1.npz") as theirs:
        knee_height = theirs["joints"][:, theirs["names"].tolist().index("left_knee"), 1]
    assert last.points["left_knee"][:, 1].max() == pytest.approx(knee_height.max(), abs=1e-4)


def test_a_c3d_is_known_by_its_contents_and_keeps_its_gaps(tmp_path):
    markers = place_markers("Plug-in Gait")
    markers["P7:LTOE"][5:25] = np.nan
    (path := tmp_path / "trial").write_bytes(encode_c3d(markers))
    paths = read_marker_file(path, {}).paths
    assert_legs_are_the_walkers(paths)
    assert np.flatnonzero(np.isnan(paths.points["left_toe"][:, 0])).tolist() == list(range(5, 25))


C3D = encode_c3d(place_markers("Plug-in Gait"))


@pytest.mark.parametrize(("length", "cause"), [(0, "damaged"), (600, "damaged"), (len(C3D) // 2, "cut short")])
def test_a_broken_c3d_is_refused_by_its_cause(tmp_path, length, cause):
    (path := tmp_path / "trial.C3D").write_bytes(C3D[:length])
    with pytest.raises(LimbwiseError, match=f"trial.C3D: .*{cause}"):
        read_marker_file(path, {})


@given(st.dictionaries(st.one_of(st.integers(0, 24), st.integers(512, 1500)), st.integers(0, 255), max_size=3))
def test_a_garbled_c3d_is_read_or_refused(tmp_path, edits):
    data = bytearray(C3D)
    for position, byte in edits.items():
        data[position] = byte
    (path := tmp_path / "trial.c3d").write_bytes(data)
    try:
        assert len(read_marker_file(path, {}).paths) > 1
    except LimbwiseError as error:
        assert "trial.c3d" in str(error)  # noqa: PT017


def test_our_trc_has_the_rajagopal_models_names_too_and_reads_back_as_it_was(tmp_path):
    ankle = WALK.points["left_ankle"]
    walk = replace_points(WALK, "left_ankle", left_device_ankle=ankle, left_toe=ankle + np.array([0.15, -0.06, 0]))
    (path := tmp_path / "walk.trc").write_text(format_markers_trc(analyse_walk(walk, worn={Limb.LEFT_LEG: True}), "w"))
    names = path.read_text().splitlines()[3].split()
    assert {"LHip", "LHJC", "RKJC", "LAJC", "LDeviceAnkle", "LToe", "LTOE", "RASI", "LPSI", "RSJC"} < set(names)
    paths = read_marker_file(path, {}).paths
    assert paths.points.keys() == walk.points.keys()
    assert paths.points["left_hip"] == pytest.approx(WALK.points["left_hip"], abs=0.001)
