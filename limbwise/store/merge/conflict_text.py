"""A merge's conflict in words."""

import datetime

from limbwise.core.anatomy import Anatomy
from limbwise.core.mask import Mask
from limbwise.core.skeleton import display_name
from limbwise.store.merge.differences import ARRANGEMENT, REMOVED_VIDEO, Difference
from limbwise.store.merge.records import RECORD_KINDS, Rows, parse_record_key

_IN_WORDS = {ARRANGEMENT: "who is who", REMOVED_VIDEO: "whether the video stays"}
"""The subjects of the conflicts whose two sides are already sentences."""


def describe_subject(conflict: Difference) -> str:
    if conflict.record in _IN_WORDS:
        return f"{conflict.owner.title}: {_IN_WORDS[conflict.record]}"
    kind, key = parse_record_key(conflict.record)
    named = dict(zip(RECORD_KINDS[kind].key, key, strict=True))
    what = display_name(named.get("name") or named.get("part") or named.get("limb") or "").lower()
    noun = {"point": "", "person_field": "", "video_field": "", "person": "who it is"}.get(kind, kind)
    noun = f"{named['side']} foot {named['kind']}" if kind == "event" else noun
    frame = f", frame {named['frame']}" if "frame" in named else ""
    return f"{conflict.owner.title}{frame}: {f'{what} {noun}'.strip()}"


def describe_version(conflict: Difference, rows: Rows) -> str:
    """Say what one side has."""
    if conflict.record in _IN_WORDS:
        return str(rows[0][0])
    name = parse_record_key(conflict.record)[0]
    texts = []
    for row in (dict(zip(RECORD_KINDS[name].columns, one, strict=True)) for one in rows):
        match name:
            case "anatomy":
                text = Anatomy.from_stored(row[name]).summary()
            case "point":
                text = row["state"].capitalize() + ("" if row["x"] is None else f" at {row['x']:.1f}, {row['y']:.1f}")
            case "mask":
                text = f"{Mask.from_bytes(row['mask']).area:,} pixels"
            case "prosthesis":
                worn = (row["kind"] or "worn") if row["worn"] else "not worn"
                text = f"Frames {row['start']} to {row['stop'] - 1}: {worn}"
            case "segments":
                text = f"Frames {row['start']} to {row['stop'] - 1}"
            case "review":
                text = "Not checked" if row["agreed"] is None else f"{row['reviewer']}: {row['comment'] or 'agreed'}"
            case "batch":
                text = f"{row['annotator']}'s, {row['status']}"
            case "event":
                text = "Here" if row["is_there"] else "Deleted"
            case "person":
                text = conflict.names.get(row[name], "Nobody")
            case _:
                text = ", ".join(str(row[column]) for column in RECORD_KINDS[name].content)
        if "origin" in row:
            text += f", by {row['annotator']} on {datetime.date.fromtimestamp(row['time'])}"
        texts.append(text)
    return "; ".join(texts) or "Nothing"
