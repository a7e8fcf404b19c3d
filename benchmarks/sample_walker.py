"""The walker in the sample clip, and projects of one tracked person whose poses are corrected by rule."""

import shutil
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from limbwise.app.cli.terminal import run_job
from limbwise.app.jobs.inference.model_cache import ModelCache
from limbwise.app.jobs.library.sample_clip import open_sample
from limbwise.app.jobs.tracking.annotate import AnnotationPlan, annotate
from limbwise.arrays import Box
from limbwise.core.anatomy import Anatomy, Level
from limbwise.core.skeleton import Limb
from limbwise.store.project import Project
from limbwise.video.source import VideoSource

WALKER_FRAME = 107
WALKER_BOX = (908, 520, 1046, 934)
"""In `WALKER_FRAME`."""
WALKER_PROJECT = Path("build", "fine-tuning-walking")
LIMB_END = "below_left_knee_end"

_VIDEO_ID = 1
_EDGE_PIXELS = 2
_HIP_RISE_IN_HEIGHTS = 0.05
_END_FRACTION_OF_SHANK = 0.6


def track_person(source: VideoSource, box: Box, frame: int, folder: Path, models: ModelCache) -> list[int]:
    """Track the boxed person into a project, unless an earlier run has. Return the frames that show them whole."""
    frames = range(len(source.index))
    labels = folder.with_suffix(".json")
    if not labels.exists():
        folder.parent.mkdir(exist_ok=True)
        run_job(annotate(AnnotationPlan(source, frames, frame, box=box), folder, labels, "benchmark", models))
    whole = []
    with Project(folder) as project:
        for number in frames:
            found = project.poses.in_frame(_VIDEO_ID, number)[0].box
            width, _ = source.index.size(number)
            if found and found[0] > _EDGE_PIXELS and found[2] < width - _EDGE_PIXELS:
                whole.append(number)
    return whole


def track_walker(models: ModelCache) -> list[int]:
    """Track the sample's walker into `WALKER_PROJECT`."""
    return track_person(run_job(open_sample()), WALKER_BOX, WALKER_FRAME, WALKER_PROJECT, models)


def copy_with_corrections(tracked: Path, folder: Path, frames: Sequence[int], hips: Sequence[str]) -> Path:
    """Copy a tracked project, and accept the poses in these frames with the hips raised and the left shank cut."""
    shutil.copytree(tracked, folder)
    with Project(folder, writable=True) as project, project.transaction():
        poses = [project.poses.in_frame(_VIDEO_ID, frame)[0] for frame in frames]
        project.people.set_anatomy(poses[0].track, Anatomy.from_levels([(Limb.LEFT_LEG, Level.BELOW)]), "rule")
        track = project.people.track(poses[0].track.id)
        labelling = project.labelling("rule")
        for pose in poses:
            assert pose.box
            height = pose.box[3] - pose.box[1]
            points = {name: np.array(point.place) for name, point in pose.points.items()}
            corrections = {hip: points[hip] - (0, _HIP_RISE_IN_HEIGHTS * height) for hip in hips}
            shank = points["left_ankle"] - points["left_knee"]
            corrections[LIMB_END] = points["left_knee"] + _END_FRACTION_OF_SHANK * shank
            labelling.accept(track, pose.frame)
            for name, (x, y) in corrections.items():
                labelling.place_point(track, pose.frame, name, (float(x), float(y)))
    return folder
