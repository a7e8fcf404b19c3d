"""Read attention for the window: in one frame, or summed up over a clip."""

from contextlib import closing
from dataclasses import replace

import numpy as np

from limbwise.analysis.attention.maps import Attention, no_tokens_message
from limbwise.analysis.attention.regions import AttentionByRegion, attention_by_region
from limbwise.app.jobs.attention.extract import extract_positions, extract_subject_attention
from limbwise.app.jobs.attention.requests import AttentionByRegionRequest, AttentionRequest, AttentionResult
from limbwise.app.jobs.inference.model_cache import ModelCache
from limbwise.app.jobs.inference.subjects import load_model_input
from limbwise.app.jobs.runtime.results import Task
from limbwise.errors import LimbwiseError
from limbwise.progress import Progress
from limbwise.store.project import Project
from limbwise.video.source import MultiVideoReader

_MAX_FRAMES = 200
"""A longer track is measured on about this many evenly spaced frames."""


def read_attention(request: AttentionRequest, models: ModelCache) -> Task[AttentionResult]:
    """Return each model's attention on a person in one frame."""
    with Project(request.target.project) as project:
        _, person = load_model_input(project, request.track, request.frame, request.picture)
    attentions = []
    positions = []
    for model in request.models:
        estimator = yield from models.estimator(model)
        attention = extract_subject_attention(estimator, person)
        attentions.append(_compact(attention))
        positions.append(extract_positions(estimator) if attention.layers else None)
    return AttentionResult(attentions, positions)


def measure_attention_by_region(request: AttentionByRegionRequest, models: ModelCache) -> Task[AttentionByRegion]:
    """Measure how much attention falls on each region of a person, over the kept frames of their track."""
    estimator = yield from models.estimator(request.model)
    by_frame = {}
    with Project(request.target.project) as project, closing(MultiVideoReader()) as reader:
        video = project.videos.get(request.target.video)
        source = project.videos.source(video.id)
        coverage = project.poses.coverage(request.track, range(video.frame_count))
        kept = project.curation.frames_in_segments(video, range(video.frame_count))
        covered = [frame for frame in kept if coverage[frame]]
        frames = covered[:: len(covered) // _MAX_FRAMES + 1]
        for done, frame in enumerate(frames):
            yield Progress("Measuring attention", done, len(frames))
            pose, person = load_model_input(project, request.track, frame, reader.read(source, frame))
            if pose.mask:
                attention = extract_subject_attention(estimator, person)
                if not attention.layers:
                    raise LimbwiseError(no_tokens_message(attention.name))
                by_frame[frame] = attention_by_region(attention, pose)
    if not by_frame:
        raise LimbwiseError("This person has no masks in the kept frames to measure attention on. Track them first.")
    return AttentionByRegion(attention.name, attention.keypoints, list(by_frame), list(by_frame.values()))


def _compact(attention: Attention) -> Attention:
    """Halve the bytes that go to the window, and fill in the cached `mixes` so that it need not work them out."""
    compact = replace(attention, weights=attention.weights.astype(np.float16))
    vars(compact)["mixes"] = attention.mixes.astype(np.float16)
    return compact
