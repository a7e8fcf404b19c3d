"""Count a project's labels, and freeze them as a named release."""

import datetime
import hashlib
import json
from collections import Counter
from pathlib import Path

from limbwise import __version__
from limbwise.analysis import tables
from limbwise.analysis.dataset.datasheet import write_datasheet
from limbwise.analysis.dataset.population import population_tables
from limbwise.analysis.tables import Table
from limbwise.app.jobs.exchange.requests import DatasetStatsRequest, DatasetStatsResult, ReleaseRequest
from limbwise.app.jobs.inference.face_blurrer import FaceBlurrer
from limbwise.app.jobs.runtime.results import Task
from limbwise.errors import LimbwiseError
from limbwise.filesystem.atomic import atomic_directory, output_folder
from limbwise.io.exporting import faces, releases
from limbwise.io.exporting.releases import CHECKSUMS, MANIFEST, Release
from limbwise.io.exporting.splits import SPLIT_FRACTIONS, assign_splits
from limbwise.io.exporting.statistics import DatasetStatistics
from limbwise.io.exporting.write_frames import write_frames
from limbwise.io.formats.mmpose import MmposeWriter
from limbwise.io.safe_read import read_json
from limbwise.io.writer import ExportFilter, ExportFrame, ExportSummary, iter_export_frames
from limbwise.progress import Progress
from limbwise.store.project import Project
from limbwise.store.tables.videos import Video

_POSES = "poses.sha"
_Digests = dict[str, dict[str, str]]
"""By video, and then by track and frame."""


def count_dataset(request: DatasetStatsRequest) -> Task[DatasetStatsResult]:
    with Project(request.project) as project, project.transaction():
        census, scope = (
            DatasetStatistics(),
            ExportFilter(request.proposals, request.every, splits=assign_splits(project, request.seed)),
        )
        for done, shot in enumerate(iter_export_frames(project, scope)):
            if done % 200 == 0:
                yield Progress("Counting", detail=shot.video.name)
            census.add(project, shot)
    figures = population_tables(census)
    rows = [
        (split, video.name, video.frame_count)
        for split in SPLIT_FRACTIONS
        for video in sorted(census.splits[split].videos, key=lambda video: video.id)
    ]
    videos = Table("splits", "Splits", ["Split", "Video", "Length in frames"], rows)
    return DatasetStatsResult([*figures, videos], _plot(figures, request.plot) if request.plot else b"")


def make_release(request: ReleaseRequest) -> Task[ExportSummary]:
    with Project(request.project) as project, project.transaction():
        folder, earlier = releases.release_folder(project.folder, request.name), releases.list_releases(project.folder)
        splits, census, digests = assign_splits(project, request.seed), DatasetStatistics(), _Digests()
        scope = ExportFilter(every=request.every, splits=splits, suffix=".jpg" if request.images else ".png")

        def watch(shot: ExportFrame) -> None:
            census.add(project, shot)
            digests.setdefault(shot.video.uuid, {}).update(_digests(shot))

        with output_folder(folder.parent), atomic_directory(folder) as partial:
            sink = MmposeWriter(project, scope, partial)
            blur = (yield from FaceBlurrer.load()).blur if request.images and request.blur_faces else None
            written = yield from write_frames(sink, images=request.images, blur=blur, watch=watch)
            if not written.poses:
                raise LimbwiseError(
                    f"{project.folder}: has no labels to release. Proposals count once they are accepted."
                )
            written.notes += [faces.REMINDER] * (request.images and request.blur_faces)
            yield Progress("Writing the datasheet")
            videos = {video: splits[video.id] for video in project.videos.all() if video.uuid in digests}
            figures, date = population_tables(census), datetime.date.today().isoformat()
            manifest = {
                "format": releases.RELEASE_FORMAT,
                "name": request.name,
                "number": earlier[-1].number + 1 if earlier else 1,
                "date": date,
                "limbwise": __version__,
                "seed": request.seed,
                "every": request.every,
                "poses": written.poses,
                "videos": [{"uuid": video.uuid, "name": video.name, "split": split} for video, split in videos.items()],
            }
            sink.write(partial / MANIFEST, json.dumps(manifest, indent=1))
            sink.write(partial / _POSES, json.dumps(digests))
            sink.write(
                partial / "DATASHEET.md", write_datasheet(project, manifest, census, figures, written.warnings())
            )
            sink.write(partial / "CHANGES.md", _changes(request, earlier[-1] if earlier else None, videos, digests))
            (partial / "figures.png").write_bytes(_plot(figures, "png"))
            yield Progress("Writing the checksums")
            sink.write(partial / CHECKSUMS, "\n".join(releases.compute_checksums(partial)) + "\n")
    return written


def _plot(figures: list[Table], file_format: str) -> bytes:
    from limbwise.analysis.figures.page_layout import encode_figure
    from limbwise.analysis.figures.population import draw_population_figure

    return encode_figure(draw_population_figure(figures), file_format, 200)


def _digests(shot: ExportFrame) -> dict[str, str]:
    """Of what the labels say, not of who said it."""
    result = {}
    for pose in shot.poses:
        points = [(name, point.state.value, point.place) for name, point in pose.points.items()]
        masks = sorted((part, one.mask.box, one.mask.bitmap.tobytes()) for part, one in pose.parts.items())
        said = repr((points, masks, list(pose.worn.values()), sorted(pose.kinds.items()), shot.box(pose)))
        result[f"{pose.track.uuid[:13]}:{shot.frame}"] = hashlib.blake2b(said.encode(), digest_size=6).hexdigest()
    return result


def _changes(request: ReleaseRequest, last: Release | None, videos: dict[Video, str], digests: _Digests) -> str:
    if not last:
        return f"# {tables.escape_markdown(request.name)}\n\nThis is the first release.\n"
    before, rows = read_json(Path(last.folder, _POSES)), []
    for key, (name, split) in (
        last.videos | {video.uuid: (video.name, split) for video, split in videos.items()}
    ).items():
        old, new = before.get(key, {}), digests.get(key, {})
        kinds = Counter("added" if pose not in old else "changed" for pose in new if old.get(pose) != new[pose])
        counts = kinds["added"], kinds["changed"], len(old.keys() - new.keys())
        if any(counts):
            rows.append([name, split, "New" if not old else "Kept" if new else "Removed", *counts])
    header = ["Video", "Split", "The video is", "Poses added", "Changed", "Removed"]
    note = f"It takes one frame in {request.every}, and the last took one in {last.every}." * (
        last.every != request.every
    )
    body = (
        tables.format_markdown([Table("changes", "Videos that differ", header, rows, note)])
        if rows
        else "Nothing has changed.\n"
    )
    return f"# {tables.escape_markdown(f'{request.name}, against {last.name} of {last.date}')}\n\n{body}"
