"""Attention and K-RoPE from Python: the same arrays and figures as `limbwise attention`. See docs/attention.md."""

from collections.abc import Sequence
from dataclasses import replace
from os import PathLike, fspath
from pathlib import Path

import numpy as np
import torch
from matplotlib.figure import Figure

from limbwise.analysis.attention.figure_data import FigureData, FigureSettings
from limbwise.analysis.attention.maps import Attention
from limbwise.analysis.attention.positions import Positions
from limbwise.analysis.figures.page_layout import encode_figure
from limbwise.analysis.figures.render import render_figure
from limbwise.app.cli.terminal import run_job
from limbwise.app.jobs.attention import extract
from limbwise.app.library import user_models
from limbwise.arrays import Box, Floats, Image
from limbwise.errors import LimbwiseError
from limbwise.io.outputs import write_file
from limbwise.models.crop import Crop, denormalise_pixels
from limbwise.models.devices import choose_device
from limbwise.models.keypoints.estimator import BoxedPerson, Estimator, box_scale
from limbwise.models.keypoints.weights import load_model
from limbwise.video.images import read_image

__all__ = ["Attention", "LimbwiseError", "Model", "Positions", "figure", "save"]


class Model:
    """`name` is anything that `--model` takes. Unless it is `exact`, it runs as for proposals, partly in integers."""

    def __init__(self, name: str | PathLike[str] = "starter", *, exact: bool = False, device: str = "auto") -> None:
        model, where = run_job(load_model(user_models.resolve_model(fspath(name)))), choose_device(device)
        if exact:
            model.network.to(where)
        self._estimator = Estimator(model, where, optimise=not exact)

    def attention(self, picture: Image | str | PathLike[str], box: Box | None = None, degrees: float = 0) -> Attention:
        """`picture` is a file, or height x width x 3 RGB bytes. Without a box, the person fills it."""
        if not isinstance(picture, np.ndarray):
            picture = read_image(Path(picture), fspath(picture))
        if picture.dtype != np.uint8 or picture.ndim != 3 or picture.shape[2] != 3:
            raise LimbwiseError(
                f"A picture is height x width x 3 bytes, and this is {picture.shape} of {picture.dtype}."
            )
        left, top, right, bottom = box = (0, 0, picture.shape[1], picture.shape[0]) if box is None else box
        if not (np.isfinite([*box, degrees]).all() and left < right and top < bottom):
            raise LimbwiseError(f"The box {box} is empty. Give its left, top, right and bottom.")
        return extract.extract_subject_attention(
            self._estimator, BoxedPerson(np.ascontiguousarray(picture), box, degrees)
        )

    def attention_of_input(self, pixels: Floats) -> Attention:
        """`pixels` is the network's own input: 3 x height x width, cropped and normalised."""
        batch = torch.as_tensor(np.asarray(pixels, np.float32))[None]
        height, width = batch.shape[-2:]
        if batch.shape[1:] != (3, *self._estimator.model.network.crop((0, 0, width, height)).size[::-1]):
            raise LimbwiseError(f"This model takes no input of shape {tuple(batch.shape[1:])}.")
        crop = Crop(((width - 1) / 2, (height - 1) / 2), 1, (width, height))
        seen = extract.extract_input_attention(
            self._estimator, batch.to(self._estimator.device), crop, box_scale((0, 0, width, height))
        )
        return replace(seen, crop=denormalise_pixels(batch[0]))

    def positions(self) -> Positions:
        return extract.extract_positions(self._estimator)


def figure(
    kind: str,
    *shown: Attention | Positions,
    keypoints: Sequence[str] = FigureSettings.keypoints,
    layer: int | None = None,
    head: int | str | None = None,
    width: str = "two",
) -> Figure:
    """Draw `layers` or `matrix` of attentions, or `krope` of positions. For each picture, give one for each model."""
    attentions, positions = (
        [x for x in shown if isinstance(x, Attention)],
        [x for x in shown if isinstance(x, Positions)],
    )
    names = (keypoints,) if isinstance(keypoints, str) else tuple(keypoints)
    return render_figure(FigureData(FigureSettings(kind, names, layer, head, width), attentions, positions))


def save(drawn: Figure, path: str | PathLike[str]) -> None:
    """Write a PDF, SVG or PNG with its fonts embedded."""
    if (suffix := Path(path).suffix.lower()) not in (".pdf", ".svg", ".png"):
        raise LimbwiseError(f"{fspath(path)}: its name must end in one of .pdf, .svg, .png.")
    with write_file(Path(path), []) as partial:
        partial.write_bytes(encode_figure(drawn, suffix[1:]))
