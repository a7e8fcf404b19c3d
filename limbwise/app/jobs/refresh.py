"""Propose keypoints afresh, in the masks and boxes that a video has. No label and no mask changes."""

from collections import defaultdict

from limbwise.annotation.labels import BODY
from limbwise.annotation.store.proposals import Proposals
from limbwise.app.jobs.answers import Job, Proposed
from limbwise.app.jobs.messages import Refresh
from limbwise.app.jobs.posing import Posing
from limbwise.app.jobs.proposer import Bearing, Outlined, Proposer, outline_of
from limbwise.app.jobs.scene import masks_of, open_scene
from limbwise.app.jobs.steady import steady
from limbwise.app.jobs.toolbox import Toolbox
from limbwise.models.keypoints.estimator import BoxedPerson
from limbwise.progress import Progress


def refresh(request: Refresh, toolbox: Toolbox) -> Job[int]:
    """Return how many poses were proposed."""
    proposer = yield from Proposer.load(toolbox, request.target.choice)
    with open_scene(request.target, proposer) as scene:
        poses, posing, count = scene.project.poses, Posing(proposer), 0
        bearings, visited = defaultdict[int, Bearing](Bearing), defaultdict[int, set[int]](set)
        frames = scene.project.kept_frames(scene.project.videos.get(request.target.video), proposals=True)
        for done, frame in enumerate(frames):
            yield Progress("Refreshing the proposals", done, len(frames), f"frame {frame}")
            everyone = scene.poses(frame)
            for pose in everyone:
                track, picture, masks = pose.track, scene.frames.get(frame, 1), masks_of(pose)
                kept, count = poses.stored(track.id, frame).mask_proposals, count + 1
                if masks.get(BODY):
                    outline = outline_of(masks, [other.mask for other in everyone if other is not pose])
                    posing.add(
                        Proposed(track.id, frame, Proposals(kept)),
                        Outlined(picture, outline, track.anatomy, bearings[track.id]),
                    )
                    visited[track.id] |= set() if track.loose else {frame}
                elif pose.box:
                    yield Proposed(
                        track.id,
                        frame,
                        Proposals(kept, proposer.estimator.estimate([BoxedPerson(picture, pose.box)])[0]),
                    )
            yield from posing.release()
        yield from posing.release(everything=True)
        for track_id, some in visited.items():
            yield from steady(scene, track_id, some)
        return count
