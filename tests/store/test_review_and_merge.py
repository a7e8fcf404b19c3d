"""Review, and handing out and merging."""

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
from limbwise.store.tables.review import BatchStatus
from limbwise.video.source import open_source
from tests.support.helpers import CLIP, CLIPS, export_coco, finish, propose, run_cli

BELOW, ABOVE = (Anatomy.from_levels([(Limb.LEFT_LEG, level)]) for level in (Level.BELOW, Level.ABOVE))


@pytest.fixture
def batch(project, track):
    propose(project, track, range(20))
    project.pose_edits("Annotator A").accept([track], range(20))
    project.labelling("Annotator B").place_point(track, 30, "nose", (1, 1))
    return project.review.submit(1, range(120), "Annotator A", seed=4)


def test_a_second_person_gets_a_seeded_twentieth_of_the_points_and_their_share_of_the_masks(project, batch):
    with pytest.raises(LimbwiseError, match="second person"):
        project.review.start(batch, " annotator a")
    project.review.start(batch, "Annotator B", 0.25)
    checks = project.review.checks(batch)
    assert (sum(not check.is_mask for check in checks), sum(check.is_mask for check in checks)) == (17, 5)
    assert max(check.frame for check in checks) < 20
    project.history.undo()
    project.review.start(batch, "Annotator C", 0.25)
    assert project.review.checks(batch) == checks


@pytest.mark.parametrize(
    ("points", "masks", "status"),
    [(3, 4, BatchStatus.PASSED), (4, 0, BatchStatus.SENT_BACK), (0, 5, BatchStatus.SENT_BACK)],
)
def test_under_four_fifths_agreement_sends_a_batch_back(project, batch, points, masks, status):
    review = project.review
    review.start(batch, "Annotator B")
    with pytest.raises(LimbwiseError, match="comment"):
        review.record_verdict(batch, review.checks(batch)[0], "Annotator B", False, " ")
    for is_mask, wrong in ((False, points), (True, masks)):
        for count, check in enumerate(one for one in review.checks(batch) if one.is_mask is is_mask):
            review.record_verdict(batch, check, "Annotator B", count >= wrong, "Too high")
    assert review.batches()[0].status is status
    by_name, by_annotator = review.agreement()
    assert [(t.agreed, t.checked) for t in by_annotator["Annotator A"]] == [(17 - points, 17), (20 - masks, 20)]
    assert sum(tally.checked for tally in by_name.values()) == 37
    review.submit(1, range(120), "Annotator A")
    again = BatchStatus.HANDED_IN_AGAIN if status is BatchStatus.SENT_BACK else status
    assert [one.status for one in review.batches()] == [again, BatchStatus.WAITING]


def handed_out(project):
    finish(hand_out(HandOutRequest(project.folder, project.folder.with_name("colleague"), (1,))))
    return Project(project.folder.with_name("colleague"), writable=True)


@pytest.fixture
def colleague(project, track):
    propose(project, track, range(5))
    project.labelling("A").place_point(track, 0, "nose", (5, 5))
    project.videos.add(finish(open_source(CLIPS / "rotate_90.mp4")))
    with handed_out(project) as colleague:
        yield colleague


def merged(project, other, theirs=None):
    plan = finish(project.team.compare(other.team))
    project.team.apply(plan, {} if theirs is None else dict.fromkeys(plan.conflicts, theirs))
    return plan


def test_a_hand_out_holds_only_its_videos_and_its_work_comes_back_in_one_step(project, colleague, track):
    assert export_coco(colleague, True)["annotations"] == export_coco(project, True)["annotations"]
    assert (len(colleague.videos.all()), colleague.history.undo()) == (1, None)
    assert bytes(CLIPS) not in b"".join(file.read_bytes() for file in colleague.folder.iterdir())
    shutil.copy(CLIP, colleague.folder)
    assert colleague.videos.source(1).path == colleague.folder / CLIP.name
    theirs, before = colleague.people.track(1), export_coco(project, True)
    colleague.people.set_anatomy(theirs, BELOW, "B")
    colleague.labelling("B").set_state(theirs, 0, "nose", PointState.UNLABELLED)
    colleague.pose_edits("B").accept([colleague.people.track(1)], range(1, 5))
    colleague.track_edits.split(theirs, 3)
    colleague.review.submit(1, range(120), "B")
    colleague.curation.set_fields(1, {"licence": "Consent form 4"})
    colleague.gait_events.change(theirs, "left", "strike", 1, 2, "B")
    assert merged(project, colleague).conflicts == []
    assert project.gait_events.for_track(track, True) == colleague.gait_events.for_track(theirs, True) != []
    ours, wanted = export_coco(project, True), export_coco(colleague, True)
    assert [ours[key] for key in ("annotations", "people")] == [wanted[key] for key in ("annotations", "people")]
    assert (project.review.batches(), ours["videos"][0]) == (colleague.review.batches(), wanted["videos"][0])
    assert merged(project, colleague).summary() == "colleague has nothing new."
    assert project.history.undo().title == "Merge colleague"
    assert export_coco(project, True) == before


@pytest.mark.parametrize("take_theirs", [False, True])
def test_conflicts_are_shown_side_by_side_and_asked_once(project, colleague, take_theirs):
    for side, who, place, anatomy in ((project, "A", (7, 7), BELOW), (colleague, "B", (9, 9), ABOVE)):
        side.labelling(who).place_point(side.people.track(1), 0, "nose", place)
        side.labelling(who).place_point(side.people.track(1), 1, "nose", (3, 3))
        side.people.set_anatomy(side.people.track(1), anatomy, who)
    with pytest.raises(LimbwiseError, match="2 of the conflicts"):
        merged(project, colleague)
    point, anatomy = merged(project, colleague, take_theirs).conflicts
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
    assert (merged(project, colleague).conflicts, project.history.latest()) == ([], last)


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
    before = export_coco(project, True)
    with pytest.raises(LimbwiseError, match="edited since"):
        project.team.apply(plan, {})
    assert export_coco(project, True) == before


def test_projects_made_apart_share_a_video_by_its_contents(project, track, tmp_path):
    propose(project, track, [0])
    with Project(tmp_path / "apart", writable=True) as apart:
        video = apart.videos.add(finish(open_source(shutil.copy(CLIP, tmp_path / "renamed.mp4"))))
        propose(apart, apart.people.track(apart.people.new_track(video.id)), [9])
        merged(project, apart)
        assert (len(project.videos.all()), len(project.people.tracks(1))) == (1, 2)
        assert not merged(project, apart).taken


EDITS = st.lists(st.tuples(st.booleans(), st.integers(0, 2), st.none() | st.integers(1, 3)), max_size=6)


@settings(max_examples=25)
@given(rounds=st.lists(st.tuples(EDITS, st.booleans()), min_size=1, max_size=3))
def test_merging_agrees_with_a_three_way_merge_of_dicts(sample_index, rounds):
    with tempfile.TemporaryDirectory() as folder, Project(Path(folder, "ours"), writable=True) as ours:
        ours.labelling("A").place_point(
            ours.people.track(ours.people.new_track(ours.videos.add(sample_index).id)), 0, "nose", (1, 1)
        )
        models, common = ({0: 1}, {0: 1}), {0: 1}
        with handed_out(ours) as theirs:
            for edits, take_theirs in rounds:
                for by_them, frame, x in edits:
                    side, models[by_them][frame] = (ours, theirs)[by_them], x
                    labels, track = side.labelling("X"), side.people.track(1)
                    labels.place_point(track, frame, "nose", (x, 1)) if x else labels.set_state(
                        track, frame, "nose", PointState.UNLABELLED
                    )
                changed = [frame for frame in range(3) if models[1].get(frame) != common.get(frame)]
                clashing = [
                    frame for frame in changed if models[0].get(frame) not in (common.get(frame), models[1].get(frame))
                ]
                assert len(merged(ours, theirs, take_theirs).conflicts) == len(clashing)
                models[0].update(
                    {frame: models[1].get(frame) for frame in changed if take_theirs or frame not in clashing}
                )
                common = dict(models[1])
                places = [
                    ours.poses.for_track(ours.people.track(1), frame).placed.get("nose", (None,))[0]
                    for frame in range(3)
                ]
                assert places == [models[0].get(frame) for frame in range(3)]


@pytest.fixture(scope="module")
def sample_index():
    return finish(open_source(CLIP))
