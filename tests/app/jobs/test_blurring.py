"""Blurring hides everyone: tracked, never tracked, or erased."""

import av
import numpy as np
import PIL.Image
import pytest

from limbwise.analysis.attention.figure_data import read_figure_data
from limbwise.app.jobs.gait.analyse import analyse_track
from limbwise.app.jobs.gait.stills import extract_key_frames
from limbwise.app.jobs.inference import subjects
from limbwise.app.jobs.inference.face_blurrer import FaceBlurrer
from limbwise.app.jobs.inference.model_cache import shared_model_cache
from limbwise.core.labels import PointProposal
from limbwise.core.mask import Mask
from limbwise.io.exporting import faces
from limbwise.video.source import open_source
from tests.support.helpers import CLIP, finish, propose, read_frames, rectangle_mask, run_cli, save_folder
from tests.support.synthetic_walker import propose_walk

NOISE = np.random.default_rng(0).integers(0, 255, (180, 320, 3), np.uint8)
SCENE = (820, 480, 1140, 960)
"""The part of the sample clip's frame 107 round the walker."""
WALKERS_FACE = np.s_[48:88, 112:146]


def is_hidden(picture, x, y):
    return picture[y - 3 : y + 3, x - 3 : x + 3].std() < 20


def known_faces_hidden(project, frame):
    regions = [region for pose in project.poses.in_frame(1, frame) for region in faces.find_face_regions(pose)]
    return faces.hide_regions(NOISE, regions)


def test_a_pose_has_its_head_hidden_and_nothing_else(project, track):
    propose(project, track, [0])
    picture = known_faces_hidden(project, 0)
    assert [is_hidden(picture, *place) for place in ((60, 25), (60, 140), (200, 25))] == [True, False, False]


def test_someone_known_only_by_a_box_is_hidden_whole(project, track):
    project.labelling("A").set_box(track, 1, (40, 10, 90, 150))
    picture = known_faces_hidden(project, 1)
    assert [is_hidden(picture, *place) for place in ((60, 25), (60, 140), (200, 25))] == [True, True, False]


@pytest.mark.parametrize(("score", "is_top_hidden"), [(0.1, True), (0.45, True), (0.9, False)])
def test_the_top_of_a_detection_is_hidden_unless_its_face_is_placed_with_confidence(score, is_top_hidden):
    points = {name: PointProposal((100, 120), score, 1, "made-up") for name in ("nose", "left_eye", "right_eye")}
    hidden = faces.find_hidden_pixels(faces.find_detected_face_regions((80, 10, 120, 170), points), NOISE.shape)
    assert (hidden[20, 100], hidden[120, 100]) == (is_top_hidden, score > 0.3)


def test_a_cut_out_keeps_the_person_and_none_of_a_neighbour(project, track):
    propose(project, track, [0])
    pose = project.poses.for_track(track, 0)
    left, top, right, bottom = pose.mask.box
    neighbour = rectangle_mask(right, top, right + 40, bottom)
    picture = faces.cut_out_person(NOISE, pose, pose.mask, [neighbour])
    assert np.array_equal(picture[top:bottom, left:right], NOISE[top:bottom, left:right])
    assert len(np.unique(picture[top:bottom, right:])) == 1


def test_a_face_missed_in_one_frame_stays_hidden_for_a_moment(monkeypatch):
    source, blurrer = finish(open_source(CLIP)), FaceBlurrer(None, None)
    found = iter([[faces.FaceRegion((40, 5, 80, 45))], [], [], []])
    monkeypatch.setattr(blurrer, "find_regions", lambda *_: next(found))
    hidden = [is_hidden(blurrer.blur(NOISE, [], source, frame), 60, 25) for frame in range(4)]
    assert hidden == [True, True, True, False]


def test_the_gait_report_shows_the_subject_alone(project, track):
    propose_walk(project, track)
    analysis = finish(analyse_track(project, track))
    plates = finish(extract_key_frames(project, track, analysis, shared_model_cache(), blur_faces=False))
    assert plates
    for plate in plates:
        left, top, right, bottom = Mask.from_bitmap(plate.parts > 0).box
        assert len(np.unique(plate.picture[: top - 3])) == 1
        assert plate.picture[top:bottom, left:right].std() > 10


@pytest.fixture
def bystander(project, sample, tmp_path):
    """One real picture of a walker who is not tracked, in a project that has labelled something beside her."""
    (frame,) = read_frames(sample, [107])
    picture = frame[SCENE[1] : SCENE[3], SCENE[0] : SCENE[2]]
    video = project.videos.add(finish(open_source(save_folder(tmp_path / "video", [picture]))))
    track = project.people.track(project.people.new_track(video.id))
    project.labelling("A").set_box(track, 0, (5, 400, 40, 470))
    project.labelling("A").place_point(track, 0, "left_knee", (20, 450))
    return picture


def assert_head_hidden_and_legs_shown(picture, original):
    def detail(image, window):
        return np.abs(np.diff(image[window].astype(float), axis=1)).max()

    legs = np.s_[330:440, 90:230]
    assert detail(picture, WALKERS_FACE) < detail(original, WALKERS_FACE) / 3
    assert detail(picture, legs) > detail(original, legs) / 2


@pytest.mark.models
@pytest.mark.parametrize("way", ["export", "release", "film"])
def test_a_bystander_is_blurred_in_what_leaves(project, bystander, tmp_path, way):
    if way == "film":
        assert run_cli("export", project.folder, tmp_path / "out.mp4", "--format", "mp4", "--blur-faces") == 0
        with av.open(tmp_path / "out.mp4") as film:
            picture = next(film.decode(video=0)).to_ndarray(format="rgb24")
    else:
        name, folder = (tmp_path / "out",) * 2 if way == "export" else ("v1", project.folder / "releases" / "v1")
        assert run_cli(way, project.folder, name, "--images", "--blur-faces") == 0
        picture = np.array(PIL.Image.open(next((folder / "images").rglob("*.*"))))
    assert_head_hidden_and_legs_shown(picture, bystander)


@pytest.mark.models
def test_erasing_someone_does_not_uncover_their_face(project, bystander, tmp_path):
    walker = project.people.track(project.people.new_track(1))
    project.labelling("A").set_box(walker, 0, (88, 40, 226, 454))
    project.close()
    assert run_cli("erase", project.folder, walker.name, "--yes") == 0
    assert run_cli("frames", tmp_path / "video", "--out", tmp_path / "out", "--blur-faces", project.folder) == 0
    assert_head_hidden_and_legs_shown(np.array(PIL.Image.open(tmp_path / "out" / "000000.png")), bystander)


@pytest.mark.models
def test_someone_known_only_by_a_box_is_outlined_for_the_gait_report(project, bystander):
    track = project.people.tracks(1)[0]
    project.labelling("A").set_box(track, 0, (88, 30, 226, 454))
    project.labelling("A").place_point(track, 0, "left_knee", (110, 345))
    subject = subjects.subject_from_project(project, track.id, 0, bystander)
    shown = finish(subjects.isolate_subject(subject, [], shared_model_cache())).shown
    assert np.array_equal(shown[WALKERS_FACE][10:25, 15:], bystander[WALKERS_FACE][10:25, 15:])
    assert len(np.unique(shown[:, :60])) == len(np.unique(shown[:, 250:])) == 1


@pytest.mark.models
def test_a_bystander_is_blurred_in_a_figure(project, bystander, tmp_path):
    track = project.people.tracks(1)[0]
    project.labelling("A").set_box(track, 0, (0, 0, 320, 480))
    for name, place in (("nose", (20, 420)), ("left_eye", (24, 416))):
        project.labelling("A").place_point(track, 0, name, place)
    options = "--figure", "plate", "--blur-faces", "--out", tmp_path / "a.png", "--arrays", tmp_path / "a.npz"
    assert run_cli("attention", project.folder, *options) == 0
    assert_head_hidden_and_legs_shown(read_figure_data(tmp_path / "a.npz").plates[0].picture, bystander)
