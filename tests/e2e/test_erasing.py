"""An erased person does not come back from any export or hand-out, and nobody else is lost with them."""

import shutil
from pathlib import Path

import numpy as np
import pytest

from limbwise.core.labels import BODY, MaskProposal
from limbwise.store.db.history import Step
from limbwise.store.project import Project
from limbwise.store.tables.proposals import Proposals
from limbwise.video.source import open_source
from tests.support.helpers import CLIP, export_coco, finish, propose, rectangle_mask, run_cli, save_folder

FORMATS = ["coco", "inclusivevidpose", "mmpose", "posetrack", "labelme", "yolo", "cvat", "deeplabcut", "sleap"]
ALICE_X, BOB_X = 60, 210
"""Alice's made-up points are left of the middle of the picture, and Bob's are right of it."""
MIDDLE = 160


def label_alice_and_bob(project, video):
    alice, bob = (project.people.track(project.people.new_track(video)) for _ in range(2))
    for track, name, shift in ((alice, "Alice", 0.123), (bob, "Bob", 150.456)):
        project.people.rename(track, name)
        propose(project, track, range(2, 8), int(shift))
        project.pose_edits("A").accept([track], range(2, 8))
        for frame in range(2, 8):
            project.labelling("A").place_point(track, frame, "nose", (ALICE_X + shift + frame, 20.789))
    return project.people.track(alice.id), project.people.track(bob.id)


@pytest.fixture
def pair(project):
    return label_alice_and_bob(project, project.videos.add(finish(open_source(CLIP))).id)


def count_sides(folder):
    """Return how many poses, labelled or proposed, are on Alice's side of the picture and how many on Bob's."""
    with Project(folder) as project:
        lefts = [pose["bbox"][0] for pose in export_coco(project, proposals=True)["annotations"]]
    return sum(left < MIDDLE for left in lefts), sum(left >= MIDDLE for left in lefts)


def erase_and_import(project, labels, name="Alice"):
    project.close()
    assert run_cli("erase", project.folder, name, "--yes") == 0
    assert run_cli("import", project.folder, labels) == 0
    return count_sides(project.folder)


@pytest.mark.parametrize("kind", FORMATS)
def test_no_export_brings_an_erased_person_back(project, pair, tmp_path, capfd, kind):
    assert run_cli("export", project.folder, tmp_path / "out", "--format", kind, "--images") == 0
    project.labelling("A").place_point(pair[0], 3, "nose", (70, 30))
    project.pose_edits("A").move(pair[0], 4, (3, 3))
    alices, bobs = erase_and_import(project, tmp_path / "out")
    assert alices == 0
    assert bobs in (6, 12)  # Exported pictures that do not name their video stand in for it as a second one.
    assert "Skipped poses of people who were erased: 6." in capfd.readouterr().out


@pytest.mark.parametrize("kind", ["posetrack", "labelme", "yolo"])
def test_no_export_of_named_pictures_brings_an_erased_person_back(project, tmp_path, kind):
    folder = save_folder(tmp_path / "stills", [np.full((180, 320, 3), n, np.uint8) for n in range(8)])
    for picture, name in zip(sorted(folder.iterdir()), "abcdefgh", strict=True):
        picture.rename(folder / f"{name} 2024.png")
    label_alice_and_bob(project, project.videos.add(finish(open_source(folder))).id)
    assert run_cli("export", project.folder, tmp_path / "out", "--format", kind) == 0
    assert erase_and_import(project, tmp_path / "out")[0] == 0


@pytest.mark.parametrize("kind", ["posetrack", "labelme", "yolo"])
def test_a_single_point_or_a_bare_mask_does_not_come_back(project, track, tmp_path, kind):
    project.people.rename(track, "Alice")
    project.labelling("A").place_point(track, 3, "nose", (50.25, 20.75))
    run = project.start_run(Step("Track", track.video))
    run.propose(track.id, 5, Proposals({BODY: MaskProposal(rectangle_mask(40, 10, 90, 150), 0.8, "made-up")}, {}))
    run.finish()
    assert run_cli("export", project.folder, tmp_path / "out", "--format", kind, "--proposals") == 0
    assert erase_and_import(project, tmp_path / "out") == (0, 0)


def test_an_export_from_before_a_split_does_not_bring_the_split_off_person_back(project, pair, tmp_path):
    assert run_cli("export", project.folder, tmp_path / "old.json") == 0
    project.people.rename(project.people.track(project.track_edits.split(pair[0], 5)), "Carol")
    assert erase_and_import(project, tmp_path / "old.json", "Carol") == (3, 6)


def test_poses_that_were_swapped_away_from_the_erased_person_still_import(project, pair, tmp_path):
    project.track_edits.swap(*pair, 0)
    assert run_cli("export", project.folder, tmp_path / "out", "--format", "yolo") == 0
    assert erase_and_import(project, tmp_path / "out") == (12, 0)


def test_erasing_removes_unfinished_output_and_what_was_unpacked_of_them_alone(project, track, tmp_path):
    project.people.rename(track, "Alice")
    propose(project, track, range(2))
    assert run_cli("export", project.folder, tmp_path / "out", "--images", "--proposals") == 0
    archive, study = shutil.make_archive(tmp_path / "alice", "zip", tmp_path / "out"), tmp_path / "study"
    assert run_cli("import", study, archive) == 0
    assert list(study.glob("imported/*/*"))
    for folder in ("", "releases", "imported"):
        (study / folder / ".limbwise-0123456789ab.partial/images").mkdir(parents=True)
    assert run_cli("erase", study, "Alice", "--yes") == 0
    assert not [*study.glob("imported/*"), *study.rglob("*.partial")]
    assert run_cli("import", study, archive) == 0
    assert not list(study.glob("imported/*"))
    assert Path(archive).exists()
