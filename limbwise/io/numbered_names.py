"""Keypoint names with a number on them. In `nose_1` and `nose_2` it is a person, and in `0_nose` and `1_eye` a row."""

import re
from collections.abc import Collection
from dataclasses import replace
from functools import lru_cache

from limbwise.io.keypoint_names import match_imported_name
from limbwise.store.edits.imported import ImportedPose

_PERSON = r"(?:(?:person|p|id)[\W_]*)?"
_PATTERNS = (
    re.compile(rf"(?P<name>.*?\D)[\W_]+{_PERSON}(?P<number>\d{{1,6}})\W?", re.IGNORECASE),
    re.compile(r"(?P<name>.*\D)(?P<number>\d{1,6})"),
    re.compile(rf"{_PERSON}(?P<number>\d{{1,6}})[\W_]*(?P<name>\D.*)", re.IGNORECASE),
)
_MAX_NAME_LENGTH = 80

NumberedNames = dict[str, tuple[str, str | None]]
"""For each name with a number: the name without it, and the person that the number stands for, if it does."""


@lru_cache(maxsize=1024)
def split_number(name: str) -> tuple[str, str] | None:
    """Return a name without the number at its start or end, and that number."""
    matches = (pattern.fullmatch(name) for pattern in _PATTERNS if len(name) <= _MAX_NAME_LENGTH)
    return next(((match["name"], str(int(match["number"]))) for match in matches if match), None)


def parse_numbered_names(names: Collection[str]) -> NumberedNames:
    """Work out what the numbers are on the names of one picture's points."""
    parts = {name: split for name in names if not match_imported_name(name) and (split := split_number(name))}
    known = {name: (bare, number) for name, (bare, number) in parts.items() if match_imported_name(bare)}
    bare_names = {match_imported_name(bare) for bare, _ in known.values()}
    numbers = {number for _, number in known.values()}
    if len(bare_names) == len(numbers) == len(known):
        return {name: (bare, None) for name, (bare, _) in known.items()}
    plain_names = set(filter(None, map(match_imported_name, names)))
    if plain_names and plain_names.isdisjoint(bare_names):  # One person's `left_toe_1` and `left_toe_2`.
        return {}
    return {name: (bare, number) for name, (bare, number) in parts.items() if number in numbers}


def split_numbered_people(pose: ImportedPose) -> list[ImportedPose]:
    """Return a pose for each person whose numbered points this one holds, under names without those numbers."""
    numbered = parse_numbered_names(pose.points)
    if not numbered:
        return [pose]
    people: dict[str | None, ImportedPose] = {}
    for name, point in pose.points.items():
        bare, person = numbered.get(name, (name, None))
        points = people.setdefault(person, ImportedPose(pose.image, {}, group=person)).points
        if bare in points:
            return [pose]
        points[bare] = point
    if len(people) == 1:
        (only,) = people.values()
        return [replace(pose, points=only.points, group=pose.group or only.group)]
    return list(people.values())
