"""The header of a keypoint model's file, which can be read without torch.

A model's folder holds one safetensors file and no code. The file's metadata has our header, as JSON.
"""

import hashlib
import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import safetensors

from limbwise.errors import LimbwiseError

MODEL_FORMAT = 3
FILE_NAME = "model.safetensors"
STARTER = "starter"
STARTER_FOLDER = Path(__file__).parents[1] / "resources" / STARTER

_METADATA_KEY = "limbwise"
_DIGEST_LENGTH = 12
_FIRST_RELEASE_TITLES = {STARTER: "HTPE starter", "vitpose": "ViTPose"}
"""The first release stored no title. Its other architectures were HTPE's variants."""


@dataclass(frozen=True)
class ModelHeader:
    """What a model's file says about the model."""

    architecture: str
    """Its name in the registry of keypoint models."""
    config: dict[str, Any]
    """The fields of the network's config. `keypoints` is always among them."""
    training: dict[str, Any]
    """A record of how it was trained, and on whose labels."""
    calibration: dict[str, Any] | None = None
    title: str = ""
    """The architecture's name as users see it."""

    def metadata(self) -> dict[str, str]:
        """Return it as safetensors metadata."""
        return {_METADATA_KEY: json.dumps({"format": MODEL_FORMAT, **vars(self)})}

    @property
    def summary(self) -> str:
        """One line for a list of models, such as "HTPE T, 25 keypoints (8 untrained)"."""
        title = self.title or _FIRST_RELEASE_TITLES.get(self.architecture, f"HTPE {self.architecture}")
        summary = f"{title}, {len(self.config['keypoints'])} keypoints"
        if untrained := self.config.get("untaught"):
            summary += f" ({len(untrained)} untrained)"
        return summary


def read_header(folder: Path) -> ModelHeader:
    """Read the header of the model in a folder, without its weights."""
    path = folder / FILE_NAME
    try:
        with safetensors.safe_open(path, "numpy") as file:
            stored = json.loads(file.metadata()[_METADATA_KEY])
        if stored["format"] > MODEL_FORMAT:
            raise LimbwiseError(f"{path}: was written by a newer Limbwise. Upgrade to use it.")
        return ModelHeader(
            architecture=str(stored["architecture"]),
            config={**stored["config"], "keypoints": tuple(stored["config"]["keypoints"])},
            training=dict(stored["training"]),
            calibration=stored.get("calibration"),
            title=str(stored.get("title", "")),
        )
    except (safetensors.SafetensorError, OSError, KeyError, TypeError, ValueError, RecursionError) as error:
        raise damaged_model_error(folder) from error


def hash_file(path: Path) -> str:
    """Return the start of a file's SHA-256, which tells one model from another."""
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()[:_DIGEST_LENGTH]


def damaged_model_error(folder: Path) -> LimbwiseError:
    """Return the error for a model file that cannot be used."""
    return LimbwiseError(f"{folder / FILE_NAME}: damaged, or not a model that Limbwise wrote.")
