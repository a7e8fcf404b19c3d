"""Describe a merge's conflicts in words, for the dialog and the command line."""

import datetime
from collections.abc import Callable
from typing import Any

from limbwise.core.anatomy import Anatomy
from limbwise.core.mask import Mask
from limbwise.core.skeleton import display_name
from limbwise.store.merge.differences import ARRANGEMENT, REMOVED_VIDEO, Difference
from limbwise.store.merge.records import RECORD_KINDS, Rows, parse_record_key

_Row = dict[str, Any]

_DESCRIBED_SUBJECTS = {ARRANGEMENT: "who is who", REMOVED_VIDEO: "whether the video stays"}
"""The subjects of the conflicts whose two sides are already sentences."""
_NOUNS = {"point": "", "person_field": "", "video_field": "", "person": "who it is"}
"""What to call a kind of record, where its own name will not do."""


def describe_subject(conflict: Difference) -> str:
    """Say what a conflict is about, such as "P-01 in walk.mp4, frame 7: left knee"."""
    if conflict.record in _DESCRIBED_SUBJECTS:
        return f"{conflict.owner.title}: {_DESCRIBED_SUBJECTS[conflict.record]}"
    kind, values = parse_record_key(conflict.record)
    key = dict(zip(RECORD_KINDS[kind].key, values, strict=True))
    name = display_name(key.get("name") or key.get("part") or key.get("limb") or "").lower()
    noun = f"{key['side']} foot {key['kind']}" if kind == "event" else _NOUNS.get(kind, kind)
    frame = f", frame {key['frame']}" if "frame" in key else ""
    subject = f"{name} {noun}".strip()
    return f"{conflict.owner.title}{frame}: {subject}"


def describe_version(conflict: Difference, rows: Rows) -> str:
    """Say what one side has. `rows` is the conflict's `ours` or its `theirs`."""
    if conflict.record in _DESCRIBED_SUBJECTS:
        return str(rows[0][0])
    kind = parse_record_key(conflict.record)[0]
    texts = []
    for values in rows:
        row = dict(zip(RECORD_KINDS[kind].columns, values, strict=True))
        if kind == "person":
            text = conflict.names.get(row["person"], "Nobody")
        elif kind in _DESCRIBERS:
            text = _DESCRIBERS[kind](row)
        else:
            text = ", ".join(str(row[column]) for column in RECORD_KINDS[kind].content)
        if "origin" in row:
            text += f", by {row['annotator']} on {datetime.date.fromtimestamp(row['time'])}"
        texts.append(text)
    return "; ".join(texts) or "Nothing"


def _describe_point(row: _Row) -> str:
    state = str(row["state"]).capitalize()
    return state if row["x"] is None else f"{state} at {row['x']:.1f}, {row['y']:.1f}"


def _describe_range(row: _Row) -> str:
    return f"Frames {row['start']} to {row['stop'] - 1}"


def _describe_prosthesis(row: _Row) -> str:
    status = (row["kind"] or "worn") if row["worn"] else "not worn"
    return f"{_describe_range(row)}: {status}"


def _describe_review(row: _Row) -> str:
    return "Not checked" if row["agreed"] is None else f"{row['reviewer']}: {row['comment'] or 'agreed'}"


_DESCRIBERS: dict[str, Callable[[_Row], str]] = {
    "anatomy": lambda row: Anatomy.from_stored(row["anatomy"]).summary(),
    "point": _describe_point,
    "mask": lambda row: f"{Mask.from_bytes(row['mask']).area:,} pixels",
    "prosthesis": _describe_prosthesis,
    "segments": _describe_range,
    "review": _describe_review,
    "batch": lambda row: f"{row['annotator']}'s, {row['status']}",
    "event": lambda row: "Here" if row["is_there"] else "Deleted",
}
