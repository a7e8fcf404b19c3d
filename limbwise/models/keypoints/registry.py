"""The registry of keypoint architectures. To add one, write its module and list its `ModelSpec` in `MODELS`."""

from collections.abc import Generator, Mapping
from pathlib import Path
from typing import Any

from limbwise.models import hub
from limbwise.models.keypoints.architectures import vitpose
from limbwise.models.keypoints.architectures.htpe import specs as htpe
from limbwise.models.keypoints.architectures.starter import network as starter
from limbwise.models.keypoints.network import PoseNetwork
from limbwise.models.keypoints.spec import ExternalFormat, ModelSpec
from limbwise.progress import Progress

MODELS: list[ModelSpec] = [
    starter.SPEC,
    *htpe.SPECS,
    vitpose.SPEC,
]
"""Where two recognise another tool's file, the earlier one reads it."""


def get_spec(architecture: str) -> ModelSpec:
    """Return an architecture's spec. Raises KeyError for an unknown name."""
    return {spec.name: spec for spec in MODELS}[architecture]


def scratch_specs() -> dict[str, ModelSpec]:
    """Return the architectures that can be trained from scratch, by their names for `limbwise train --model`."""
    return {spec.scratch_name: spec for spec in MODELS if spec.scratch_name}


def find_external_format(path: Path) -> ExternalFormat | None:
    """Return the format of a file or folder that another tool saved, if any architecture recognises it."""
    formats = (spec.external_format for spec in MODELS if spec.external_format)
    return next((external for external in formats if external.recognises(path)), None)


def build(architecture: str, config: Mapping[str, Any] = {}) -> Generator[Progress, None, PoseNetwork]:
    """Return an untrained network, after any downloads that it needs. `config` has its fields as JSON has them."""
    spec = get_spec(architecture)
    folders = []
    for download in spec.list_downloads(config):
        folders.append((yield from hub.fetch(download)))
    return spec.build({name: _lists_to_tuples(value) for name, value in config.items()}, *folders)


def _lists_to_tuples(value: Any) -> Any:
    return tuple(map(_lists_to_tuples, value)) if isinstance(value, list) else value
