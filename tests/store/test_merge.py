"""Handing videos out, and merging the work back."""

import shutil
import tempfile
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from limbwise.app.jobs.merge.requests import HandOutRequest
from limbwise.app.jobs.merge.teamwork import hand_out
from limbwise.core.anatomy import Anatomy, Level
from limbwise.core.labels import PointState
from limbwise.core.skeleton import Limb
from limbwise.errors import LimbwiseError
from limbwise.store.merge import conflict_text
from limbwise.store.project import Project
from limbwise.video.source import open_source
from tests.support.helpers import CLIP, CLIPS, export_coco, finish, propose, run_cli

BELOW = Anatomy.from_levels([(Limb.LEFT_LEG, Level.BELOW)])


ABOVE = Anatomy.from_levels([(Limb.LEFT_LEG, Level.ABOVE)])


def open_hand_out(project):
    finish(hand_out(HandOutRequest(project.folder, project.folder.with_name("colleague"), (1,))))
    return Project(project.folder.with_name("colleague"), writable=True)


@pytest.fixture
def colleague(project, track):
    propose(project, track, range(5))
    project.labelling("A").place_point(track, 0, "nose", (5, 5))
    project.videos.add(finish(open_source(CLIPS / "rotate_90.mp4")))
    with open_hand_out(project) as colleague:
        yield colleague


def merge(project, other, theirs=None):
    plan = finish(project.team.compare(other.team))
    project.team.apply(plan, {} if theirs is None else dict.fromkeys(plan.conflicts, theirs))
    return plan


def test_a_hand_out_holds_its_own_videos_labels_but_no_history_or_paths(project, colleague):
    assert export_coco(colleague, proposals=True)["annotations"] == export_coco(project, proposals=True)["annotations"]
    assert (len(colleague.videos.all()), colleague.history.undo()) == (1, None)
    assert bytes(CLIPS) not in b"".join(file.read_bytes() for file in colleague.folder.iterdir())
    shutil.copy(CLIP, colleague.folder)
    assert colleague.videos.source(1).path == colleague.folder / CLIP.name


def test_the_work_in_a_hand_out_comes_back_in_one_step(project, colleague, track):
    theirs = colleague.people.track(1)
    before = export_coco(project, proposals=True)
    colleague.people.set_anatomy(theirs, BELOW, "B")
    colleague.labelling("B").set_state(theirs, 0, "nose", PointState.UNLABELLED)
    colleague.pose_edits("B").accept([colleague.people.track(1)], range(1, 5))
    colleague.track_edits.split(theirs, 3)
    colleague.review.submit(1, range(120), "B")
    colleague.curation.set_fields(1, {"licence": "Consent form 4"})
    colleague.gait_events.change(theirs, "left", "strike", old=1, new=2, annotator="B")
    assert merge(project, colleague).conflicts == []
    assert (
        project.gait_events.for_track(track, is_there=True)
        == colleague.gait_events.for_track(theirs, is_there=True)
        != []
    )
    ours = export_coco(project, proposals=True)
    wanted = export_coco(colleague, proposals=True)
    assert [ours[key] for key in ("annotations", "people")] == [wanted[key] for key in ("annotations", "people")]
    assert (project.review.batches(), ours["videos"][0]) == (colleague.review.batches(), wanted["videos"][0])
    assert merge(project, colleague).summary() == "colleague has nothing new."
    assert project.history.undo().title == "Merge colleague"
    assert export_coco(project, proposals=True) == before


@pytest.mark.parametrize("take_theirs", [False, True])
def test_conflicts_are_shown_side_by_side_and_asked_once(project, colleague, take_theirs):
    for side, who, place, anatomy in ((project, "A", (7, 7), BELOW), (colleague, "B", (9, 9), ABOVE)):
        side.labelling(who).place_point(side.people.track(1), 0, "nose", place)
        side.labelling(who).place_point(side.people.track(1), 1, "nose", (3, 3))
        side.people.set_anatomy(side.people.track(1), anatomy, who)
    with pytest.raises(LimbwiseError, match="2 of the conflicts"):
        merge(project, colleague)
    point, anatomy = merge(project, colleague, take_theirs).conflicts
    assert conflict_text.describe_subject(point) == "Person 1 in h264_bframes.mp4, frame 0: nose"
    assert conflict_text.describe_version(point, point.theirs).startswith("Visible at 9.0, 9.0, by B")
    assert [conflict_text.describe_version(anatomy, rows) for rows in (anatomy.ours, anatomy.theirs)] == [
        BELOW.summary(),
        ABOVE.summary(),
    ]
    pose = project.poses.in_frame(1, 0)[0]
    wanted = ((9, 9), ABOVE, ["B"]) if take_theirs else ((7, 7), BELOW, ["A"])
    assert (pose.placed["nose"], pose.track.anatomy, project.people.confirmed_by(1)) == wanted
    last = project.history.latest()
    assert (merge(project, colleague).conflicts, project.history.latest()) == ([], last)


def test_the_command_lists_conflicts_and_changes_nothing_until_told(project, colleague, capfd):
    for side, place in ((project, (7, 7)), (colleague, (9, 9))):
        side.labelling("A").place_point(side.people.track(1), 0, "nose", place)
        side.close()
    assert run_cli("merge", project.folder, colleague.folder) == 1
    assert "nose\tours: Visible at 7.0" in capfd.readouterr().out
    assert run_cli("merge", project.folder, project.folder) == 1
    assert run_cli("merge", project.folder, colleague.folder, "--conflicts", "theirs") == 0
    assert run_cli("handout", project.folder, colleague.folder, "--video", CLIP.name) == 1
    assert run_cli("handout", project.folder, project.folder.with_name("third"), "--video", CLIP.name) == 0
    with Project(project.folder.with_name("third")) as third:
        assert third.poses.in_frame(1, 0)[0].placed["nose"] == (9, 9)


def test_an_edit_made_after_comparing_is_never_overwritten(project, colleague, track):
    colleague.labelling("B").place_point(colleague.people.track(1), 0, "nose", (9, 9))
    colleague.people.rename(colleague.people.track(1), "P7")
    plan = finish(project.team.compare(colleague.team))
    project.labelling("A").place_point(track, 0, "nose", (7, 7))
    before = export_coco(project, proposals=True)
    with pytest.raises(LimbwiseError, match="edited since"):
        project.team.apply(plan, {})
    assert export_coco(project, proposals=True) == before


def test_projects_made_apart_share_a_video_by_its_contents(project, track, tmp_path):
    propose(project, track, [0])
    with Project(tmp_path / "apart", writable=True) as apart:
        video = apart.videos.add(finish(open_source(shutil.copy(CLIP, tmp_path / "renamed.mp4"))))
        propose(apart, apart.people.track(apart.people.new_track(video.id)), [9])
        merge(project, apart)
        assert (len(project.videos.all()), len(project.people.tracks(1))) == (1, 2)
        assert not merge(project, apart).taken


EDITS = st.lists(st.tuples(st.booleans(), st.integers(0, 2), st.none() | st.integers(1, 3)), max_size=6)


@settings(max_examples=25)
@given(rounds=st.lists(st.tuples(EDITS, st.booleans()), min_size=1, max_size=3))
def test_merging_agrees_with_a_three_way_merge_of_dicts(clip_source, rounds):
    with tempfile.TemporaryDirectory() as folder, Project(Path(folder, "ours"), writable=True) as ours:
        track = ours.people.track(ours.people.new_track(ours.videos.add(clip_source).id))
        set_nose(ours, frame=0, x=1)
        # Each dict has the nose's x by frame.
        our_model, their_model, base = {0: 1}, {0: 1}, {0: 1}
        with open_hand_out(ours) as theirs:
            for edits, take_theirs in rounds:
                for by_them, frame, x in edits:
                    side, model = (theirs, their_model) if by_them else (ours, our_model)
                    set_nose(side, frame, x)
                    model[frame] = x
                changed = [frame for frame in range(3) if their_model.get(frame) != base.get(frame)]
                clashing = [
                    frame for frame in changed if our_model.get(frame) not in (base.get(frame), their_model.get(frame))
                ]
                assert len(merge(ours, theirs, take_theirs).conflicts) == len(clashing)
                for frame in changed:
                    if take_theirs or frame not in clashing:
                        our_model[frame] = their_model.get(frame)
                base = dict(their_model)
                for frame in range(3):
                    x, _ = ours.poses.for_track(track, frame).placed.get("nose", (None, None))
                    assert x == our_model.get(frame)


def set_nose(project, frame, x):
    """Place track 1's nose or, with no x, take its label away."""
    track = project.people.track(1)
    if x is None:
        project.labelling("X").set_state(track, frame, "nose", PointState.UNLABELLED)
    else:
        project.labelling("X").place_point(track, frame, "nose", (x, 1))


@pytest.fixture(scope="module")
def clip_source():
    return finish(open_source(CLIP))
