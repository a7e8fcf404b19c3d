"""Write a release's DATASHEET.md, which says what the data set holds and how it was made."""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any

from limbwise.analysis.tables import Table, escape_markdown, format_markdown
from limbwise.core.labels import Origin
from limbwise.io.exporting.statistics import DatasetStatistics
from limbwise.progress import format_count
from limbwise.store.project import Project
from limbwise.store.tables.videos import Video

_LICENCE_FIELD = "licence or consent"
_VIDEO_FIELDS = ("source", "date", _LICENCE_FIELD)
_ORIGIN_TITLES = {
    Origin.PLACED: "Placed",
    Origin.ACCEPTED: "Proposed by a model, and accepted pose by pose",
    Origin.ACCEPTED_IN_BULK: "Proposed by a model, and accepted in bulk",
    Origin.IMPORTED: "Imported",
}


def write_datasheet(
    project: Project,
    manifest: Mapping[str, Any],
    statistics: DatasetStatistics,
    population: Sequence[Table],
    warnings: Sequence[str],
) -> str:
    """Return the datasheet as Markdown. `warnings` are the export's, and are listed as known gaps."""
    splits = {video: split for split, counts in statistics.splits.items() for video in counts.videos}
    lines = [
        f"# Datasheet: {escape_markdown(manifest['name'])}\n",
        f"Released on {manifest['date']} with Limbwise {manifest['limbwise']}.",
        "`sha256sum -c SHA256SUMS` checks it.\n",
        *_describe_composition(manifest, population),
        *_describe_collection(project, splits),
        *_describe_labelling(project, statistics, splits),
        *_describe_gaps(project, splits, warnings),
        "\n## Use\n",
        "These labels describe people's bodies, and can identify them. "
        "Each video's licence or consent governs their use.\n",
    ]
    return "\n".join(lines)


def _describe_composition(manifest: Mapping[str, Any], population: Sequence[Table]) -> list[str]:
    every = manifest["every"]
    frames = "every frame" if every == 1 else f"each frame whose number divides by {every} and"
    return [
        "## Composition\n",
        "Labels only, as COCO with 25 keypoints: COCO's 17, and 8 ends of residual limbs. No keypoint is on a "
        f"prosthesis. It takes {frames} that has labels. Whole videos are split 7:1:2 with seed {manifest['seed']}, "
        "no known person is in two splits, and a video keeps the split of its first release.\n",
        "![The figures below, drawn](figures.png)\n",
        format_markdown(population),
    ]


def _describe_collection(project: Project, splits: Mapping[Video, str]) -> list[str]:
    rows = []
    for video in sorted(splits, key=lambda video: video.name):
        fields = project.curation.fields(video.id)
        rows.append([video.name, splits[video], *(fields.get(name, "") for name in _VIDEO_FIELDS)])
    header = ["Video", "Split", *map(str.capitalize, _VIDEO_FIELDS)]
    return ["## Collection\n", format_markdown([Table("videos", "Videos", header, rows)])]


def _describe_labelling(project: Project, statistics: DatasetStatistics, splits: Mapping[Video, str]) -> list[str]:
    origins = [(title, statistics.origins[origin]) for origin, title in _ORIGIN_TITLES.items()]
    sign_offs = Counter(min(len(project.people.confirmed_by(person.id)), 2) for person in statistics.genders)
    batches = Counter(batch.status for batch in project.review.batches() if project.videos.get(batch.video) in splits)
    reviews = ", ".join(f"{count} {status}" for status, count in batches.items()) or "none"
    return [
        "## Labelling\n",
        format_markdown([Table("origins", "How the keypoints were made", ["Origin", "Keypoints"], origins)]),
        f"- They were recorded under {format_count(len(statistics.annotators), 'name')}.",
        f"- Anatomies signed off by two or more: {sign_offs[2]}. By one: {sign_offs[1]}. By nobody: {sign_offs[0]}.",
        f"- Batches for review: {reviews}.\n",
    ]


def _describe_gaps(project: Project, splits: Mapping[Video, str], warnings: Sequence[str]) -> list[str]:
    gaps = list(warnings)
    if unlicensed := sum(_LICENCE_FIELD not in project.curation.fields(video.id) for video in splits):
        gaps.append(f"No licence or consent is recorded for {format_count(unlicensed, 'video')}.")
    return ["## Known gaps\n", *(f"- {escape_markdown(gap)}" for gap in gaps or ["Limbwise found none."])]
