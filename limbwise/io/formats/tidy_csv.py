"""Write a table with a row for each point of each pose."""

import csv
from pathlib import Path

from limbwise.core.labels import PointLabel, PointProposal
from limbwise.core.pose import Point
from limbwise.core.skeleton import INDEX, LIMB_OF, NAMES
from limbwise.io.writer import ExportFilter, ExportFrame, FormatWriter
from limbwise.store.project import Project

COLUMNS = (
    *("video", "split", "frame", "timestamp", "track", "person", "anatomy_declared"),
    *("keypoint", "state", "x", "y", "prosthesis", "source", "by", "score"),
)


def escape_formula(cell: str) -> str:
    """A spreadsheet would run a cell that starts like a formula."""
    return f"'{cell}" if cell.lstrip(" ").startswith(("=", "+", "-", "@", "\t", "\r")) else cell


class CsvWriter(FormatWriter):
    def __init__(self, project: Project, scope: ExportFilter, out: Path) -> None:
        super().__init__(project, scope, out)
        self._rows = csv.writer(self.files.enter_context(self.open(out)))
        self._rows.writerow(COLUMNS)

    def add(self, shot: ExportFrame) -> None:
        where = escape_formula(shot.video.name), shot.split, shot.frame, round(shot.index.timestamp(shot.frame), 6)
        for pose in shot.poses:
            who = (
                pose.track.id,
                escape_formula(pose.track.name) if pose.track.person else "",
                pose.track.anatomy.declared,
            )
            for name in (*NAMES, *(name for name, point in pose.points.items() if name not in INDEX and point.source)):
                place, worn = pose.placed.get(name, ("", "")), pose.worn[LIMB_OF[name]] if name in LIMB_OF else None
                self._rows.writerow(
                    [*where, *who, name, pose.state(name), *place, worn, *_source(pose.points.get(name))]
                )


def _source(point: Point | None) -> tuple[str, str, float | str]:
    match point and point.source:
        case PointLabel(stamp=stamp):
            return stamp.origin, escape_formula(stamp.annotator), ""
        case PointProposal(model=model, score=score):
            return "proposed", escape_formula(model), score
    return "", "", ""
