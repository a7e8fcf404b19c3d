"""Read attention for the window: in one frame, or summed up over a clip."""

from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import replace
from pathlib import Path

import numpy as np

from limbwise.analysis.attention.attention import no_tokens
from limbwise.analysis.attention.shares import Shares, shares_in
from limbwise.annotation.pose import Pose
from limbwise.annotation.store.project import Project
from limbwise.annotation.video.source import Pictures, Source
from limbwise.app.jobs.answers import Attended, Task
from limbwise.app.jobs.inspecting import attention_on, positions_of, subject_of
from limbwise.app.jobs.messages import Attend, MeasureShares
from limbwise.app.jobs.toolbox import Toolbox
from limbwise.arrays import Image
from limbwise.errors import LimbwiseError
from limbwise.models.keypoints.estimator import BoxedPerson
from limbwise.progress import Progress

_MOST_FRAMES = 200


def attend(request: Attend, toolbox: Toolbox) -> Task[Attended]:
    """The window has the frame already, and passes it on, since seeking to it again would be slow."""
    with Project(request.target.project) as project:
        _, subject = in_project(project, request.track, request.frame, request.picture)
    attentions, positions = [], []
    for model in request.models:
        estimator = yield from toolbox.estimator(model)
        attention = attention_on(estimator, subject)
        small = replace(attention, weights=attention.weights.astype(np.float16))
        vars(small)["mixes"] = attention.mixes.astype(np.float16)
        attentions.append(small)
        positions.append(positions_of(estimator) if attention.layers else None)
    return Attended(attentions, positions)


def measure_shares(request: MeasureShares, toolbox: Toolbox) -> Task[Shares]:
    estimator = yield from toolbox.estimator(request.model)
    with frames_of(request.target.project, request.target.video) as (project, source, pictures):
        video = project.videos.get(request.target.video)
        coverage = project.poses.coverage(request.track, range(video.frame_count))
        kept = project.curation.frames_in_segments(video, range(video.frame_count))
        covered = [frame for frame in kept if coverage[frame]]
        frames, found = covered[:: len(covered) // _MOST_FRAMES + 1], {}
        for count, frame in enumerate(frames):
            yield Progress("Measuring attention", count, len(frames))
            pose, subject = in_project(project, request.track, frame, pictures.read(source, frame))
            if pose.mask:
                if not (attention := attention_on(estimator, subject)).layers:
                    raise LimbwiseError(no_tokens(attention.name))
                found[frame] = shares_in(attention, pose)
    if not found:
        raise LimbwiseError("This person has no masks in the kept frames to measure attention on. Track them first.")
    return Shares(attention.name, attention.keypoints, list(found), list(found.values()))


def in_project(project: Project, track: int, frame: int, picture: Image) -> tuple[Pose, BoxedPerson]:
    pose = project.poses.of(project.people.track(track), frame)
    proposed = {name: point.place for name, point in project.poses.point_proposals(track, frame).items()}
    return pose, subject_of(picture, pose, project.poses.at(pose.track.video, frame), proposed)


@contextmanager
def frames_of(folder: Path, video: int) -> Iterator[tuple[Project, Source, Pictures]]:
    with Project(folder) as project, closing(Pictures()) as pictures:
        yield project, project.videos.source(video), pictures
