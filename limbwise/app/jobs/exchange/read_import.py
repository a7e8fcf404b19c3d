"""Read what is to be imported, and find its pictures. The project's store is not changed."""

import shutil
from contextlib import ExitStack, suppress
from pathlib import Path

from limbwise.app.jobs.exchange.requests import ReadImportRequest
from limbwise.app.jobs.runtime.results import Task
from limbwise.errors import LimbwiseError
from limbwise.io.bundle import ImportBundle
from limbwise.io.formats.coco.results import image_ids, read_results
from limbwise.io.importing import archive
from limbwise.io.importing.detect_format import read_labels
from limbwise.io.importing.image_ids import match_results_to_frames
from limbwise.io.importing.locate import ImageLocator
from limbwise.store.db.folder import IMPORTED, is_project
from limbwise.store.project import Project
from limbwise.video.source import open_source


def read_import(request: ReadImportRequest) -> Task[ImportBundle]:
    keep_in, was_there = request.project / IMPORTED, request.project.exists()
    before = set(keep_in.glob("*"))

    def tidy() -> list[Path]:
        return [*set(keep_in.glob("*")) - before, *[request.project] * (not was_there)]

    try:
        with ExitStack() as stack:
            project = stack.enter_context(Project(request.project)) if is_project(request.project) else None
            incoming = yield from _read(request, project, keep_in)
    except BaseException:
        discard_unpacked(tidy())
        raise
    incoming.unpacked = tidy()
    return incoming


def discard_unpacked(unpacked: list[Path]) -> None:
    """Remove the folders that were made for an import which then did not happen."""
    for folder in unpacked:
        if folder.parent.name == IMPORTED:
            shutil.rmtree(folder, ignore_errors=True)
        for empty in (folder / IMPORTED, folder, *[folder.parent] * (folder.parent.name == IMPORTED)):
            with suppress(OSError):
                empty.rmdir()


def _read(request: ReadImportRequest, project: Project | None, keep_in: Path) -> Task[ImportBundle]:
    def read(path: Path, incoming: ImportBundle) -> Task[list[object] | None]:
        is_zip = path.is_file() and path.suffix.lower() == ".zip"
        folder = (yield from archive.unpack_zip(path, keep_in)) if is_zip else path
        try:
            return (yield from read_labels(folder, incoming))
        except LimbwiseError as error:
            raise LimbwiseError(str(error).replace(str(folder), str(path))) from error

    incoming = ImportBundle(request.path)
    results = yield from read(request.path, incoming)
    if results is not None and request.dataset is None:
        incoming.kind, incoming.parts = "COCO results", [match_results_to_frames(results, request.path, project)]
        return incoming
    if results is not None and request.dataset:
        yield from read(request.dataset, dataset := ImportBundle(request.dataset))
        if unknown := image_ids(results, request.path) - dataset.image_ids.keys():
            raise LimbwiseError(f"{request.path}: {request.dataset} has no image with the id {min(unknown)}.")
        incoming.parts = [read_results(results, request.path, dataset.image_ids, dataset.keypoint_names)]
        incoming.kind, incoming.videos = "COCO results", dataset.videos
    video = (yield from open_source(request.video)) if request.video else None
    yield from ImageLocator(project, keep_in).locate(incoming, video)
    if not any(incoming.parts):
        skipped = "".join(f" Skipped {what}: {count}." for what, count in incoming.skipped.items() if count)
        raise LimbwiseError(f"{request.path}: is {incoming.kind}, but holds no pose that can be imported.{skipped}")
    return incoming
