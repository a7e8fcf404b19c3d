"""`limbwise train` and `learn`, which fine-tune the keypoint model on data sets or within a project."""

from pathlib import Path
from typing import Annotated, Literal

import typer

from limbwise.analysis import tables
from limbwise.analysis.scoring.model_comparison import ModelComparison
from limbwise.app.cli import lookup
from limbwise.app.cli.open_project import open_existing
from limbwise.app.cli.options import DeviceOption, ProjectArgument, ProjectModelOption
from limbwise.app.cli.terminal import print_message, run_job
from limbwise.app.jobs.runtime.settings import ComputeDevice
from limbwise.app.jobs.training.requests import FineTuneRequest
from limbwise.app.library import project_models
from limbwise.core.model_header import STARTER
from limbwise.errors import LimbwiseError
from limbwise.progress import format_count


def train(
    data: Annotated[list[Path], typer.Argument(help="COCO sets and projects. They are drawn from in turn.")],
    out: Annotated[Path, typer.Option(help="The folder for the model. It is then a valid --model.")],
    model: Annotated[
        str,
        typer.Option(
            metavar="M", help="The model to go on from, or an untrained one: new (a starter), T, S-V1, S-V2, B, RLE."
        ),
    ] = STARTER,
    minutes: Annotated[float | None, typer.Option(metavar="N", help="Shorten the run to fit this time.")] = None,
    crops: Annotated[int | None, typer.Option(min=1, help="Views to train on. Default: 8 a pose.")] = None,
    steps: Annotated[int | None, typer.Option(min=1, help="Steps of one batch each.")] = None,
    rate: Annotated[float | None, typer.Option(help="The highest learning rate.")] = None,
    reach: Annotated[
        Literal["adapter", "ends", "head", "all"] | None,
        typer.Option(help="What to train: 'all' takes in the backbone."),
    ] = None,
    synthetic: Annotated[
        float, typer.Option(metavar="SHARE", help="Give this share of the views a synthetic limb difference.")
    ] = 0,
    extras: Annotated[
        bool, typer.Option("--extras", help="Give the model the heels, toes and prosthesis points that are labelled.")
    ] = False,
    form: Annotated[
        Literal["published", "released"] | None,
        typer.Option(help="A new model's form: the paper's or the authors' code's."),
    ] = None,
    ablation: Annotated[str | None, typer.Option(metavar="NAME", help="Switch a part of a new model off.")] = None,
    recipe: Annotated[
        Literal["quick", "paper"], typer.Option(help="'paper' is HTPE's: Adam, 300 epochs, and its augmentation.")
    ] = "quick",
    epochs: Annotated[int | None, typer.Option(min=1, help="Passes over the data, in place of --steps.")] = None,
    batch: Annotated[int | None, typer.Option(min=1, help="Views in a step, over all processes.")] = None,
    precision: Annotated[
        Literal["auto", "float32", "bfloat16", "float16"], typer.Option(help="'auto' is mixed on CUDA, else float32.")
    ] = "auto",
    holdout: Annotated[
        Literal["auto", "time", "none"],
        typer.Option(help="'auto' is whole people, or with one person, stretches of time."),
    ] = "auto",
    backbone: Annotated[
        str | None, typer.Option(metavar="FILE", help="ImageNet HRNet-W32 weights for a new B.")
    ] = None,
    seed: Annotated[int, typer.Option(min=0, max=2**31, help="Chooses the views and a new model's weights.")] = 0,
    device: DeviceOption = ComputeDevice.AUTO,
) -> None:
    """Fine-tune the keypoint model on labels. If it is interrupted, the same command goes on from there."""
    _check_numbers(minutes=minutes, learning_rate=rate, synthetic=synthetic)
    for path in data:
        if not path.exists():
            raise LimbwiseError(f"{path}: there is no such file or folder.")
    from limbwise.app.jobs.training.plan import TrainRequest
    from limbwise.app.jobs.training.train import train as train_job
    from limbwise.models.devices import choose_device

    request = TrainRequest(
        data,
        out,
        model,
        minutes=minutes,
        crops=crops,
        steps=steps,
        rate=rate,
        reach=reach,
        synthetic=synthetic,
        form=form,
        ablation=ablation,
        seed=seed,
        recipe=recipe,
        epochs=epochs,
        batch=batch,
        precision=precision,
        holdout=holdout,
        backbone=backbone,
        extras=extras,
    )
    outcome = run_job(train_job(request, choose_device(device)))
    if outcome is None:  # Under torchrun, only the first process reports.
        return
    if outcome.comparison:
        _print_comparison(outcome.comparison)
    else:
        print_message(f"Held out: {outcome.held_out}.")
    amount = f"{format_count(outcome.trained.steps, 'step')} on {format_count(outcome.trained.crops, 'view')}"
    print_message(" ".join([*outcome.notes, f"Trained for {amount}. Use it with --model {out}"]))


def _check_numbers(*, minutes: float | None, learning_rate: float | None, synthetic: float) -> None:
    """Refuse values out of range. Each test is written so that NaN fails it, which Typer's own limits let pass."""
    if minutes is not None and not minutes > 0:
        raise LimbwiseError(f"--minutes {minutes:g}: must be more than 0.")
    if learning_rate is not None and not 0 < learning_rate < 1:
        raise LimbwiseError(f"--rate {learning_rate:g}: must be between 0 and 1, such as 0.0004.")
    if not 0 <= synthetic <= 1:
        raise LimbwiseError(f"--synthetic {synthetic:g}: must be from 0 to 1.")


def learn(
    project: ProjectArgument,
    model: ProjectModelOption = None,
    minutes: Annotated[float, typer.Option(min=0.001, metavar="N", help="Train for at most this long.")] = 5,
    steps: Annotated[int | None, typer.Option(min=1, metavar="N", help="Stop after this many steps.")] = None,
    by_time: Annotated[
        bool, typer.Option("--by-time", help="Hold out stretches of time, so that every person is learned.")
    ] = False,
    device: DeviceOption = ComputeDevice.AUTO,
) -> None:
    """Fine-tune on a project's labels as the window does, and adopt the new model if it is better."""
    with open_existing(project.absolute()) as store:
        current = lookup.choose_model(store, model)
        request = FineTuneRequest(store.folder, current, minutes=minutes, by_time=by_time, device=device, steps=steps)
        fine_tuned = run_job(request.start())
        is_adopted = project_models.adopt_if_better(store, fine_tuned)
    if fine_tuned.comparison:
        _print_comparison(fine_tuned.comparison)
    if is_adopted:
        print_message(f"The project now uses {fine_tuned.name}.")
    else:
        print_message(f"{fine_tuned.folder} was not adopted.")


def _print_comparison(comparison: ModelComparison) -> None:
    typer.echo(tables.format_text([comparison.table()]) + comparison.verdict)
