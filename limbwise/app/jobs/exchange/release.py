"""Freeze a project's labels as a named release."""

import datetime
import hashlib
import json
from pathlib import Path

from limbwise import __version__
from limbwise.analysis import tables
from limbwise.analysis.dataset.datasheet import write_datasheet
from limbwise.analysis.dataset.population import population_tables
from limbwise.analysis.tables import Table
from limbwise.app.jobs.exchange.dataset_stats import plot_population
from limbwise.app.jobs.exchange.requests import ReleaseRequest
from limbwise.app.jobs.inference.face_blurrer import FaceBlurrer
from limbwise.app.jobs.runtime.results import Task
from limbwise.errors import LimbwiseError
from limbwise.filesystem.atomic import atomic_directory, output_folder
from limbwise.io.exporting import faces, releases
from limbwise.io.exporting.releases import CHECKSUMS, MANIFEST, Release
from limbwise.io.exporting.splits import assign_splits
from limbwise.io.exporting.statistics import DatasetStatistics
from limbwise.io.exporting.write_frames import write_frames
from limbwise.io.formats.mmpose import MmposeWriter
from limbwise.io.safe_read import read_json
from limbwise.io.writer import ExportFilter, ExportFrame, ExportSummary
from limbwise.progress import Progress
from limbwise.store.project import Project
from limbwise.store.tables.videos import Video

_DIGESTS_FILE = "poses.sha"
_Digests = dict[str, dict[str, str]]
"""A hash of each pose, by its video's UUID and then by track and frame. The next release is compared with them."""
_TRACK_KEY_LENGTH = 13


def make_release(request: ReleaseRequest) -> Task[ExportSummary]:
    """Write the labels, a datasheet, a list of changes and checksums. The folder appears whole or not at all."""
    statistics = DatasetStatistics()
    digests: _Digests = {}
    with Project(request.project) as project, project.transaction():
        folder = releases.release_folder(project.folder, request.name)
        earlier = releases.list_releases(project.folder)
        previous = earlier[-1] if earlier else None
        splits = assign_splits(project, request.seed)
        selection = ExportFilter(every=request.every, splits=splits, suffix=".jpg" if request.images else ".png")

        def count(frame: ExportFrame) -> None:
            statistics.add(project, frame)
            digests.setdefault(frame.video.uuid, {}).update(_hash_poses(frame))

        with output_folder(folder.parent), atomic_directory(folder) as partial:
            writer = MmposeWriter(project, selection, partial)
            blur = (yield from FaceBlurrer.load()).blur if request.images and request.blur_faces else None
            summary = yield from write_frames(writer, images=request.images, blur=blur, watch=count)
            if not summary.poses:
                raise LimbwiseError(
                    f"{project.folder}: has no labels to release. Proposals count once they are accepted."
                )
            if blur:
                summary.notes.append(faces.REMINDER)
            yield Progress("Writing the datasheet")
            videos = {video: splits[video.id] for video in project.videos.all() if video.uuid in digests}
            population = population_tables(statistics)
            manifest = _build_manifest(request, previous, videos, summary.poses)
            datasheet = write_datasheet(project, manifest, statistics, population, summary.warnings())
            writer.write(partial / MANIFEST, json.dumps(manifest, indent=1))
            writer.write(partial / _DIGESTS_FILE, json.dumps(digests))
            writer.write(partial / "DATASHEET.md", datasheet)
            writer.write(partial / "CHANGES.md", _describe_changes(request, previous, videos, digests))
            (partial / "figures.png").write_bytes(plot_population(population, "png"))
            yield Progress("Writing the checksums")
            writer.write(partial / CHECKSUMS, "\n".join(releases.compute_checksums(partial)) + "\n")
    return summary


def _build_manifest(
    request: ReleaseRequest, previous: Release | None, videos: dict[Video, str], poses: int
) -> dict[str, object]:
    return {
        "format": releases.RELEASE_FORMAT,
        "name": request.name,
        "number": previous.number + 1 if previous else 1,
        "date": datetime.date.today().isoformat(),
        "limbwise": __version__,
        "seed": request.seed,
        "every": request.every,
        "poses": poses,
        "videos": [{"uuid": video.uuid, "name": video.name, "split": split} for video, split in videos.items()],
    }


def _hash_poses(frame: ExportFrame) -> dict[str, str]:
    """Hash what the labels say, but not who made them. Releases store these, so the recipe must never change."""
    digests = {}
    for pose in frame.poses:
        points = [(name, point.state.value, point.place) for name, point in pose.points.items()]
        masks = sorted((name, part.mask.box, part.mask.bitmap.tobytes()) for name, part in pose.parts.items())
        content = repr((points, masks, list(pose.worn.values()), sorted(pose.kinds.items()), frame.box(pose)))
        key = f"{pose.track.uuid[:_TRACK_KEY_LENGTH]}:{frame.frame}"
        digests[key] = hashlib.blake2b(content.encode(), digest_size=6).hexdigest()
    return digests


def _describe_changes(
    request: ReleaseRequest, previous: Release | None, videos: dict[Video, str], digests: _Digests
) -> str:
    """Return, as Markdown, how each video's poses differ from the previous release's."""
    if not previous:
        return f"# {tables.escape_markdown(request.name)}\n\nThis is the first release.\n"
    previous_digests = read_json(Path(previous.folder, _DIGESTS_FILE))
    in_either = previous.videos | {video.uuid: (video.name, split) for video, split in videos.items()}
    rows = []
    for video_uuid, (name, split) in in_either.items():
        old = previous_digests.get(video_uuid, {})
        new = digests.get(video_uuid, {})
        added = len(new.keys() - old.keys())
        changed = sum(old[pose] != new[pose] for pose in new.keys() & old.keys())
        removed = len(old.keys() - new.keys())
        if added or changed or removed:
            status = "Kept" if new else "Removed"
            rows.append([name, split, status if old else "New", added, changed, removed])
    title = tables.escape_markdown(f"{request.name}, against {previous.name} of {previous.date}")
    if not rows:
        return f"# {title}\n\nNothing has changed.\n"
    note = ""
    if previous.every != request.every:
        note = f"It takes one frame in {request.every}, and the last took one in {previous.every}."
    header = ["Video", "Split", "The video is", "Poses added", "Changed", "Removed"]
    return f"# {title}\n\n{tables.format_markdown([Table('changes', 'Videos that differ', header, rows, note)])}"
