"""Make a project of made-up poses with masks, all of them on one 1080p clip that is added many times."""

import sqlite3
from contextlib import closing
from pathlib import Path

import av
import cv2
import numpy as np

from limbwise.app.cli.terminal import run_job
from limbwise.app.jobs.library.sample_clip import open_sample
from limbwise.core.anatomy import Anatomy
from limbwise.core.labels import BODY, MaskProposal, PointProposal
from limbwise.core.mask import Mask
from limbwise.core.skeleton import NAMES
from limbwise.store.db.folder import FILE_NAME
from limbwise.store.db.history import Step
from limbwise.store.project import Project
from limbwise.store.tables.proposals import Proposals
from limbwise.video.source import open_source

FRAMES = 528
"""With two people, in 313 videos, that is 330,528 poses."""


def write_clip(path: Path) -> None:
    with closing(run_job(open_sample()).open_reader()) as reader, av.open(path, "w") as file:
        stream = file.add_stream("libx264", 30, {"preset": "superfast", "g": "30"})
        stream.width, stream.height = 1920, 1080
        for frame in range(FRAMES):
            picture = cv2.resize(reader.read(frame % 230), (1920, 1080))
            file.mux(stream.encode(av.VideoFrame.from_ndarray(np.asarray(picture, np.uint8))))
        file.mux(stream.encode())


def write_project(folder: Path, clip: Path, videos: int, labelled: range = range(FRAMES // 2, FRAMES)) -> None:
    """The first video is written as the product writes it. The others are copies of its rows."""
    random = np.random.default_rng(0)
    with Project(folder, writable=True) as project, project.transaction():
        video = project.videos.add(run_job(open_source(clip)))
        for left in (300, 1000):
            track, results = project.people.track(project.people.new_track(video.id)), project.start_run(Step("Track"))
            project.people.set_anatomy(track, Anatomy(declared=True), "benchmark")
            shape = cv2.ellipse(np.zeros((700, 300), np.uint8), (150, 350), (140, 340), 0, 0, 360, (1,), cv2.FILLED) > 0
            pose = random.uniform((80, 100), (220, 600), (len(NAMES), 2))
            for frame in range(FRAMES):
                places = (pose + (left + frame, 200) + random.normal(0, 2, pose.shape) + 90 * (frame % 9 == 0)).tolist()
                points = {
                    name: PointProposal((x, y), 0.8, 1, "made-up") for name, (x, y) in zip(NAMES, places, strict=True)
                }
                results.propose(
                    track.id,
                    frame,
                    Proposals({BODY: MaskProposal(Mask.from_bitmap(shape, left + frame, 200), 1, "made-up")}, points),
                )
            results.finish()
        project.pose_edits("benchmark").accept(project.people.tracks(video.id), labelled)
    with closing(sqlite3.connect(folder / FILE_NAME)) as database, database:
        for copy in range(1, videos):
            rest = "name, relative_path, absolute_path, fingerprint, frame_count, frame_index"
            database.execute(f"INSERT INTO video SELECT {copy + 1}, uuid || {copy}, {rest} FROM video WHERE id = 1")
            database.execute(
                f"INSERT INTO person SELECT id + {2 * copy}, uuid || {copy}, name, anatomy FROM person WHERE id < 3"
            )
            database.execute(
                f"INSERT INTO track SELECT id + {2 * copy}, uuid || {copy}, {copy + 1}, person + {2 * copy}, NULL, 0 "
                "FROM track WHERE id < 3"
            )
            for table in ("point_proposal", "mask_proposal", "point_label", "mask_label"):
                columns = [name for (name,) in database.execute("SELECT name FROM pragma_table_info(?)", [table])]
                others = ", ".join(columns[1:])
                database.execute(
                    f"INSERT INTO {table} SELECT track + {2 * copy}, {others} FROM {table} WHERE track < 3"
                )
