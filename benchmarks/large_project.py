"""Make a large project of synthetic poses with masks, on one 1080p clip that is added many times."""

import sqlite3
from collections.abc import Iterable
from contextlib import closing
from pathlib import Path

import av
import cv2
import numpy as np

from limbwise.app.cli.terminal import run_job
from limbwise.app.jobs.library.sample_clip import open_sample
from limbwise.arrays import Image
from limbwise.core.anatomy import Anatomy
from limbwise.core.labels import BODY, MaskProposal, PointProposal
from limbwise.core.mask import Mask
from limbwise.core.skeleton import BENCHMARK_SKELETON
from limbwise.store.db.folder import FILE_NAME
from limbwise.store.db.history import Step
from limbwise.store.project import Project
from limbwise.store.tables.proposals import Proposals
from limbwise.video.source import open_source

FRAMES = 528
"""With two people, in 313 videos, that is 330,528 poses."""
_LEFT_EDGES = (300, 1000)
"""Where each person starts. They move one pixel to the right in each frame."""
PEOPLE = len(_LEFT_EDGES)

_TOP = 200
_JUMP_EVERY = 9
_JUMP_PIXELS = 90
"""The points jump this far now and then, so that the quality checks have something to flag."""
_MODEL = "made-up"
_POSE_TABLES = ("point_proposal", "mask_proposal", "point_label", "mask_label")


def encode_video(path: Path, images: Iterable[Image], size: tuple[int, int]) -> None:
    """Write images, resized, as H.264 at 30 fps with a keyframe every second."""
    with av.open(path, "w") as file:
        stream = file.add_stream("libx264", 30, {"preset": "superfast", "g": "30"})
        stream.width, stream.height = size
        for image in images:
            resized = np.asarray(cv2.resize(image, size), np.uint8)
            file.mux(stream.encode(av.VideoFrame.from_ndarray(resized)))
        file.mux(stream.encode())


def write_clip(path: Path) -> None:
    """Write the sample clip at 1080p, repeated up to `FRAMES`."""
    sample = run_job(open_sample())
    with closing(sample.open_reader()) as reader:
        encode_video(path, (reader.read(frame % len(sample.index)) for frame in range(FRAMES)), (1920, 1080))


def write_project(folder: Path, clip: Path, videos: int, labelled: range = range(FRAMES // 2, FRAMES)) -> None:
    """The first video is written as the product writes it. The others are copies of its rows."""
    random = np.random.default_rng(0)
    with Project(folder, writable=True) as project, project.transaction():
        video = project.videos.add(run_job(open_source(clip)))
        for left in _LEFT_EDGES:
            _propose_person(project, video.id, left, random)
        project.pose_edits("benchmark").accept(project.people.tracks(video.id), labelled)
    with closing(sqlite3.connect(folder / FILE_NAME)) as database:
        database.execute("PRAGMA journal_mode = OFF")  # A log of gigabytes would slow every write.
        with database:
            for copy in range(1, videos):
                _copy_first_video(database, copy)
        database.execute("PRAGMA journal_mode = WAL")


def _propose_person(project: Project, video: int, left: int, random: np.random.Generator) -> None:
    track = project.people.track(project.people.new_track(video))
    run = project.start_run(Step("Track"))
    project.people.set_anatomy(track, Anatomy(declared=True), "benchmark")
    body = cv2.ellipse(np.zeros((700, 300), np.uint8), (150, 350), (140, 340), 0, 0, 360, (1,), cv2.FILLED) > 0
    pose = random.uniform((80, 100), (220, 600), (len(BENCHMARK_SKELETON), 2))
    for frame in range(FRAMES):
        positions = pose + np.array([left + frame, _TOP]) + random.normal(0, 2, pose.shape)
        if frame % _JUMP_EVERY == 0:
            positions += _JUMP_PIXELS
        points = {
            name: PointProposal((x, y), score=0.8, presence=1, model=_MODEL)
            for name, (x, y) in zip(BENCHMARK_SKELETON, positions.tolist(), strict=True)
        }
        mask = MaskProposal(Mask.from_bitmap(body, left + frame, _TOP), score=1, model=_MODEL)
        run.propose(track.id, frame, Proposals({BODY: mask}, points))
    run.finish()


def _copy_first_video(database: sqlite3.Connection, copy: int) -> None:
    def copy_rows(table: str, where: str, **changed: str) -> None:
        columns = [name for (name,) in database.execute("SELECT name FROM pragma_table_info(?)", [table])]
        values = ", ".join(changed.get(name, name) for name in columns)
        database.execute(f"INSERT INTO {table} SELECT {values} FROM {table} WHERE {where}")

    video = str(copy + 1)
    uuid = f"uuid || {copy}"
    offset = PEOPLE * copy
    copy_rows("video", "id = 1", id=video, uuid=uuid)
    copy_rows("person", f"id <= {PEOPLE}", id=f"id + {offset}", uuid=uuid)
    copy_rows("track", f"id <= {PEOPLE}", id=f"id + {offset}", uuid=uuid, video=video, person=f"person + {offset}")
    for table in _POSE_TABLES:
        copy_rows(table, f"track <= {PEOPLE}", track=f"track + {offset}")
