"""Commands that use and train the keypoint model."""

import json
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Literal

import typer

from limbwise.analysis import tables
from limbwise.analysis.scoring.model_comparison import ModelComparison
from limbwise.app.cli import arguments
from limbwise.app.cli.open_project import open_existing
from limbwise.app.cli.options import DeviceOption, ModelOption, ProjectArgument, ProjectModelOption
from limbwise.app.cli.terminal import print_message, run_job
from limbwise.app.jobs.runtime.settings import ComputeDevice
from limbwise.app.jobs.training.requests import FineTuneRequest
from limbwise.app.library import project_models
from limbwise.errors import LimbwiseError
from limbwise.io.formats.coco.dataset import read_dataset
from limbwise.io.formats.coco.pose_masks import POSE_MASKS
from limbwise.io.outputs import write_file
from limbwise.progress import format_count


def predict(
    dataset: Annotated[Path, typer.Argument(help="A COCO set: a JSON beside its images, or a zip.")],
    out: Annotated[Path, typer.Option(help="The COCO results file to write.")],
    model: ModelOption = "starter",
    flip_test: Annotated[
        bool, typer.Option("--flip-test", help="Average with the mirror image: twice the time.")
    ] = False,
    device: DeviceOption = ComputeDevice.AUTO,
) -> None:
    """Propose keypoints in the true boxes of a COCO set."""
    entries = read_dataset(dataset)
    with write_file(out, [dataset, dataset.with_name(POSE_MASKS), model]) as partial:
        from limbwise.app.jobs.evaluation.predict import predict as predict_job
        from limbwise.app.jobs.inference.model_cache import ModelCache

        partial.write_text(
            json.dumps(run_job(predict_job(entries, model, ModelCache(device), flip_test=flip_test))), encoding="utf-8"
        )
    print_message(f"Wrote {format_count(len(entries), 'pose')} to {out}.")


def train(
    data: Annotated[list[Path], typer.Argument(help="COCO sets and projects. They are drawn from in turn.")],
    out: Annotated[Path, typer.Option(help="The folder for the model. It is then a valid --model.")],
    model: Annotated[
        str,
        typer.Option(
            metavar="M", help="The model to go on from, or an untrained one: new (a starter), T, S-V1, S-V2, B, RLE."
        ),
    ] = "starter",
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
    if minutes is not None and not minutes > 0:
        raise LimbwiseError(f"--minutes {minutes:g}: must be more than 0.")
    if rate is not None and not 0 < rate < 1:
        raise LimbwiseError(f"--rate {rate:g}: must be between 0 and 1, such as 0.0004.")
    if not 0 <= synthetic <= 1:
        raise LimbwiseError(f"--synthetic {synthetic:g}: must be from 0 to 1.")
    for path in data:
        if not path.exists():
            raise LimbwiseError(f"{path}: there is no such file or folder.")
    from limbwise.app.jobs.training.plan import TrainRequest
    from limbwise.app.jobs.training.train import train as train_job
    from limbwise.models.devices import choose_device

    request = TrainRequest(data, out, model, minutes, crops, steps, rate, reach, synthetic, form, ablation, seed)
    request = replace(request, recipe=recipe, epochs=epochs, batch=batch, precision=precision, extras=extras)
    if outcome := run_job(train_job(replace(request, holdout=holdout, backbone=backbone), choose_device(device))):
        done, views = format_count(outcome.trained.steps, "step"), format_count(outcome.trained.crops, "view")
        _show(outcome.comparison) if outcome.comparison else print_message(f"Held out: {outcome.held_out}.")
        print_message(" ".join([*outcome.notes, f"Trained for {done} on {views}. Use it with --model {out}"]))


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
        request = FineTuneRequest(store.folder, arguments.choose_model(store, model), minutes, by_time, device, steps)
        from limbwise.app.jobs.training.fine_tune import fine_tune as learn_job

        learned = run_job(learn_job(request))
        is_adopted = project_models.adopt_if_better(store, learned)
    if learned.comparison:
        _show(learned.comparison)
    print_message(f"The project now uses {learned.name}." if is_adopted else f"{learned.folder} was not adopted.")


def _show(comparison: ModelComparison) -> None:
    typer.echo(tables.format_text([comparison.table()]) + comparison.verdict)
