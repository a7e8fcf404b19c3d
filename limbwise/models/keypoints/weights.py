"""Load a keypoint model from wherever a user has it, and save one in our own format."""

import re
from collections.abc import Generator
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

import safetensors
import safetensors.torch
from huggingface_hub.errors import StrictDataclassError

from limbwise.core.model_header import (
    FILE_NAME,
    STARTER,
    STARTER_FOLDER,
    ModelHeader,
    damaged_model_error,
    hash_file,
    read_header,
)
from limbwise.core.skeleton import COCO_SKELETON, Skeleton
from limbwise.errors import LimbwiseError
from limbwise.models import hub
from limbwise.models.keypoints import registry
from limbwise.models.keypoints.network import PoseNetwork
from limbwise.models.keypoints.postprocess.calibration import Calibration
from limbwise.progress import Progress

_CONFIG_NAME = "config.json"
_HUB_NAME = re.compile(r"\w[\w.-]*/\w[\w.-]*", re.ASCII)
_BAD_FILE_ERRORS = (
    safetensors.SafetensorError,
    OSError,
    KeyError,
    TypeError,
    ValueError,
    RuntimeError,
    StrictDataclassError,
)
"""What torch and transformers raise when a config or a set of tensors does not fit the architecture."""


@dataclass(frozen=True)
class KeypointModel:
    """A network, with what is stored beside its weights."""

    network: PoseNetwork
    identity: str
    """Its name and the start of its file's hash, which each proposal records. It is empty for an untrained model."""
    training: dict[str, Any] = field(default_factory=dict)
    calibration: Calibration | None = None

    def to_bytes(self) -> bytes:
        """Return the contents of its model.safetensors."""
        header = ModelHeader(
            architecture=self.network.architecture,
            config=asdict(self.network.config),
            training=self.training,
            calibration=asdict(self.calibration) if self.calibration else None,
            title=registry.get_spec(self.network.architecture).title,
        )
        tensors = {name: tensor.cpu().contiguous() for name, tensor in self.network.tensors().items()}
        return safetensors.torch.save(tensors, header.metadata())


def load_model(name: str, *, any_hub_name: bool = False) -> Generator[Progress, None, KeypointModel]:
    """Load "starter", a model folder of ours, another tool's file or folder, or a model on the Hugging Face hub.

    A mistyped folder looks like a hub name. So unless `any_hub_name` is set, only a name with "pose" in it is sent
    to the hub.
    """
    path = STARTER_FOLDER if name == STARTER else Path(name)
    if path.is_file() and path.name in (FILE_NAME, _CONFIG_NAME):
        path = path.parent
    title = path.stem if path.is_file() else path.resolve().name
    if _HUB_NAME.fullmatch(name) and not path.parent.exists() and (any_hub_name or "pose" in name.lower()):
        path = yield from _download(name)

    weights_file = path if path.is_file() else path / FILE_NAME
    if not weights_file.is_file():
        raise LimbwiseError(
            f"{name}: not a model. Give a name from 'limbwise models list', a folder that holds {FILE_NAME}, "
            "an HTPE checkpoint, or the hub name of a ViTPose."
        )
    if external := registry.find_external_format(path):
        return KeypointModel(external.read(path), f"{title}@{hash_file(weights_file)}")
    return (yield from _read_own_format(path, f"{title}@{hash_file(weights_file)}"))


def _download(repository: str) -> Generator[Progress, None, Path]:
    """Fetch a hub model's config first, and its weights only if the config is of a model that we can use."""
    model = hub.HubModel(repository.partition("/")[2], repository, "main")
    folder = yield from hub.fetch(model, [_CONFIG_NAME])
    if external := registry.find_external_format(folder):
        external.check_config(folder)
    return (yield from hub.fetch(model))


def _read_own_format(folder: Path, identity: str) -> Generator[Progress, None, KeypointModel]:
    header = read_header(folder)
    try:
        if Skeleton(header.config["keypoints"]).indices(COCO_SKELETON) != list(range(len(COCO_SKELETON))):
            raise ValueError("its first keypoints are not COCO's 17")
        network = yield from registry.build(header.architecture, header.config)
        tensors = safetensors.torch.load((folder / FILE_NAME).read_bytes())
        if not all(tensor.isfinite().all() for tensor in tensors.values()):
            raise ValueError("some weights are not numbers")
        network.load_tensors(tensors)
        calibration = Calibration(**header.calibration) if header.calibration else None
    except _BAD_FILE_ERRORS as error:
        raise damaged_model_error(folder) from error
    return KeypointModel(network.eval(), identity, header.training, calibration)
