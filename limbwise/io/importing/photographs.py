"""Keep the people in a folder of unrelated photographs apart, even where a file gives them the same number."""

from collections import defaultdict
from dataclasses import replace

from limbwise.errors import LimbwiseError
from limbwise.io.bundle import ImportBundle
from limbwise.store.edits.imported import ImportedPose, ImportedVideo
from limbwise.store.edits.photographs import PHOTOGRAPHS_FIELD, format_answer, parse_answer
from limbwise.store.project import Project
from limbwise.video.index import FolderIndex
from limbwise.video.likeness import looks_like_photographs


def separate_photographs(bundle: ImportBundle, project: Project | None, *, stated: bool | None) -> None:
    """Take the poses in photographs out of their tracks. `stated` is what the user says of the bundle's folders."""
    by_video: dict[ImportedVideo, list[ImportedPose]] = defaultdict(list)
    for pose in bundle.poses:
        video = pose.image.video
        if video and isinstance(video.source.index, FolderIndex) and len(video.source.index) > 1:
            by_video[video].append(pose)
    for video, poses in by_video.items():
        if stated is not None:
            video.fields[PHOTOGRAPHS_FIELD] = format_answer(is_photographs=stated)
        # The tracks of our own exports come back as they were.
        tracked = [pose for pose in poses if pose.track and not pose.track.uuid]
        if tracked and _is_photographs(video, project):
            for pose in tracked:
                pose.track = None
                if pose.person and not (pose.person.uuid or pose.person.name):
                    pose.person = replace(pose.person)


def _is_photographs(video: ImportedVideo, project: Project | None) -> bool:
    if (stated := parse_answer(video.fields.get(PHOTOGRAPHS_FIELD))) is not None:
        return stated
    if project and video.video_id:
        return bool(project.photographs.decide(video.video_id))
    try:
        return video.source.is_available() and looks_like_photographs(video.source)
    except LimbwiseError:
        return False
