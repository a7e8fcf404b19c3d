"""Gather every score of one or more models into tables, with the worst poses behind each number."""

from collections import defaultdict
from collections.abc import Generator, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from limbwise.analysis import tables
from limbwise.analysis.scoring.coco_ap import MAIN_STATS, STATS, compute_coco_ap
from limbwise.analysis.scoring.licc import compute_licc, evaluate_rules
from limbwise.analysis.scoring.pairing import pair_poses
from limbwise.analysis.scoring.pose_arrays import GroundTruth, Predictions
from limbwise.analysis.scoring.posetrack_ap import compute_joint_aps
from limbwise.analysis.tables import Cell, Table
from limbwise.arrays import Bitmap, Floats
from limbwise.core.head import HEAD_SIZE_PER_DIAGONAL, HEAD_SIZE_PER_TRUNK
from limbwise.core.skeleton import BENCHMARK_SKELETON, JOINT_GROUPS, Limb, display_name
from limbwise.progress import Progress, format_count

_SKELETON = BENCHMARK_SKELETON
_IS_END = _SKELETON.mask(_SKELETON.ends)
_BODY_PARTS = {
    "Head": _SKELETON.mask(JOINT_GROUPS["Head"]),
    "Arms": _SKELETON.mask(_SKELETON.on_limb(Limb.LEFT_ARM) + _SKELETON.on_limb(Limb.RIGHT_ARM)),
    "Legs": _SKELETON.mask(_SKELETON.on_limb(Limb.LEFT_LEG) + _SKELETON.on_limb(Limb.RIGHT_LEG)),
}
_JOINT_COLUMNS = {title: _SKELETON.mask(names) for title, names in (JOINT_GROUPS | {"Mean": _SKELETON.names}).items()}
_VISIBILITY_FLAGS = {"Visible": 2, "Occluded": 1}
_AP_TITLES = ("AP", "AP50", "AP75", "AP medium", "AP large", "AR", "AR50", "AR75", "AR medium", "AR large")
_HEADLINE_TITLES = ("AP", "AP50", "AP75", "AR", "AP 17", "AP 8", "LiCC", "LiCC ends")
_MIN_MEDIUM_AREA = 32**2
_MIN_LARGE_AREA = 96**2
_MAX_LISTED_POSES = 100


@dataclass(frozen=True)
class PoseError:
    """A true pose that lowered a score."""

    pose: int
    """Its row in the truth."""
    point: str
    """Its worst keypoint, of those that the score counts."""
    quality: float
    """How well those keypoints did on average, from 0 to 1."""


@dataclass
class ScoreReport:
    """The tables of scores, in which each row is of one model."""

    tables: list[Table] = field(default_factory=list)
    pose_errors: dict[tuple[str, int, int], list[PoseError]] = field(default_factory=dict)
    """By a table's key, row and column: the poses behind that score, the worst first."""
    headlines: dict[str, dict[str, float | None]] = field(default_factory=dict)
    """By model: its scores in the summary table."""

    def as_json(self) -> dict[str, Any]:
        """Return the first model's headline scores, and all the tables. A score that nothing counted towards is 0."""
        first = next(iter(self.headlines.values()))
        scores = {name: value or 0.0 for name, value in first.items()}
        empty = [name for name, value in first.items() if value is None]
        return scores | {"empty": empty, "tables": tables.to_json_data(self.tables)}


@dataclass(frozen=True)
class _Score:
    value: float | None
    errors: list[PoseError]


@dataclass(frozen=True)
class _ScoreRow:
    table: str
    title: str
    scores: Sequence[_Score]


@dataclass(frozen=True)
class _TableLayout:
    title: str
    columns: Sequence[str]
    note: str = ""
    row_heading: str = ""
    """The heading over the rows' titles, if a model has several rows."""


def build_score_report(
    truth: GroundTruth, models: Mapping[str, Predictions], note: str = ""
) -> Generator[Progress, None, ScoreReport]:
    """Score each model's predictions. `note` goes under the summary."""
    report = ScoreReport()
    rows_by_table = defaultdict(list)
    for model, predictions in models.items():
        scorer = _Scorer(truth, predictions)
        for row in scorer.score_rows():
            yield Progress(f"Scoring {model}", detail=row.title)
            rows_by_table[row.table].append((model, row))
        report.headlines[model] = {name: score.value for name, score in scorer.headlines.items()}
    for key, layout in _lay_out_tables(truth, note).items():
        if rows_by_table[key]:
            _add_table(report, key, layout, rows_by_table[key])
    return report


def _add_table(report: ScoreReport, key: str, layout: _TableLayout, rows: Sequence[tuple[str, _ScoreRow]]) -> None:
    cells: list[list[Cell]] = []
    for index, (model, row) in enumerate(rows):
        names = [model, row.title] if layout.row_heading else [model]
        cells.append([*names, *(score.value for score in row.scores)])
        for column, score in enumerate(row.scores, len(names)):
            report.pose_errors[key, index, column] = score.errors
    headings = ["Model", layout.row_heading] if layout.row_heading else ["Model"]
    header = [*headings, *layout.columns][: len(cells[0])]  # A truth without limb ends has a shorter summary.
    report.tables.append(Table(key, layout.title, header, cells, layout.note))


def _lay_out_tables(truth: GroundTruth, note: str) -> dict[str, _TableLayout]:
    poses = format_count(int(truth.labelled.any(1).sum()), "pose")
    summary_note = f"{poses} in {format_count(len(truth.images), 'picture')}. {note}".strip()
    head_note = ""
    if truth.estimated_head_count:
        estimated = format_count(truth.estimated_head_count, "pose")
        head_note = (
            f"With no head box, the head's size in {estimated} is {HEAD_SIZE_PER_TRUNK} of the "
            f"shoulder-to-hip length, or else {HEAD_SIZE_PER_DIAGONAL} of the box's diagonal."
        )
    size_note = "Medium is 32² to 96² pixels of area, and large is more."
    pck_note = f"PCK is in lengths of the box's longer side, and PCKh in heads. {head_note}".strip()
    return {
        "summary": _TableLayout("Summary", _HEADLINE_TITLES, summary_note),
        "points": _TableLayout("COCO AP and AR", _AP_TITLES, size_note, row_heading="Points"),
        "parts": _TableLayout("By part of the body", _AP_TITLES, "A limb includes its ends.", row_heading="Part"),
        "visibility": _TableLayout("Visible against occluded points", _AP_TITLES, row_heading="Points"),
        "sites": _TableLayout(
            "By the clip's site of limb difference", _AP_TITLES, "On COCO's 17 points.", row_heading="Site"
        ),
        "posetrack": _TableLayout("PoseTrack AP", tuple(_JOINT_COLUMNS), head_note),
        "pck": _TableLayout("PCK", tuple(_JOINT_COLUMNS), pck_note, row_heading="Within"),
    }


class _Scorer:
    """Scores one model, a row at a time. A choice of keypoints is a flag for each of the benchmark's 25."""

    def __init__(self, truth: GroundTruth, predictions: Predictions) -> None:
        self._truth = truth
        self._predictions = predictions
        self._pairs = pair_poses(truth, predictions)
        self._labelled = truth.labelled
        self._in_truth = np.isin(np.arange(len(_SKELETON)), truth.keypoint_rows)
        self.headlines: dict[str, _Score] = {}

    def score_rows(self) -> Iterator[_ScoreRow]:
        """Yield the rows of all the tables, and fill `headlines` on the way."""
        overall = self._score_ap(self._in_truth)
        self.headlines = {name: overall[STATS.index(name)] for name in MAIN_STATS}
        yield _ScoreRow("points", f"All {self._in_truth.sum()}", overall)
        if (self._in_truth & _IS_END).any():
            yield from self._score_limb_differences()
        yield _ScoreRow("summary", "", list(self.headlines.values()))
        for title, keypoints in _BODY_PARTS.items():
            yield _ScoreRow("parts", title, self._score_ap(self._in_truth & keypoints))
        for title, flag in _VISIBILITY_FLAGS.items():
            yield _ScoreRow("visibility", title, self._score_ap(self._in_truth, visibility=flag))
        yield self._score_posetrack()
        yield from self._score_pck()

    def _score_limb_differences(self) -> Iterator[_ScoreRow]:
        joints = self._in_truth & ~_IS_END
        ends = self._in_truth & _IS_END
        for name, title, keypoints in (("ap_17", "COCO's 17", joints), ("ap_8", "The 8 ends", ends)):
            scores = self._score_ap(keypoints)
            self.headlines[name] = scores[STATS.index("ap")]
            yield _ScoreRow("points", title, scores)
        self.headlines["licc"] = self._score_licc(ends_only=False)
        self.headlines["licc_ends"] = self._score_licc(ends_only=True)
        for title, images in _group_images_by_site(self._truth).items():
            yield _ScoreRow("sites", title, self._score_ap(joints, images=images))

    def _score_ap(
        self, keypoints: Bitmap, visibility: int | None = None, images: list[int] | None = None
    ) -> list[_Score]:
        """Return a score for each of `STATS`."""
        truth = self._truth
        stats = compute_coco_ap(truth, self._predictions, np.flatnonzero(keypoints).tolist(), visibility, images)
        counted = self._labelled & keypoints
        if visibility is not None:
            counted &= truth.points[..., 2] == visibility
        if images is not None:
            counted &= np.isin(truth.image_rows, images)[:, None]
        areas = truth.areas[:, None]
        errors_by_size = {
            "": self._list_errors(counted),
            "medium": self._list_errors(counted & (areas >= _MIN_MEDIUM_AREA) & (areas <= _MIN_LARGE_AREA)),
            "large": self._list_errors(counted & (areas >= _MIN_LARGE_AREA)),
        }
        return [_Score(value, errors_by_size[name.partition("_")[2]]) for name, value in stats.items()]

    def _score_licc(self, *, ends_only: bool) -> _Score:
        labelled = self._labelled & self._pairs.found[:, None]
        tried, held = evaluate_rules(labelled, self._pairs.confidence, ends_only=ends_only)
        value = compute_licc(labelled, self._pairs.confidence, ends_only=ends_only)
        return _Score(value, self._list_errors(tried, held.astype(float)))

    def _score_posetrack(self) -> _ScoreRow:
        fractions = compute_joint_aps(self._truth, self._predictions) / 100
        scores = [
            _Score(_to_percent(fractions[column & ~np.isnan(fractions)]), self._list_errors(self._labelled & column))
            for column in _JOINT_COLUMNS.values()
        ]
        return _ScoreRow("posetrack", "", scores)

    def _score_pck(self) -> Iterator[_ScoreRow]:
        boxes = self._truth.boxes
        sizes = (boxes[:, 2:] - boxes[:, :2]).max(1)
        limits = {"PCK 0.05": 0.05 * sizes, "PCK 0.2": 0.2 * sizes, "PCKh 0.5": 0.5 * self._truth.head_sizes}
        for title, limit in limits.items():
            is_near = self._pairs.distances <= limit[:, None]
            scores = []
            for column in _JOINT_COLUMNS.values():
                counted = self._labelled & column
                scores.append(_Score(_to_percent(is_near[counted]), self._list_errors(counted & ~is_near)))
            yield _ScoreRow("pck", title, scores)

    def _list_errors(self, counted: Bitmap, quality: Floats | None = None) -> list[PoseError]:
        """Return the worst poses. Both arrays are poses x 25, and `quality` is by default the keypoint similarity."""
        if quality is None:
            quality = self._pairs.similarity
        poses = np.flatnonzero(counted.any(1))
        means = (quality[poses] * counted[poses]).sum(1) / counted[poses].sum(1)
        errors = []
        for index in np.argsort(means, kind="stable")[:_MAX_LISTED_POSES]:
            if means[index] < 1:
                pose = int(poses[index])
                worst_row = np.where(counted[pose], quality[pose], np.inf).argmin()
                errors.append(PoseError(pose, _SKELETON.names[worst_row], float(means[index])))
        return errors


def _group_images_by_site(truth: GroundTruth) -> dict[str, list[int]]:
    """Return the images of the clips in which someone differs at each limb, and of those in which nobody does."""
    clips = {}
    for limb in Limb:
        lacks_joint = ~truth.present[:, _SKELETON.indices(limb.joints)].all(1)
        has_end = truth.labelled[:, _SKELETON.indices(limb.ends)].any(1)
        clips[display_name(limb)] = {truth.images[row].clip for row in truth.image_rows[lacks_joint | has_end]}
    clips["Intact"] = {image.clip for image in truth.images}.difference(*clips.values())
    return {
        title: [row for row, image in enumerate(truth.images) if image.clip in site_clips]
        for title, site_clips in clips.items()
    }


def _to_percent(fractions: Floats | Bitmap) -> float | None:
    """Return their mean as a percentage, or None if there are none."""
    return 100 * float(fractions.mean()) if fractions.size else None
