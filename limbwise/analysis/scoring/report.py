"""Every score of one or more models, as tables, with the poses behind each figure."""

from collections.abc import Generator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from limbwise.analysis import tables
from limbwise.analysis.scoring import licc, posetrack_ap
from limbwise.analysis.scoring.coco_ap import STATS, compute_coco_ap
from limbwise.analysis.scoring.pairing import pair_poses
from limbwise.analysis.scoring.pose_arrays import GroundTruth, Predictions
from limbwise.analysis.tables import Cell, Table
from limbwise.arrays import Bitmap, Floats
from limbwise.core.head import PER_DIAGONAL, PER_TRUNK
from limbwise.core.skeleton import COCO_NAMES, INDEX, JOINT_GROUPS, NAMES, Limb, display_name
from limbwise.progress import Progress, format_count

_WORST = 100
_ROWS = np.arange(len(NAMES))
_IS_END = len(COCO_NAMES) <= _ROWS
_PARTS = {"Head": range(5), "Arms": (*range(5, 11), *range(17, 21)), "Legs": (*range(11, 17), *range(21, 25))}
_AP_TITLES = ("AP", "AP50", "AP75", "AP medium", "AP large", "AR", "AR50", "AR75", "AR medium", "AR large")
_HEADLINE = {"ap": "AP", "ap50": "AP50", "ap75": "AP75", "ar": "AR", "ap_17": "AP 17", "ap_8": "AP 8"} | {
    "licc": "LiCC",
    "licc_ends": "LiCC ends",
}


@dataclass(frozen=True)
class PoseError:
    """A true pose, its worst point of those that a figure counts, and how well they did, from 0 to 1."""

    pose: int
    point: str
    quality: float


_Figure = tuple[float | None, list[PoseError]]


@dataclass
class ScoreReport:
    tables: list[Table] = field(default_factory=list)
    faults: dict[tuple[str, int, int], list[PoseError]] = field(default_factory=dict)
    """By table, row and column: the worst first."""
    headlines: dict[str, dict[str, float | None]] = field(default_factory=dict)

    def as_json(self) -> dict[str, Any]:
        """The first model's headline figures stand at the top, where one that nothing counted towards is 0."""
        first = next(iter(self.headlines.values()))
        top = {name: value or 0.0 for name, value in first.items()}
        return top | {
            "empty": [name for name in first if first[name] is None],
            "tables": tables.to_json_data(self.tables),
        }


def build_score_report(
    truth: GroundTruth, models: Mapping[str, Predictions], note: str = ""
) -> Generator[Progress, None, ScoreReport]:
    result, lines = ScoreReport(), dict[str, list[tuple[str, str, Sequence[_Figure]]]]()
    for model, guesses in models.items():
        scorer = _Scorer(truth, guesses)
        for key, title, figures in scorer.lines():
            yield Progress(f"Scoring {model}", detail=title)
            lines.setdefault(key, []).append((model, title, figures))
        result.headlines[model] = {name: value for name, (value, _) in scorer.headline.items()}
    for key, (title, subject, columns, remark) in _layout(truth, note).items():
        rows: list[list[Cell]] = []
        for model, name, figures in lines.get(key, ()):
            start: list[Cell] = [model, *[name] * bool(subject)]
            result.faults |= {(key, len(rows), len(start) + n): faults for n, (_, faults) in enumerate(figures)}
            rows.append(start + [value for value, _ in figures])
        if rows:
            header = ["Model", *[subject] * bool(subject), *columns][: len(rows[0])]
            result.tables.append(Table(key, title, header, rows, remark))
    return result


def _layout(truth: GroundTruth, note: str) -> dict[str, tuple[str, str, Sequence[str], str]]:
    size = (
        f"{format_count(int(truth.labelled.any(1).sum()), 'pose')} in {format_count(len(truth.pictures), 'picture')}."
    )
    heads = (
        f"With no head box, the head's size in {format_count(truth.guessed_heads, 'pose')} is {PER_TRUNK} of the "
        f"shoulder-to-hip length, or else {PER_DIAGONAL} of the box's diagonal."
    ) * bool(truth.guessed_heads)
    joints = (*JOINT_GROUPS, "Mean")
    return {
        "summary": ("Summary", "", tuple(_HEADLINE.values()), f"{size} {note}".strip()),
        "points": ("COCO AP and AR", "Points", _AP_TITLES, "Medium is 32² to 96² pixels of area, and large is more."),
        "parts": ("By part of the body", "Part", _AP_TITLES, "A limb includes its ends."),
        "visibility": ("Visible against occluded points", "Points", _AP_TITLES, ""),
        "sites": ("By the clip's site of limb difference", "Site", _AP_TITLES, "On COCO's 17 points."),
        "posetrack": ("PoseTrack AP", "", joints, heads),
        "pck": (
            "PCK",
            "Within",
            joints,
            f"PCK is in lengths of the box's longer side, and PCKh in heads. {heads}".strip(),
        ),
    }


class _Scorer:
    def __init__(self, truth: GroundTruth, guesses: Predictions) -> None:
        self._truth, self._guesses, self._pairs = truth, guesses, pair_poses(truth, guesses)
        self._labelled, self.headline = truth.labelled, dict[str, _Figure]()

    def lines(self) -> Generator[tuple[str, str, Sequence[_Figure]], None, None]:
        truth, has = self._truth, np.isin(_ROWS, self._truth.rows)
        everything = self._ap(has)
        self.headline = {name: everything[STATS.index(name)] for name in ("ap", "ap50", "ap75", "ar")}
        yield "points", f"All {has.sum()}", everything
        if (has & _IS_END).any():
            for key, title, chosen in (("ap_17", "COCO's 17", ~_IS_END), ("ap_8", "The 8 ends", _IS_END)):
                self.headline[key] = (figures := self._ap(has & chosen))[0]
                yield "points", title, figures
            self.headline |= {"licc": self._licc(ends_only=False), "licc_ends": self._licc(ends_only=True)}
            for title, pictures in _sites(truth).items():
                yield "sites", title, self._ap(has & ~_IS_END, pictures=pictures)
        yield "summary", "", list(self.headline.values())
        for title, rows in _PARTS.items():
            yield "parts", title, self._ap(has & np.isin(_ROWS, rows))
        for title, v in (("Visible", 2), ("Occluded", 1)):
            yield "visibility", title, self._ap(has, v)

        aps, longer = (
            posetrack_ap.compute_joint_aps(truth, self._guesses),
            (truth.boxes[:, 2:] - truth.boxes[:, :2]).max(1),
        )
        groups = [np.isin(NAMES, names) for names in (*JOINT_GROUPS.values(), NAMES)]
        yield (
            "posetrack",
            "",
            [(_mean(100, aps[g & ~np.isnan(aps)] / 100), self._faults(self._labelled & g)) for g in groups],
        )
        for title, limit in (("PCK 0.05", 0.05 * longer), ("PCK 0.2", 0.2 * longer), ("PCKh 0.5", 0.5 * truth.heads)):
            near = self._pairs.distances <= limit[:, None]
            figures = [(_mean(100, near[self._labelled & g]), self._faults(self._labelled & g & ~near)) for g in groups]
            yield "pck", title, figures

    def _ap(self, points: Bitmap, v: int | None = None, pictures: list[int] | None = None) -> list[_Figure]:
        truth = self._truth
        stats = compute_coco_ap(truth, self._guesses, np.flatnonzero(points).tolist(), v, pictures)
        counts = self._labelled & points & (v is None or truth.points[..., 2] == v)
        counts &= pictures is None or np.isin(truth.picture, pictures)[:, None]
        areas = truth.areas[:, None]
        sizes = {"medium": (areas >= 32**2) & (areas <= 96**2), "large": areas >= 96**2}
        faults = {name: self._faults(counts & size) for name, size in sizes.items()} | {"": self._faults(counts)}
        return [(value, faults[name.partition("_")[2]]) for name, value in stats.items()]

    def _licc(self, ends_only: bool) -> _Figure:
        labelled, confidence = self._labelled & self._pairs.found[:, None], self._pairs.confidence
        counts, held = licc.evaluate_rules(labelled, confidence, ends_only)
        return licc.compute_licc(labelled, confidence, ends_only), self._faults(counts, held.astype(float))

    def _faults(self, counts: Bitmap, quality: Floats | None = None) -> list[PoseError]:
        quality = self._pairs.similarity if quality is None else quality
        poses = np.flatnonzero(counts.any(1))
        means = (quality[poses] * counts[poses]).sum(1) / counts[poses].sum(1)
        worst = [(int(poses[n]), float(means[n])) for n in np.argsort(means, kind="stable")[:_WORST] if means[n] < 1]
        return [
            PoseError(pose, NAMES[np.where(counts[pose], quality[pose], np.inf).argmin()], mean) for pose, mean in worst
        ]


def _sites(truth: GroundTruth) -> dict[str, list[int]]:
    """Return the pictures of the clips in which someone differs at each limb, and of those in which nobody does."""
    clips = {}
    for limb in Limb:
        joints, ends = ([INDEX[name] for name in names] for names in (limb.joints, limb.ends))
        differs = ~truth.present[:, joints].all(1) | truth.labelled[:, ends].any(1)
        clips[display_name(limb)] = {truth.pictures[picture].clip for picture in truth.picture[differs]}
    clips["Intact"] = {picture.clip for picture in truth.pictures}.difference(*clips.values())
    return {title: [row for row, one in enumerate(truth.pictures) if one.clip in some] for title, some in clips.items()}


def _mean(factor: float, values: Floats | Bitmap) -> float | None:
    return factor * float(values.mean()) if values.size else None
