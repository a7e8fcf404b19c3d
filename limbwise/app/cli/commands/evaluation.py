"""Commands that print tables: scores, and a data set's figures."""

import json
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Annotated

import typer

from limbwise.analysis import tables
from limbwise.analysis.tables import Table
from limbwise.app.cli.options import (
    DeviceOption,
    EveryOption,
    ProjectArgument,
    ProposalsOption,
    SeedOption,
    SplitOption,
    TablesOption,
)
from limbwise.app.cli.terminal import run_job
from limbwise.app.jobs.evaluation.requests import EvaluateRequest
from limbwise.app.jobs.exchange.dataset_stats import count_dataset
from limbwise.app.jobs.exchange.requests import DatasetStatsRequest
from limbwise.app.jobs.runtime.settings import ComputeDevice
from limbwise.errors import LimbwiseError
from limbwise.io.formats.coco.pose_masks import POSE_MASKS
from limbwise.io.outputs import write_file

JsonOption = Annotated[bool, typer.Option("--json", help="Print JSON.")]


def evaluate(
    truth: Annotated[Path, typer.Argument(help="A COCO or PoseTrack file, a zip with one, or a project.")],
    results: Annotated[list[str], typer.Argument(help="Files of results, or models to run in the true boxes.")],
    as_json: JsonOption = False,
    as_csv: Annotated[bool, typer.Option("--csv", help="Print CSV.")] = False,
    as_latex: Annotated[bool, typer.Option("--latex", help="Print LaTeX.")] = False,
    out: TablesOption = None,
    split: SplitOption = None,
    every: EveryOption = 1,
    seed: SeedOption = 0,
    flip_test: Annotated[bool, typer.Option("--flip-test", help="Average a model with its mirror image.")] = False,
    device: DeviceOption = ComputeDevice.AUTO,
    dataset: Annotated[Path | None, typer.Option(help="The COCO file that the results were made for.")] = None,
) -> None:
    """Score keypoints as the benchmarks do. Each file or model is a row of the tables."""
    if as_json + as_csv + as_latex > 1:
        raise LimbwiseError("Give one of --json, --csv and --latex. --out saves any number of forms.")
    with _saving(out or [], [truth, truth.parent / POSE_MASKS, *map(Path, results), *filter(None, [dataset])]) as save:
        request = EvaluateRequest(truth, tuple(results), split, every, seed, flip_test, device, dataset)
        report = run_job(request.start()).report
        save(report.tables)
    written = tables.format_long_csv if as_csv else tables.format_latex if as_latex else tables.format_text
    typer.echo(json.dumps(report.as_json()) if as_json else written(report.tables).rstrip())


def stats(
    project: ProjectArgument,
    as_json: JsonOption = False,
    out: TablesOption = None,
    plot: Annotated[Path | None, typer.Option(metavar="FILE", help="Draw them: .pdf, .svg or .png.")] = None,
    proposals: ProposalsOption = False,
    every: EveryOption = 1,
    seed: SeedOption = 0,
) -> None:
    """Count a project's videos, poses and people, by split, site of limb difference, gender and prosthesis use."""
    if plot and plot.suffix.lower() not in (".pdf", ".svg", ".png"):
        raise LimbwiseError(f"{plot}: its name must end in one of .pdf, .svg, .png.")
    with _saving(out or [], [project]) as save, ExitStack() as files:
        partial = plot and files.enter_context(write_file(plot, [project]))
        counted = run_job(
            count_dataset(
                DatasetStatsRequest(project, proposals, every, seed, plot.suffix[1:].lower() if plot else None)
            )
        )
        save(counted.tables)
        if partial:
            partial.write_bytes(counted.plot)
    typer.echo(
        json.dumps(tables.to_json_data(counted.tables)) if as_json else tables.format_text(counted.tables).rstrip()
    )


@contextmanager
def _saving(paths: Sequence[Path], inputs: Sequence[Path]) -> Iterator[Callable[[Sequence[Table]], None]]:
    """Refuse a bad name before the work, and not after it."""
    with ExitStack() as files:
        targets = [(tables.choose_formatter(path), files.enter_context(write_file(path, inputs))) for path in paths]

        def save(figures: Sequence[Table]) -> None:
            for written, partial in targets:
                partial.write_text(written(figures), encoding="utf-8")

        yield save
