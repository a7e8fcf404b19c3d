"""The public Python API: the same attention arrays and figures as `limbwise attention`. See docs/attention.md."""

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

_FIGURE_SUFFIXES = (".pdf", ".svg", ".png")


class Model:
    """A keypoint model whose attention can be read.

    `name` is anything that `--model` takes. The model runs as it does for proposals, partly in integers, unless it is
    `exact`. `device` is "auto", "cpu", "cuda" or "mps".
    """

    def __init__(self, name: str | PathLike[str] = "starter", *, exact: bool = False, device: str = "auto") -> None:
        model = run_job(load_model(user_models.resolve_model(fspath(name))))
        chosen_device = choose_device(device)
        if exact:
            model.network.to(chosen_device)
        self._estimator = Estimator(model, chosen_device, optimise=not exact)

    def attention(self, picture: Image | str | PathLike[str], box: Box | None = None, degrees: float = 0) -> Attention:
        """Run the model on one person, and return what it attended to.

        `picture` is a file, or height x width x 3 RGB bytes. `box` is the person's left, top, right and bottom in
        pixels, and without one they fill the picture. The crop is rotated by `degrees`, for someone not upright.
        """
        if not isinstance(picture, np.ndarray):
            picture = read_image(Path(picture), fspath(picture))
        if picture.dtype != np.uint8 or picture.ndim != 3 or picture.shape[2] != 3:
            raise LimbwiseError(
                f"A picture is height x width x 3 bytes, and this is {picture.shape} of {picture.dtype}."
            )
        if box is None:
            box = (0, 0, picture.shape[1], picture.shape[0])
        left, top, right, bottom = box
        if not (np.isfinite([*box, degrees]).all() and left < right and top < bottom):
            raise LimbwiseError(f"The box {box} is empty. Give its left, top, right and bottom.")
        person = BoxedPerson(np.ascontiguousarray(picture), box, degrees)
        return extract.extract_subject_attention(self._estimator, person)

    def attention_of_input(self, pixels: Floats) -> Attention:
        """Return what the model attends to in its own input: 3 x height x width, already cropped and normalised."""
        estimator = self._estimator
        batch = torch.as_tensor(np.asarray(pixels, np.float32))[None]
        height, width = batch.shape[-2:]
        box = (0, 0, width, height)
        input_width, input_height = estimator.model.network.crop(box).size
        if batch.shape[1:] != (3, input_height, input_width):
            raise LimbwiseError(f"This model takes no input of shape {tuple(batch.shape[1:])}.")
        whole_input = Crop(((width - 1) / 2, (height - 1) / 2), 1, (width, height))
        attention = extract.extract_input_attention(estimator, batch.to(estimator.device), whole_input, box_scale(box))
        return replace(attention, crop=denormalise_pixels(batch[0]))

    def positions(self) -> Positions:
        """Return the model's K-RoPE and LHPPE position encodings."""
        return extract.extract_positions(self._estimator)


def figure(
    kind: str,
    *shown: Attention | Positions,
    keypoints: Sequence[str] = FigureSettings.keypoints,
    layer: int | None = None,
    head: int | str | None = None,
    width: str = "two",
) -> Figure:
    """Draw the "layers" or "matrix" figure of attentions, or the "krope" figure of positions.

    To compare models, give one attention for each model, for each picture in turn. `width` is "one" or "two" columns.
    """
    attentions = [item for item in shown if isinstance(item, Attention)]
    positions = [item for item in shown if isinstance(item, Positions)]
    names = (keypoints,) if isinstance(keypoints, str) else tuple(keypoints)
    return render_figure(FigureData(FigureSettings(kind, names, layer, head, width), attentions, positions))


def save(drawn: Figure, path: str | PathLike[str]) -> None:
    """Write a figure as a PDF, SVG or PNG, according to the path's suffix. Its fonts are embedded."""
    suffix = Path(path).suffix.lower()
    if suffix not in _FIGURE_SUFFIXES:
        raise LimbwiseError(f"{fspath(path)}: its name must end in one of {', '.join(_FIGURE_SUFFIXES)}.")
    with write_file(Path(path), []) as partial:
        partial.write_bytes(encode_figure(drawn, suffix.removeprefix(".")))
