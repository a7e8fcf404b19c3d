"""What several test files share."""

import json
import sqlite3
from contextlib import closing
from pathlib import Path

import numpy as np
import PIL.Image
import pytest

from limbwise.analysis.scoring.coco_ap import score_coco_results
from limbwise.app.cli.main import run_command
from limbwise.app.jobs.exchange.export import export
from limbwise.app.jobs.exchange.requests import ExportRequest
from limbwise.core.anatomy import Anatomy, Level
from limbwise.core.labels import BODY, MaskProposal, PointProposal, PointState
from limbwise.core.mask import Mask
from limbwise.core.skeleton import BENCHMARK_SKELETON, Limb
from limbwise.store.db.history import Step
from limbwise.store.tables.proposals import Proposals

DATA = Path(__file__).parents[1] / "data"
CLIPS = DATA / "clips"
CLIP = CLIPS / "h264_bframes.mp4"
WALKER = (908, 520, 1046, 934)
"""The box round the walking woman in frame 107 of the sample."""


def shared_data(name):
    """Return a path in the data that is not ours to commit, or skip."""
    path = Path(__file__).parents[3] / "shared" / "data" / name
    if not path.exists():
        pytest.skip(f"needs ../shared/data/{name}, which is not part of the repository")
    return path


def finish(job):
    while True:
        try:
            next(job)
        except StopIteration as stop:
            return stop.value


def run_cli(*arguments):
    return run_command([str(argument) for argument in arguments])


def read_frames(source, frames):
    with closing(source.open_reader()) as reader:
        return [reader.read(frame) for frame in frames]


def save_folder(folder, pictures):
    folder.mkdir()
    for number, picture in enumerate(pictures):
        PIL.Image.fromarray(picture).save(folder / f"{number}.png", compress_level=1)
    return folder


def rectangle_mask(left, top, right, bottom):
    return Mask.from_bitmap(np.ones((bottom - top, right - left), bool), left, top)


def make_proposals(shift=0, **devices):
    """Made-up proposals: all 25 points in a column, on a rectangular body."""
    points = {
        name: PointProposal((60.0 + shift, 20.0 + 5 * row), 0.9, 1.0, "made-up")
        for row, name in enumerate(BENCHMARK_SKELETON)
    }
    masks = {BODY: rectangle_mask(40 + shift, 10, 90 + shift, 150), **devices}
    return Proposals({part: MaskProposal(mask, 0.8, "made-up") for part, mask in masks.items()}, points)


def propose(project, track, frames, shift=0, **devices):
    run = project.start_run(Step("Track", track.video))
    for frame in frames:
        run.propose(track.id, frame, make_proposals(shift, **devices))
    run.finish()


def export_coco(project, proposals=False):
    out = project.folder.parent / "exported.json"
    finish(export(ExportRequest(project.folder, out, proposals)))
    return json.loads(out.read_text())


def label_two_people(project, track):
    """Label frames 3 to 8: someone with a leg prosthesis, and in frames 3 and 4 someone whole-bodied."""
    propose(project, track, range(3, 9), left_leg=rectangle_mask(60, 150, 70, 175))
    project.people.set_anatomy(track, Anatomy.from_levels([(Limb.LEFT_LEG, Level.BELOW)]), "A")
    project.prostheses.set(track, Limb.LEFT_LEG, range(120), worn=True, kind="foot")
    other = project.people.track(project.people.new_track(track.video))
    propose(project, other, range(3, 6), shift=150)
    track, labels = project.people.track(track.id), project.labelling("A")
    project.pose_edits("A").accept([track], range(3, 9))
    project.pose_edits("A").accept([other], range(3, 5))
    labels.place_point(track, 3, "left_device_ankle", (65, 170))
    labels.place_point(track, 3, "right_ankle", (319.5, -0.4))
    labels.set_state(track, 3, "left_elbow", PointState.OCCLUDED)
    project.pose_edits("A").set_state(track, range(5, 7), "left_wrist", PointState.OUTSIDE)
    return track, other


def placed_points(document):
    """Return each pose's placed points by name, whatever the order of the poses."""
    poses = [
        {n: tuple(keypoint_triple(a, n)) for n in BENCHMARK_SKELETON if keypoint_triple(a, n)[2]}
        for a in document["annotations"]
    ]
    return sorted(poses, key=lambda pose: sorted(pose.items()))


def keypoint_triple(annotation, name):
    row = BENCHMARK_SKELETON.index(name)
    return annotation["keypoints"][3 * row : 3 * row + 3]


def ap_against_itself(document):
    results = [
        {key: a[key] for key in ("image_id", "category_id", "keypoints", "score")} for a in document["annotations"]
    ]
    return score_coco_results(document, results)["ap"]


def read_all_files(folder):
    """Return every file's bytes, but for the lock's."""
    files = (path for path in folder.rglob("*") if path.is_file() and path.suffix != ".lock")
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in files}


def damage_labels(store):
    """Overwrite the first page of the table of labelled points."""
    with closing(sqlite3.connect(store)) as connection:
        (page,) = connection.execute("SELECT rootpage FROM sqlite_master WHERE name = 'point_label'").fetchone()
    with store.open("rb+") as file:
        file.seek(4096 * (page - 1))
        file.write(b"\xff" * 4096)
