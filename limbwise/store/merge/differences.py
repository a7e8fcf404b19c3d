"""Compare records three ways, and hold the differences, of which a large merge has millions."""

import marshal
import zlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from limbwise.store.merge.records import ANATOMY, PERSON, RECORD_KINDS, REMOVED, Rows, hash_record, parse_record_key

Digests = dict[str, bytes | None]
"""By record. None stands for a record that is not there."""
ARRANGEMENT = '["arrangement"]'
"""The `record` of a conflict about which poses belong to which track.

Each side has one row: a description, a frame that shows the matter, and a (name, box) for each person in that frame.
"""
REMOVED_VIDEO = '["removed video"]'
"""The `record` of a conflict about a video that we removed and they worked on. Each side's row is a description."""
_BLANKS: dict[str, Rows] = {ANATOMY: [(None,)], PERSON: [(None,)], REMOVED: [(0,)]}
"""What a row holds before anything is said of it."""


@dataclass(frozen=True)
class Owner:
    """The person, video or track that a record belongs to."""

    kind: str
    uuid: str
    """Its UUID in the other project."""
    title: str
    video: str | None = None
    only_frame: int | None = None


@dataclass(frozen=True, eq=False, slots=True)
class Difference:
    """One record, as we have it and as they do. A side that lacks it has no rows."""

    owner: Owner
    record: str
    ours: Rows
    theirs: Rows
    names: Mapping[str, str] = field(default_factory=dict)
    """For a conflict: the people of both projects, by UUID."""


@dataclass
class Outcome:
    """What becomes of the records that they changed."""

    taken: list[Difference] = field(default_factory=list)
    noted: list[Difference] = field(default_factory=list)
    """Ours stay: both came out the same, or they are only proposals."""
    conflicts: list[Difference] = field(default_factory=list)


def blank_digest(record: str) -> bytes | None:
    """Return the digest of a record of which nothing has been said yet."""
    return hash_record(record, _BLANKS.get(record, []))


def compare_three_ways(
    owner: Owner, our_records: dict[str, Rows], their_records: dict[str, Rows], base: Digests, names: Mapping[str, str]
) -> Outcome:
    """Compare one person's, video's, track's or pose's records with how they were in the base."""
    anatomies_differ = owner.kind == "person" and our_records.get(ANATOMY) != their_records[ANATOMY]
    they_declared = hash_record(ANATOMY, their_records.get(ANATOMY, [])) != base.get(ANATOMY)
    outcome = Outcome()
    for record in dict.fromkeys([*their_records, *base]):
        difference = Difference(owner, record, our_records.get(record, []), their_records.get(record, []), names)
        ours = hash_record(record, difference.ours)
        theirs = hash_record(record, difference.theirs)
        before = base.get(record, blank_digest(record) if our_records else None)
        kind = parse_record_key(record)[0]
        if anatomies_differ and kind == "confirmation":  # Sign-offs go with the anatomy that they are for.
            if they_declared:
                outcome.taken.append(difference)
        elif theirs == before:
            continue
        elif ours == before:
            outcome.taken.append(difference)
        elif ours == theirs or not RECORD_KINDS[kind].disputable:
            outcome.noted.append(difference)
        else:
            outcome.conflicts.append(difference)
    return outcome


class Differences:
    """Differences by owner. They are kept compressed, so that only one owner's are unpacked at a time."""

    def __init__(self) -> None:
        self._packed: dict[Owner, bytes] = {}

    def __bool__(self) -> bool:
        return bool(self._packed)

    @property
    def owners(self) -> list[Owner]:
        return list(self._packed)

    def put(self, owner: Owner, differences: Sequence[Difference]) -> None:
        if rows := [(change.record, change.ours, change.theirs) for change in differences]:
            self._packed[owner] = zlib.compress(marshal.dumps(rows), zlib.Z_BEST_SPEED)

    def for_owner(self, owner: Owner) -> list[Difference]:
        rows = marshal.loads(zlib.decompress(self._packed[owner])) if owner in self._packed else ()
        return [Difference(owner, *row) for row in rows]
