"""Read what is to be imported, and find its images. The project's store is not changed."""

from contextlib import ExitStack
from pathlib import Path

from limbwise.app.jobs.exchange.requests import ReadImportRequest
from limbwise.app.jobs.runtime.results import Task
from limbwise.errors import LimbwiseError
from limbwise.io.bundle import ASK_FOR_VIDEO, ImportBundle
from limbwise.io.formats.coco.results import list_image_ids, read_results
from limbwise.io.importing.archive import discard_unpacked, unpack_zip
from limbwise.io.importing.detect_format import read_labels
from limbwise.io.importing.groups import track_groups
from limbwise.io.importing.guess_layout import guess_layout
from limbwise.io.importing.image_ids import match_results_to_frames
from limbwise.io.importing.locate import POSES_WITHOUT_PICTURES, ImageLocator
from limbwise.io.importing.photographs import separate_photographs
from limbwise.io.importing.preview import make_previews
from limbwise.io.numbered_names import split_numbered_people
from limbwise.store.db.folder import IMPORTED, is_project
from limbwise.store.project import Project
from limbwise.video.source import open_source


def read_import(request: ReadImportRequest) -> Task[ImportBundle]:
    """Return the located bundle. If it is then not applied, pass its `unpacked` to `discard_unpacked`."""
    keep_in = request.project / IMPORTED
    project_existed = request.project.exists()
    unpacked_before = set(keep_in.glob("*"))

    def list_new_folders() -> list[Path]:
        new = list(set(keep_in.glob("*")) - unpacked_before)
        return new if project_existed else [*new, request.project]

    try:
        with ExitStack() as stack:
            project = stack.enter_context(Project(request.project)) if is_project(request.project) else None
            bundle = yield from _read_and_locate(request, project, keep_in)
            separate_photographs(bundle, project, stated=request.photographs)
            if request.with_previews:
                bundle.previews = make_previews(bundle)
    except BaseException:
        discard_unpacked(list_new_folders())
        raise
    bundle.unpacked = list_new_folders()
    return bundle


def _read_and_locate(request: ReadImportRequest, project: Project | None, keep_in: Path) -> Task[ImportBundle]:
    bundle = yield from _read_bundle(request.path, keep_in)
    if results := bundle.unplaced_results:
        bundle.unplaced_results = None
        if request.dataset is None:
            bundle.parts = [match_results_to_frames(results, request.path, project)]
            guess_layout(bundle)
            return bundle
        dataset = yield from _read_bundle(request.dataset, keep_in)
        if unknown := list_image_ids(results, request.path) - dataset.image_ids.keys():
            raise LimbwiseError(f"{request.path}: {request.dataset} has no image with the id {min(unknown)}.")
        bundle.parts = [read_results(results, request.path, dataset.image_ids, dataset.keypoint_names)]
        bundle.videos = dataset.videos
        bundle.keypoint_names = dataset.keypoint_names
    for part in bundle.parts:
        part[:] = [person for pose in part for person in split_numbered_people(pose)]
    video = (yield from open_source(request.video)) if request.video else None
    yield from ImageLocator(project, keep_in).locate(bundle, video)
    if not any(bundle.parts):
        advice = [ASK_FOR_VIDEO] if bundle.skipped[POSES_WITHOUT_PICTURES] else []
        cause = f"{request.path}: is {bundle.kind}, but holds no pose that can be imported."
        raise LimbwiseError(" ".join([cause, *bundle.describe_skipped(), *advice]))
    guess_layout(bundle)
    track_groups(bundle)
    return bundle


def _read_bundle(path: Path, keep_in: Path) -> Task[ImportBundle]:
    bundle = ImportBundle(path)
    is_zip = path.is_file() and path.suffix.lower() == ".zip"
    source = (yield from unpack_zip(path, keep_in)) if is_zip else path
    try:
        yield from read_labels(source, bundle)
    except LimbwiseError as error:  # The user knows the zip, and not the folder that it was unpacked to.
        raise LimbwiseError(str(error).replace(str(source), str(path))) from error
    return bundle
