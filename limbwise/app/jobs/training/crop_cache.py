"""Cut each labelled person out of their video, once.

Training reads its examples in any order, which a video is slow at. And a run that has its own copy of the labels
can go on after a crash, whatever has been edited since.
"""

import json
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

import cv2
import numpy as np

from limbwise.app.jobs.runtime.results import Task
from limbwise.app.jobs.training.dataset import TrainingSet
from limbwise.core.examples import Example
from limbwise.filesystem.atomic import atomic_write, reporting_write_errors
from limbwise.io.safe_read import parse_errors, read_json
from limbwise.progress import Progress
from limbwise.video.images import read_image, save_image

_LIST = "labels.json"
_MARGIN, _LARGEST = 0.6, 400
"""Round the box, in its longer sides; and that side's most pixels."""
_FLAGS = ("placed", "absent", "occluded", "outside")


def cache_crops(source: TrainingSet, folder: Path) -> Task[TrainingSet]:
    examples, entries = [*source.examples, *source.validation], []
    with reporting_write_errors(folder):
        for count, example in enumerate(examples):
            if count % 5 == 0:
                yield Progress("Cutting out the labelled people", count, len(examples))
            still = _still(example, folder / f"{count}.jpg")
            flags = {name: np.flatnonzero(getattr(still, name)).tolist() for name in _FLAGS}
            entries.append(
                {"box": still.box, "points": still.points.tolist(), "origin": still.origin, "moment": still.moment}
                | flags
            )
    with atomic_write(folder / _LIST) as file:
        file.write_text(json.dumps({"name": source.name, "trained": len(source.examples), "examples": entries}))
    return _read(folder)


def load_cached_crops(folder: Path) -> TrainingSet | None:
    return _read(folder) if (folder / _LIST).is_file() else None


def subsample_examples(examples: Sequence[Example], most: int) -> list[Example]:
    """The choice hardly changes as labels are added."""
    limit = sorted(example.key for example in examples)[:most][-1] if examples else 0
    return [example for example in examples if example.key <= limit][:most]


def _still(example: Example, path: Path) -> Example:
    picture, box = example.picture(), np.reshape(example.box, (2, 2))
    side, size = np.ptp(box, axis=0).max(), np.array(picture.shape[1::-1])
    left, top = start = np.clip(box[0] - _MARGIN * side, 0, size - 1).astype(int)
    right, bottom = stop = np.clip(box[1] + _MARGIN * side, start + 1, size).astype(int)
    width, height = shrunk = np.ceil((stop - start) * min(1, _LARGEST / side)).astype(int)
    save_image(
        np.asarray(cv2.resize(picture[top:bottom, left:right], (width, height), interpolation=cv2.INTER_AREA)), path
    )
    scale = shrunk / (stop - start)
    x0, y0, x1, y1 = ((box - start) * scale).round(2).ravel().tolist()
    return replace(example, box=(x0, y0, x1, y1), points=((example.points - start + 0.5) * scale - 0.5).round(2))


def _read(folder: Path) -> TrainingSet:
    stored, examples = read_json(folder / _LIST), []
    with parse_errors(folder / _LIST, "a run's labels"):
        for count, entry in enumerate(stored["examples"]):
            points, path = np.array(entry["points"], float), folder / f"{count}.jpg"
            placed, absent, occluded, outside = (np.isin(np.arange(len(points)), entry[name]) for name in _FLAGS)
            picture, box = partial(read_image, path, str(path)), tuple(entry["box"])
            origin, moment = entry["origin"], entry["moment"] and tuple(entry["moment"])
            examples.append(Example(picture, box, points, placed, absent, occluded, outside, origin, moment))
        return TrainingSet(stored["name"], examples[: stored["trained"]], examples[stored["trained"] :])
