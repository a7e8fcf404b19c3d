"""What gait takes from a video and its project: the capture rate, the camera's motion, and a prosthesis's points."""

import av
import cv2
import numpy as np
import pytest

from limbwise.app.jobs.gait.camera import follow_camera
from limbwise.app.jobs.inference.trajectories import read_trajectories
from limbwise.core.anatomy import Anatomy, Level
from limbwise.core.skeleton import Limb
from limbwise.core.visit_notes import VisitNotes
from limbwise.store.video_timing import read_timing
from limbwise.store.visit_notes import read_visit_notes, write_visit_notes
from limbwise.video.source import open_source
from tests.support.helpers import export_coco, finish, propose
from tests.support.synthetic_walker import propose_walk


def add_video(project, path, pictures, tags=None):
    with av.open(path, "w", options={"movflags": "use_metadata_tags"}) as container:
        container.metadata.update(tags or {})
        stream = container.add_stream("mpeg4", 30, width=320, height=180, bit_rate=4_000_000)
        for picture in pictures:
            container.mux(stream.encode(av.VideoFrame.from_ndarray(picture, format="rgb24")))
        container.mux(stream.encode())
    video = project.videos.add(finish(open_source(path)))
    return project.people.track(project.people.new_track(video.id))


@pytest.mark.parametrize(("tag", "slowdown"), [("240.000000", 8), ("30.000000", 1), ("32", 1), ("fast", 1)])
def test_a_phones_capture_rate_is_read_and_a_users_comes_first(project, tmp_path, tag, slowdown):
    pictures = [np.zeros((180, 320, 3), np.uint8)] * 4
    track = add_video(project, tmp_path / "phone.mp4", pictures, {"com.android.capture.fps": tag})
    assert read_timing(project, track.video).slowdown == pytest.approx(slowdown)
    project.curation.set_fields(track.video, {"capture rate": "120 fps"})
    assert read_timing(project, track.video).slowdown == pytest.approx(4)
    assert read_timing(project, track.video, capture_rate=60).slowdown == pytest.approx(2)


def test_trajectories_are_in_real_time(project, track):
    propose_walk(project, track)
    paths = finish(read_trajectories(project, track, range(30, 120), capture_rate=120)).paths
    assert (paths.fps, paths.start, len(paths)) == pytest.approx((120, 0.25, 90))


@pytest.mark.parametrize("pixels_a_frame", [0, 0.4, 5])
def test_the_cameras_motion_is_measured_from_the_background(project, tmp_path, pixels_a_frame):
    scene = cv2.resize(np.random.default_rng(0).integers(0, 255, (30, 80, 3), np.uint8), (480, 180))
    pictures = [
        cv2.warpAffine(scene, np.array([[1, 0, -pixels_a_frame * n], [0, 1.0, 0]]), (320, 180)) for n in range(21)
    ]
    track = add_video(project, tmp_path / "pan.mp4", pictures)
    propose(project, track, range(21))
    shifts = finish(follow_camera(project, track, list(range(21))))
    assert shifts[-1] == pytest.approx([-20 * pixels_a_frame, 0], abs=0.7)


def test_a_plain_background_gives_no_motion(project, tmp_path):
    track = add_video(project, tmp_path / "wall.mp4", [np.full((180, 320, 3), 200, np.uint8)] * 5)
    propose(project, track, range(5))
    assert finish(follow_camera(project, track, list(range(5)))) is None


@pytest.mark.parametrize(
    ("worn", "kind", "foot"),
    [
        (True, "foot", "left_device_ankle"),
        (True, "blade", "left_leg_device_tip"),
        (None, None, "left_device_ankle"),
        (False, None, None),
    ],
)
def test_a_legs_points_stand_in_for_its_prosthesis(project, track, worn, kind, foot):
    propose_walk(project, track, device_frames=range(0, 120, 20))
    project.people.set_anatomy(track, Anatomy.from_levels([(Limb.LEFT_LEG, Level.ABOVE)]), "A")
    project.prostheses.set(track, Limb.LEFT_LEG, range(120), worn=worn, kind=kind)
    read = finish(read_trajectories(project, project.people.track(track.id)))
    assert read.paths.foot_name("left") == foot
    assert read.seen_stepping == ([Limb.LEFT_LEG] if worn is None else [])
    if foot:
        assert np.isfinite(read.paths.foot("left") + read.paths.points["left_device_knee"]).all()


def test_notes_are_kept_for_the_recording_and_stay_out_of_exports(project, track):
    propose(project, track, range(2))
    notes = VisitNotes(
        date="2026-03-31", clinician="Clinician A", walking_aid="One stick", comments="Sore at the fibula"
    )
    write_visit_notes(project, track, notes)
    assert read_visit_notes(project, project.people.track(track.id)) == notes
    assert "fibula" not in str(export_coco(project, proposals=True))
