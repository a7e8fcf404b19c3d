"""Find people, and start a track for each who has none."""

import uuid
from collections.abc import Sequence

from limbwise.app.jobs.inference.model_cache import ModelCache
from limbwise.app.jobs.inference.proposer import Proposer
from limbwise.app.jobs.inference.video_context import VideoContext, open_video_context
from limbwise.app.jobs.runtime.results import Job, TrackCreated
from limbwise.app.jobs.tracking.requests import FindPeopleRequest
from limbwise.arrays import Box
from limbwise.core.anatomy import Anatomy
from limbwise.core.labels import BODY, Prompt
from limbwise.core.mask import box_iou
from limbwise.progress import Progress
from limbwise.store.tables.proposals import Proposals

SAME_PERSON_OVERLAP = 0.5
"""Two boxes with this IoU, or two masks that share this much, are on one person."""


def find_people(request: FindPeopleRequest, toolbox: ModelCache) -> Job[list[int]]:
    """Return the new tracks."""
    proposer = yield from Proposer.load(toolbox, request.target.settings)
    finder = yield from toolbox.detector()
    with open_video_context(request.target, proposer) as scene:
        yield Progress("Finding people")
        boxes = unclaimed_boxes(scene, request.frame, finder.find(scene.frames.get(request.frame, step=0)))
        tracks = []
        for count, box in enumerate(boxes):
            yield Progress("Outlining people", count, len(boxes))
            tracks.append((yield from start_track(scene, request.frame, box)))
        return [track for track in tracks if track is not None]


def unclaimed_boxes(scene: VideoContext, frame: int, boxes: Sequence[Box]) -> list[Box]:
    """Return the boxes that are left when each person already in the frame has claimed one."""
    left = list(boxes)
    for pose in scene.poses(frame):
        fits = [box_iou(box, pose.box) for box in left if pose.box]
        if fits and max(fits) >= SAME_PERSON_OVERLAP:
            del left[fits.index(max(fits))]
    return left


def start_track(scene: VideoContext, frame: int, box: Box) -> Job[int | None]:
    """Outline a found person and return their track, unless the outline is of someone already followed."""
    picture, prompt = scene.frames.get(frame, step=0), Prompt(box)
    body = scene.proposer.propose_mask(scene.frame_key(frame), picture, BODY, prompt, {}, Anatomy())
    if not body.mask or any(
        pose.mask.overlap_fraction(body.mask) >= SAME_PERSON_OVERLAP for pose in scene.poses(frame)
    ):
        return None
    key = str(uuid.uuid4())
    yield TrackCreated(
        key, frame, prompt, Proposals({BODY: body}, scene.propose_points(frame, {BODY: body.mask}, None))
    )
    return next((track.id for track in scene.project.people.tracks(scene.target.video) if track.uuid == key), None)
