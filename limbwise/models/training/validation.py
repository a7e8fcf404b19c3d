"""Split labels into those that a run trains on and those that it is validated on."""

import itertools
import zlib
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from limbwise.core.examples import Example
from limbwise.models.training import holdout
from limbwise.models.training.separation import MIN_SECONDS_APART, find_close_pairs, name_subject, order_in_time
from limbwise.progress import format_count

MIN_POSES = 5
WHAT_TO_LABEL_NEXT = (
    f"Label the person in {MIN_POSES} more frames, each at least {format_count(MIN_SECONDS_APART, 'second')} from any "
    "labelled one or in a very different pose, or label them in another video"
)

_VALIDATION_FRACTION = 0.2
_STRETCH_ORDER = (2, 7, 4, 8, 1, 6, 3, 5, 9, 0)
"""Time is cut into ten stretches, which are held out in this order: apart from each other, and the two ends last."""
_HELD_OUT_STRETCHES = 2
_MIN_TRAINING_FRACTION = 1 / 3
"""Poses that are close to held-out ones are not trained on. At least this fraction of all must be left."""
_SINGLE_PERSON_FRACTION = 0.85
"""Someone with this fraction of the poses is taken to be the only person."""
_MAX_RECORDED_POSES = 5000

WasTrainedOn = Callable[[Example], bool]
"""Says whether some model was trained on an example."""


class ValidationSplit(NamedTuple):
    """Two sets of examples that share no pose."""

    training: list[Example]
    validation: list[Example]
    description: str
    """What was held out, in words for the user."""


def record_training_data(examples: Sequence[Example], base_record: Mapping[str, Any]) -> dict[str, Any]:
    """Return what a model's header keeps of its training data, with that of the model that it started from.

    That is the people, and the keys of the poses too if there are not too many.
    """
    identified = [example for example in examples if example.moment]
    people = {example.origin for example in identified}.union(base_record.get("people", ()))
    poses = {example.key for example in identified}.union(base_record.get("poses", ()))
    record: dict[str, Any] = {"people": sorted(people)}
    base_poses_are_known = "poses" in base_record or not base_record.get("people")
    if base_poses_are_known and len(poses) <= _MAX_RECORDED_POSES:
        record["poses"] = sorted(poses)
    return record


def trained_on(record: Mapping[str, Any]) -> WasTrainedOn:
    """Return the test of whether a model with this record saw an example: by its pose if known, else its person."""
    if "poses" in record:
        poses = set(record["poses"])
        return lambda example: example.key in poses
    people = set(record.get("people", ()))
    return lambda example: example.origin in people


def split(examples: Sequence[Example], baseline_saw: WasTrainedOn, *, by_time: bool = False) -> ValidationSplit:
    """Hold out whole people or pictures or, if there is only one person, stretches of time.

    Examples that the model to beat was trained on would favour it, so others are held out first. If no stretches lie
    well apart from the rest, nothing is held out.
    """
    if len(examples) < MIN_POSES:
        return ValidationSplit(list(examples), [], f"nothing, since there are fewer than {MIN_POSES} poses")
    by_origin: dict[str, list[Example]] = defaultdict(list)
    for example in examples:
        by_origin[name_subject(example)].append(example)

    if by_time or max(map(len, by_origin.values())) >= _SINGLE_PERSON_FRACTION * len(examples):
        return _split_by_time(examples, baseline_saw, "person" if len(by_origin) == 1 else "people")
    if fixed_holdout := holdout.split(examples)[1]:
        groups = [by_origin[subject] for subject in dict.fromkeys(map(name_subject, fixed_holdout))]
    else:
        groups = _choose_origins(list(by_origin.values()), baseline_saw)
    if sum(group[0].moment is not None for group in by_origin.values()) > len(by_origin) / 2:
        description = format_count(len(groups), "whole person", "whole people")
    else:
        description = format_count(len(groups), "whole video" if groups[0][0].time else "whole picture")

    validation = [example for group in groups for example in group]
    validation_ids = set(map(id, validation))
    training = [example for example in examples if id(example) not in validation_ids]
    return ValidationSplit(training, validation, f"{description} ({format_count(len(validation), 'pose')})")


def _split_by_time(examples: Sequence[Example], baseline_saw: WasTrainedOn, whose: str) -> ValidationSplit:
    """Hold out the two stretches that the baseline saw least of, and then that cost the fewest training poses."""
    ordered = sorted(examples, key=order_in_time)
    count = min(len(_STRETCH_ORDER), len(ordered))
    stretch_of = np.arange(len(ordered)) * count // len(ordered)
    touches = np.eye(count, dtype=bool)[stretch_of]
    first, second = find_close_pairs(ordered).T
    touches[first, stretch_of[second]] = True
    touches[second, stretch_of[first]] = True
    was_seen = np.array(list(map(baseline_saw, ordered)))

    def count_training(stretches: tuple[int, ...]) -> int:
        return int((~touches[:, stretches].any(1)).sum())

    def reluctance(stretches: tuple[int, ...]) -> tuple[int, int]:
        """Rounding keeps the usual order among choices that are about equal."""
        seen_fraction = float(was_seen[np.isin(stretch_of, stretches)].mean())
        return round(4 * seen_fraction), -round(count * count_training(stretches) / len(ordered))

    choices = itertools.combinations((index for index in _STRETCH_ORDER if index < count), _HELD_OUT_STRETCHES)
    usable = [choice for choice in choices if count_training(choice) >= _MIN_TRAINING_FRACTION * len(ordered)]
    if not usable:
        return ValidationSplit(list(examples), [], "nothing, since the poses are too close in time and too alike")
    chosen = min(usable, key=reluctance)
    training = list(itertools.compress(ordered, np.ravel(~touches[:, chosen].any(1))))
    validation = list(itertools.compress(ordered, np.isin(stretch_of, chosen)))
    description = f"{len(chosen)} stretches of time of the same {whose} ({format_count(len(validation), 'pose')})"
    if unused := len(ordered) - len(training) - len(validation):
        description += f", with {format_count(unused, 'pose')} beside them left unused"
    return ValidationSplit(training, validation, description)


def _choose_origins(groups: list[list[Example]], baseline_saw: WasTrainedOn) -> list[list[Example]]:
    """Take groups until there are enough poses. The largest is never taken, and a very large one is a last resort."""
    wanted = _VALIDATION_FRACTION * sum(map(len, groups))

    def reluctance(group: list[Example]) -> tuple[bool, bool, int]:
        is_mostly_seen = _seen_fraction(group, baseline_saw) > 1 / 2
        return is_mostly_seen, len(group) > 2 * wanted, zlib.crc32(group[0].origin.encode())

    chosen = []
    count = 0
    for group in sorted(sorted(groups, key=len)[:-1], key=reluctance):
        would_overshoot = count >= MIN_POSES and count + len(group) > 2 * wanted
        if count >= wanted or would_overshoot:
            break
        chosen.append(group)
        count += len(group)
    return chosen


def _seen_fraction(examples: Sequence[Example], baseline_saw: WasTrainedOn) -> float:
    return sum(map(baseline_saw, examples)) / len(examples)
