"""The training packs: zips of pictures with one labelled person each, and an `annotations.json` in COCO's form.

This needs only NumPy and OpenCV, because the feet are labelled in an environment that Limbwise is not installed in.
"""

import json
import zipfile
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

WEARERS = "prostheses-train"
VIDEO_FRAMES = "jhmdb-frames"
WHOLE_BODIED = ("coco-train", "coco-small-train", "lspet-train", "mpii-train", VIDEO_FRAMES)


@dataclass(frozen=True)
class PackPerson:
    """One annotation with its picture. `points` has x, y and COCO's visibility for each labelled point."""

    annotation: dict[str, Any]
    encoded_picture: bytes
    source: str
    """The photo shoot, film or photograph. People of one source are held out together."""
    points: dict[str, NDArray[np.float64]]

    @property
    def box(self) -> tuple[float, float, float, float]:
        left, top, width, height = self.annotation["bbox"]
        return left, top, left + width, top + height

    def decode_picture(self) -> NDArray[np.uint8]:
        """Return height x width x RGB."""
        picture = cv2.imdecode(np.frombuffer(self.encoded_picture, np.uint8), cv2.IMREAD_COLOR)
        return np.ascontiguousarray(np.asarray(picture, np.uint8)[..., ::-1])


def read_pack(name: str, packs: Path, work: Path) -> list[PackPerson]:
    """Read a pack from `packs`, or from `work` if it is the one that is made from video."""
    folder = work if name == VIDEO_FRAMES else packs
    with zipfile.ZipFile(folder / f"{name}.zip") as archive:
        document = json.loads(archive.read("annotations.json"))
        images = {image["id"]: image for image in document["images"]}
        names = document["categories"][0]["keypoints"]
        people = []
        for annotation in document["annotations"]:
            image = images[annotation["image_id"]]
            triples = dict(zip(names, np.reshape(annotation["keypoints"], (-1, 3)), strict=True))
            triples |= annotation.get("extra_keypoints", {})
            points = {name: np.array(triple, float) for name, triple in triples.items() if triple[2]}
            source = str(annotation.get("person_id", image.get("source_image")))
            people.append(PackPerson(annotation, archive.read(image["file_name"]), source, points))
    return people
