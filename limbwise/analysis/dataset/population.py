"""Count who is in a data set, in the tables that InclusiveVidPose gives for its own."""

from collections import Counter
from collections.abc import Mapping, Sequence

from limbwise.analysis.tables import Cell, Table
from limbwise.core.anatomy import Anatomy, Level
from limbwise.core.pose import Person
from limbwise.core.skeleton import BENCHMARK_SKELETON, Limb
from limbwise.io.exporting.splits import SPLIT_FRACTIONS
from limbwise.io.exporting.statistics import DatasetStatistics
from limbwise.progress import format_count

_EXTENTS = ("No limb difference", "One site", "Several sites")
_PROSTHESIS_USES = {
    frozenset([True]): "Always worn",
    frozenset([True, False]): "Sometimes",
    frozenset([False]): "Not worn",
}
"""By what is known of a person's frames: whether they wear a prosthesis in each."""


def _name_site(end: str) -> str:
    """Return such as "Left below knee" for "below_left_knee_end"."""
    level, side, joint, _ = end.split("_")
    return f"{side} {level} {joint}".capitalize()


_SITES = {end: _name_site(end) for end in BENCHMARK_SKELETON.ends}


def population_tables(statistics: DatasetStatistics) -> list[Table]:
    """Return the tables "size", "sites", "extent", "together", "gender" and "prosthesis"."""
    people = list(statistics.genders)
    differing = [person for person in people if person.anatomy.declared and _count_differences(person.anatomy)]
    note = f"Of the {format_count(len(differing), 'person', 'people')} with a declared limb difference."
    return [
        _tabulate_size(statistics),
        _tabulate_sites(differing, note),
        _tabulate_extent(people),
        _tabulate_site_pairs(differing),
        _tabulate_gender(statistics),
        _tabulate_prosthesis_use(statistics, differing, note),
    ]


def _tabulate_size(statistics: DatasetStatistics) -> Table:
    splits = {name: statistics.splits[name] for name in SPLIT_FRACTIONS if name in statistics.splits}
    rows: list[list[Cell]] = [
        [name, len(split.videos), split.frames, split.poses, len(split.people)] for name, split in splits.items()
    ]
    videos = sum(len(split.videos) for split in splits.values())
    frames = sum(split.frames for split in splits.values())
    poses = sum(split.poses for split in splits.values())
    rows.append(["All", videos, frames, poses, len(statistics.genders)])
    note = ""
    if statistics.nameless:
        note = f"{format_count(statistics.nameless, 'pose')} of no known person count as no people."
    return Table("size", "Size", ["Split", "Videos", "Frames", "Poses", "People"], rows, note)


def _tabulate_sites(differing: Sequence[Person], note: str) -> Table:
    counts = {title: sum(end in person.anatomy.present for person in differing) for end, title in _SITES.items()}
    counts["Other"] = sum(
        any(person.anatomy.level(limb) in (Level.NONE, None) for limb in Limb) for person in differing
    )
    note = f"{note} Other is at the shoulder or hip, or fits no level."
    return _tabulate_counts("sites", "Site of limb difference", counts, len(differing), note)


def _tabulate_extent(people: Sequence[Person]) -> Table:
    counts = dict.fromkeys((*_EXTENTS, "Not declared"), 0)
    for person in people:
        extent = _EXTENTS[min(_count_differences(person.anatomy), len(_EXTENTS) - 1)]
        counts[extent if person.anatomy.declared else "Not declared"] += 1
    return _tabulate_counts("extent", "Number of sites", counts, len(people))


def _tabulate_site_pairs(differing: Sequence[Person]) -> Table:
    rows: list[list[Cell]] = [
        [title, *(sum({first, second} <= person.anatomy.present for person in differing) for second in _SITES)]
        for first, title in _SITES.items()
    ]
    initials = ["".join(word[0] for word in title.upper().split()) for title in _SITES.values()]
    note = "People with both. The columns are the rows' initials."
    return Table("together", "Sites that occur together", ["Site", *initials], rows, note)


def _tabulate_gender(statistics: DatasetStatistics) -> Table:
    counts = Counter(gender.capitalize() or "Not given" for gender in statistics.genders.values())
    return _tabulate_counts("gender", "Gender", dict(counts.most_common()), len(statistics.genders))


def _tabulate_prosthesis_use(statistics: DatasetStatistics, differing: Sequence[Person], note: str) -> Table:
    counts = dict.fromkeys((*_PROSTHESIS_USES.values(), "Unknown"), 0)
    for person in differing:
        counts[_PROSTHESIS_USES.get(frozenset(statistics.wearing.get(person, ())), "Unknown")] += 1
    return _tabulate_counts("prosthesis", "Prosthesis use", counts, len(differing), note)


def _count_differences(anatomy: Anatomy) -> int:
    return sum(anatomy.level(limb) is not Level.INTACT for limb in Limb)


def _tabulate_counts(key: str, title: str, counts: Mapping[str, int], total: int, note: str = "") -> Table:
    """Return a table of counts of people, each also as a percentage of `total`."""
    rows = [(name, count, 100 * count / total if total else None) for name, count in counts.items()]
    return Table(key, title, [title.split()[0], "People", "%"], rows, note)
