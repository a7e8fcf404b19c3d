"""Solve the frames round a correction again, with the labels as fixed points. The window calls this spreading."""

from collections.abc import Collection, Mapping

from limbwise.app.jobs.correction.requests import PropagateRequest
from limbwise.app.jobs.inference.spreading import STAGE, compare_with_shown, find_spread
from limbwise.app.jobs.inference.stretches import TrackStretch, read_stretches
from limbwise.app.jobs.runtime.results import Task
from limbwise.core.labels import PointProposal
from limbwise.core.skeleton import BENCHMARK_SKELETON
from limbwise.progress import Progress
from limbwise.store.project import Project
from limbwise.store.tables.proposals import Spread
from limbwise.store.video_timing import read_timing

_FIRST_REACH_SECONDS = 0.8
_MIN_FIRST_REACH = 20
_MAX_FIRST_REACH = 48
"""How many frames are solved on either side at first. A side is doubled while the change runs on to its edge."""
_MAX_DOUBLINGS = 3
_EDGE_FRAMES = 3
_MAX_PAUSE_FRAMES = 2
"""A change is over once more than this many frames stay as they are."""
_MOVED = 0.025
"""A point that moves further than this fraction of the person's size keeps a change going."""


def propagate_labels(request: PropagateRequest) -> Task[Spread]:
    """Return what follows from these points having been labelled in a frame, or from their labels being gone."""
    with Project(request.project) as project:
        track = project.people.track(request.track)
        if project.photographs.decide(track.video):
            return Spread()
        frame, count = request.frame, project.videos.get(track.video).frame_count
        reach = round(_FIRST_REACH_SECONDS * read_timing(project, track.video).fps)
        before = after = min(max(reach, _MIN_FIRST_REACH), _MAX_FIRST_REACH)
        has_ends = any(end in track.anatomy.present for end in BENCHMARK_SKELETON.ends)
        doublings = 0
        while True:
            window = range(max(frame - before, 0), min(frame + after + 1, count))
            stretches = yield from read_stretches(project, track, window, Progress(STAGE), with_ends=has_ends)
            part = next((part for part in stretches if frame in part.frames), None)
            if part is None:
                return Spread()
            yield Progress(STAGE)
            solved = part.solve(request.names)
            changed = _find_changed_frames(part, solved, frame, request.names)
            runs_back = part.frames.start == window.start > 0 and changed.start < window.start + _EDGE_FRAMES
            runs_on = part.frames.stop == window.stop < count and changed.stop > window.stop - _EDGE_FRAMES
            if doublings == _MAX_DOUBLINGS or not (runs_back or runs_on):
                return find_spread(part, solved, changed, request.names)
            before, after = before * (1 + runs_back), after * (1 + runs_on)
            doublings += 1


def _find_changed_frames(
    part: TrackStretch, solved: list[dict[str, PointProposal]], frame: int, corrected: Collection[str]
) -> range:
    """Return the frames round a correction for which it has consequences. All beyond them stay exactly as they are."""

    def is_changed(other: int) -> bool:
        index = other - part.frames.start
        moves: Mapping[str, float] = compare_with_shown(part, index, solved[index], corrected)
        shown = part.observations[index].pose.points
        return any(name in corrected or (name in shown and move > _MOVED) for name, move in moves.items())

    ends = []
    for step, stop in ((-1, part.frames.start - 1), (1, part.frames.stop)):
        last = frame
        for other in range(frame + step, stop, step):
            if is_changed(other):
                last = other
            elif abs(other - last) > _MAX_PAUSE_FRAMES:
                break
        ends.append(last)
    return range(ends[0], ends[1] + 1)
