"""Find a project's moved videos, or change where one of them is."""

import filecmp
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from limbwise.app.jobs.runtime.results import Task
from limbwise.app.jobs.videos.folders import list_paths_within
from limbwise.app.jobs.videos.requests import RelinkRequest, RelinkResult
from limbwise.errors import LimbwiseError
from limbwise.progress import Progress
from limbwise.store.project import Project
from limbwise.store.tables.videos import Video
from limbwise.video.index import FolderIndex
from limbwise.video.source import UNSEEN_PREFIX, VideoSource


def relink(request: RelinkRequest) -> Task[RelinkResult]:
    """Find videos by their contents, whatever they are called now.

    Pictures that came only as labels are known by names and sizes, which two people's folders often share.
    """
    place = request.folder.resolve()
    with Project(request.project) as project:
        if request.video is None:
            missing, pictures_in_use = _find_missing_videos(project)
        else:
            video = project.videos.get(request.video)
            source = project.videos.candidate_sources(video.id)[0]
            if replace(source, path=place).is_available():
                return RelinkResult({video.id: place})
            if place.is_file():
                raise LimbwiseError(f"{request.folder}: is not the video that {video.name} was labelled on.")
            missing = {video: source}
            pictures_in_use = Counter[Path]()
    candidates = yield from _find_candidates(missing, place)
    result = RelinkResult()
    same_name = {}
    only_fit = {}
    for video, paths in candidates.items():
        source = missing[video]
        if not paths:
            result.missing.append(video.name)
        elif not source.fingerprint.startswith(UNSEEN_PREFIX) and _are_copies(source, paths):
            result.found[video.id] = paths[0]
            pictures_in_use.update(_pictures_at(source, paths[0]))
        elif request.video is None and len(named := _named_as_before(source, paths, place)) == 1:
            same_name[video] = named[0]
        elif len(paths) == 1:
            only_fit[video] = paths[0]
        else:
            result.ambiguous[video] = paths
    # No picture goes to two videos unasked. A folder that kept its name has the better claim.
    for claims in (same_name, only_fit):
        contested = _claim_pictures(claims, missing, pictures_in_use)
        result.ambiguous |= {video: candidates[video] for video in contested}
        result.found |= {video.id: path for video, path in claims.items() if video not in contested}
    return result


def _find_candidates(missing: Mapping[Video, VideoSource], place: Path) -> Task[dict[Video, list[Path]]]:
    """Return the paths in and under `place` that fit each video, those with its old name first."""
    paths = [place, *list_paths_within(place)]
    fingerprints: dict[Path, str] = {}
    candidates = {}
    for done, (video, source) in enumerate(missing.items()):
        yield Progress("Looking for moved videos", done, len(missing), video.name)
        fitting = [path for path in paths if _fits(source, path, fingerprints)]
        candidates[video] = sorted(fitting, key=lambda path: path.name != video.name)
    return candidates


def _claim_pictures(
    claims: Mapping[Video, Path], sources: Mapping[Video, VideoSource], in_use: Counter[Path]
) -> list[Video]:
    """Count the claimed folders' pictures in `in_use`, and return the videos that now share one with another."""
    pictures = {video: _pictures_at(sources[video], path) for video, path in claims.items()}
    for claimed in pictures.values():
        in_use.update(claimed)
    return [video for video, claimed in pictures.items() if any(in_use[picture] > 1 for picture in claimed)]


def _find_missing_videos(project: Project) -> tuple[dict[Video, VideoSource], Counter[Path]]:
    """Return the missing videos as they were last known, and how many of the others use each picture."""
    missing = {}
    in_use = Counter[Path]()
    for video in project.videos.all():
        try:
            source = project.videos.source(video.id)
        except LimbwiseError:
            missing[video] = project.videos.candidate_sources(video.id)[-1]
            continue
        in_use.update(_pictures_at(source, source.path.resolve()))
    return missing, in_use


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
    return all(
        first.is_file() and second.is_file() and filecmp.cmp(first, second, shallow=False) for first, second in pairs
    )


def _named_as_before(source: VideoSource, paths: Sequence[Path], searched: Path) -> list[Path]:
    """Return the paths whose whole way down from the searched folder is how the video's old path ended."""
    tails = {path: path.relative_to(searched).parts or (searched.name,) for path in paths}
    return [path for path, tail in tails.items() if source.path.parts[-len(tail) :] == tail]


def _pictures_at(source: VideoSource, folder: Path) -> list[Path]:
    return [folder / name for name in source.index.files] if isinstance(source.index, FolderIndex) else []
