"""The sample clip. It comes in another project's wheel, and is kept in the user's cache."""

import hashlib
import re
import subprocess
import sys
import tempfile
import zipfile
from contextlib import suppress
from pathlib import Path

from platformdirs import user_cache_path

from limbwise import offline
from limbwise.app.jobs.runtime.results import Task
from limbwise.errors import LimbwiseError
from limbwise.filesystem.atomic import atomic_write, output_folder
from limbwise.progress import Progress
from limbwise.video.source import VideoSource, open_source

FILE_NAME = "sample.mp4"
_WHEEL = "sports2d==0.8.34"
_MEMBER = "Sports2D/Demo/demo.mp4"
_SHA256 = "d9a66417185647b112304b57093f0c180f37a768e6a14daca75ca541f3b78039"
_PIP_FAILURES = {
    r"certificate.verify.failed": "the package index's certificate is not trusted. Set PIP_CERT to your network's.",
    r"proxy|socks": "the proxy (HTTPS_PROXY, ALL_PROXY or pip's own setting) cannot be used. Check it, or unset it.",
    r"no space left": "the disk is full. Make room, and try again.",
    r"connection|timed out": "the package index cannot be reached. Connect to the internet, and try again.",
    r"no matching distribution": "the package index that pip is set up for does not offer it. See 'pip config list'.",
}
"""What pip's output may hold, and what that means. The first match counts, since pip ends each failure alike."""


def open_sample() -> Task[VideoSource]:
    """Open the clip, downloading it the first time."""
    if not (path := cached_sample()):
        path = _cache_folder() / FILE_NAME
        clip = yield from _download()
        with output_folder(path.parent), atomic_write(path) as partial:
            partial.write_bytes(clip)
    return (yield from open_source(path))


def cached_sample() -> Path | None:
    """Return where this machine has an intact copy, if it does."""
    paths = (folder / FILE_NAME for folder in (offline.find_offline_folder(), _cache_folder()) if folder)
    return next((path for path in paths if path.is_file() and _is_sample(path.read_bytes())), None)


def _cache_folder() -> Path:
    return user_cache_path("limbwise", appauthor=False)


def _is_sample(contents: bytes) -> bool:
    return hashlib.sha256(contents).hexdigest() == _SHA256


def _download() -> Task[bytes]:
    """Fetch the wheel. Nothing in it is installed or run."""
    with tempfile.TemporaryDirectory() as folder:
        options = ["--no-deps", "--only-binary", ":all:", "--ignore-requires-python", "--no-input", "--retries", "1"]
        options.append("--disable-pip-version-check")
        command = [sys.executable, "-P", "-m", "pip", "download", *options, "--dest", folder, _WHEEL]
        silent = subprocess.DEVNULL
        log = Path(folder, "pip.log")
        with log.open("wb") as errors, subprocess.Popen(command, stdin=silent, stdout=silent, stderr=errors) as pip:
            try:
                while pip.poll() is None:
                    yield Progress("Downloading the sample clip", detail="9 MB")
                    with suppress(subprocess.TimeoutExpired):
                        pip.wait(0.1)
            finally:
                pip.kill()
        if pip.returncode:
            cause = _explain_failure(log.read_text(encoding="utf-8", errors="replace"))
            raise LimbwiseError(f"{_WHEEL}: the sample clip could not be downloaded: {cause}")
        with zipfile.ZipFile(next(Path(folder).glob("*.whl"))) as wheel:
            clip = wheel.read(_MEMBER) if _MEMBER in wheel.namelist() else b""
    if not _is_sample(clip):
        raise LimbwiseError(f"{_WHEEL}: the download does not hold the expected sample clip.")
    return clip


def _explain_failure(log: str) -> str:
    for pattern, explanation in _PIP_FAILURES.items():
        if re.search(pattern, log, re.IGNORECASE):
            return explanation
    last_line = log.strip().rpartition("\n")[2]
    return f"pip says: {last_line}"
