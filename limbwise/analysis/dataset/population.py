"""Who is in a data set: InclusiveVidPose's figures."""

from collections import Counter
from collections.abc import Mapping

from limbwise.analysis.tables import Cell, Table
from limbwise.core.anatomy import Anatomy, Level
from limbwise.core.skeleton import END_NAMES, Limb
from limbwise.io.exporting.splits import SPLIT_FRACTIONS
from limbwise.io.exporting.statistics import DatasetStatistics
from limbwise.progress import format_count

SITES = {end: "{1} {0} {2}".format(*end.split("_")).capitalize() for end in END_NAMES}
_COUNTS = ("No limb difference", "One site", "Several sites")


def population_tables(census: DatasetStatistics) -> list[Table]:
    people = list(census.genders)
    declared = [person for person in people if person.anatomy.declared]
    differing = [person for person in declared if _differences(person.anatomy)]
    parts = {split: census.splits[split] for split in SPLIT_FRACTIONS if split in census.splits}
    sizes: list[list[Cell]] = [[name, len(p.videos), p.frames, p.poses, len(p.people)] for name, p in parts.items()]
    totals = [
        sum(len(p.videos) for p in parts.values()),
        *(sum(getattr(p, n) for p in parts.values()) for n in ("frames", "poses")),
    ]
    nameless = (
        f"{format_count(census.nameless, 'pose')} of no known person count as no people." if census.nameless else ""
    )

    sites = {title: sum(end in person.anatomy.present for person in differing) for end, title in SITES.items()}
    sites["Other"] = sum(any(p.anatomy.level(limb) in (Level.NONE, None) for limb in Limb) for p in differing)
    both = [[sum({a, b} <= person.anatomy.present for person in differing) for b in SITES] for a in SITES]
    counts = Counter(_COUNTS[min(_differences(person.anatomy), 2)] for person in declared)
    uses = {frozenset([True]): "Always worn", frozenset([True, False]): "Sometimes", frozenset([False]): "Not worn"}
    used = Counter(uses.get(frozenset(census.wearing.get(person, ())), "Unknown") for person in differing)
    of_differing = f"Of the {format_count(len(differing), 'person', 'people')} with a declared limb difference."
    return [
        Table(
            "size",
            "Size",
            ["Split", "Videos", "Frames", "Poses", "People"],
            [*sizes, ["All", *totals, len(people)]],
            nameless,
        ),
        _shares(
            "sites",
            "Site of limb difference",
            sites,
            len(differing),
            f"{of_differing} Other is at the shoulder or hip, or fits no level.",
        ),
        _shares(
            "extent",
            "Number of sites",
            {n: counts[n] for n in _COUNTS} | {"Not declared": len(people) - len(declared)},
            len(people),
        ),
        Table(
            "together",
            "Sites that occur together",
            ["Site", *("".join(word[0] for word in title.upper().split()) for title in SITES.values())],
            [[title, *row] for title, row in zip(SITES.values(), both, strict=True)],
            "People with both. The columns are the rows' initials.",
        ),
        _shares(
            "gender",
            "Gender",
            dict(Counter(g.capitalize() or "Not given" for g in census.genders.values()).most_common()),
            len(people),
        ),
        _shares(
            "prosthesis",
            "Prosthesis use",
            {n: used[n] for n in (*uses.values(), "Unknown")},
            len(differing),
            of_differing,
        ),
    ]


def _differences(anatomy: Anatomy) -> int:
    return sum(anatomy.level(limb) is not Level.INTACT for limb in Limb)


def _shares(key: str, title: str, counts: Mapping[str, int], whole: int, note: str = "") -> Table:
    rows = [(name, count, 100 * count / whole if whole else None) for name, count in counts.items()]
    return Table(key, title, [title.split()[0], "People", "%"], rows, note)
