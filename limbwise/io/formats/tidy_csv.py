"""Write a CSV table with a row for each point of each pose."""

import csv
from pathlib import Path

from limbwise.core.labels import PointLabel, PointProposal
from limbwise.core.pose import Point, Pose
from limbwise.core.skeleton import BENCHMARK_SKELETON, LIMB_OF
from limbwise.io.format_spec import ExportSpec, FormatSpec
from limbwise.io.writer import ExportFilter, ExportFrame, FormatWriter, list_extra_points
from limbwise.store.project import Project

_FRAME_COLUMNS = ("video", "split", "frame", "timestamp")
_POSE_COLUMNS = ("track", "person", "anatomy_declared")
_POINT_COLUMNS = ("keypoint", "state", "x", "y", "prosthesis", "source", "by", "score")
COLUMNS = (*_FRAME_COLUMNS, *_POSE_COLUMNS, *_POINT_COLUMNS)
_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")


def escape_formula(cell: str) -> str:
    """Put an apostrophe before a cell that a spreadsheet would otherwise run as a formula."""
    return f"'{cell}" if cell.lstrip(" ").startswith(_FORMULA_STARTS) else cell


class CsvWriter(FormatWriter):
    """One table for all videos."""

    def __init__(self, project: Project, selection: ExportFilter, out: Path) -> None:
        super().__init__(project, selection, out)
        self._table = csv.writer(self.resources.enter_context(self.open(out)))
        self._table.writerow(COLUMNS)

    def add(self, frame: ExportFrame) -> None:
        """Write the frame's rows."""
        for row in list_rows(frame):
            self._table.writerow([escape_formula(cell) if isinstance(cell, str) else cell for cell in row])


def list_rows(frame: ExportFrame) -> list[list[object]]:
    """Return a row for each of the 25 keypoints, placed or not, and for each extra point that has a place."""
    frame_cells = [frame.video.name, frame.split, frame.frame, frame.timestamp]
    rows: list[list[object]] = []
    for pose in frame.poses:
        track = pose.track
        pose_cells = [track.id, track.name if track.person else None, track.anatomy.declared]
        names = *BENCHMARK_SKELETON, *list_extra_points(pose)
        rows += [[*frame_cells, *pose_cells, *_describe_point(pose, name)] for name in names]
    return rows


def _describe_point(pose: Pose, name: str) -> list[object]:
    x, y = pose.placed.get(name, (None, None))
    limb = LIMB_OF.get(name)
    worn = limb and (pose.worn[limb] if pose.worn[limb] == pose.stated_worn[limb] else "suggested")
    return [name, pose.state(name).value, x, y, worn, *_describe_source(pose.points.get(name))]


def _describe_source(point: Point | None) -> tuple[str | None, str | None, float | None]:
    source = point.source if point else None
    if isinstance(source, PointLabel):
        return source.provenance.origin.value, source.provenance.annotator, None
    if isinstance(source, PointProposal):
        return "proposed", source.model, source.score
    return None, None, None


FORMAT = FormatSpec(
    name="csv",
    title="Table (CSV)",
    export=ExportSpec(
        description="A row for each point, for a spreadsheet or statistics.", file_writer=CsvWriter, suffix=".csv"
    ),
)
