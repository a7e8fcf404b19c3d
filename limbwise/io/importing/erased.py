"""Leave out of an import whatever was erased from the project for good."""

from collections.abc import Mapping

from limbwise.io.bundle import ImportBundle
from limbwise.io.importing.normalise import normalise_pose
from limbwise.store.edits.erasure import make_tombstone
from limbwise.store.edits.imported import ImportedPose
from limbwise.store.project import Project
from limbwise.store.tables.erased_poses import ErasedPoses
from limbwise.video.index import FileIndex


def drop_erased(bundle: ImportBundle, project: Project, names: Mapping[str, str | None]) -> None:
    """Drop erased poses and videos. They are known by a UUID if the file has one, and otherwise by their points."""
    tombstones = project.erasure.tombstones()
    if not tombstones:
        return
    erased_poses = project.erasure.read_poses()

    def is_erased(uuid: str | None) -> bool:
        return uuid is not None and make_tombstone(uuid) in tombstones

    def is_kept(pose: ImportedPose) -> bool:
        owners = (pose, pose.person, pose.track, pose.image.video)
        if any(is_erased(owner.uuid) for owner in owners if owner):
            return False
        return not _has_erased_points(normalise_pose(pose, names, None), erased_poses)

    for part in bundle.parts:
        kept = list(filter(is_kept, part))
        bundle.skipped["poses of people who were erased"] += len(part) - len(kept)
        part[:] = kept
    bundle.videos = [video for video in bundle.videos if not is_erased(video.uuid)]


def _has_erased_points(pose: ImportedPose, erased_poses: ErasedPoses) -> bool:
    image = pose.image
    points = {name: point.place for name, point in pose.points.items() if point.place}
    # Exported images that stand in for a video are a folder of their own, and could be of any video.
    is_video_file = image.video and isinstance(image.video.source.index, FileIndex)
    video_id = image.video.video_id if image.video and is_video_file else None
    return erased_poses.has_pose(video_id, image.frame, image.name, points, pose.box)
