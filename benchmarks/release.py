"""The first release's code, which benchmarks run beside today's as their baseline."""

import io
import subprocess
import zipfile
from pathlib import Path

_COMMIT = "2c9a710"
_REPOSITORY = Path(__file__).parents[1]


def unpack_release(folder: Path) -> Path:
    """Write the release's package into a folder, and return that, to be put first on `PYTHONPATH`."""
    archive = subprocess.check_output(["git", "archive", "--format=zip", _COMMIT, "limbwise"], cwd=_REPOSITORY)
    with zipfile.ZipFile(io.BytesIO(archive)) as files:
        files.extractall(folder)
    return folder.resolve()
