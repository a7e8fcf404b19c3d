"""A release's datasheet: what the project knows of its labels, in words."""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any

from limbwise.analysis.tables import Table, escape_markdown, format_markdown
from limbwise.core.labels import Origin
from limbwise.io.exporting.statistics import DatasetStatistics
from limbwise.progress import format_count
from limbwise.store.project import Project

_FIELDS = ("source", "date", "licence or consent")
_ORIGINS = {
    Origin.PLACED: "Placed",
    Origin.ACCEPTED: "Proposed by a model, and accepted pose by pose",
    Origin.ACCEPTED_IN_BULK: "Proposed by a model, and accepted in bulk",
    Origin.IMPORTED: "Imported",
}


def write_datasheet(
    project: Project,
    manifest: Mapping[str, Any],
    census: DatasetStatistics,
    figures: Sequence[Table],
    warnings: Sequence[str],
) -> str:
    splits = {video: split for split, part in census.splits.items() for video in part.videos}
    fields = {video: project.curation.fields(video.id) for video in sorted(splits, key=lambda video: video.name)}
    sources = [
        [video.name, splits[video], *(known.get(name, "") for name in _FIELDS)] for video, known in fields.items()
    ]
    reviews = Counter(batch.status for batch in project.review.batches() if project.videos.get(batch.video) in splits)
    signed = Counter(min(len(project.people.confirmed_by(person.id)), 2) for person in census.genders)
    gaps = list(warnings)
    if unlicensed := sum(_FIELDS[-1] not in known for known in fields.values()):
        gaps.append(f"No licence or consent is recorded for {format_count(unlicensed, 'video')}.")
    frames = "every frame" if manifest["every"] == 1 else f"each frame whose number divides by {manifest['every']} and"
    origins = [(title, census.origins[origin]) for origin, title in _ORIGINS.items()]
    return "\n".join(
        [
            f"# Datasheet: {escape_markdown(manifest['name'])}\n",
            f"Released on {manifest['date']} with Limbwise {manifest['limbwise']}.",
            "`sha256sum -c SHA256SUMS` checks it.\n",
            "## Composition\n",
            "Labels only, as COCO with 25 keypoints: COCO's 17, and 8 ends of residual limbs. No keypoint is on a "
            f"prosthesis. It takes {frames} that has labels. Whole videos are split 7:1:2 with seed "
            f"{manifest['seed']}, no known person is in two "
            "splits, and a video keeps the split of its first release.\n",
            "![The figures below, drawn](figures.png)\n",
            format_markdown(figures),
            "## Collection\n",
            format_markdown([Table("videos", "Videos", ["Video", "Split", *map(str.capitalize, _FIELDS)], sources)]),
            "## Labelling\n",
            format_markdown([Table("origins", "How the keypoints were made", ["Origin", "Keypoints"], origins)]),
            f"- They were recorded under {format_count(len(census.annotators), 'name')}.",
            f"- Anatomies signed off by two or more: {signed[2]}. By one: {signed[1]}. By nobody: {signed[0]}.",
            f"- Batches for review: {', '.join(f'{count} {status}' for status, count in reviews.items()) or 'none'}.\n",
            "## Known gaps\n",
            *(f"- {escape_markdown(gap)}" for gap in gaps or ["Limbwise found none."]),
            "\n## Use\n",
            "These labels describe people's bodies, and can identify them. "
            "Each video's licence or consent governs their use.\n",
        ]
    )
