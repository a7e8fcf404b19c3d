"""After tracking, estimate the body through time from what the model saw in each frame. Labels never change."""

from collections.abc import Collection, Mapping

from limbwise.app.jobs.inference.proposer import build_outline, masks_by_part
from limbwise.app.jobs.inference.spreading import split_into_chunks, spread_labels
from limbwise.app.jobs.inference.stretches import TrackStretch, read_stretches
from limbwise.app.jobs.inference.video_context import VideoContext
from limbwise.app.jobs.runtime.results import FrameProposals, Job
from limbwise.app.jobs.tracking.frame_ranges import group_into_runs
from limbwise.core.labels import PointProposal, knows_prostheses
from limbwise.core.pose import Pose
from limbwise.models.keypoints.postprocess.mask_constraints import confine_to_masks
from limbwise.progress import Progress
from limbwise.store.project import Project
from limbwise.store.tables.proposals import Proposals

_STAGE = "Steadying the keypoints"
_CONTEXT_SECONDS = 1
_MIN_RUN_FRAMES = 3


def postprocess_track(context: VideoContext, track_id: int, frames: Collection[int]) -> Job[None]:
    """Solve these frames without the labels, and then spread those, so that taking one back leaves no trace."""
    if len(frames) < _MIN_RUN_FRAMES:
        return
    project = context.project
    track = project.people.track(track_id)
    done = 0
    margin = context.seconds_to_frames(_CONTEXT_SECONDS)
    for wanted, around in split_into_chunks(frames, len(context.source.index), margin):
        for run in group_into_runs(project.poses.list_proposed_frames(track_id, around)):
            if len(run) >= _MIN_RUN_FRAMES and not wanted.isdisjoint(run):
                progress = Progress(_STAGE, done, len(frames))
                for part in (yield from read_stretches(project, track, run, progress)):
                    yield progress
                    yield from _save_solution(project, part, wanted)
        done += len(wanted)
    yield from spread_labels(project, track, frames)


def _save_solution(project: Project, part: TrackStretch, wanted: set[int]) -> Job[None]:
    for index, (frame, solved) in enumerate(zip(part.frames, part.solve_without_labels(), strict=True)):
        pose, original = part.observations[index].pose, part.modelled[index]
        # The user may have outlined this frame again meanwhile, which brought keypoints of its own.
        if frame in wanted and project.poses.point_proposals(pose.track.id, frame) == original:
            points = _confine({**original, **solved}, pose)
            masks = project.poses.read_record(pose.track.id, frame).mask_proposals
            moved = part.move_masks(index, {name: point.place for name, point in points.items()})
            yield FrameProposals(pose.track.id, frame, Proposals({**masks, **moved}, points))


def _confine(points: Mapping[str, PointProposal], pose: Pose) -> Mapping[str, PointProposal]:
    """A model that has not learned prostheses has its ends and device points from the masks, where they must stay."""
    return points if knows_prostheses(points) else confine_to_masks(points, build_outline(masks_by_part(pose)))
