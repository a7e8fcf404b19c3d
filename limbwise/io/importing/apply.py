"""Write a located bundle into a project, as one step of its history."""

from collections import Counter, defaultdict
from collections.abc import Generator, Mapping
from contextlib import closing
from dataclasses import dataclass, field

from limbwise.core.skeleton import display_name
from limbwise.errors import LimbwiseError
from limbwise.io.bundle import ImportBundle
from limbwise.io.importing.erased import drop_erased
from limbwise.io.importing.guess_layout import assume_names
from limbwise.io.importing.image_ids import remember_image_ids
from limbwise.io.importing.normalise import normalise_pose
from limbwise.io.importing.people import describe_people
from limbwise.io.importing.summary import ImportSummary
from limbwise.io.importing.tracks import TrackAssigner
from limbwise.io.keypoint_names import match_imported_name
from limbwise.io.safe_read import parse_text
from limbwise.progress import Progress
from limbwise.store.db.history import Step
from limbwise.store.edits.imported import ImportedPose, ImportedVideo
from limbwise.store.project import Project

_NAMES_SETTING = "imported names"
_MAX_NAMES_LISTED = 30

_NameMap = Mapping[str, str | None]
"""Our name for each of a file's keypoint names. None leaves that point out."""


@dataclass(frozen=True)
class ImportOptions:
    """What the user has chosen."""

    annotator: str
    names: _NameMap = field(default_factory=dict)
    """For the file's names that are unknown, or are meant otherwise."""
    overwrite: bool = False
    as_proposals: bool = False


def read_remembered_names(project: Project) -> dict[str, str | None]:
    """Return what unknown keypoint names were mapped to in earlier imports."""
    return dict(project.setting(_NAMES_SETTING) or {})


def resolve_keypoint_names(bundle: ImportBundle, chosen: _NameMap) -> dict[str, str | None]:
    """Return our name for each of the file's. Raise if nothing would be taken, or two points would become one."""
    skeletons = dict.fromkeys(tuple(pose.points) for pose in bundle.poses)
    assumed = assume_names(bundle, chosen)

    def resolve(name: str) -> str | None:
        meant = assumed.get(name, name)
        return chosen.get(name, chosen.get(meant, match_imported_name(meant)))

    names = {name: resolve(name) for name in dict.fromkeys(name for skeleton in skeletons for name in skeleton)}
    order = bundle.point_order
    if order and not assumed and chosen.keys().isdisjoint(order.numbers):
        raise LimbwiseError(
            f"{bundle.path}: none of its keypoints can be told. {order.describe()} If it is of people, give their "
            f"order with --layout, such as --layout nose,left_eye,…, or each one with --map {order.numbers[0]}=nose."
        )
    if names and not any(names.values()):
        raise LimbwiseError(
            f"{bundle.path}: none of its keypoints is one that Limbwise knows: "
            f"{', '.join(list(names)[:_MAX_NAMES_LISTED])}. "
            "If it is of people, map them to ours, such as with --map NAME=left_knee."
        )
    for skeleton in skeletons:
        for ours, count in Counter(filter(None, map(names.get, skeleton))).most_common(1):
            if count > 1:
                both = " and ".join(repr(name) for name in skeleton if names[name] == ours)
                raise LimbwiseError(f"{bundle.path}: {both} would both be the {display_name(ours).lower()}.")
    return names


def apply_import(
    project: Project, bundle: ImportBundle, options: ImportOptions
) -> Generator[Progress, None, ImportSummary]:
    """Write the bundle. If that is cut short, what was written is still one step, and importing again adds the rest."""
    names = resolve_keypoint_names(bundle, options.names)
    assumed = assume_names(bundle, options.names)
    drop_erased(bundle, project, names)
    total = sum(map(len, bundle.parts))
    model = parse_text(bundle.path.stem) if options.as_proposals else None
    with closing(project.start_import(Step(f"Import {parse_text(bundle.path.name)}"))) as writer:
        writer.annotator = options.annotator
        writer.overwrite = options.overwrite
        left_out = [assumed.get(name, name) for name, ours in names.items() if not ours]
        summary = ImportSummary(bundle, writer.tally, left_out=left_out, is_layout_used=bool(assumed))
        assigner = TrackAssigner(project, writer)
        with writer.writing():
            video_ids = {video: writer.add_video(video) for video in _list_videos(bundle, names)}
            assigner.reserve_own(bundle.poses)
        for part in bundle.parts:
            by_video = _normalise_part(part, names, model, bundle.skipped)
            for video, video_id in video_ids.items():
                for _ in assigner.write_poses(video_id, by_video.get(video, [])):
                    yield Progress("Importing", summary.tally["poses"], total)
        for _ in describe_people(project, writer, assigner.poses_by_track, summary):
            yield Progress("Working out the anatomies")
        with writer.writing():
            _remember_names(project, options.names)
            remember_image_ids(project, bundle, assumed)
    summary.videos = list(dict.fromkeys(video_ids.values()))
    return summary


def _list_videos(bundle: ImportBundle, names: _NameMap) -> list[ImportedVideo]:
    """Return the videos that the file lists, and those that hold a pose which will be taken."""
    wanted = (pose for pose in bundle.poses if not pose.points or any(map(names.get, pose.points)))
    return list(dict.fromkeys([*bundle.videos, *(pose.image.video for pose in wanted if pose.image.video)]))


def _normalise_part(
    part: list[ImportedPose], names: _NameMap, model: str | None, skipped: Counter[str]
) -> dict[ImportedVideo | None, list[ImportedPose]]:
    """Return the poses in our terms, by video, and count those that then hold nothing."""
    by_video = defaultdict(list)
    for given in part:
        pose = normalise_pose(given, names, model)
        if given.points and not pose.points:
            skipped["poses with none of our keypoints"] += 1
        elif pose.is_box_proposed and not (pose.points or pose.masks):
            skipped["boxes that a model drew, with no points"] += 1
        elif pose.box or pose.masks or any(point.place for point in pose.points.values()):
            by_video[pose.image.video].append(pose)
        else:
            skipped["poses with no points and no box"] += 1
    return by_video


def _remember_names(project: Project, chosen: _NameMap) -> None:
    """Mere numbers may mean other points in the next file, and so may a name of ours that was mapped to another."""
    lasting = {name: ours for name, ours in chosen.items() if not (name.isdigit() or match_imported_name(name))}
    project.set_setting(_NAMES_SETTING, read_remembered_names(project) | lasting)
