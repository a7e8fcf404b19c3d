"""Read the pictures of a track's feet, so that their angles come from those."""

from collections import defaultdict
from collections.abc import Sequence
from contextlib import closing
from functools import lru_cache

import numpy as np

from limbwise.analysis.gait.analysis import GaitAnalysis
from limbwise.analysis.gait.foot_following import FootComparison, FootPass, apply_passes, plan_passes
from limbwise.analysis.gait.foot_matching import FootMatches, FootView, cut_out_foot, match_foot
from limbwise.analysis.gait.trial import GaitTrial
from limbwise.app.jobs.inference.trajectories import TrackTrajectories
from limbwise.app.jobs.runtime.results import Task
from limbwise.core.pose import Track
from limbwise.errors import LimbwiseError
from limbwise.progress import Progress
from limbwise.store.project import Project
from limbwise.video.source import VideoSource

_STAGE = "Following the feet"
_FRAMES_PER_REPORT = 10
_REMEMBERED_TRACKS = 8

_Sighting = tuple[int, FootView]
"""A frame, and where to look in it."""
_Pair = tuple[_Sighting, _Sighting]
"""A foot, and the flat one that it is compared with."""


def follow_feet(
    project: Project, track: Track, trajectories: TrackTrajectories, analysis: GaitAnalysis
) -> Task[GaitTrial]:
    """Return the analysis's trial, with the heel and toe of each foot that can be followed."""
    passes = plan_passes(analysis, trajectories.placed)
    if not passes:
        return analysis.trial
    index = project.videos.index(track.video)
    times = np.array([index.timestamp(frame) for frame in trajectories.frames]) / trajectories.timing.slowdown
    frames = np.interp(trajectories.paths.times, times, trajectories.frames).round().astype(int).tolist()
    pairs = [_list_pairs(one, frames) for one in passes]
    try:
        source = project.videos.source(track.video)
        known = _remember_matches(source.fingerprint, track.uuid)
        yield from _update_matches(source, {pair for own in pairs for pair in own.values()}, known)
    except LimbwiseError:  # Labels can be measured without their video.
        return analysis.trial
    return apply_passes(analysis.trial, passes, [{key: known[pair] for key, pair in own.items()} for own in pairs])


def _list_pairs(foot: FootPass, frames: Sequence[int]) -> dict[FootComparison, _Pair]:
    return {
        one: ((frames[one.sample], foot.views[one.sample]), (frames[one.flat], foot.views[one.flat]))
        for one in foot.list_comparisons()
    }


def _update_matches(source: VideoSource, pairs: set[_Pair], known: dict[_Pair, FootMatches]) -> Task[None]:
    """Leave just these pairs in `known`. The flat feet are read first, so that only their pictures are kept."""
    for outdated in known.keys() - pairs:
        del known[outdated]
    waiting: dict[int, list[_Pair]] = defaultdict(list)
    for pair in pairs - known.keys():
        waiting[pair[0][0]].append(pair)
    flats = {}
    with closing(source.open_reader()) as reader:
        for frame, view in sorted({flat for own in waiting.values() for _, flat in own}, key=lambda flat: flat[0]):
            yield Progress(_STAGE, 0, len(waiting))
            flats[frame, view] = cut_out_foot(reader.read(frame), view)
        for done, frame in enumerate(sorted(waiting)):
            if done % _FRAMES_PER_REPORT == 0:
                yield Progress(_STAGE, done, len(waiting))
            picture = reader.read(frame)
            for pair in waiting[frame]:
                (_, view), flat = pair
                known[pair] = match_foot(flats[flat], cut_out_foot(picture, view), view)


@lru_cache(maxsize=_REMEMBERED_TRACKS)
def _remember_matches(fingerprint: str, track: str) -> dict[_Pair, FootMatches]:
    """The window measures again after each correction, which must compare only the frames that it has changed."""
    return {}
