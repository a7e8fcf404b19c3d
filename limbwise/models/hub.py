"""Pretrained models on the Hugging Face hub: their pinned versions, and downloading them with progress."""

import logging
import threading
from collections.abc import Generator, Sequence
from concurrent.futures import CancelledError, Future, wait
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from huggingface_hub import constants, get_hf_file_metadata, hf_hub_download, hf_hub_url, try_to_load_from_cache
from tqdm import tqdm

from limbwise import offline
from limbwise.errors import LimbwiseError
from limbwise.models.download_errors import explain_failure
from limbwise.progress import Progress

FILES = ("config.json", "model.safetensors")

_POLL_SECONDS = 0.1
_MEGABYTE = 1e6


@dataclass(frozen=True)
class HubModel:
    """One version of a hub repository."""

    title: str
    """Shown while it downloads."""
    repository: str
    revision: str

    @property
    def name(self) -> str:
        """The repository's name without its owner, which is also its folder's name in an offline copy."""
        return self.repository.partition("/")[2]


DINO = HubModel("DINOv2", "facebook/dinov2-small", "ed25f3a31f01632728cabb09d1542f84ab7b0056")
DETR = HubModel("DETR", "facebook/detr-resnet-50", "1d5f47bd3bdd2c4bbfa585418ffe6da5028b4c0b")
HRNET = HubModel("HRNet-W32", "timm/hrnet_w32.ms_in1k", "main")
SAM = {
    "tiny": HubModel("SAM 2.1", "facebook/sam2.1-hiera-tiny", "de431c4043854a71d8101e17995dfe596bf101a5"),
    "small": HubModel("SAM 2.1", "facebook/sam2.1-hiera-small", "ee5bba1d82bb8749febdf90f45e84b687142ba03"),
    "base-plus": HubModel("SAM 2.1", "facebook/sam2.1-hiera-base-plus", "b7320756a13354e7530a63935656d35b2f91a290"),
    "large": HubModel("SAM 2.1", "facebook/sam2.1-hiera-large", "665f8e2ad61cf5f53d65644ff27c8ee525124610"),
}


def is_downloaded(model: HubModel) -> bool:
    """Return whether a model can be loaded without the network."""
    if root := offline.find_offline_folder():
        return all((root / model.name / name).is_file() for name in FILES)
    return all(isinstance(try_to_load_from_cache(model.repository, n, revision=model.revision), str) for n in FILES)


def is_switched_off() -> bool:
    """Return whether the environment forbids the hub's client to download."""
    return constants.is_offline_mode()


def fetch(model: HubModel, files: Sequence[str] = FILES) -> Generator[Progress, None, Path]:
    """Return the model's folder. The network is touched only for a file that this machine lacks."""
    if root := offline.find_offline_folder():
        folder = root / model.name
        for name in files:
            if not (folder / name).is_file():
                raise LimbwiseError(f"{folder / name}: is missing. 'limbwise models fetch' fills such a folder.")
        return folder
    for name in files:
        path = try_to_load_from_cache(model.repository, name, revision=model.revision)
        if not isinstance(path, str):
            path = yield from _download(model, name)
    return Path(str(path)).parent


def _download(model: HubModel, name: str) -> Generator[Progress, None, str]:
    """Download on a thread, since the hub's client reports by callback. Closing the generator stops it."""
    logging.getLogger("huggingface_hub").setLevel(logging.ERROR)
    url = hf_hub_url(model.repository, name, revision=model.revision)
    stopped = threading.Event()
    result: Future[str] = Future()
    done = total = 0.0  # In bytes.

    class ProgressBar(tqdm):  # type: ignore[misc]
        def __init__(self, *_: Any, **options: Any) -> None:
            nonlocal done, total
            done, total = options.get("initial") or 0, options.get("total") or total
            super().__init__(disable=True, total=total)

        def update(self, n: float | None = 1) -> None:
            nonlocal done
            done += n or 0
            if stopped.is_set():
                raise CancelledError

    def run() -> None:
        try:
            # This fails at once without a network, where the download would retry for half a minute.
            get_hf_file_metadata(url)
            result.set_result(hf_hub_download(model.repository, name, revision=model.revision, tqdm_class=ProgressBar))
        except BaseException as error:
            result.set_exception(error)

    threading.Thread(target=run, name="download", daemon=True).start()
    try:
        while not wait([result], _POLL_SECONDS).done:
            size = f"{done / _MEGABYTE:.0f} of {total / _MEGABYTE:.0f} MB" if total > _MEGABYTE else ""
            yield Progress(f"Downloading {model.title}", done, total, size)
    finally:
        stopped.set()
    if error := result.exception():
        cause = explain_failure(error, url, has_begun=done > 0)
        raise LimbwiseError(f"{model.repository}: the model could not be downloaded: {cause}") from error
    return result.result()
