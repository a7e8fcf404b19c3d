"""Write a job's updates into the project, in the process that has it open."""

from contextlib import closing

from limbwise.app.jobs.runtime.results import (
    FrameProposals,
    Job,
    LabelsSpread,
    ProjectUpdate,
    T,
    Task,
    TrackAbsent,
    TrackCreated,
    TracksMerged,
)
from limbwise.app.jobs.runtime.steps import JobSteps
from limbwise.core.labels import BODY
from limbwise.progress import Progress
from limbwise.store.db.history import Step
from limbwise.store.project import Project


class UpdateRecorder:
    """Saves each update as it comes. Together they make one step of the history, which `close` ends."""

    def __init__(self, project: Project, video: int, title: str) -> None:
        self._project = project
        self._video = video
        self._run = project.start_run(Step(title, video))

    def record(self, update: ProjectUpdate) -> None:
        match update:
            case TrackCreated(key, frame, prompt, proposals, is_loose):
                with self._project.transaction():
                    if is_loose:
                        track = self._project.photographs.new_track(self._video, frame, key)
                    else:
                        track = self._project.people.new_track(self._video, key=key)
                    self._run.propose(track, frame, proposals, {BODY: prompt})
            case FrameProposals(track, frame, proposals, prompts):
                self._run.propose(track, frame, proposals, prompts)
            case LabelsSpread(track, spread):
                self._run.spread(track, spread)
            case TrackAbsent(track, frames):
                self._run.clear(track, frames)
            case TracksMerged(found, known):
                self._run.transfer_proposals(found, known)

    def close(self) -> None:
        self._run.finish()


def run_recorded(job: Job[T], project: Project, video: int, title: str) -> Task[T]:
    """Run a job as one step of the project's history."""
    with closing(UpdateRecorder(project, video, title)) as recorder, JobSteps(job) as steps:
        for event in steps:
            if isinstance(event, Progress):
                yield event
            else:
                recorder.record(event)
    return steps.result
