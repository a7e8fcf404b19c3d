"""The folder that stands in for every download, on a machine that is never online."""

import os
from pathlib import Path

from limbwise.user import data_folder

VARIABLE = "LIMBWISE_MODELS"


def default_folder() -> Path:
    return data_folder() / "limbwise-models"


def find_offline_folder() -> Path | None:
    """While there is one, no model is downloaded."""
    if named := os.environ.get(VARIABLE):
        return Path(named)
    return default_folder() if default_folder().is_dir() else None
