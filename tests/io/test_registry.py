"""A format is one module and one line in the registry. This file is also a whole example of such a module."""

import csv
import io
from pathlib import Path

import pytest

from limbwise.app.window.features.exchange.export_dialog import ExportDialog
from limbwise.errors import LimbwiseError
from limbwise.io import registry
from limbwise.io.bundle import VISIBLE, Triple, triples_to_labels
from limbwise.io.format_spec import ExportSpec, FormatSpec, ImageUse
from limbwise.io.reader import FormatReader
from limbwise.io.safe_read import parse_errors, parse_number
from limbwise.io.writer import FormatWriter
from limbwise.store.edits.imported import ImportedImage, ImportedPose
from limbwise.store.project import Project
from tests.support.helpers import export_coco, label_two_people, placed_points, run_cli

HEADER = "image\tnose x\tnose y\n"


class NoseWriter(FormatWriter):
    def __init__(self, project, selection, out):
        super().__init__(project, selection, out)
        self.file = self.resources.enter_context(self.open(out / "noses.tsv"))
        self.file.write(HEADER)

    def add(self, frame):
        for pose in frame.poses:
            csv.writer(self.file, delimiter="\t").writerow([frame.name, *pose.placed["nose"]])


class NoseReader(FormatReader):
    description = "tables of noses"
    suffixes = (".tsv",)

    def recognises(self, file):
        return file.text.startswith(HEADER)

    def read(self, file):
        poses = []
        with parse_errors(file.path, "a table of noses"):
            for name, x, y in csv.reader(io.StringIO(file.text.removeprefix(HEADER)), delimiter="\t"):
                points = triples_to_labels([Triple("nose", parse_number(x), parse_number(y), VISIBLE)])
                poses.append(ImportedPose(ImportedImage(name, file.path), points))
        self.bundle.kind = "noses"
        self.bundle.parts.append(poses)


FORMAT = FormatSpec(
    name="noses",
    title="Noses",
    export=ExportSpec(description="Only noses.", folder_writer=NoseWriter, images=ImageUse.BY_DEFAULT),
    reader=NoseReader,
)


@pytest.fixture
def registered(monkeypatch):
    monkeypatch.setattr(registry, "FORMATS", [*registry.FORMATS, FORMAT])


def test_a_registered_format_is_exported_recognised_and_imported(registered, project, track, tmp_path):
    label_two_people(project, track)
    assert run_cli("export", project.folder, tmp_path / "out", "--format", "Noses") == 0
    assert run_cli("import", tmp_path / "new", tmp_path / "out") == 0
    noses = sorted(pose["nose"] for pose in placed_points(export_coco(project)))
    with Project(tmp_path / "new") as new:
        assert placed_points(export_coco(new)) == [{"nose": nose} for nose in noses]


def test_a_registered_format_is_offered_in_the_window(registered, qtbot, tmp_path):
    dialog = ExportDialog(None, tmp_path, "walk.mp4", tmp_path, print)
    qtbot.addWidget(dialog)
    dialog.format.setCurrentText("Noses")
    assert dialog.format.currentText() == "Noses"
    assert dialog.images.isChecked()
    assert ".tsv" in registry.list_import_suffixes()


def test_an_unknown_file_is_refused_with_the_formats_that_are_read(registered, tmp_path, capfd):
    (tmp_path / "a.tsv").write_text("something else")
    assert run_cli("import", tmp_path / "new", tmp_path / "a.tsv") == 1
    assert "tables of noses or YOLO-pose" in capfd.readouterr().err


@pytest.mark.parametrize(
    ("name", "out", "images", "expected"),
    [
        ("coco", "a.json", None, "file"),
        ("coco", "a", True, "folder images"),
        ("csv", "a", None, "file"),
        ("mmpose", "a.PY", None, "file"),
        ("mmpose", "a", None, "folder images splits"),
        ("YOLO pose", "a.txt", False, "folder splits"),
        ("mp4", "a.mp4", None, "file images"),
        ("mp4", "a", False, "folder images"),
    ],
)
def test_each_format_has_its_usual_layout(name, out, images, expected):
    plan = registry.plan_export(name, Path(out), images=images, by_split=False)
    assert (plan.is_folder, plan.needs_images, plan.is_divided) == tuple(
        word in expected for word in ("folder", "images", "splits")
    )


@pytest.mark.parametrize(("name", "out"), [("csv", "a.csv"), ("mp4", "a"), ("mmpose", "a.py")])
def test_images_are_refused_where_they_have_no_place(name, out):
    with pytest.raises(LimbwiseError, match="takes no --images"):
        registry.plan_export(name, Path(out), images=True, by_split=False)
