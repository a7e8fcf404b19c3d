"""Label heels and toes with MediaPipe, on the legs where its knee and ankle agree with the true ones.

Usage, with a Python that has mediapipe 0.10.14: python -m scripts.starter.label_feet PACKS WORK
"""

import json
import math
import sys
from pathlib import Path
from typing import Any

import cv2
import mediapipe
import numpy as np

from scripts.starter.packs import PackPerson, read_pack

PACKS = ("coco-train", "mpii-train", "lspet-train", "coco-small-train")
MEDIAPIPE_LEGS = ((25, 27, 29, 31), (26, 28, 30, 32))
"""MediaPipe's knee, ankle, heel and toe, on each side."""
SIDE_PIXELS = 320
MIN_BOX_PIXELS = 100
MAX_KNEE_ERROR = 0.25
MAX_ANKLE_ERROR = 0.15
"""Both errors are in lengths of the leg's longer segment."""
MIN_VISIBILITY = 0.6


def label_feet(person: PackPerson, model: Any) -> dict[str, list[float]]:
    """Return x and y for each heel and toe that can be trusted."""
    sides = [
        side
        for side in ("left", "right")
        if all(f"{side}_{joint}" in person.points for joint in ("hip", "knee", "ankle"))
        and person.points[f"{side}_ankle"][2] == 2
    ]
    left, top, right, bottom = person.box
    size = max(right - left, bottom - top)
    if not sides or size < MIN_BOX_PIXELS:
        return {}

    centre = ((left + right) / 2, (top + bottom) / 2)
    matrix = cv2.getRotationMatrix2D(centre, _measure_lean(person), SIDE_PIXELS / size / 1.4)
    matrix[:, 2] += SIDE_PIXELS / 2 - np.array(centre)
    picture = person.decode_picture()
    found = model.process(cv2.warpAffine(picture, matrix, (SIDE_PIXELS, SIDE_PIXELS))).pose_landmarks
    if not found:
        return {}
    in_crop = np.array([(point.x * SIDE_PIXELS - 0.5, point.y * SIDE_PIXELS - 0.5, 1) for point in found.landmark])
    places = in_crop @ cv2.invertAffineTransform(matrix).T

    feet = {}
    for side in sides:
        true_hip, true_knee, true_ankle = (person.points[f"{side}_{joint}"][:2] for joint in ("hip", "knee", "ankle"))
        length = max(math.dist(true_hip, true_knee), math.dist(true_knee, true_ankle))
        # MediaPipe often exchanges the sides, so its leg is chosen by where it lies.
        knee, ankle, heel, toe = min(MEDIAPIPE_LEGS, key=lambda leg: math.dist(places[leg[1]], true_ankle))
        if (
            math.dist(places[knee], true_knee) < MAX_KNEE_ERROR * length
            and math.dist(places[ankle], true_ankle) < MAX_ANKLE_ERROR * length
            and all(found.landmark[row].visibility > MIN_VISIBILITY for row in (heel, toe))
            and all((places[row] >= 0).all() and (places[row] < picture.shape[1::-1]).all() for row in (heel, toe))
        ):
            feet[f"{side}_heel"] = places[heel].round(1).tolist()
            feet[f"{side}_toe"] = places[toe].round(1).tolist()
    return feet


def _measure_lean(person: PackPerson) -> float:
    """Return the turn, in degrees, that stands the trunk upright. MediaPipe finds few people who are not."""
    shoulders = [point[:2] for name, point in person.points.items() if name.endswith("shoulder")]
    hips = [point[:2] for name, point in person.points.items() if name.endswith("hip")]
    if not shoulders:
        return 0
    x, y = np.mean(shoulders, 0) - np.mean(hips, 0)
    degrees = math.degrees(math.atan2(x, -y))
    return degrees if abs(degrees) > 60 else 0


def main(packs: Path, work: Path) -> None:
    with mediapipe.solutions.pose.Pose(static_image_mode=True, min_detection_confidence=0.3) as model:
        for name in PACKS:
            feet = [label_feet(person, model) for person in read_pack(name, packs, work)]
            (work / f"{name}.feet.json").write_text(json.dumps(feet), encoding="utf-8")
            print(f"{name}: {sum(map(len, feet)) // 2} feet", flush=True)


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]))
