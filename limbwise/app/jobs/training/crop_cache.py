"""Cut each labelled person out of their video once, and keep the crops with their labels in a folder.

Training reads its examples in any order, which a video is slow at. And a run that has its own copy of the labels can
resume after a crash, whatever has been edited since.
"""

import json
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

import cv2
import msgspec
import numpy as np

from limbwise.app.jobs.runtime.results import Task
from limbwise.app.jobs.training.dataset import TrainingSet
from limbwise.arrays import Bitmap, Box
from limbwise.core.examples import Example
from limbwise.core.skeleton import BENCHMARK_SKELETON, FULL_SKELETON
from limbwise.filesystem.atomic import atomic_write, reporting_write_errors
from limbwise.io.safe_read import InvalidDataError, convert, parse_errors, read_json
from limbwise.progress import Progress
from limbwise.video.images import read_image, save_image

_LABELS_NAME = "labels.json"
_MARGIN = 0.6
"""On each side of the box, as a fraction of its longer side."""
_MAX_BOX_PIXELS = 400
_PROGRESS_INTERVAL = 5
_SKELETON_BY_LENGTH = {len(skeleton): skeleton for skeleton in (BENCHMARK_SKELETON, FULL_SKELETON)}


class _CachedExample(msgspec.Struct):
    """An `Example` in JSON. Its flags are lists of rows."""

    box: Box
    points: list[tuple[float, float]]
    origin: str
    moment: tuple[str, int | str] | None
    placed: list[int]
    absent: list[int]
    occluded: list[int]
    outside: list[int]
    time: tuple[str, float] | None = None


class _CachedSet(msgspec.Struct):
    name: str
    trained: int
    """How many of the examples are for training. The rest are for validation."""
    examples: list[_CachedExample]


def cache_crops(source: TrainingSet, folder: Path) -> Task[TrainingSet]:
    """Fill a folder from a set, and return the set that reads from the folder."""
    examples = [*source.examples, *source.validation]
    cached = []
    with reporting_write_errors(folder):
        for number, example in enumerate(examples):
            if number % _PROGRESS_INTERVAL == 0:
                yield Progress("Cutting out the labelled people", number, len(examples))
            cached.append(_to_cached(_save_crop(example, folder / f"{number}.jpg")))
    with atomic_write(folder / _LABELS_NAME) as file:
        file.write_text(json.dumps(msgspec.to_builtins(_CachedSet(source.name, len(source.examples), cached))))
    return _read_set(folder)


def load_cached_crops(folder: Path) -> TrainingSet | None:
    """Return the set in a folder, or None if `cache_crops` has not finished filling it."""
    return _read_set(folder) if (folder / _LABELS_NAME).is_file() else None


def subsample_examples(examples: Sequence[Example], most: int) -> list[Example]:
    """Return up to `most` examples, chosen by their keys, so that the choice hardly changes as labels are added."""
    if not examples:
        return []
    highest_key = sorted(example.key for example in examples)[:most][-1]
    return [example for example in examples if example.key <= highest_key][:most]


def _save_crop(example: Example, path: Path) -> Example:
    """Save the person's part of the picture, and return the example with its box and points in that crop."""
    picture = example.picture()
    picture_size = np.array(picture.shape[1::-1])
    corners = np.reshape(example.box, (2, 2))
    longer_side = np.ptp(corners, axis=0).max()
    start = np.clip(corners[0] - _MARGIN * longer_side, 0, picture_size - 1).astype(int)
    stop = np.clip(corners[1] + _MARGIN * longer_side, start + 1, picture_size).astype(int)
    width, height = np.ceil((stop - start) * min(1, _MAX_BOX_PIXELS / longer_side)).astype(int)
    crop = picture[start[1] : stop[1], start[0] : stop[0]]
    save_image(np.asarray(cv2.resize(crop, (width, height), interpolation=cv2.INTER_AREA)), path)

    scale = (width, height) / (stop - start)
    left, top, right, bottom = ((corners - start) * scale).round(2).ravel().tolist()
    points = ((example.points - start + 0.5) * scale - 0.5).round(2)
    return replace(example, box=(left, top, right, bottom), points=points)


def _to_cached(example: Example) -> _CachedExample:
    return _CachedExample(
        box=example.box,
        points=example.points.tolist(),
        origin=example.origin,
        moment=example.moment,
        time=example.time,
        placed=np.flatnonzero(example.placed).tolist(),
        absent=np.flatnonzero(example.absent).tolist(),
        occluded=np.flatnonzero(example.occluded).tolist(),
        outside=np.flatnonzero(example.outside).tolist(),
    )


def _from_cached(cached: _CachedExample, picture_path: Path) -> Example:
    if len(cached.points) not in _SKELETON_BY_LENGTH:
        raise InvalidDataError(f"a pose has {len(cached.points)} keypoints")

    def flags(rows: list[int]) -> Bitmap:
        return np.isin(np.arange(len(cached.points)), rows)

    return Example(
        picture=partial(read_image, picture_path, str(picture_path)),
        box=cached.box,
        points=np.array(cached.points, float),
        placed=flags(cached.placed),
        absent=flags(cached.absent),
        occluded=flags(cached.occluded),
        outside=flags(cached.outside),
        origin=cached.origin,
        moment=cached.moment,
        time=cached.time,
        skeleton=_SKELETON_BY_LENGTH[len(cached.points)],
    )


def _read_set(folder: Path) -> TrainingSet:
    with parse_errors(folder / _LABELS_NAME, "a run's labels"):
        cached = convert(read_json(folder / _LABELS_NAME), _CachedSet)
        examples = [_from_cached(example, folder / f"{number}.jpg") for number, example in enumerate(cached.examples)]
    return TrainingSet(cached.name, examples[: cached.trained], examples[cached.trained :])
