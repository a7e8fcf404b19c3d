"""Test whether unnamed points, read in some order, have the shapes of bodies.

A camera can make a part of the body look shorter than it is, and hardly longer. So the test is that no part is, in the
middle pose, much too long for the rest of its body. It does not depend on which way up the people are.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from limbwise.arrays import Bitmap, Floats
from limbwise.core.labels import PointLabel, PointProposal, PointState
from limbwise.core.skeleton import END_SEGMENT, RULES_OUT, mirror_name
from limbwise.store.edits.imported import ImportedPoints

_Lengths = dict[tuple[str, str], float]


def _on_both_sides(lengths: _Lengths) -> _Lengths:
    mirrored = {(mirror_name(first), mirror_name(second)): length for (first, second), length in lengths.items()}
    return lengths | {pair: length for pair, length in mirrored.items() if pair[::-1] not in lengths}


# Lengths are of a part that is seen from the side, in trunks: the distance from a shoulder to its hip.
_LONG_BONES = _on_both_sides(
    {
        ("left_shoulder", "left_hip"): 1.0,
        ("left_shoulder", "left_elbow"): 0.58,
        ("left_elbow", "left_wrist"): 0.5,
        ("left_hip", "left_knee"): 0.76,
        ("left_knee", "left_ankle"): 0.76,
    }
)
"""These give a pose its scale."""
_HEAD_HEIGHT = ("head_bottom", "head_top")
"""PoseTrack has these where COCO has the eyes, so only their being too close tells the two apart."""
_OTHER_PARTS = _on_both_sides(
    {
        ("left_shoulder", "right_shoulder"): 0.7,
        ("left_hip", "right_hip"): 0.45,
        ("nose", "left_shoulder"): 0.6,
        ("nose", "left_eye"): 0.13,
        ("nose", "left_ear"): 0.3,
        ("left_eye", "right_eye"): 0.16,
        ("left_eye", "left_ear"): 0.24,
        ("nose", "left_mouth"): 0.15,
        ("nose", "face_30"): 0.1,
        ("nose", "head_top"): 0.45,
        ("nose", "head_bottom"): 0.3,
        ("neck", "head_top"): 0.65,
        _HEAD_HEIGHT: 0.5,
        ("upper_neck", "head_top"): 0.55,
        ("neck", "left_shoulder"): 0.4,
        ("thorax", "left_shoulder"): 0.4,
        ("upper_neck", "left_shoulder"): 0.55,
        ("mid_hip", "left_hip"): 0.27,
        ("mid_hip", "spine"): 0.55,
        ("left_wrist", "left_index"): 0.3,
        ("left_wrist", "left_hand_0"): 0.15,
        ("left_ankle", "left_heel"): 0.2,
        ("left_ankle", "left_toe"): 0.4,
    }
) | {(segment[0], end): _LONG_BONES[segment[0], segment[1]] for end, segment in END_SEGMENT.items()}

_MIN_SCORE = 0.3
_MIN_SCORE_OF_SEEN = 0.7
_MIN_BONES_FOR_SCALE = 3
_ALLOWED_ERROR = 0.08
_ALLOWED_ERROR_OF_ONE_POSE = 0.3
"""Errors are logarithms of a ratio of lengths. What is allowed falls as more poses are measured."""
_MIN_POSES_FOR_SHORTNESS = 20
"""In fewer poses, a bone may well point at the camera in most."""
_MIN_POSES_FOR_ONE_MIRRORED_JOINT = 8
_SAME_SHAPE_ERROR = 0.5
_MAX_MISFIT = 0.3
_MAX_MISFIT_OF_ONE_POSE = 0.4
_MAX_TILT = 0.3
"""How far along the trunk one shoulder or hip may be from the other, in trunks."""
_MIN_FACING_SINE = 0.7
_MAX_MIRRORED_FRACTION = 0.75


@dataclass(frozen=True)
class PoseSample:
    """Some of a file's poses, with their points in the file's order."""

    places: Floats
    """Poses x points x 2, in pixels. NaN where a point is not placed, or is a model's wild guess."""
    is_seen: Bitmap
    """Poses x points: whether it is labelled as visible, or has a high score."""
    is_label: Bitmap

    @classmethod
    def from_poses(cls, poses: Sequence[ImportedPoints], names: Sequence[str]) -> Self:
        """Gather the points that the file calls by these names."""
        places = np.full((len(poses), len(names), 2), np.nan)
        is_seen = np.zeros(places.shape[:2], bool)
        is_label = np.zeros(places.shape[:2], bool)
        for row, pose in enumerate(poses):
            for column, name in enumerate(names):
                point = pose.get(name)
                if isinstance(point, PointLabel) and point.place:
                    places[row, column] = point.place
                    is_seen[row, column] = point.state is PointState.VISIBLE
                    is_label[row, column] = True
                elif isinstance(point, PointProposal) and point.score >= _MIN_SCORE:
                    places[row, column] = point.place
                    is_seen[row, column] = point.score >= _MIN_SCORE_OF_SEEN
        return cls(places, is_seen, is_label)


class ShapeFit(NamedTuple):
    """How well poses fit the names that their points were given."""

    are_bodies: bool
    misfit: float
    """0 if every part has a likely length, and about 1 if one is several times too long."""


def fit_body_shapes(sample: PoseSample, names: Sequence[str]) -> ShapeFit | None:
    """Test the poses with their points under these names. Return None if too few are placed to tell."""
    columns = {name: column for column, name in enumerate(names)}
    if _has_impossible_limbs(sample, columns):
        return ShapeFit(are_bodies=False, misfit=math.inf)
    misfit, pose_count = _measure_misfit(sample, columns)
    if not pose_count:
        return None
    limit = _MAX_MISFIT + (_MAX_MISFIT_OF_ONE_POSE - _MAX_MISFIT) / math.sqrt(pose_count)
    is_wrong = misfit > limit or _has_crooked_trunks(sample, columns) or _has_sides_exchanged(sample, columns)
    return ShapeFit(not is_wrong, misfit)


def _measure_misfit(sample: PoseSample, columns: dict[str, int]) -> tuple[float, int]:
    """Return the summed squares of how far each part's length is out, and how many different poses were measured."""
    parts = {pair: length for pair, length in (_LONG_BONES | _OTHER_PARTS).items() if set(pair) <= columns.keys()}
    starts = sample.places[:, [columns[first] for first, _ in parts]]
    ends = sample.places[:, [columns[second] for _, second in parts]]
    scales = np.log(np.maximum(np.linalg.norm(starts - ends, axis=2), 1e-6) / list(parts.values()))
    is_long = np.array([pair in _LONG_BONES for pair in parts])
    scales = scales[np.isfinite(scales[:, is_long]).sum(axis=1) >= _MIN_BONES_FOR_SCALE]
    if not len(scales):
        return 0, 0
    log_ratios = scales - np.nanmedian(scales[:, is_long], axis=1, keepdims=True)
    log_ratios = log_ratios[_find_distinct_poses(log_ratios[:, is_long])]
    misfit = 0.0
    for pair, of_part in zip(parts, log_ratios.T, strict=True):
        measured = of_part[np.isfinite(of_part)]
        if len(measured) and len(measured) >= len(log_ratios) / 10:
            error = float(np.median(measured))
            if pair == _HEAD_HEIGHT or (pair in _LONG_BONES and len(measured) >= _MIN_POSES_FOR_SHORTNESS):
                error = abs(error)
            allowed = _ALLOWED_ERROR + (_ALLOWED_ERROR_OF_ONE_POSE - _ALLOWED_ERROR) / math.sqrt(len(measured))
            misfit += max(error - allowed, 0) ** 2
    return misfit, len(log_ratios)


def _find_distinct_poses(log_ratios: Floats) -> list[int]:
    """Return the rows of poses x bones that each differ from all the earlier ones returned, in some bone.

    The frames of a video repeat one body from one angle, and prove little more than one of them does.
    """
    is_measured = np.isfinite(log_ratios)
    is_new = np.ones(len(log_ratios), bool)
    rows = []
    while is_new.any():
        rows.append(row := int(is_new.argmax()))
        differs = (abs(log_ratios - log_ratios[row]) > _SAME_SHAPE_ERROR) | (is_measured != is_measured[row])
        is_new &= differs.any(axis=1)
    return rows


def _has_impossible_limbs(sample: PoseSample, columns: dict[str, int]) -> bool:
    """Say whether most poses have a limb's end labelled together with a joint beyond it."""
    is_impossible = np.zeros(len(sample.places), bool)
    for end in RULES_OUT.keys() & columns.keys():
        beyond = [columns[name] for name in RULES_OUT[end]]
        is_impossible |= sample.is_label[:, columns[end]] & sample.is_label[:, beyond].any(axis=1)
    return bool(is_impossible.sum() > len(is_impossible) / 2)


def _has_crooked_trunks(sample: PoseSample, columns: dict[str, int]) -> bool:
    """Say whether neither the shoulders nor the hips lie across the trunk, as when one is really an elbow or a knee."""
    names = ("left_shoulder", "right_shoulder", "left_hip", "right_hip")
    corners = sample.places[:, [columns[name] for name in names]]
    left_shoulder, right_shoulder, left_hip, right_hip = corners[np.isfinite(corners).all(axis=(1, 2))].swapaxes(0, 1)
    down = (left_hip + right_hip - left_shoulder - right_shoulder) / 2
    squared_lengths = np.maximum((down**2).sum(axis=1), 1e-6)
    return len(down) > 0 and all(
        np.median(abs((across * down).sum(axis=1)) / squared_lengths) > _MAX_TILT
        for across in (left_shoulder - right_shoulder, left_hip - right_hip)
    )


def _has_sides_exchanged(sample: PoseSample, columns: dict[str, int]) -> bool:
    """Someone whose nose and eyes are seen faces the camera, so their left is on its right."""
    face = [columns[name] for name in ("nose", "left_eye", "right_eye") if name in columns]
    if len(face) < 3:
        return False
    facing = sample.places[sample.is_seen[:, face].all(axis=1)]

    def find_pair(joint: str) -> tuple[Floats, Floats]:
        return facing[:, columns[f"left_{joint}"]], facing[:, columns[f"right_{joint}"]]

    down = np.add(*find_pair("hip")) - np.add(*find_pair("shoulder"))
    mirrored_joints = 0
    for joint in ("eye", "shoulder", "hip"):
        across = np.subtract(*find_pair(joint))
        cross = across[:, 0] * down[:, 1] - across[:, 1] * down[:, 0]
        is_clear = abs(cross) > _MIN_FACING_SINE * np.linalg.norm(across, axis=1) * np.linalg.norm(down, axis=1)
        mirrored_joints += bool((cross[is_clear] < 0).sum() > _MAX_MIRRORED_FRACTION * is_clear.sum())
    return mirrored_joints >= (1 if len(facing) >= _MIN_POSES_FOR_ONE_MIRRORED_JOINT else 2)
