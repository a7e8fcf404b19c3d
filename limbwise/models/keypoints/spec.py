"""`ModelSpec`: what the registry needs to know to build an architecture, and to read other tools' files of it."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from torch import nn

from limbwise.models.hub import HubModel
from limbwise.models.keypoints.network import PoseNetwork


@dataclass(frozen=True)
class ExternalFormat:
    """Weights as another tool saves them. Each function is given the file or the folder that the user named."""

    recognises: Callable[[Path], bool]
    read: Callable[[Path], PoseNetwork]
    check_config: Callable[[Path], object] = lambda _: None
    """Raises if a hub model's folder, which has only its config.json so far, is not worth downloading."""


@dataclass(frozen=True)
class ImageNetBackbone:
    """Weights that a new network's backbone can start from."""

    source: HubModel
    module_of: Callable[[Any], nn.Module]
    """Returns the network's backbone, whose tensors are named as in the source's file."""


@dataclass(frozen=True)
class ModelSpec:
    """One architecture, as the registry lists it."""

    name: str
    """Stored in each model's header, so it must never change."""
    title: str
    """Shown in lists of models."""
    build: Callable[..., PoseNetwork]
    """Returns an untrained network, given a dict of its config's fields, and then the folder of each download."""
    list_downloads: Callable[[Mapping[str, Any]], tuple[HubModel, ...]] = lambda _: ()
    """Given its config's fields, returns the pretrained parts that it needs and that its own file lacks."""
    scratch_name: str | None = None
    """What `limbwise train --model` calls an untrained one. None if it cannot be trained from scratch."""
    default_form: Mapping[str, Any] | None = None
    """If its config has an `EncodingForm`: that form's fields in a new model, which --form and --ablation change."""
    external_format: ExternalFormat | None = None
    imagenet_backbone: ImageNetBackbone | None = None
