"""Splits, the data set's figures, and releases."""

import json
import re
from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from limbwise.app.jobs.training.dataset import read_training_set
from limbwise.core.anatomy import Anatomy, Level
from limbwise.core.skeleton import Limb
from limbwise.errors import LimbwiseError
from limbwise.io.exporting.splits import assign_splits, distribute_groups, group_videos
from limbwise.video.source import MultiVideoReader, open_source
from tests.support.helpers import finish, run_cli, save_folder


def add_video(project, number, person=None):
    pictures = np.random.default_rng(number).integers(0, 255, (3, 20, 20, 3), np.uint8)
    video = project.videos.add(finish(open_source(save_folder(project.folder.parent / f"clip {number}", pictures))))
    track = project.people.track(project.people.new_track(video.id, person))
    for frame in range(3):
        project.labelling("A").place_point(track, frame, "nose", (5, 5))
        project.labelling("A").set_box(track, frame, (1, 1, 15, 15))
    return track


@pytest.fixture
def tracks(project):
    return [add_video(project, number) for number in range(10)]


@given(
    st.lists(st.sets(st.integers(0, 39), min_size=1, max_size=3), max_size=12), st.integers(0, 99), st.integers(0, 40)
)
def test_no_person_is_in_two_splits_and_a_pinned_video_stays(people, seed, earlier):
    groups = group_videos(range(40), people)
    first = distribute_groups(groups, {}, range(earlier), seed)
    splits = distribute_groups(groups, first, range(40), seed + 1)
    assert splits.keys() == set(range(40))
    assert first.items() <= splits.items()
    assert all(len({splits[video] for video in videos}) == 1 for videos in people)


def test_splits_are_7_to_1_to_2_and_follow_the_seed(project, tracks):
    assert Counter(assign_splits(project).values()) == {"train": 7, "val": 1, "test": 2}
    assert assign_splits(project, 1) == assign_splits(project, 1) != assign_splits(project, 2)
    assert sorted(distribute_groups([[1], [2], [3]], {}, [1, 2, 3], 0).values()) == ["test", "train", "val"]
    assert distribute_groups([[1]], {}, [1], 0) == {1: "train"}


@pytest.fixture
def released(project, tracks):
    """Make release v1, and return the first track of each split."""
    assert run_cli("release", project.folder, "v1", "--every", 2) == 0
    splits = assign_splits(project)
    return {splits[track.video]: track for track in reversed(tracks)}


def test_a_release_has_each_split_and_a_datasheet(project, released):
    folder = project.folder / "releases/v1"
    images = [json.loads((folder / f"{split}.json").read_bytes())["images"] for split in ("train", "val", "test")]
    assert list(map(len, images)) == [14, 2, 4]
    assert "No licence or consent is recorded for 10 videos" in (folder / "DATASHEET.md").read_text(encoding="utf-8")


def test_training_leaves_out_every_video_of_a_released_test_person(project, released):
    add_video(project, 10, released["test"].person.id)
    training_set = read_training_set(project.folder, MultiVideoReader())
    assert (len(training_set.examples), len(training_set.validation)) == (21, 3)


def test_a_later_release_keeps_the_splits_and_says_what_changed(project, released):
    before = assign_splits(project)
    tested = released["test"]
    same_person = add_video(project, 10, tested.person.id)
    for number in range(11, 20):
        add_video(project, number)
    project.labelling("A").place_point(tested, 0, "nose", (6, 6))
    project.curation.drop(project.videos.get(tested.video), range(2, 3))
    assert run_cli("release", project.folder, "v2", "--every", 2, "--seed", 5) == 0
    after = assign_splits(project, 77)
    assert before.items() <= after.items()
    assert after[same_person.video] == "test"
    assert Counter(after.values()) == {"train": 14, "val": 2, "test": 4}
    padded = (project.folder / "releases/v2/CHANGES.md").read_text(encoding="utf-8")
    changes = re.sub(" +", " ", padded)
    assert f"| clip {tested.video - 1} | test | Kept | 0 | 1 | 1 |" in changes
    assert changes.count("| New | 2 | 0 | 0 |") == 10


def test_a_release_needs_a_new_and_plain_name(project, released):
    assert [run_cli("release", project.folder, name) for name in ("V1", "../v3")] == [1, 1]


def test_an_altered_release_is_reported(project, released, capfd):
    assert run_cli("release", project.folder) == 0
    (project.folder / "releases/v1/val.json").write_text("{}")
    assert run_cli("release", project.folder) == 1
    assert "altered: val.json" in capfd.readouterr().out


def test_videos_that_were_released_apart_may_not_share_a_person(project, released):
    project.people.identify(released["train"], released["test"].person)
    with pytest.raises(LimbwiseError, match="now share a person"):
        assign_splits(project)


def test_figures_count_people_by_site_gender_and_prosthesis(project, tracks, tmp_path, capfd):
    below, both = [(Limb.LEFT_LEG, Level.BELOW)], [(Limb.LEFT_LEG, Level.BELOW), (Limb.RIGHT_ARM, Level.ABOVE)]
    for track, levels in zip(tracks, (below, below, both, [(Limb.LEFT_ARM, Level.NONE)], []), strict=False):
        project.people.set_anatomy(track, Anatomy.from_levels(levels), "A")
    for track, gender in zip(tracks, ("Female", "female ", "$x_"), strict=False):
        project.people.set_fields(track, {"gender": gender})
    project.prostheses.set(tracks[0], Limb.LEFT_LEG, range(3), worn=True)
    project.prostheses.set(tracks[1], Limb.LEFT_LEG, range(3), worn=False)
    project.prostheses.set(tracks[1], Limb.LEFT_LEG, range(1), worn=True)
    add_video(project, 10, tracks[0].person.id)
    assert run_cli("stats", project.folder, "--json", "--plot", tmp_path / "a.svg") == 0
    printed = json.loads(capfd.readouterr().out)
    figures = {
        key: {next(iter(row.values())): list(row.values())[1:] for row in one["rows"]} for key, one in printed.items()
    }
    assert figures["size"]["All"] == [11, 33, 33, 10]
    assert [figures["sites"][site] for site in ("Left below knee", "Right above elbow", "Other")] == [
        [3, 75],
        [1, 25],
        [1, 25],
    ]
    assert [count for count, _ in figures["extent"].values()] == [1, 3, 1, 5]
    assert figures["together"]["Left below knee"] == [0, 1, 0, 0, 0, 0, 3, 0]
    assert figures["gender"]["Female"] == [2, 20]
    assert [count for count, _ in figures["prosthesis"].values()] == [1, 1, 0, 2]
    assert ">$x_<" in (tmp_path / "a.svg").read_text(encoding="utf-8")
