"""The formats in which labels are imported and exported. The commands, jobs and dialogs know only this list."""

from pathlib import Path

from limbwise.core.skeleton import normalise_name
from limbwise.errors import LimbwiseError
from limbwise.io.format_spec import ExportPlan, ExportSpec, FormatSpec, ImageUse
from limbwise.io.formats import (
    inclusivevidpose,
    label_studio,
    labelme,
    mmpose,
    mp4,
    openpose,
    posetrack,
    tidy_csv,
    yolo,
)
from limbwise.io.formats.coco import results as coco_results
from limbwise.io.formats.coco import spec as coco
from limbwise.io.formats.cvat import spec as cvat
from limbwise.io.formats.deeplabcut import spec as deeplabcut
from limbwise.io.formats.sleap import spec as sleap
from limbwise.io.reader import FormatReader

FORMATS: list[FormatSpec] = [
    coco.FORMAT,
    coco_results.FORMAT,
    yolo.FORMAT,
    mmpose.FORMAT,
    inclusivevidpose.FORMAT,
    posetrack.FORMAT,
    labelme.FORMAT,
    cvat.FORMAT,
    deeplabcut.FORMAT,
    sleap.FORMAT,
    label_studio.FORMAT,
    openpose.FORMAT,
    tidy_csv.FORMAT,
    mp4.FORMAT,
]
"""In the order in which the export dialog lists them, and in which readers are offered a file."""


def list_export_formats() -> list[tuple[FormatSpec, ExportSpec]]:
    """Return each format that can be written, with how it is written."""
    return [(spec, spec.export) for spec in FORMATS if spec.export]


def list_export_names() -> list[str]:
    """Return all that `--format` takes."""
    return [name for spec, _ in list_export_formats() for name in (spec.name, *spec.other_names)]


def plan_export(
    name: str, out: Path, *, images: bool | None, by_split: bool, proposals: bool | None = None
) -> ExportPlan:
    """Work out how to write the format with this name. A choice that is None is as the format usually has it."""
    export = _find_export_spec(name)
    is_folder = export.is_folder(out, images=bool(images), by_split=by_split)
    if images and not (is_folder and export.can_save_images):
        raise LimbwiseError(f"--format {name} takes no --images{' for one file' if export.can_save_images else ''}.")
    if images is None:
        images = is_folder and export.images is ImageUse.BY_DEFAULT
    writer = export.folder_writer if is_folder else export.file_writer
    assert writer, "an ExportSpec needs at least one writer"
    return ExportPlan(
        writer=writer,
        is_folder=is_folder,
        needs_images=images or export.images is ImageUse.DRAWN_ON,
        has_proposals=export.proposals_by_default if proposals is None else proposals,
        is_divided=by_split or (is_folder and export.splits_by_default),
    )


def list_readers() -> list[type[FormatReader]]:
    """Return the reader of each format that can be imported."""
    return [spec.reader for spec in FORMATS if spec.reader]


def list_import_suffixes() -> list[str]:
    """Return the suffix of each kind of file that a user may choose to import."""
    names = [name for reader in list_readers() for name in (*reader.suffixes, *reader.companions)]
    return list(dict.fromkeys(name[name.rindex(".") :] for name in [*names, ".zip"]))


def _find_export_spec(name: str) -> ExportSpec:
    for spec, export in list_export_formats():
        if normalise_name(name) in map(normalise_name, (spec.name, *spec.other_names)):
            return export
    raise LimbwiseError(f"--format {name}: unknown format. Give one of {', '.join(list_export_names())}.")
