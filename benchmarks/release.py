"""The first release's code, which benchmarks run beside today's as their baseline."""

import io
import json
import os
import subprocess
import sys
import zipfile
from collections.abc import Sequence
from pathlib import Path

REPOSITORY = Path(__file__).parents[1]
_COMMIT = "2c9a710"
_RUN_COMMANDS = """
import json, sys
from limbwise.app.cli.main import run_command
sys.exit(any(run_command(command) for command in json.loads(sys.argv[1])))
"""


def unpack_release(folder: Path) -> Path:
    """Write the release's package into a folder, and return that, to be put first on `PYTHONPATH`."""
    archive = subprocess.check_output(["git", "archive", "--format=zip", _COMMIT, "limbwise"], cwd=REPOSITORY)
    with zipfile.ZipFile(io.BytesIO(archive)) as files:
        files.extractall(folder)
    return folder.resolve()


def run_python(package_folder: Path, script: str, *arguments: str, python: Path = Path(sys.executable)) -> float:
    """Run a script in a new process, with the `limbwise` that lies in this folder. Return its processor seconds."""
    before = os.times()
    environment = os.environ | {"PYTHONPATH": str(package_folder)}
    subprocess.run([python, "-P", "-c", script, *arguments], env=environment, check=True)
    after = os.times()
    return after.children_user + after.children_system - before.children_user - before.children_system


def run_limbwise(package_folder: Path, *commands: Sequence[object]) -> float:
    """Run commands one after another in one new process, and return its processor seconds."""
    return run_python(package_folder, _RUN_COMMANDS, json.dumps([list(map(str, command)) for command in commands]))
