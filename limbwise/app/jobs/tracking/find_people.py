"""Detect the people in a frame, and start a track for each who has none."""

import uuid
from collections.abc import Sequence

from limbwise.app.jobs.inference.model_cache import ModelCache
from limbwise.app.jobs.inference.proposer import Proposer
from limbwise.app.jobs.inference.video_context import VideoContext, open_video_context
from limbwise.app.jobs.runtime.results import Job, TrackCreated
from limbwise.app.jobs.runtime.settings import Quality
from limbwise.app.jobs.tracking.requests import FindPeopleRequest
from limbwise.arrays import Box
from limbwise.core.labels import BODY, Prompt
from limbwise.core.mask import box_iou
from limbwise.models.detector import PersonDetector
from limbwise.models.sam.segmenter import CROP_SIDE
from limbwise.progress import Progress
from limbwise.store.tables.proposals import Proposals

SAME_PERSON_OVERLAP = 0.5
"""Two boxes with this IoU, or two masks that share this much, are on one person."""
_DRAFT_OUTLINE_SIDE = 512


def find_people(request: FindPeopleRequest, models: ModelCache) -> Job[list[int]]:
    """Return the ids of the new tracks."""
    proposer = yield from Proposer.load(models, request.target.settings)
    detector = yield from models.detector()
    with open_video_context(request.target, proposer) as context:
        yield Progress("Finding people")
        detected = detector.find(context.frames.get(request.frame, step=0), context.frame_key(request.frame))
        boxes = unclaimed_boxes(context, request.frame, detected)
        tracks = []
        for done, box in enumerate(boxes):
            yield Progress("Outlining people", done, len(boxes))
            track = yield from start_track(context, request.frame, box)
            if track is not None:
                tracks.append(track)
        return tracks


def find_in_each_picture(context: VideoContext, detector: PersonDetector, frames: Sequence[int]) -> Job[None]:
    """Outline everyone who has no pose yet in these photographs. Nothing passes from one picture to another."""
    for done, frame in enumerate(frames):
        progress = Progress("Finding people", done, len(frames), f"picture {frame}")
        yield progress
        for box in unclaimed_boxes(context, frame, detector.find(context.frames.get(frame, step=1))):
            yield progress
            yield from start_track(context, frame, box)


def unclaimed_boxes(context: VideoContext, frame: int, boxes: Sequence[Box]) -> list[Box]:
    """Return the boxes that are left when each person already in the frame has claimed one."""
    unclaimed = list(boxes)
    for pose in context.poses(frame):
        overlaps = [box_iou(box, pose.box) for box in unclaimed if pose.box]
        if overlaps and max(overlaps) >= SAME_PERSON_OVERLAP:
            del unclaimed[overlaps.index(max(overlaps))]
    return unclaimed


def start_track(context: VideoContext, frame: int, box: Box) -> Job[int | None]:
    """Outline a detected person and return their new track, or None if the outline is empty or of someone known."""
    picture = context.frames.get(frame, step=0)
    prompt = Prompt(box)
    side = _DRAFT_OUTLINE_SIDE if context.target.settings.quality == Quality.DRAFT else CROP_SIDE
    body = context.proposer.propose_mask(context.frame_key(frame), picture, BODY, prompt, side=side)
    is_known = any(pose.mask.overlap_fraction(body.mask) >= SAME_PERSON_OVERLAP for pose in context.poses(frame))
    if is_known or not body.mask:
        return None
    track_uuid = str(uuid.uuid4())
    pose = context.propose_pose(frame, {BODY: body.mask}, None, box=box, side=side)
    proposals = Proposals({**pose.masks, BODY: body}, pose.points)
    yield TrackCreated(track_uuid, frame, prompt, proposals, is_loose=context.is_photographs)
    people = context.project.people
    tracks = [*people.tracks(context.target.video), *people.loose_tracks(context.target.video, frame)]
    return next((track.id for track in tracks if track.uuid == track_uuid), None)
