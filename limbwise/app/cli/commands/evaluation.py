"""`limbwise predict` and `evaluate`, which run a keypoint model on a data set and score its results."""

import json
from pathlib import Path
from typing import Annotated

import typer

from limbwise.analysis import tables
from limbwise.app.cli import arguments
from limbwise.app.cli.options import (
    DeviceOption,
    EveryOption,
    JsonOption,
    ModelOption,
    SeedOption,
    SplitOption,
    TablesOption,
)
from limbwise.app.cli.table_files import saving_tables
from limbwise.app.cli.terminal import print_message, run_job
from limbwise.app.jobs.evaluation.requests import EvaluateRequest
from limbwise.app.jobs.runtime.settings import ComputeDevice
from limbwise.core.model_header import STARTER
from limbwise.errors import LimbwiseError
from limbwise.io.formats.coco.dataset import read_dataset
from limbwise.io.formats.coco.pose_masks import POSE_MASKS
from limbwise.io.outputs import write_file
from limbwise.progress import format_count


def predict(
    dataset: Annotated[Path, typer.Argument(help="A COCO set: a JSON beside its images, or a zip.")],
    out: Annotated[Path, typer.Option(help="The COCO results file to write.")],
    model: ModelOption = STARTER,
    flip_test: Annotated[
        bool, typer.Option("--flip-test", help="Average with the mirror image: twice the time.")
    ] = False,
    device: DeviceOption = ComputeDevice.AUTO,
) -> None:
    """Propose keypoints in the true boxes of a COCO set."""
    notes: list[str] = []
    entries = read_dataset(dataset, notes=notes)
    with write_file(out, [dataset, dataset.with_name(POSE_MASKS), model]) as partial:
        from limbwise.app.jobs.evaluation.predict import predict as predict_job
        from limbwise.app.jobs.inference.model_cache import ModelCache

        results = run_job(predict_job(entries, model, ModelCache(device), flip_test=flip_test))
        partial.write_text(json.dumps(results), encoding="utf-8")
    print_message(" ".join([*notes, f"Wrote {format_count(len(entries), 'pose')} to {out}."]))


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
    layout: Annotated[
        str | None, typer.Option(help="The order of the results' points: a layout such as body-25, or a list of names.")
    ] = None,
) -> None:
    """Score keypoints as the benchmarks do. Each file or model is a row of the tables."""
    if [as_json, as_csv, as_latex].count(True) > 1:
        raise LimbwiseError("Give one of --json, --csv and --latex. --out saves any number of forms.")
    request = EvaluateRequest(
        truth,
        tuple(results),
        split=split,
        every=every,
        seed=seed,
        flip_test=flip_test,
        device=device,
        dataset=dataset,
        layout=None if layout is None else arguments.parse_layout(layout),
    )
    inputs = [truth, truth.parent / POSE_MASKS, *map(Path, results), *filter(None, [dataset])]
    with saving_tables(out or [], inputs) as save:
        report = run_job(request.start()).report
        save(report.tables)
    if as_json:
        text = json.dumps(report.as_json())
    elif as_csv:
        text = tables.format_long_csv(report.tables)
    elif as_latex:
        text = tables.format_latex(report.tables)
    else:
        text = tables.format_text(report.tables)
    typer.echo(text.rstrip())
