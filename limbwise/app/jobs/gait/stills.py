"""The stills at the top of a gait report, which show its subject alone."""

from contextlib import closing
from dataclasses import replace

from limbwise.analysis.attention.figure_data import FramePanel
from limbwise.analysis.figures.gait_report import select_key_moments
from limbwise.analysis.gait.analysis import GaitAnalysis
from limbwise.app.jobs.inference.face_blurrer import FaceBlurrer
from limbwise.app.jobs.inference.model_cache import ModelCache
from limbwise.app.jobs.inference.subjects import build_frame_panels, isolate_subject, subject_from_project
from limbwise.app.jobs.runtime.results import Task
from limbwise.core.pose import Track
from limbwise.progress import Progress
from limbwise.store.project import Project
from limbwise.video.index import find_frame_at_time
from limbwise.video.source import MultiVideoReader


def extract_key_frames(
    project: Project, track: Track, analysis: GaitAnalysis, models: ModelCache, *, blur_faces: bool
) -> Task[list[FramePanel]]:
    """Return a still of each key moment that has the person, with everything round them painted over."""
    source = project.videos.source(track.video)
    blurrer = (yield from FaceBlurrer.load(models)) if blur_faces else None
    moments = select_key_moments(analysis)
    subjects = []
    titles = []
    with closing(MultiVideoReader()) as reader:
        for done, (time, title) in enumerate(moments):
            yield Progress("Drawing the report", done, len(moments))
            frame = find_frame_at_time(source.index, time * analysis.trial.slowdown)
            subject = subject_from_project(project, track.id, frame, reader.read(source, frame))
            if subject is None:
                continue
            others = [pose for pose in project.poses.in_frame(track.video, frame) if pose.track.id != track.id]
            subject = yield from isolate_subject(subject, others, models)
            if blurrer:  # A mask can take in an assistant who holds the person, so the cut-out is searched too.
                subject = replace(subject, shown=blurrer.blur(subject.shown, [subject.pose], source, frame))
            subjects.append(subject)
            titles.append(title)
    return build_frame_panels(subjects, titles) if subjects else []
