"""Gait measures, as `limbwise gait` gives them."""

import io
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd

from limbwise.api.checks import parse_levels, parse_worn
from limbwise.app.cli.arguments import parse_markers
from limbwise.video.capture_rate import parse_capture_rate

if TYPE_CHECKING:  # It brings SciPy, which is slow to import.
    from limbwise.analysis.gait.analysis import GaitAnalysis


@dataclass(frozen=True)
class GaitResult:
    """One recording's gait. Limbwise is not a validated medical device."""

    measures: dict[str, Any]
    """What `limbwise gait --json` prints. Read its "warnings"."""
    angles: pd.DataFrame
    """What `--out FILE.csv` writes, indexed by the time in seconds: events, angles in degrees, and their speeds."""


def summarise_gait(analysis: "GaitAnalysis") -> GaitResult:
    """Return the two forms of an analysis that stay the same from release to release."""
    from limbwise.analysis.gait import summary

    angles = pd.read_csv(io.StringIO(summary.format_series_csv(analysis)), index_col="time", dtype={"event": str})
    return GaitResult(summary.to_json_data(analysis), angles)


def measure_marker_gait(
    path: str | PathLike[str],
    *,
    markers: Mapping[str, str] | None = None,
    limbs: Mapping[str, str] | None = None,
    prostheses: Iterable[str] = (),
    capture_rate: float | None = None,
) -> GaitResult:
    """Measure a laboratory's file of markers.

    Args:
        markers: The file's name for each point that it names in its own way, such as {"LHip": "L_GT"}.
        limbs: Where each limb that is not intact ends, such as {"left_leg": "below"}.
        prostheses: The limbs that wear one.
        capture_rate: The frames in each real second, if the file's times are those of slow motion.
    """
    from limbwise.app.jobs.gait.marker_file import analyse_marker_file

    anatomy = parse_levels(limbs)
    names = parse_markers([f"{point}={marker}" for point, marker in (markers or {}).items()])
    rate = None if capture_rate is None else parse_capture_rate(str(capture_rate))
    return summarise_gait(analyse_marker_file(Path(path), names, anatomy, parse_worn(prostheses, anatomy), rate))
