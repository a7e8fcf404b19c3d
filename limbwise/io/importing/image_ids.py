"""Which frames a model's results are of. They name a picture only by its id in some COCO file."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from limbwise.errors import LimbwiseError
from limbwise.io.bundle import ImportBundle, ImportedImage, ImportedPose, ImportedVideo
from limbwise.io.formats.coco.image_numbering import ImageNumbering
from limbwise.io.formats.coco.results import image_ids, read_results
from limbwise.io.importing.matching import match_poses
from limbwise.store.project import Project

_SETTING = "image ids"
_Table = dict[str, list[int]]
"""For each id: its video, its frame, and the turn of its labels."""
_SAMPLES = 200
_MIN_SHARE_ON_PEOPLE = 0.5
ASK_FOR_DATASET = "Name the COCO file that the results were made for, with --dataset."
"""Ends each message that naming the file would settle. The window then asks for it."""


def remember_image_ids(project: Project, incoming: ImportBundle) -> None:
    table = {key: [p.clip.video, p.frame, p.turn] for key, p in incoming.image_ids.items() if p.clip and p.clip.video}
    entry, known = {"names": incoming.keypoint_names, "table": table}, project.setting(_SETTING) or []
    if table and entry not in known:
        project.set_setting(_SETTING, [*known, entry])


def match_results_to_frames(results: list[Any], path: Path, project: Project | None) -> list[ImportedPose]:
    """Place results by the project's own image ids, or else by those of a file that was imported.

    Other files mostly number their images from 1, as the first release's exports did. So an import's ids are taken
    only if no other reading puts the results on known people too.
    """
    wanted = image_ids(results, path)
    unknown = LimbwiseError(f"{path}: nothing says which frames its image ids stand for. {ASK_FOR_DATASET}")
    if project is None:
        raise unknown
    numbering = ImageNumbering(project)
    own = {key: [*place, 1] for key in wanted if (place := numbering.frame_of(key))}
    if len(own) == len(wanted):
        return read_results(results, path, _pictures(project, own, path), [])

    readings: list[tuple[_Table, list[ImportedPose], bool]] = []
    for is_import, names, whole_table in _tables(project):
        table = {key: whole_table[key] for key in wanted if key in whole_table}
        if len(table) == len(wanted) and all(table != known for known, _, _ in readings):
            readings.append((table, read_results(results, path, _pictures(project, table, path), names), is_import))
    fitting = [reading for reading in readings if _share_on_people(project, reading[1]) > _MIN_SHARE_ON_PEOPLE]
    match fitting or [reading for reading in readings if reading[2]]:
        case [(_, figures, True)]:
            return figures
    raise unknown


def _tables(project: Project) -> Iterator[tuple[bool, list[str], _Table]]:
    """Yield each import's ids, and then the frames by position. Each comes with whether it is an import's."""
    for entry in project.setting(_SETTING) or []:
        yield True, entry["names"], entry["table"]
    for proposals in (False, True):
        frames = [[v.id, frame, 1] for v in project.videos.all() for frame in project.kept_frames(v, proposals)]
        yield False, [], {str(number): place for number, place in enumerate(frames, 1)}


def _pictures(project: Project, table: _Table, path: Path) -> dict[str, ImportedImage]:
    videos = map(project.videos.get, {video for video, *_ in table.values()})
    clips = {
        one.id: ImportedVideo(project.videos.candidate_sources(one.id)[0], one.name, one.uuid, one.id) for one in videos
    }
    return {
        key: ImportedImage(f"image {key}", path, clips[video].source.index.size(frame), clips[video], frame, turn)
        for key, (video, frame, turn) in table.items()
    }


def _share_on_people(project: Project, figures: list[ImportedPose]) -> float:
    hits = []
    for figure in figures[:: len(figures) // _SAMPLES + 1]:
        video, frame = (figure.picture.clip and figure.picture.clip.video) or 0, figure.picture.frame or 0
        hits.append(bool(match_poses([figure], project.poses.records_in_frame(video, frame))))
    return sum(hits) / len(hits)
