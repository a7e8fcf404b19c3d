"""Download all that Limbwise needs, ahead of time."""

import shutil
from collections.abc import Iterable
from pathlib import Path

from limbwise.annotation.files import output_folder, replacing
from limbwise.annotation.store.ownership import check_unowned
from limbwise.app.jobs import sample
from limbwise.app.jobs.answers import Task
from limbwise.app.jobs.messages import SamSize
from limbwise.models import hub
from limbwise.progress import Progress


def needed(sizes: Iterable[SamSize] = ()) -> list[hub.HubModel]:
    return [hub.DETR, hub.DINO, *(hub.SAM[size] for size in dict.fromkeys([SamSize.TINY, *sizes]))]


def fetch_all(sizes: Iterable[SamSize], out: Path | None) -> Task[None]:
    """With `out`, also copy it all there. A second run completes one that was cut short."""
    files: dict[Path, Path] = {}
    for model in needed(sizes):
        folder = yield from hub.fetch(model)
        files |= {Path(model.name, name): folder / name for name in hub.FILES}
    files[Path(sample.FILE_NAME)] = (yield from sample.open_sample()).path
    if out:
        for count, (name, file) in enumerate(files.items()):
            yield Progress("Copying", count, len(files))
            check_unowned(out / name)
            with output_folder((out / name).parent), replacing(out / name) as partial:
                shutil.copyfile(file, partial)
