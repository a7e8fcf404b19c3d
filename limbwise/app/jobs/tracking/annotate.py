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
from limbwise.app.jobs.tracking.frame_ranges import detection_frames, select_frames_to_track
from limbwise.app.jobs.tracking.requests import FindPeopleRequest, SegmentRequest, TrackPeopleRequest
from limbwise.app.jobs.tracking.segment import segment
from limbwise.app.jobs.tracking.track_people import track_people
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
    """What `limbwise annotate` was asked.

    `anatomy` and `prostheses` are those of the boxed person, or of the only one in the frame.
    """

    source: VideoSource
    frames: range
    at: int
    """The frame that the boxes are in."""
    settings: ModelSettings = field(default_factory=ModelSettings)
    box: Box | None = None
    anatomy: Anatomy | None = None
    prostheses: Mapping[Limb, Box | None] = field(default_factory=dict)
    keeps_project: bool = False
    """Whether the project outlasts this run, so that it is worth searching the video for scene cuts."""
    photographs: bool | None = None
    """Whether a folder's pictures are unrelated. None leaves that to the project, or else to their looks."""


def annotate(plan: AnnotationPlan, folder: Path, out: Path, annotator: str, models: ModelCache) -> Task[ExportSummary]:
    """Work in the project `folder`, which is not touched until the models are loaded and the person is known."""
    yield from models.load(plan.settings)
    is_everyone = plan.box is None
    if is_everyone:
        yield from models.detector()
        if plan.anatomy or plan.prostheses:
            plan = yield from _box_lone_person(plan, models)
    with Project(folder, writable=True) as project:
        target = VideoTarget(folder, project.videos.add(plan.source).id, plan.settings)
        if project.videos.index(target.video) != plan.source.index:
            raise LimbwiseError(f"{plan.source.path}: has other frames than when it was added to {folder}.")
        is_photographs = project.photographs.settle(target.video, stated=plan.photographs)
        frames = select_frames_to_track(project, target.video, plan.frames)
        if not plan.box and plan.at not in frames:
            plan = replace(plan, at=min(frames, key=lambda frame: abs(frame - plan.at)))
        if plan.keeps_project and not is_photographs:
            yield from ensure_cuts_stored(project, target.video)
        track = _declare_person(plan, plan.box, project, target.video, annotator) if plan.box else None
        tracks: tuple[int, ...] | None = None if is_everyone or track is None else (track,)
        job = _outline_and_track(plan, project, TrackPeopleRequest(target, tracks, plan.frames, plan.at), track, models)
        joined = yield from run_recorded(job, project, target.video, "Track")
        record_progress(project, project.videos.get(target.video))
        if tracks:
            tracks = tuple(joined.get(track_id, track_id) for track_id in tracks)
        wanted = ExportFilter(proposals=True, videos=[target.video], frames=plan.frames, tracks=tracks)
        return (yield from write_frames(CocoWriter(project, wanted, out)))


def _box_lone_person(plan: AnnotationPlan, models: ModelCache) -> Task[AnnotationPlan]:
    """Box the person in frame `at`, or the first to enter after it."""
    detector = yield from models.detector()
    last = plan.at + 1 if any(plan.prostheses.values()) else plan.frames.stop
    with closing(plan.source.open_reader()) as reader:
        for frame in detection_frames(range(plan.at, last), max(1, round(mean_fps(plan.source.index)))):
            yield Progress("Finding people", detail=f"frame {frame}")
            boxes = detector.find(reader.read(frame))
            if len(boxes) == 1:
                return replace(plan, at=frame, box=boxes[0])
            if boxes:
                options = " or ".join("--box " + ",".join(f"{value:.0f}" for value in box) for box in boxes)
                raise LimbwiseError(
                    f"{plan.source.path}: frame {frame} has {len(boxes)} people, so --limb and --prosthesis need "
                    f"to be told whom they describe: --at {frame} with {options}."
                )
    raise LimbwiseError(f"{plan.source.path}: nobody was found for --limb or --prosthesis to describe. Give --box.")


def _declare_person(plan: AnnotationPlan, box: Box, project: Project, video: int, annotator: str) -> int:
    """Return the boxed person's track, new unless the project has one, with what the plan says of them."""
    is_photographs = project.photographs.read(video)
    poses = [pose for pose in project.poses.in_frame(video, plan.at) if is_photographs or not pose.track.loose]
    overlap, known = max(((box_iou(pose.box, box), pose.track.id) for pose in poses if pose.box), default=(0, 0))
    with project.transaction():
        if overlap < SAME_PERSON_OVERLAP:
            known = project.photographs.new_track(video, plan.at) if is_photographs else project.people.new_track(video)
        track = project.people.track(known)
        frames = range(plan.at, plan.at + 1) if is_photographs else plan.frames
        if plan.anatomy:
            project.people.set_anatomy(track, plan.anatomy, annotator)
        for limb in plan.prostheses:
            project.prostheses.set(track, limb, frames, worn=True)
    return track.id


def _outline_and_track(
    plan: AnnotationPlan, project: Project, request: TrackPeopleRequest, boxed_track: int | None, models: ModelCache
) -> Job[dict[int, int]]:
    is_photographs = project.photographs.read(request.target.video)
    # People that the project knows may not have been tracked as far as this frame, and would be found twice.
    must_find = boxed_track is None and not (is_photographs or project.people.tracks(request.target.video))
    if boxed_track is not None:
        yield from _outline_boxes(plan, project, request.target, boxed_track, models)
    elif must_find:
        yield from find_people(FindPeopleRequest(request.target, plan.at), models)
    is_outlined_still = len(plan.source.index) == 1 and (boxed_track is not None or must_find)
    if is_outlined_still or (is_photographs and request.tracks):
        return {}
    return (yield from track_people(request, models))


def _outline_boxes(
    plan: AnnotationPlan, project: Project, target: VideoTarget, track: int, models: ModelCache
) -> Job[None]:
    """Propose a mask for the body's box, and for each prosthesis that has one."""
    boxes: dict[str, Box | None] = {BODY: plan.box}
    boxes.update(plan.prostheses.items())
    for part, box in boxes.items():
        if box is None:
            continue
        yield Progress("Outlining")
        prompt = Prompt(box)
        outlined = yield from segment(SegmentRequest(target, track, plan.at, part, prompt), models)
        if not outlined.mask.mask:
            raise LimbwiseError(f"{plan.source.path}: nothing could be outlined in the box {box}.")
        masks = {**project.poses.read_record(track, plan.at).mask_proposals, **outlined.limb_masks, part: outlined.mask}
        yield FrameProposals(track, plan.at, Proposals(masks, outlined.points), {part: prompt})
