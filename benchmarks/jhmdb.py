"""JHMDB's clips, whose joints and masks were labelled by people, and how far a track is from those labels.

Nothing here imports Limbwise, so that the release can be scored by the same code.
"""

import io
import json
import zipfile
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np
from numpy.typing import NDArray

JOINTS = tuple(f"{side}_{joint}" for joint in ("elbow", "knee", "wrist", "ankle") for side in ("right", "left"))
"""The puppet's shoulders and hips are not COCO's, so only these are scored."""
TOLERANCE = 0.1
"""A joint is wrong beyond this fraction of the person's height, which is the longer side of their box."""
_FIRST_JOINT_ROW = 7
_OTHER_SIDE = np.arange(len(JOINTS)) ^ 1

Places = NDArray[np.float64]
"""Frames x `JOINTS` x 2, in pixels, with NaN where a joint is not placed."""


@dataclass(frozen=True)
class Clip:
    """A clip's file and its labels."""

    name: str
    path: Path
    joints: Places
    masks: NDArray[np.bool_]

    @property
    def middle(self) -> int:
        return len(self.joints) // 2

    @property
    def is_scored(self) -> NDArray[np.bool_]:
        """Frames x joints: whether the joint lies within the frame."""
        return np.asarray(((self.joints >= 0) & (self.joints <= np.array(self.masks.shape[:0:-1]) - 1)).all(-1))

    def find_box(self, frame: int) -> tuple[float, float, float, float]:
        left, top, width, height = cv2.boundingRect(self.masks[frame].view(np.uint8))
        return left, top, left + width, top + height

    def measure_errors(self, places: Places, *, other_side: bool = False) -> NDArray[np.float64]:
        """Return frames x joints, in the person's heights. A joint that is not placed is infinitely far off."""
        boxes = np.array([self.find_box(frame) for frame in range(len(self.joints))])
        heights = (boxes[:, 2:] - boxes[:, :2]).max(1, keepdims=True).clip(1)
        truth = self.joints[:, _OTHER_SIDE] if other_side else self.joints
        return np.asarray(np.nan_to_num(np.linalg.norm(places - truth, axis=-1) / heights, nan=np.inf))

    def find_wrong(self, places: Places) -> NDArray[np.bool_]:
        """Return frames x joints. One that is not scored is never wrong."""
        return (self.measure_errors(places) > TOLERANCE) & self.is_scored

    def find_on_other_side(self, places: Places) -> NDArray[np.bool_]:
        """Return the wrong joints that would be right for the other side."""
        return self.find_wrong(places) & (self.measure_errors(places, other_side=True) <= TOLERANCE)


def unpack_clips(pack: Path, folder: Path, step: int = 1) -> Iterator[Clip]:
    """Write every `step`th of a pack's clips into a folder, in the order of their names."""
    folder.mkdir(parents=True, exist_ok=True)
    with zipfile.ZipFile(pack) as archive:
        for name in sorted(json.loads(archive.read("clips.json")))[::step]:
            path = folder / f"{name}.mp4"
            if not path.exists():
                path.write_bytes(archive.read(path.name))
            labels = np.load(io.BytesIO(archive.read(f"{name}.npz")))
            joints = labels["joints"][:, _FIRST_JOINT_ROW:].astype(float)
            yield Clip(name, path, joints, np.unpackbits(labels["masks"], axis=2).astype(bool))
