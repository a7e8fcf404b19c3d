"""Write a DeepLabCut project: `config.yaml`, and a folder of labelled pictures for each video."""

import csv
import datetime
import itertools
import json
import tempfile
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path, PurePosixPath
from typing import Any

import yaml

from limbwise.core.skeleton import BENCHMARK_SKELETON, bones_to_draw
from limbwise.io.formats.tidy_csv import escape_formula
from limbwise.io.writer import ExportFilter, ExportFrame, ExportSummary, FormatWriter
from limbwise.store.project import Project
from limbwise.video.index import FileIndex

_SCORER = "limbwise"
_LABELLED = "labeled-data"
_DEFAULTS = {
    "engine": "pytorch",
    "start": 0,
    "stop": 1,
    "numframes2pick": 20,
    "skeleton_color": "black",
    "pcutoff": 0.6,
    "dotsize": 12,
    "alphavalue": 0.7,
    "colormap": "rainbow",
    "TrainingFraction": [0.95],
    "iteration": 0,
    "default_net_type": "resnet_50",
    "default_augmenter": "default",
    "snapshotindex": -1,
    "detector_snapshotindex": -1,
    "batch_size": 8,
    "detector_batch_size": 1,
    "cropping": False,
    "x1": 0,
    "x2": 640,
    "y1": 277,
    "y2": 624,
    "corner2move2": [50, 50],
    "move2corner": True,
}
"""The settings that DeepLabCut gives a new project."""


class DeepLabCutWriter(FormatWriter):
    """A project for each split. Its columns depend on all the frames, so the rows wait in a temporary file."""

    def __init__(self, project: Project, selection: ExportFilter, out: Path) -> None:
        super().__init__(project, selection, out)
        self._rows = self.resources.enter_context(tempfile.TemporaryFile("w+", encoding="utf-8", dir=out))  # noqa: SIM115
        self._skeleton = BENCHMARK_SKELETON
        self._most_people = 1
        self._sizes: dict[str, dict[str, tuple[int, int]]] = {}
        """The size of each split's each video."""

    def image_path(self, frame: ExportFrame) -> Path:
        """Return a path with the name that DeepLabCut gives that frame of a video, or else with the picture's own."""
        stem = PurePosixPath(frame.name).stem
        name = f"img{stem}" if isinstance(frame.index, FileIndex) else _avoid_formula(stem)
        return self.out / frame.split / _LABELLED / _avoid_formula(frame.folder) / f"{name}.png"

    def add(self, frame: ExportFrame) -> None:
        """Keep the frame's points until the end."""
        people = [pose.placed for pose in frame.poses if pose.placed]
        image = self.image_path(frame)
        self._skeleton = self._skeleton.extended_with(itertools.chain(*people))
        self._most_people = max(self._most_people, len(people))
        self._sizes.setdefault(frame.split, {})[image.parent.name] = frame.size
        self._rows.write(json.dumps([frame.split, image.parent.name, image.name, people]) + "\n")

    def finish(self, summary: ExportSummary) -> None:
        """Write the tables and the settings."""
        self._skeleton = BENCHMARK_SKELETON.extended_with(self._skeleton)
        self._rows.seek(0)
        for (split, folder), rows in itertools.groupby(map(json.loads, self._rows), key=lambda row: row[:2]):
            self._write_table(self.out / split / _LABELLED / folder, (row[2:] for row in rows))
        for split, sizes in self._sizes.items():
            config = yaml.safe_dump(self._build_config(sizes), allow_unicode=True, sort_keys=False)
            self.write(self.out / split / "config.yaml", config)
        summary.notes.append("Before training, run deeplabcut.convertcsv2h5 on its config.yaml.")

    @property
    def _individuals(self) -> list[str]:
        return [f"person{number}" for number in range(1, self._most_people + 1)]

    def _write_table(self, folder: Path, rows: Iterable[Sequence[Any]]) -> None:
        columns = list(itertools.product([_SCORER], self._individuals, self._skeleton, "xy"))
        titles = ("scorer", "individuals", "bodyparts", "coords")
        with self.open(folder / f"CollectedData_{_SCORER}.csv") as file:
            table = csv.writer(file, lineterminator="\n")
            for title, cells in zip(titles, zip(*columns, strict=True), strict=True):
                if title != "individuals" or self._most_people > 1:
                    table.writerow([title, "", "", *cells])
            for name, people in rows:
                everyone: list[Any] = [*people, *({} for _ in range(self._most_people - len(people)))]
                places = (person.get(keypoint, ("", "")) for person in everyone for keypoint in self._skeleton)
                table.writerow([_LABELLED, folder.name, name, *itertools.chain(*places)])

    def _build_config(self, sizes: Mapping[str, tuple[int, int]]) -> dict[str, Any]:
        """DeepLabCut fills in the project's path when it opens it, and needs only the names of the videos."""
        names = list(self._skeleton)
        is_multi = self._most_people > 1
        config: dict[str, Any] = {
            "Task": "poses",
            "scorer": _SCORER,
            "date": f"{datetime.date.today():%b%d}",
            "multianimalproject": is_multi,
            "project_path": ".",
            "video_sets": {
                f"videos/{name}.mp4": {"crop": f"0, {width}, 0, {height}"} for name, (width, height) in sizes.items()
            },
            "bodyparts": "MULTI!" if is_multi else names,
            "skeleton": [list(bone) for bone in bones_to_draw(self._skeleton)],
        }
        if is_multi:
            config |= {
                "identity": False,
                "individuals": self._individuals,
                "uniquebodyparts": [],
                "multianimalbodyparts": names,
                "default_track_method": "ellipse",
            }
        return config | _DEFAULTS


def _avoid_formula(name: str) -> str:
    """A cell must hold the file's very name, so the name itself is changed if a spreadsheet would run it."""
    return name if escape_formula(name) == name else f"_{name}"
