"""Download all that Limbwise needs, ahead of time."""

import shutil
from collections.abc import Iterable
from pathlib import Path

from limbwise.app.jobs.library import sample_clip
from limbwise.app.jobs.runtime.results import Task
from limbwise.app.jobs.runtime.settings import SamSize
from limbwise.filesystem.atomic import atomic_write, output_folder
from limbwise.models import hub
from limbwise.progress import Progress
from limbwise.store.db.ownership import check_unowned


def required_models(sizes: Iterable[SamSize] = ()) -> list[hub.HubModel]:
    """Return the models that every installation needs, and SAM in these further sizes."""
    return [hub.DETR, hub.DINO, *(hub.SAM[size] for size in dict.fromkeys([SamSize.TINY, *sizes]))]


def fetch_all(sizes: Iterable[SamSize], out: Path | None) -> Task[None]:
    """With `out`, also copy it all there. A second run completes one that was cut short."""
    files: dict[Path, Path] = {}
    for model in required_models(sizes):
        folder = yield from hub.fetch(model)
        files |= {Path(model.name, name): folder / name for name in hub.FILES}
    files[Path(sample_clip.FILE_NAME)] = (yield from sample_clip.open_sample()).path
    if out:
        for count, (name, file) in enumerate(files.items()):
            yield Progress("Copying", count, len(files))
            check_unowned(out / name)
            with output_folder((out / name).parent), atomic_write(out / name) as partial:
                shutil.copyfile(file, partial)
