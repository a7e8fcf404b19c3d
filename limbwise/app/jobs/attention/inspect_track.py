"""Read attention for the window: in one frame, or summed up over a clip."""

from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import replace
from pathlib import Path

import numpy as np

from limbwise.analysis.attention.maps import no_tokens_message
from limbwise.analysis.attention.regions import AttentionByRegion, attention_by_region
from limbwise.app.jobs.attention.extract import extract_positions, extract_subject_attention
from limbwise.app.jobs.attention.requests import AttentionByRegionRequest, AttentionRequest, AttentionResult
from limbwise.app.jobs.inference.model_cache import ModelCache
from limbwise.app.jobs.inference.subjects import load_subject
from limbwise.app.jobs.runtime.results import Task
from limbwise.errors import LimbwiseError
from limbwise.progress import Progress
from limbwise.store.project import Project
from limbwise.video.source import MultiVideoReader, VideoSource

_MOST_FRAMES = 200


def read_attention(request: AttentionRequest, toolbox: ModelCache) -> Task[AttentionResult]:
    """The window has the frame already, and passes it on, since seeking to it again would be slow."""
    with Project(request.target.project) as project:
        _, subject = load_subject(project, request.track, request.frame, request.picture)
    attentions, positions = [], []
    for model in request.models:
        estimator = yield from toolbox.estimator(model)
        attention = extract_subject_attention(estimator, subject)
        small = replace(attention, weights=attention.weights.astype(np.float16))
        vars(small)["mixes"] = attention.mixes.astype(np.float16)
        attentions.append(small)
        positions.append(extract_positions(estimator) if attention.layers else None)
    return AttentionResult(attentions, positions)


def measure_attention_by_region(request: AttentionByRegionRequest, toolbox: ModelCache) -> Task[AttentionByRegion]:
    estimator = yield from toolbox.estimator(request.model)
    with open_video_frames(request.target.project, request.target.video) as (project, source, pictures):
        video = project.videos.get(request.target.video)
        coverage = project.poses.coverage(request.track, range(video.frame_count))
        kept = project.curation.frames_in_segments(video, range(video.frame_count))
        covered = [frame for frame in kept if coverage[frame]]
        frames, found = covered[:: len(covered) // _MOST_FRAMES + 1], {}
        for count, frame in enumerate(frames):
            yield Progress("Measuring attention", count, len(frames))
            pose, subject = load_subject(project, request.track, frame, pictures.read(source, frame))
            if pose.mask:
                if not (attention := extract_subject_attention(estimator, subject)).layers:
                    raise LimbwiseError(no_tokens_message(attention.name))
                found[frame] = attention_by_region(attention, pose)
    if not found:
        raise LimbwiseError("This person has no masks in the kept frames to measure attention on. Track them first.")
    return AttentionByRegion(attention.name, attention.keypoints, list(found), list(found.values()))


@contextmanager
def open_video_frames(folder: Path, video: int) -> Iterator[tuple[Project, VideoSource, MultiVideoReader]]:
    with Project(folder) as project, closing(MultiVideoReader()) as pictures:
        yield project, project.videos.source(video), pictures
