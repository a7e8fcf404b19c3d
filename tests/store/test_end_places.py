"""One correction sets where a residual limb ends, in all of the person's videos. The proposals are made up."""

from dataclasses import replace

import pytest

from limbwise.core.anatomy import Anatomy, Level
from limbwise.core.skeleton import Limb
from limbwise.video.source import open_source
from tests.support.helpers import CLIPS, finish
from tests.support.wearers import make_wearer, propose_poses

END = "below_left_knee_end"


def make_shank(length, end_fraction):
    wearer = make_wearer(kind="foot")
    places = {"left_knee": 60, END: 60 + end_fraction * length, "left_device_ankle": 60 + length}
    moved = {name: replace(wearer.points[name], place=(60.0, y)) for name, y in places.items()}
    return replace(wearer, points=wearer.points | moved)


@pytest.fixture
def tracks(project, track):
    """One wearer in two videos, and someone else in the second."""
    project.people.set_anatomy(track, Anatomy.from_levels([(Limb.LEFT_LEG, Level.BELOW)]), "A")
    first = propose_poses(project, track, [make_shank(80, 0.2), make_shank(40, 0.7)])
    video = project.videos.add(finish(open_source(CLIPS / "h264.mkv")))
    again, stranger = (project.people.new_track(video.id, person) for person in (first.person.id, None))
    return first, *(
        propose_poses(project, project.people.track(one), [make_shank(60, 0.9)]) for one in (again, stranger)
    )


def read_heights(project, tracks):
    first, again, stranger = tracks
    poses = (first, 1), (again, 0), (stranger, 0)
    return [project.poses.for_track(track, frame).placed[END][1] for track, frame in poses]


def test_a_corrected_end_keeps_its_share_of_the_segment_in_every_video_of_that_person(project, tracks):
    assert read_heights(project, tracks) == [88, 114, 114]
    project.labelling("A").place_point(tracks[0], 0, END, (60, 100))
    assert read_heights(project, tracks) == [80, 90, 114]
    project.history.undo()
    assert read_heights(project, tracks) == [88, 114, 114]


def test_an_end_that_is_put_far_off_its_segment_sets_nothing(project, tracks):
    project.labelling("A").place_point(tracks[0], 0, END, (110, 70))
    assert read_heights(project, tracks) == [88, 114, 114]
