"""The whole main job without a window: find or box people, track them, and write the proposals as COCO."""

from collections.abc import Mapping
from contextlib import closing
from dataclasses import dataclass, field, replace
from pathlib import Path

from limbwise.annotation.anatomy import Anatomy
from limbwise.annotation.formats.coco import Coco
from limbwise.annotation.formats.outgoing import Scope, Written
from limbwise.annotation.labels import BODY, Prompt
from limbwise.annotation.mask import box_iou
from limbwise.annotation.skeleton import Limb
from limbwise.annotation.store.project import Project
from limbwise.annotation.store.proposals import Proposals
from limbwise.annotation.video.index import rate
from limbwise.annotation.video.source import Source
from limbwise.app.jobs.answers import Job, Proposed, Task
from limbwise.app.jobs.export import fill
from limbwise.app.jobs.find import SAME_PERSON, find_people
from limbwise.app.jobs.messages import Choice, FindPeople, Segment, Target, TrackPeople
from limbwise.app.jobs.overnight import note_progress
from limbwise.app.jobs.recorder import recorded
from limbwise.app.jobs.scene_cuts import ensure_cuts_stored
from limbwise.app.jobs.segment import segment
from limbwise.app.jobs.toolbox import Toolbox
from limbwise.app.jobs.track import checked_frames, frames_to_track, track_people
from limbwise.arrays import Box
from limbwise.errors import LimbwiseError
from limbwise.progress import Progress


@dataclass(frozen=True)
class Plan:
    """`anatomy` and `prostheses` are those of the boxed person, or of the only one in the frame."""

    source: Source
    frames: range
    at: int
    choice: Choice = field(default_factory=Choice)
    box: Box | None = None
    anatomy: Anatomy | None = None
    prostheses: Mapping[Limb, Box | None] = field(default_factory=dict)
    keeps_project: bool = False
    """Whether the project outlasts this run, so that it is worth searching the video for scene cuts."""


def annotate(plan: Plan, folder: Path, out: Path, annotator: str, toolbox: Toolbox) -> Task[Written]:
    """Work in the project `folder`, which is not touched until the models are loaded and the person is known."""
    yield from toolbox.load(plan.choice)
    everyone = plan.box is None
    if everyone:
        yield from toolbox.finder()
        if plan.anatomy or plan.prostheses:
            plan = yield from _with_lone_person(plan, toolbox)
    with Project(folder, writable=True) as project:
        target = Target(folder, project.videos.add(plan.source).id, plan.choice)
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
        joined = yield from recorded(job, project, target.video, "Track")
        note_progress(project, project.videos.get(target.video))
        tracks = tracks and tuple(joined.get(one, one) for one in tracks)
        return (
            yield from fill(Coco(project, Scope(True, videos=[target.video], frames=plan.frames, tracks=tracks), out))
        )


def _with_lone_person(plan: Plan, toolbox: Toolbox) -> Task[Plan]:
    """Box the person in frame `at`, or the first to enter after it."""
    finder = yield from toolbox.finder()
    last = plan.at + 1 if any(plan.prostheses.values()) else plan.frames.stop
    with closing(plan.source.reader()) as reader:
        for frame in checked_frames(range(plan.at, last), max(1, round(rate(plan.source.index)))):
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


def _declare(plan: Plan, box: Box, project: Project, video: int, annotator: str) -> int:
    """Return the boxed person's track, new unless the project has one, with what the plan says of them."""
    poses = [pose for pose in project.poses.at(video, plan.at) if not pose.track.loose]
    fit, known = max(((box_iou(pose.box, box), pose.track.id) for pose in poses if pose.box), default=(0, 0))
    with project.transaction():
        track = project.people.track(known if fit >= SAME_PERSON else project.people.new_track(video))
        if plan.anatomy:
            project.people.set_anatomy(track, plan.anatomy, annotator)
        for limb in plan.prostheses:
            project.prostheses.set(track, limb, plan.frames, worn=True)
    return track.id


def _propose(
    plan: Plan, project: Project, target: Target, track: int | None, tracks: tuple[int, ...] | None, toolbox: Toolbox
) -> Job[dict[int, int]]:
    if track is None:
        # People that the project knows may not have been tracked as far as this frame yet.
        if not project.people.tracks(target.video):
            yield from find_people(FindPeople(target, plan.at), toolbox)
    else:
        boxes: dict[str, Box | None] = {BODY: plan.box}
        boxes.update(plan.prostheses.items())
        for part, prompt in ((part, Prompt(box)) for part, box in boxes.items() if box):
            yield Progress("Outlining")
            answer = yield from segment(Segment(target, track, plan.at, part, prompt), toolbox)
            if not answer.mask.mask:
                raise LimbwiseError(f"{plan.source.path}: nothing could be outlined in the box {prompt.box}.")
            masks = {**project.poses.stored(track, plan.at).mask_proposals, part: answer.mask}
            yield Proposed(track, plan.at, Proposals(masks, answer.points), {part: prompt})
    return (yield from track_people(TrackPeople(target, tracks, plan.frames, plan.at), toolbox))
