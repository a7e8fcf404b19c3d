"""How many faces blurring covers in whole photographs of several people, and how much else it hides.

The largest person in each picture is known to the project, by their labels. The others are bystanders. A face is
covered if each of its labelled points (nose, eyes, ears) is hidden. "Outside people" is outside every labelled box,
so people whom the labels leave out, such as crowds, count against us.

    python -m benchmarks.blurring ../shared/data/scenes [--save FOLDER]
"""

import argparse
import json
import time
from collections import Counter
from pathlib import Path
from typing import Any

import numpy as np
import PIL.Image

from benchmarks.measuring import print_table
from limbwise.app.cli.terminal import run_job
from limbwise.app.jobs.inference.face_blurrer import FaceBlurrer
from limbwise.arrays import Bitmap, Box
from limbwise.core.head import FACE_KEYPOINTS
from limbwise.core.labels import PointProposal
from limbwise.core.pose import Pose, PoseRecord, Track, build_pose
from limbwise.core.skeleton import COCO_SKELETON
from limbwise.io.exporting import faces

Annotation = dict[str, Any]


def read_box(person: Annotation) -> Box:
    left, top, width, height = person["bbox"]
    return left, top, left + width, top + height


def labelled_points(person: Annotation) -> dict[str, tuple[float, float]]:
    triples = np.reshape(person["keypoints"], (-1, 3)).tolist()
    return {name: (x, y) for name, (x, y, visibility) in zip(COCO_SKELETON, triples, strict=True) if visibility}


def build_known_pose(person: Annotation, size: tuple[int, int]) -> Pose:
    points = {name: PointProposal(place, 1, 1, "labels") for name, place in labelled_points(person).items()}
    return build_pose(Track(1, "", 1, None, loose=True), 0, size, PoseRecord({}, points, {}, {}, {}, read_box(person)))


def count_hidden(hidden: Bitmap, people: list[Annotation], tracked: Annotation) -> Counter[str]:
    counts = Counter[str]()
    outside = np.ones_like(hidden)
    height, width = hidden.shape
    for person in people:
        left, top, right, bottom = map(round, read_box(person))
        outside[max(top, 0) : bottom, max(left, 0) : right] = False
        face = [place for name, place in labelled_points(person).items() if name in FACE_KEYPOINTS]
        if face:
            is_covered = all(hidden[min(round(y), height - 1), min(round(x), width - 1)] for x, y in face)
            counts.update({"faces": 1, "covered": int(is_covered)})
            if person is not tracked:
                counts.update({"bystanders": 1, "bystanders covered": int(is_covered)})
    counts.update({"outside": int(outside.sum()), "outside hidden": int(hidden[outside].sum())})
    counts.update({"inside": int((~outside).sum()), "inside hidden": int(hidden[~outside].sum())})
    return counts


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("scenes", type=Path, help="A folder of pictures, with annotations.json in COCO form.")
    parser.add_argument("--save", type=Path, help="A folder for the blurred pictures.")
    arguments = parser.parse_args()
    document = json.loads((arguments.scenes / "annotations.json").read_bytes())
    blurrer = run_job(FaceBlurrer.load())
    totals = {"The known person only": Counter[str](), "Limbwise": Counter[str]()}
    started = time.process_time()
    for image in document["images"]:
        picture = np.array(PIL.Image.open(arguments.scenes / image["file_name"]).convert("RGB"))
        people = [person for person in document["annotations"] if person["image_id"] == image["id"]]
        tracked = max(people, key=lambda person: person["area"])
        pose = build_known_pose(tracked, (image["width"], image["height"]))
        regions = blurrer.find_regions(picture, [pose])
        for total, chosen in zip(totals.values(), (faces.find_face_regions(pose), regions), strict=True):
            total.update(count_hidden(faces.find_hidden_pixels(chosen, picture.shape), people, tracked))
        if arguments.save:
            arguments.save.mkdir(parents=True, exist_ok=True)
            PIL.Image.fromarray(faces.hide_regions(picture, regions)).save(arguments.save / image["file_name"])
    seconds = (time.process_time() - started) / len(document["images"])
    rows = [
        [
            method,
            f"{total['covered']} of {total['faces']} ({total['covered'] / total['faces']:.1%})",
            f"{total['bystanders covered']} of {total['bystanders']}",
            f"{total['outside hidden'] / total['outside']:.1%}",
            f"{total['inside hidden'] / total['inside']:.1%}",
        ]
        for method, total in totals.items()
    ]
    header = ["Blurring", "Faces covered", "Of bystanders", "Hidden outside people", "Hidden within their boxes"]
    print_table(f"Blurring, at {seconds:.1f} processor seconds a picture", header, rows)


if __name__ == "__main__":
    main()
