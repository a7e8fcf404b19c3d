"""The whole main job without a window: find or box people, track them, and write the proposals as COCO."""

from collections.abc import Mapping
from contextlib import closing
from dataclasses import dataclass, field, replace
from pathlib import Path

from limbwise.app.jobs.inference.model_cache import ModelCache
from limbwise.app.jobs.runtime.recorder import run_recorded
from limbwise.app.jobs.runtime.results import FrameProposals, Job, Task
from limbwise.app.jobs.runtime.settings import ModelSettings, VideoTarget
from limbwise.app.jobs.tracking.find_people import SAME_PERSON_OVERLAP, find_people
from limbwise.app.jobs.tracking.requests import FindPeopleRequest, SegmentRequest, TrackPeopleRequest
from limbwise.app.jobs.tracking.segment import segment
from limbwise.app.jobs.tracking.track_people import detection_frames, frames_to_track, track_people
from limbwise.app.jobs.videos.scene_cuts import ensure_cuts_stored
from limbwise.arrays import Box
from limbwise.core.anatomy import Anatomy
from limbwise.core.labels import BODY, Prompt
from limbwise.core.mask import box_iou
from limbwise.core.skeleton import Limb
from limbwise.errors import LimbwiseError
from limbwise.io.exporting.write_frames import write_frames
from limbwise.io.formats.coco.write import CocoWriter
from limbwise.io.writer import ExportFilter, ExportSummary
from limbwise.progress import Progress
from limbwise.store.project import Project
from limbwise.store.tables.proposals import Proposals
from limbwise.store.video_state import record_progress
from limbwise.video.index import mean_fps
from limbwise.video.source import VideoSource


@dataclass(frozen=True)
class AnnotationPlan:
    """`anatomy` and `prostheses` are those of the boxed person, or of the only one in the frame."""

    source: VideoSource
    frames: range
    at: int
    settings: ModelSettings = field(default_factory=ModelSettings)
    box: Box | None = None
    anatomy: Anatomy | None = None
    prostheses: Mapping[Limb, Box | None] = field(default_factory=dict)
    keeps_project: bool = False
    """Whether the project outlasts this run, so that it is worth searching the video for scene cuts."""


def annotate(plan: AnnotationPlan, folder: Path, out: Path, annotator: str, toolbox: ModelCache) -> Task[ExportSummary]:
    """Work in the project `folder`, which is not touched until the models are loaded and the person is known."""
    yield from toolbox.load(plan.settings)
    everyone = plan.box is None
    if everyone:
        yield from toolbox.detector()
        if plan.anatomy or plan.prostheses:
            plan = yield from _with_lone_person(plan, toolbox)
    with Project(folder, writable=True) as project:
        target = VideoTarget(folder, project.videos.add(plan.source).id, plan.settings)
        if project.videos.index(target.video) != plan.source.index:
            raise LimbwiseError(f"{plan.source.path}: has other frames than when it was added to {folder}.")
        frames = frames_to_track(project, target.video, plan.frames)
        if not plan.box and plan.at not in frames:
            plan = replace(plan, at=min(frames, key=lambda frame: abs(frame - plan.at)))
        if plan.keeps_project:
            yield from ensure_cuts_stored(project, target.video)
        track = _declare(plan, plan.box, project, target.video, annotator) if plan.box else None
        tracks: tuple[int, ...] | None = None if everyone or track is None else (track,)
        job = _propose(plan, project, target, track, tracks, toolbox)
        joined = yield from run_recorded(job, project, target.video, "Track")
        record_progress(project, project.videos.get(target.video))
        tracks = tracks and tuple(joined.get(one, one) for one in tracks)
        return (
            yield from write_frames(
                CocoWriter(project, ExportFilter(True, videos=[target.video], frames=plan.frames, tracks=tracks), out)
            )
        )


def _with_lone_person(plan: AnnotationPlan, toolbox: ModelCache) -> Task[AnnotationPlan]:
    """Box the person in frame `at`, or the first to enter after it."""
    finder = yield from toolbox.detector()
    last = plan.at + 1 if any(plan.prostheses.values()) else plan.frames.stop
    with closing(plan.source.open_reader()) as reader:
        for frame in detection_frames(range(plan.at, last), max(1, round(mean_fps(plan.source.index)))):
            yield Progress("Finding people", detail=f"frame {frame}")
            boxes = finder.find(reader.read(frame))
            if len(boxes) == 1:
                return replace(plan, at=frame, box=boxes[0])
            if boxes:
                options = " or ".join("--box " + ",".join(f"{value:.0f}" for value in box) for box in boxes)
                raise LimbwiseError(
                    f"{plan.source.path}: frame {frame} has {len(boxes)} people, so --limb and --prosthesis need "
                    f"to be told whom they describe: --at {frame} with {options}."
                )
    raise LimbwiseError(f"{plan.source.path}: nobody was found for --limb or --prosthesis to describe. Give --box.")


def _declare(plan: AnnotationPlan, box: Box, project: Project, video: int, annotator: str) -> int:
    """Return the boxed person's track, new unless the project has one, with what the plan says of them."""
    poses = [pose for pose in project.poses.in_frame(video, plan.at) if not pose.track.loose]
    fit, known = max(((box_iou(pose.box, box), pose.track.id) for pose in poses if pose.box), default=(0, 0))
    with project.transaction():
        track = project.people.track(known if fit >= SAME_PERSON_OVERLAP else project.people.new_track(video))
        if plan.anatomy:
            project.people.set_anatomy(track, plan.anatomy, annotator)
        for limb in plan.prostheses:
            project.prostheses.set(track, limb, plan.frames, worn=True)
    return track.id


def _propose(
    plan: AnnotationPlan,
    project: Project,
    target: VideoTarget,
    track: int | None,
    tracks: tuple[int, ...] | None,
    toolbox: ModelCache,
) -> Job[dict[int, int]]:
    if track is None:
        # People that the project knows may not have been tracked as far as this frame yet.
        if not project.people.tracks(target.video):
            yield from find_people(FindPeopleRequest(target, plan.at), toolbox)
    else:
        boxes: dict[str, Box | None] = {BODY: plan.box}
        boxes.update(plan.prostheses.items())
        for part, prompt in ((part, Prompt(box)) for part, box in boxes.items() if box):
            yield Progress("Outlining")
            answer = yield from segment(SegmentRequest(target, track, plan.at, part, prompt), toolbox)
            if not answer.mask.mask:
                raise LimbwiseError(f"{plan.source.path}: nothing could be outlined in the box {prompt.box}.")
            masks = {**project.poses.read_record(track, plan.at).mask_proposals, part: answer.mask}
            yield FrameProposals(track, plan.at, Proposals(masks, answer.points), {part: prompt})
    return (yield from track_people(TrackPeopleRequest(target, tracks, plan.frames, plan.at), toolbox))
