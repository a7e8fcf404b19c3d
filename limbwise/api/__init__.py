"""The public Python API for poses and gait. See docs/python.md."""

from limbwise.api.gait import GaitResult, measure_marker_gait
from limbwise.api.project import ProjectView, open_project
from limbwise.api.tracking import track_video
from limbwise.errors import LimbwiseError

__all__ = ["GaitResult", "LimbwiseError", "ProjectView", "measure_marker_gait", "open_project", "track_video"]
