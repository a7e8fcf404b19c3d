"""`limbwise models`, whose subcommands keep keypoint models and downloads on this machine."""

from pathlib import Path
from typing import Annotated

import typer

from limbwise import offline
from limbwise.app.cli.terminal import print_message, run_job
from limbwise.app.jobs.library.requests import AddModelRequest
from limbwise.app.jobs.runtime.settings import SamSize
from limbwise.app.library import user_models

app = typer.Typer(help="List, add and remove keypoint models, and fetch the others.", rich_markup_mode=None)


@app.command("list")
def list_models() -> None:
    """Print the name of each model, which is a valid --model, and what it is."""
    models = user_models.list_models()
    width = max(len(model.name) for model in models)
    for model in models:
        typer.echo(f"{model.name:{width}}  {model.megabytes:5.0f} MB  {model.summary}")


@app.command()
def add(
    source: Annotated[
        str, typer.Argument(help="An HTPE checkpoint, a ViTPose's folder or hub name, or a folder that 'train' wrote.")
    ],
    name: Annotated[str | None, typer.Option(help="What to call it. Default: its file's name.")] = None,
) -> None:
    """Keep a copy of a model, for --model and for the window."""
    request = AddModelRequest(source, user_models.new_model_folder(source, name))
    summary = run_job(request.start())
    typer.echo(f"Added {request.folder.name}: {summary}.")


@app.command()
def remove(name: Annotated[str, typer.Argument(help="As 'limbwise models list' prints it.")]) -> None:
    """Delete Limbwise's copy of a model. Proposals that it made stay."""
    user_models.remove_model(name)
    print_message(f"Removed {name}.")


@app.command()
def fetch(
    folder: Annotated[
        Path | None, typer.Argument(help="Also copy them here, for a machine that is never online.")
    ] = None,
    sam: Annotated[list[SamSize] | None, typer.Option(help="Also this size of SAM 2.1.")] = None,
) -> None:
    """Download the models and the sample clip now. After that, nothing needs a network."""
    from limbwise.app.jobs.library.fetch import fetch_all

    run_job(fetch_all(sam or (), folder))
    message = "The models and the sample clip are here."
    if folder:
        advice = f"copy {folder} to where 'limbwise doctor' says, or set {offline.VARIABLE} to it"
        message += f" On the other machine, {advice}."
    print_message(message)
