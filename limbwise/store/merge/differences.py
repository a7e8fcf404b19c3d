"""The ways in which two projects differ, of which a large merge has millions."""

import marshal
import zlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from limbwise.store.merge.records import ANATOMY, PERSON, RECORD_KINDS, REMOVED, Rows, hash_record, parse_record_key

Digests = dict[str, bytes | None]
"""By thing. None stands for a thing that is not there."""
ARRANGEMENT = '["arrangement"]'
"""The `thing` of a conflict about which poses belong to which track.

Each side has one row: a description, a frame that shows the matter, and a (name, box) for each person in that frame.
"""
REMOVED_VIDEO = '["removed video"]'
"""The `thing` of a conflict about a video that we removed and they worked on. Each side's row is a description."""
_BLANKS: dict[str, Rows] = {ANATOMY: [(None,)], PERSON: [(None,)], REMOVED: [(0,)]}
"""What a row holds before anything is said of it."""


@dataclass(frozen=True)
class Owner:
    kind: str
    uuid: str
    """In the other project."""
    title: str
    video: str | None = None
    only_frame: int | None = None


@dataclass(frozen=True, eq=False, slots=True)
class Difference:
    owner: Owner
    record: str
    ours: Rows
    theirs: Rows
    names: Mapping[str, str] = field(default_factory=dict)
    """For a conflict: the people of both projects, by UUID."""


@dataclass
class Outcome:
    """What becomes of the things that they changed."""

    taken: list[Difference] = field(default_factory=list)
    noted: list[Difference] = field(default_factory=list)
    """Ours stay: both came out the same, or they are only proposals."""
    conflicts: list[Difference] = field(default_factory=list)


def blank_digest(thing: str) -> bytes | None:
    """Return the digest of a thing of which nothing has been said yet."""
    return hash_record(thing, _BLANKS.get(thing, []))


def compare_three_ways(
    owner: Owner, mine: dict[str, Rows], yours: dict[str, Rows], base: Digests, names: Mapping[str, str]
) -> Outcome:
    """Compare one person's, video's, track's or pose's things with how they were in the base."""
    anatomies_differ = owner.kind == "person" and mine.get(ANATOMY) != yours[ANATOMY]
    they_declared = hash_record(ANATOMY, yours.get(ANATOMY, [])) != base.get(ANATOMY)
    outcome = Outcome()
    for thing in dict.fromkeys([*yours, *base]):
        difference = Difference(owner, thing, mine.get(thing, []), yours.get(thing, []), names)
        ours = hash_record(thing, difference.ours)
        theirs = hash_record(thing, difference.theirs)
        before = base.get(thing, blank_digest(thing) if mine else None)
        kind = parse_record_key(thing)[0]
        if anatomies_differ and kind == "confirmation":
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
    """Kept compressed, so that only one owner's are in memory at a time."""

    def __init__(self) -> None:
        self._packed: dict[Owner, bytes] = {}

    def __bool__(self) -> bool:
        return bool(self._packed)

    @property
    def owners(self) -> list[Owner]:
        return list(self._packed)

    def put(self, owner: Owner, differences: Sequence[Difference]) -> None:
        if rows := [(one.record, one.ours, one.theirs) for one in differences]:
            self._packed[owner] = zlib.compress(marshal.dumps(rows), 1)

    def for_owner(self, owner: Owner) -> list[Difference]:
        rows = marshal.loads(zlib.decompress(self._packed[owner])) if owner in self._packed else ()
        return [Difference(owner, *row) for row in rows]
