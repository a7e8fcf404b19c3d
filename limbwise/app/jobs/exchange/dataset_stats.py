"""Count the people, poses and limb differences in a project's data set."""

from limbwise.analysis.dataset.population import population_tables
from limbwise.analysis.tables import Table
from limbwise.app.jobs.exchange.requests import DatasetStatsRequest, DatasetStatsResult
from limbwise.app.jobs.runtime.results import Task
from limbwise.io.exporting.splits import SPLIT_FRACTIONS, assign_splits
from limbwise.io.exporting.statistics import DatasetStatistics
from limbwise.io.writer import ExportFilter, iter_export_frames
from limbwise.progress import Progress
from limbwise.store.project import Project

_FRAMES_PER_REPORT = 200
_PLOT_DPI = 200


def count_dataset(request: DatasetStatsRequest) -> Task[DatasetStatsResult]:
    statistics = DatasetStatistics()
    with Project(request.project) as project, project.transaction():
        splits = assign_splits(project, request.seed)
        selection = ExportFilter(proposals=request.proposals, every=request.every, splits=splits)
        for done, frame in enumerate(iter_export_frames(project, selection)):
            if done % _FRAMES_PER_REPORT == 0:
                yield Progress("Counting", detail=frame.video.name)
            statistics.add(project, frame)
    population = population_tables(statistics)
    rows = [
        (split, video.name, video.frame_count)
        for split in SPLIT_FRACTIONS
        for video in sorted(statistics.splits[split].videos, key=lambda video: video.id)
    ]
    videos = Table("splits", "Splits", ["Split", "Video", "Length in frames"], rows)
    plot = plot_population(population, request.plot) if request.plot else b""
    return DatasetStatsResult([*population, videos], plot)


def plot_population(population: list[Table], file_format: str) -> bytes:
    """Return the data set's figure, as the contents of a "png", "pdf" or "svg" file."""
    from limbwise.analysis.figures.page_layout import encode_figure  # matplotlib is slow to import.
    from limbwise.analysis.figures.population import draw_population_figure

    return encode_figure(draw_population_figure(population), file_format, _PLOT_DPI)
