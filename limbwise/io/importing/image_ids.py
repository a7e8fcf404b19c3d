"""Find the frames that a model's results are of. They name an image only by its id in some COCO file."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from pathlib import Path

from limbwise.core.skeleton import BENCHMARK_SKELETON
from limbwise.errors import LimbwiseError
from limbwise.io.bundle import ImportBundle
from limbwise.io.formats.coco.image_numbering import ImageNumbering
from limbwise.io.formats.coco.results import list_image_ids, read_results
from limbwise.io.importing.matching import match_poses
from limbwise.store.edits.imported import UPRIGHT, ImportedImage, ImportedPose, ImportedVideo
from limbwise.store.project import Project

ASK_FOR_DATASET = "Name the COCO file that the results were made for, with --dataset."
"""Ends each message that naming the file would settle. The window then asks for it."""
_SETTING = "image ids"
_SAMPLE_SIZE = 200
_MIN_FRACTION_ON_PEOPLE = 0.5
_BY_NUMBER = {str(number): name for number, name in enumerate(BENCHMARK_SKELETON, 1)}
"""What unnamed points most likely are. It serves only to see whether they lie on people."""

_IdTable = dict[str, list[int]]
"""For each image id: its video's id, its frame, and the EXIF orientation of its labels."""


@dataclass(frozen=True)
class _Numbering:
    """One thing that image ids may mean."""

    table: _IdTable
    keypoint_names: list[str]
    is_imported: bool


def remember_image_ids(project: Project, bundle: ImportBundle, assumed: Mapping[str, str]) -> None:
    """Keep an imported file's ids, so that results that were made for it can be imported later.

    `assumed` has what its numbered points were taken to be.
    """
    table = {
        key: [image.video.video_id, image.frame, image.orientation]
        for key, image in bundle.image_ids.items()
        if image.video and image.video.video_id
    }
    entry = {"names": [assumed.get(name, name) for name in bundle.keypoint_names], "table": table}
    known = project.setting(_SETTING) or []
    if table and entry not in known:
        project.set_setting(_SETTING, [*known, entry])


def match_results_to_frames(results: object, path: Path, project: Project | None) -> list[ImportedPose]:
    """Place results by the project's own image ids, or else by those of a file that was imported.

    Other files mostly number their images from 1, as the first release's exports did. So an import's ids are taken
    only if no other numbering puts the results on known people too.
    """
    wanted = list_image_ids(results, path)
    unknown = LimbwiseError(f"{path}: nothing says which frames its image ids stand for. {ASK_FOR_DATASET}")
    if project is None:
        raise unknown
    own_numbering = ImageNumbering(project)
    own = {key: [*found, UPRIGHT] for key in wanted if (found := own_numbering.frame_of(key))}
    if len(own) == len(wanted):
        return read_results(results, path, _build_images(project, own, path), BENCHMARK_SKELETON.names)

    candidates = [
        (
            numbering,
            read_results(results, path, _build_images(project, numbering.table, path), numbering.keypoint_names),
        )
        for numbering in _list_numberings(project, wanted)
    ]
    fitting = [(numbering, poses) for numbering, poses in candidates if _lie_on_known_people(project, poses)]
    match fitting or [(numbering, poses) for numbering, poses in candidates if numbering.is_imported]:
        case [(numbering, poses)] if numbering.is_imported:
            return poses
    raise unknown


def _list_numberings(project: Project, wanted: set[str]) -> list[_Numbering]:
    """Return the numberings that have all these ids and differ in what they mean, each cut down to those ids."""
    found: list[_Numbering] = []
    for numbering in _iter_numberings(project):
        table = {key: numbering.table[key] for key in wanted if key in numbering.table}
        if len(table) == len(wanted) and all(table != other.table for other in found):
            found.append(_Numbering(table, numbering.keypoint_names, numbering.is_imported))
    return found


def _iter_numberings(project: Project) -> Iterator[_Numbering]:
    """Yield each import's ids, and then the project's frames by position, without and with proposals."""
    for entry in project.setting(_SETTING) or []:
        yield _Numbering(entry["table"], entry["names"], is_imported=True)
    for proposals in (False, True):
        frames = [
            [video.id, frame, UPRIGHT]
            for video in project.videos.all()
            for frame in project.kept_frames(video, proposals=proposals)
        ]
        yield _Numbering({str(number): frame for number, frame in enumerate(frames, 1)}, [], is_imported=False)


def _build_images(project: Project, table: _IdTable, path: Path) -> dict[str, ImportedImage]:
    videos: dict[int, ImportedVideo] = {}
    images = {}
    for key, (video_id, frame, orientation) in table.items():
        if video_id not in videos:
            known = project.videos.get(video_id)
            source = project.videos.candidate_sources(video_id)[0]
            videos[video_id] = ImportedVideo(source, known.name, known.uuid, video_id)
        video = videos[video_id]
        images[key] = ImportedImage(f"image {key}", path, video.source.index.size(frame), video, frame, orientation)
    return images


def _lie_on_known_people(project: Project, poses: list[ImportedPose]) -> bool:
    """Say whether most of an even sample of the poses match one that the project has in their frame."""
    sample = poses[:: len(poses) // _SAMPLE_SIZE + 1]
    matched = 0
    for pose in sample:
        video_id = pose.image.video.video_id if pose.image.video else None
        named = replace(pose, points={_BY_NUMBER.get(name, name): point for name, point in pose.points.items()})
        matched += bool(match_poses([named], project.poses.records_in_frame(video_id or 0, pose.image.frame or 0)))
    return matched > _MIN_FRACTION_ON_PEOPLE * len(sample)
