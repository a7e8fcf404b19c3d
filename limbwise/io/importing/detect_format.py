"""Tell what a file or folder is by its contents, and read it."""

from collections.abc import Generator
from pathlib import Path
from typing import Any

from limbwise.errors import LimbwiseError
from limbwise.io.bundle import ImportBundle
from limbwise.io.formats import labelme, yolo
from limbwise.io.formats.coco.read import POSE_MASKS, read_coco
from limbwise.io.safe_read import read_json
from limbwise.progress import Progress
from limbwise.video.folder import natural_sort_key

_FORMATS = "COCO keypoints or results, CVAT's COCO, PoseTrack, labelme, X-AnyLabeling or YOLO-pose"


def read_labels(path: Path, incoming: ImportBundle) -> Generator[Progress, None, list[Any] | None]:
    """Add what a file or a whole folder holds to `incoming`. A model's results are returned, since they need more."""
    if not path.exists():
        raise LimbwiseError(f"{path}: there is no such file or folder.")
    # These two only describe the labels that lie round them.
    describes = path.is_file() and (path.name.lower() == POSE_MASKS or path.suffix.lower() in yolo.YAML)
    files = list_files(path.parent) if describes else list_files(path) if path.is_dir() else [path]
    documents = [one for one in files if one.suffix.lower() == ".json" and one.name.lower() != POSE_MASKS]
    shapes, tracks = [], labelme.Tracks()
    for count, file in enumerate(documents):
        yield Progress("Reading the labels", count, len(documents), file.name)
        match document := read_json(file):
            case {"shapes": _}:
                shapes += labelme.read_labelme(document, file, incoming, tracks)
            case {"annotations": _} | {"images": _, "categories": _}:
                read_coco(document, file, incoming)
            case [{"image_id": _}, *_] | {"results": [{"image_id": _}, *_]} if file == path:
                return document if isinstance(document, list) else list(document["results"])
            case _ if file == path:
                raise LimbwiseError(f"{path}: is JSON, but not {_FORMATS}.")
            case _:
                incoming.skipped["JSON files of other kinds"] += 1
    if shapes:
        incoming.parts.append(shapes)
    if not incoming.kind:
        yield from yolo.read_yolo(path, files, incoming)
    if not incoming.kind:
        raise LimbwiseError(f"{path}: {'holds no' if path.is_dir() else 'is not'} {_FORMATS}.")
    return None


def list_files(folder: Path) -> list[Path]:
    """Return the files at any depth, but for hidden ones and those that macOS adds to a zip."""
    files = (path for path in folder.rglob("*") if path.is_file())
    shown = (f for f in files if not any(p.startswith((".", "__MACOSX")) for p in f.relative_to(folder).parts))
    return sorted(shown, key=lambda path: (path.parent, natural_sort_key(path)))
