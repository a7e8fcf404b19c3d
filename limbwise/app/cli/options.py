"""The arguments and options that several commands share."""

from pathlib import Path
from typing import Annotated, Literal

import typer

from limbwise.app.jobs.runtime.settings import ComputeDevice

ModelOption = Annotated[
    str,
    typer.Option(metavar="M", help="A name from 'limbwise models list', or anything that 'limbwise models add' takes."),
]
ProjectModelOption = Annotated[
    str | None, typer.Option(metavar="M", help="Default: the project's fine-tuned model, or else the starter.")
]
VideoArgument = Annotated[Path, typer.Argument(help="A video file, or a folder of images.")]
ProjectArgument = Annotated[Path, typer.Argument(help="The project's folder.")]
ProposalsOption = Annotated[bool, typer.Option("--proposals", help="Also what is only proposed.")]
SplitOption = Annotated[Literal["train", "val", "test"] | None, typer.Option(help="Only the videos of this split.")]
SeedOption = Annotated[
    int, typer.Option(min=0, max=2**31, help="Chooses the splits of videos that were never released.")
]
EveryOption = Annotated[int, typer.Option(min=1, metavar="N", help="Only frames 0, N, 2N and so on.")]
VideosOption = Annotated[list[str] | None, typer.Option(metavar="NAME", help="Only this video. Give it once for each.")]
VideoOption = Annotated[str | None, typer.Option(metavar="NAME", help="In a project: which video.")]
PersonOption = Annotated[str | None, typer.Option(metavar="NAME", help="In a project: which person.")]
BlurOption = Annotated[bool, typer.Option("--blur-faces", help="Blur everyone's face, tracked or not.")]
JsonOption = Annotated[bool, typer.Option("--json", help="Print JSON.")]
TablesOption = Annotated[
    list[Path] | None, typer.Option(metavar="FILE", help="Also save the tables: .json, .csv, .tex, .md or .txt.")
]
DeviceOption = Annotated[ComputeDevice, typer.Option(case_sensitive=False, help="Where the models run.")]
