"""Find a project's moved videos, or change where one of them is."""

import filecmp
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from limbwise.app.jobs.runtime.results import Task
from limbwise.app.jobs.videos.folders import paths_within
from limbwise.app.jobs.videos.requests import RelinkRequest, RelinkResult
from limbwise.errors import LimbwiseError
from limbwise.progress import Progress
from limbwise.store.project import Project
from limbwise.store.tables.videos import Video
from limbwise.video.index import FolderIndex
from limbwise.video.source import UNSEEN, VideoSource


def relink(request: RelinkRequest) -> Task[RelinkResult]:
    """Find videos by their contents, whatever they are called now.

    Pictures that came only as labels are known by names and sizes, which two people's folders often share.
    """
    place, result = request.folder.resolve(), RelinkResult()
    with Project(request.project) as project:
        if request.video is None:
            lost, pictures_in_use = _sort_videos(project)
        else:
            video = project.videos.get(request.video)
            source = project.videos.candidate_sources(video.id)[0]
            if replace(source, path=place).is_available():
                return RelinkResult({video.id: place})
            if place.is_file():
                raise LimbwiseError(f"{request.folder}: is not the video that {video.name} was labelled on.")
            lost, pictures_in_use = {video: source}, Counter[Path]()
    paths, fingerprints = [place, *paths_within(place)], dict[Path, str]()
    candidates = {}
    for count, (video, source) in enumerate(lost.items()):
        yield Progress("Looking for moved videos", count, len(lost), video.name)
        fitting = [path for path in paths if _fits(source, path, fingerprints)]
        candidates[video] = sorted(fitting, key=lambda path: path.name != video.name)
    only_fit = {}
    for video, fitting in candidates.items():
        source = lost[video]
        if not fitting:
            result.missing.append(video.name)
        elif not source.fingerprint.startswith(UNSEEN) and _are_copies(source, fitting):
            result.found[video.id] = fitting[0]
            pictures_in_use.update(_pictures_at(source, fitting[0]))
        elif request.video is None and len(named := _named_as_before(source, fitting, place)) == 1:
            only_fit[video] = named[0], True
        elif len(fitting) == 1:
            only_fit[video] = fitting[0], False
        else:
            result.ambiguous[video] = fitting
    # No picture goes to two videos unasked. A folder that kept its name has the better claim.
    for kept_name in (True, False):
        claims = {video: path for video, (path, is_named) in only_fit.items() if is_named == kept_name}
        for video, path in claims.items():
            pictures_in_use.update(_pictures_at(lost[video], path))
        for video, path in claims.items():
            if any(pictures_in_use[picture] > 1 for picture in _pictures_at(lost[video], path)):
                result.ambiguous[video] = candidates[video]
            else:
                result.found[video.id] = path
    return result


def _sort_videos(project: Project) -> tuple[dict[Video, VideoSource], Counter[Path]]:
    """Return the missing videos as they were last known, and how many of the others use each picture."""
    lost, in_use = {}, Counter[Path]()
    for video in project.videos.all():
        try:
            source = project.videos.source(video.id)
        except LimbwiseError:
            lost[video] = project.videos.candidate_sources(video.id)[-1]
            continue
        in_use.update(_pictures_at(source, source.path.resolve()))
    return lost, in_use


def _fits(source: VideoSource, path: Path, fingerprints: dict[Path, str]) -> bool:
    """`fingerprints` remembers those of video files, which are the same whichever video is looked for."""
    moved = replace(source, path=path)
    if isinstance(source.index, FolderIndex):
        return (path.is_dir() or len(source.index) == 1) and moved.is_available()
    if path not in fingerprints:
        fingerprints[path] = moved.current_fingerprint()
    return fingerprints[path] == source.fingerprint


def _are_copies(source: VideoSource, paths: Sequence[Path]) -> bool:
    """A folder's fingerprint covers only three of its pictures, so folders that share one are compared whole."""
    index = source.index
    if not isinstance(index, FolderIndex):
        return True
    frames = range(len(index))
    pairs = ((index.file(paths[0], frame), index.file(other, frame)) for other in paths[1:] for frame in frames)
    return all(first.is_file() and second.is_file() and filecmp.cmp(first, second, False) for first, second in pairs)


def _named_as_before(source: VideoSource, paths: Sequence[Path], searched: Path) -> list[Path]:
    """Return the paths whose whole way down from the searched folder is how the video's old path ended."""
    tails = {path: path.relative_to(searched).parts or (searched.name,) for path in paths}
    return [path for path, tail in tails.items() if source.path.parts[-len(tail) :] == tail]


def _pictures_at(source: VideoSource, folder: Path) -> list[Path]:
    return [folder / name for name in source.index.files] if isinstance(source.index, FolderIndex) else []
