"""Merging after tracks were split, joined, swapped or removed on either side."""

import re
import shutil
import tempfile
from contextlib import suppress
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from limbwise.app.jobs.merge.requests import HandOutRequest
from limbwise.app.jobs.merge.teamwork import hand_out
from limbwise.app.window.features.merge.conflicts_dialog import ConflictsDialog
from limbwise.core.anatomy import Anatomy, Level
from limbwise.core.labels import BODY, MaskProposal, PointProposal
from limbwise.core.skeleton import Limb
from limbwise.errors import LimbwiseError
from limbwise.store.db.history import Step
from limbwise.store.merge import conflict_text
from limbwise.store.merge.differences import ARRANGEMENT
from limbwise.store.merge.records import parse_record_key
from limbwise.store.project import Project
from limbwise.store.tables.proposals import Proposals
from limbwise.video.source import open_source
from tests.support.helpers import CLIP, DATA, finish, read_all_files, rectangle_mask, run_cli

LANE = 100
"""Each body keeps to a strip of the picture this wide, so that any label shows whose it is."""
FRAMES = range(6)
BELOW_KNEE = Anatomy.from_levels([(Limb.LEFT_LEG, Level.BELOW)])


def track_body(project, track, body, frames, jitter=0):
    run = project.start_run(Step("Track", 1))
    left = LANE * body + 20 + jitter
    for frame in frames:
        mask = MaskProposal(rectangle_mask(left, 10, left + 50, 150), 0.8, "made-up")
        run.propose(track, frame, Proposals({BODY: mask}, {"nose": PointProposal((left + 25, 20), 0.9, 1, "made-up")}))
    run.finish()


def label(project, track, frame, body, name="nose", y=30):
    project.labelling("X").place_point(project.people.track(track), frame, name, (LANE * body + 45, y))


def split(project, track, frame):
    return project.track_edits.split(project.people.track(track), frame)


def swap(project, first, second, frame):
    project.track_edits.swap(project.people.track(first), project.people.track(second), frame)


def join(project, kept, other):
    project.track_edits.join(project.people.track(kept), project.people.track(other))


def remove(project, track):
    project.people.remove_track(project.people.track(track))


def read_poses(project):
    """Return {(track, frame): (the bodies that its points lie on, its labels)} for every pose that is shown."""
    poses = {}
    for track in project.people.tracks(1):
        for frame in FRAMES:
            stored = project.poses.read_record(track.id, frame)
            points = [*stored.point_labels.values(), *stored.point_proposals.values()]
            if points:
                labels = {name: point.place for name, point in stored.point_labels.items()}
                poses[track.id, frame] = {int(point.place[0] // LANE) for point in points}, labels
    return poses


def bodies_of(project):
    """Return, for each track, the body in each frame as a string. A labelled frame is followed by a star."""
    poses = read_poses(project)
    texts = {track.id: "" for track in project.people.tracks(1)}
    for track in texts:
        for frame in FRAMES:
            bodies, labels = poses.get((track, frame), ("-", {}))
            texts[track] += "+".join(map(str, sorted(bodies))) + ("*" if labels else "")
    return list(texts.values())


def merge(project, other, take_theirs=None):
    plan = finish(project.team.compare(other.team))
    project.team.apply(plan, {} if take_theirs is None else dict.fromkeys(plan.conflicts, take_theirs))
    return plan


def open_pair(start, folder):
    shutil.copytree(start, folder, dirs_exist_ok=True)
    return Project(folder / "ours", writable=True), Project(folder / "theirs", writable=True)


def make_start(folder, add_poses):
    with Project(folder / "ours", writable=True) as project:
        project.videos.add(finish(open_source(CLIP)))
        for body, frames in ((0, FRAMES), (1, FRAMES[:3]), (1, FRAMES[3:])):
            add_poses(project, project.people.new_track(1), body, frames)
    finish(hand_out(HandOutRequest(folder / "ours", folder / "theirs", (1,))))
    return folder


@pytest.fixture(scope="module")
def start(tmp_path_factory):
    """A project and its hand-out. Track 1 follows body 0. Body 1 is track 2 until frame 2, and then track 3."""
    return make_start(tmp_path_factory.mktemp("start"), track_body)


@pytest.fixture(scope="module")
def start_without_proposals(tmp_path_factory):
    def add_labels(project, track, body, frames):
        for frame in frames:
            label(project, track, frame, body)

    return make_start(tmp_path_factory.mktemp("start"), add_labels)


@pytest.fixture
def pair(start, tmp_path):
    ours, theirs = open_pair(start, tmp_path)
    with ours, theirs:
        yield ours, theirs


@pytest.fixture(params=["we rearrange", "they rearrange"])
def roles(request, pair):
    """The side that rearranges the tracks, and the side that labels them."""
    return pair if request.param == "we rearrange" else pair[::-1]


def test_labels_follow_a_join(pair, roles):
    join(roles[0], 2, 3)
    label(roles[1], 3, 4, body=1)
    assert (
        merge(*pair).summary()
        == f"Merged theirs: {'1 label' if roles == pair else '0 labels'} taken, 0 conflicts settled."
    )
    assert bodies_of(pair[0]) == ["000000", "11111*1"]


def test_labels_follow_a_split(pair, roles):
    split(roles[0], 1, 3)
    label(roles[1], 1, 1, body=0)
    label(roles[1], 1, 4, body=0)
    merge(*pair)
    assert bodies_of(pair[0]) == ["00*0---", "111---", "---111", "---00*0"]


@pytest.mark.parametrize("tracked_again", [False, True])
def test_labels_follow_a_swap(pair, roles, tracked_again):
    swap(roles[0], 1, 3, 4)
    if tracked_again:
        track_body(roles[0], 1, 1, FRAMES[4:], jitter=3)
        track_body(roles[0], 3, 0, FRAMES[4:], jitter=3)
    label(roles[1], 1, 5, body=0)
    merge(*pair)
    assert bodies_of(pair[0]) == ["000011", "111---", "---100*"]


@pytest.mark.parametrize("take_theirs", [False, True])
def test_a_swap_among_frames_that_both_tracked_after_handing_out_is_a_conflict(pair, take_theirs):
    for side in pair:
        track_body(side, 1, 0, [50])
        track_body(side, 3, 1, [50])
    swap(pair[0], 1, 3, 50)
    label(pair[1], 1, 50, body=0, name="left_eye")
    assert len(merge(*pair, take_theirs).conflicts) == 1
    (pose,) = [pose for pose in pair[0].poses.in_frame(1, 50) if "left_eye" in pose.placed]
    assert (pose.track.id, pose.placed["nose"]) == (1 if take_theirs else 3, (45, 20))


def test_a_label_beyond_the_tracked_frames_follows_a_join(pair, roles):
    join(roles[0], 2, 3)
    label(roles[1], 3, 50, body=1)
    merge(*pair)
    assert [pose.track.id for pose in pair[0].poses.in_frame(1, 50) if pose.placed] == [2]


@pytest.mark.parametrize("keeps_the_labels", [False, True])
def test_removing_someone_whom_the_other_labels_is_a_conflict(pair, roles, keeps_the_labels):
    remove(roles[0], 3)
    label(roles[1], 3, 4, body=1)
    (conflict,) = merge(*pair, take_theirs=(roles[1] is pair[1]) == keeps_the_labels).conflicts
    removal, whose = (conflict.ours, "theirs") if roles == pair else (conflict.theirs, "ours")
    assert conflict_text.describe_subject(conflict) == "Person 3 in h264_bframes.mp4: who is who"
    assert conflict_text.describe_version(conflict, removal) == (
        f"Person 3 is removed. Choosing this leaves out 1 label of {whose}, in frame 4."
    )
    assert bodies_of(pair[0])[2:] == (["---11*1"] if keeps_the_labels else [])
    assert merge(*pair).summary() == "theirs has nothing new."


def test_removing_someone_whom_the_other_left_alone_needs_no_answer(pair, roles):
    remove(roles[0], 3)
    merge(*pair)
    assert bodies_of(pair[0]) == ["000000", "111---"]


def test_joining_away_someone_whose_anatomy_the_other_declared_is_a_conflict(pair, roles):
    join(roles[0], 2, 3)
    roles[1].people.set_anatomy(roles[1].people.track(3), BELOW_KNEE, "X")
    (conflict,) = finish(pair[0].team.compare(pair[1].team)).conflicts
    assert "changes to Person 3's anatomy" in conflict.ours[0][0] + conflict.theirs[0][0]


def test_the_same_split_on_both_sides_gives_one_new_person(pair):
    ours, theirs = pair
    for side, frame in ((ours, 3), (theirs, 4)):
        label(side, split(side, 1, 3), frame, body=0)
    theirs.people.rename(theirs.people.track(4), "P7")
    merge(ours, theirs)
    theirs.people.set_anatomy(theirs.people.track(4), BELOW_KNEE, "X")
    label(theirs, 4, 5, body=0)
    merge(ours, theirs)
    assert bodies_of(ours) == ["000---", "111---", "---111", "---0*0*0*"]
    assert [(person.name, person.anatomy) for person in ours.people.ever_known()[3:]] == [("P7", BELOW_KNEE)]


@pytest.mark.parametrize(("take_theirs", "first", "new"), [(False, "00----", "--0*0*00"), (True, "000*0*--", "----00")])
def test_different_splits_are_a_conflict_and_either_answer_keeps_all_labels(pair, take_theirs, first, new):
    ours, theirs = pair
    label(ours, split(ours, 1, 2), 2, body=0)
    split(theirs, 1, 4)
    label(theirs, 1, 3, body=0)
    (conflict,) = merge(ours, theirs, take_theirs).conflicts
    assert conflict_text.describe_version(conflict, conflict.ours) == (
        "In frames 2 to 5, the person who was Person 1 is Person 4. Choosing this keeps their new labels."
    )
    assert bodies_of(ours) == [first, "111---", "---111", new]


def test_labels_on_a_body_that_the_track_no_longer_follows_are_a_conflict(pair, roles):
    track_body(roles[0], 1, 2, FRAMES[4:])
    label(roles[1], 1, 5, body=0)
    (conflict,) = finish(pair[0].team.compare(pair[1].team)).conflicts
    assert conflict.record == ARRANGEMENT


def test_a_rearranging_merge_is_one_undo_and_never_overwrites_a_later_edit(pair):
    ours, theirs = pair
    swap(theirs, 1, 3, 4)
    plan = finish(ours.team.compare(theirs.team))
    label(ours, 1, 5, body=0)
    before = bodies_of(ours)
    with pytest.raises(LimbwiseError, match="edited since"):
        ours.team.apply(plan, {})
    merge(ours, theirs)
    ours.history.undo()
    assert bodies_of(ours) == before


@pytest.mark.parametrize("take_theirs", [False, True])
def test_work_on_a_video_that_we_removed_is_a_conflict(pair, take_theirs):
    ours, theirs = pair
    ours.videos.remove(1)
    assert merge(ours, theirs).conflicts == []
    label(theirs, 1, 0, body=0)
    (conflict,) = merge(ours, theirs, take_theirs).conflicts
    assert conflict_text.describe_subject(conflict) == "h264_bframes.mp4: whether the video stays"
    assert len(ours.videos.all()) == take_theirs


def test_two_copies_of_one_hand_out_do_not_undo_each_other(pair, start, tmp_path):
    ours, first = pair
    with Project(shutil.copytree(start / "theirs", tmp_path / "second"), writable=True) as second:
        for colleague, frame in ((first, 0), (second, 1), (first, 2)):
            label(colleague, 1, frame, body=0)
            merge(ours, colleague)
    assert bodies_of(ours)[0] == "0*0*0*000"


@pytest.mark.parametrize("edit", ["split", "split and track again", "split with no history", "swap", "join"])
def test_an_erased_person_does_not_come_back_from_a_rearranged_hand_out(pair, edit):
    ours, theirs = pair
    label(theirs, 1, 4, body=0)
    label(theirs, 3, 5, body=1)
    if edit == "swap":
        swap(theirs, 1, 3, 4)
    elif edit == "join":
        join(theirs, 2, split(theirs, 1, 3))
    elif edit == "split and track again":
        theirs.history.undo()
        theirs.history.undo()
        track_body(theirs, split(theirs, 1, 3), 0, FRAMES[3:], jitter=3)
        label(theirs, 3, 5, body=1)
    else:
        split(theirs, 1, 3)
    if edit == "split with no history":
        theirs._database.execute("DELETE FROM step")
    ours.erasure.erase(ours.people.track(1).person)
    merge(ours, theirs)
    assert merge(ours, theirs).summary() == "theirs has nothing new."
    assert bodies_of(ours) == ["111---", "---111*"]
    assert len(ours.people.ever_known()) == 2


def test_a_hand_out_has_only_the_chosen_fields_and_merging_keeps_the_others(pair, tmp_path):
    ours, _ = pair
    ours.people.set_fields(ours.people.track(1), {"real name": "SECRET", "age group": "adult"})
    ours.people.rename(ours.people.track(3), "REMOVED")
    remove(ours, 3)
    ours.sharing.set_shared_names(["age group"])
    assert run_cli("handout", ours.folder, tmp_path / "away", "--video", CLIP.name) == 0
    sent = b"".join(read_all_files(tmp_path / "away").values())
    assert not [word for word in (b"SECRET", b"real name", b"REMOVED") if word in sent]
    with Project(tmp_path / "away", writable=True) as away:
        away.people.set_fields(away.people.track(1), {"age group": "child", "side": "left"})
        merge(ours, away)
    assert ours.people.fields(1) == {"real name": "SECRET", "age group": "child", "side": "left"}


def test_new_people_of_both_sides_get_different_default_names(pair):
    ours, theirs = pair
    split(ours, 1, 3)
    split(theirs, 3, 5)
    merge(ours, theirs)
    assert [track.name for track in ours.people.tracks(1)[3:]] == ["Person 4", "Person 5"]
    theirs.people.rename(theirs.people.track(4), "P7")
    merge(ours, theirs)
    assert [track.name for track in ours.people.tracks(1)[3:]] == ["Person 4", "P7"]


def test_a_hand_out_made_and_edited_by_the_first_release_merges(tmp_path):
    """We swapped tracks 1 and 3 from frame 4, and labelled track 2. They split track 2 at frame 2, and labelled 1."""
    shutil.unpack_archive(DATA / "format-4" / "hand-out.zip", tmp_path)
    assert run_cli("merge", tmp_path / "ours", tmp_path / "theirs") == 0
    with Project(tmp_path / "ours") as ours:
        assert bodies_of(ours) == ["000011", "11----", "---100*", "--1*---"]


def test_the_command_says_who_is_who_in_a_conflict(pair, capfd):
    ours, theirs = pair
    remove(ours, 3)
    label(theirs, 3, 4, body=1)
    ours.close()
    assert run_cli("merge", ours.folder, theirs.folder) == 1
    assert capfd.readouterr().out.splitlines()[0].split("\t") == [
        "Person 3 in h264_bframes.mp4: who is who",
        "ours: Person 3 is removed. Choosing this leaves out 1 label of theirs, in frame 4.",
        "theirs: Nobody is split, joined, swapped or removed. Choosing this keeps our new labels.",
    ]


def test_the_dialog_shows_who_is_who_on_each_side(pair, qtbot):
    ours, theirs = pair
    swap(ours, 1, 3, 4)
    split(theirs, 1, 5)
    plan = finish(ours.team.compare(theirs.team))
    qtbot.addWidget(dialog := ConflictsDialog(None, ours, plan, lambda answers: None))
    assert "the person who was Person 1 is Person 3" in dialog.texts[0].text()
    assert "the person who was Person 1 is Person 4" in dialog.texts[1].text()
    left, right = (picture.pixmap().toImage() for picture in dialog._pictures)
    assert not left.isNull()
    assert left != right


def test_scene_cuts_travel_both_ways(pair, tmp_path):
    ours, theirs = pair
    theirs.set_setting("cuts in 1", [20])
    merge(ours, theirs)
    finish(hand_out(HandOutRequest(ours.folder, tmp_path / "away", (1,))))
    with Project(tmp_path / "away") as away:
        assert ours.setting("cuts in 1") == away.setting("cuts in 1") == [20]


EDITS = st.tuples(
    st.sampled_from([0, 1]),
    st.sampled_from(["label", "label", "label", "join", "split", "swap", "remove", "undo", "track again"]),
    st.integers(0, 5),
    st.integers(0, 5),
    st.sampled_from(FRAMES),
    st.sampled_from(["nose", "left_eye"]),
)


def make_edit(project, edit, serial):
    """Make the edit as a user would, if the project allows it. `serial` makes each label unlike all others."""
    _, action, first, second, frame, name = edit
    tracks = [track.id for track in project.people.tracks(1)]
    if action == "undo":
        if (step := project.history.next_undo()) and not step.title.startswith("Merge"):
            project.history.undo()
        return
    if not tracks:
        return
    first, second = tracks[first % len(tracks)], tracks[second % len(tracks)]
    bodies, _ = read_poses(project).get((first, frame), ((), {}))
    with suppress(LimbwiseError):
        if action == "label" and bodies:
            label(project, first, frame, min(bodies), name, y=30 + serial / 8)
        elif action == "track again" and bodies:
            track_body(project, first, min(bodies), [frame], jitter=1 + serial % 4)
        elif action == "split":
            split(project, first, frame)
        elif action == "remove":
            remove(project, first)
        elif action == "join" and first != second:
            join(project, first, second)
        elif action == "swap" and first != second:
            swap(project, first, second, frame)


def list_labels(project):
    return [
        (frame, name, place)
        for (_, frame), (_, labels) in read_poses(project).items()
        for name, place in labels.items()
    ]


@given(
    has_proposals=st.booleans(),
    rounds=st.lists(st.tuples(st.lists(EDITS, min_size=5, max_size=10), st.booleans()), min_size=1, max_size=2),
)
def test_each_label_ends_on_its_body_or_is_shown_in_a_conflict(start, start_without_proposals, has_proposals, rounds):
    with tempfile.TemporaryDirectory() as folder:
        sides = ours, theirs = open_pair(start if has_proposals else start_without_proposals, Path(folder))
        with ours, theirs:
            for side in sides:
                side._database.execute("PRAGMA synchronous = OFF")
            passed_between, serial = set(list_labels(ours)), 0
            for edits, take_theirs in rounds:
                for edit in edits:
                    serial += 1
                    make_edit(sides[edit[0]], edit, serial)
                made = {one for side in sides for one in list_labels(side)} - passed_between
                kept_by_both = set(list_labels(ours)) & set(list_labels(theirs))
                plan = merge(ours, theirs, take_theirs)

                result = list_labels(ours)
                assert all(len(bodies) == 1 for bodies, _ in read_poses(ours).values())
                assert len(result) == len(set(result))
                for frame, name, _ in (made | kept_by_both) - set(result):
                    assert any(is_shown(conflict, take_theirs, frame, name) for conflict in plan.conflicts)
                last_step = ours.history.latest()
                assert merge(ours, theirs).conflicts == []
                assert ours.history.latest() == last_step
                passed_between |= set(list_labels(theirs))


def is_shown(conflict, take_theirs, frame, name):
    """Say whether the conflict told the user that their answer would lose this label."""
    if conflict.record != ARRANGEMENT:
        return parse_record_key(conflict.record) == ("point", [frame, name])
    text = conflict_text.describe_version(conflict, conflict.theirs if take_theirs else conflict.ours)
    frames = re.search(r"leaves out .* in frames? (\d+)(?: to (\d+))?", text)
    return bool(frames) and int(frames[1]) <= frame <= int(frames[2] or frames[1])


def test_a_hand_out_of_a_hand_out_comes_back_only_by_the_way_that_it_went(pair, tmp_path):
    ours, first = pair
    label(first, 1, 0, body=0)
    with Project(tmp_path / "second", writable=True) as second:
        finish(second.team.fill_from(first.team, [1]))
        label(second, 1, 1, body=0)
        with pytest.raises(LimbwiseError, match="came from"):
            merge(ours, second)
        merge(first, second)
    merge(ours, first)
    assert bodies_of(ours)[0] == "0*0*0000"
