"""Read an export with other tools' own readers, and compare what they find with what was labelled.

`check_exports.py` runs this in a process of its own, in which nothing of Limbwise is imported.
"""

import importlib
import json
import sys
from pathlib import Path
from typing import Any

import numpy as np

_SPLITS = ("train", "val", "test")
_KEYPOINTS = 25
_IMAGE_SIZE = (200, 120)
_BOX_CORNERS = [[50, 10], [200, 120]]
_MASK_AREA = 150 * 110
_TOLERANCE_PIXELS = 0.41
"""One point lies 0.4 pixels above the picture, and YOLO's format keeps it within."""
PosesByImage = dict[str, Any]
"""For each image's stem, keypoints x 3: x, y and visibility."""


def compare(tool: str, found: PosesByImage, truth: PosesByImage) -> None:
    assert found.keys() == truth.keys(), (tool, sorted(found))
    for name, points in found.items():
        assert np.allclose(points, truth[name], atol=_TOLERANCE_PIXELS), (tool, name, points)
    print(f"{tool} read all {len(found)} poses as they were labelled.")


def read_with_pycocotools(folder: Path) -> PosesByImage:
    from pycocotools.coco import COCO

    found = {}
    for split in _SPLITS:
        coco = COCO(folder / f"{split}.json")
        for annotation in coco.anns.values():
            assert coco.annToMask(annotation).sum() == annotation["area"] == _MASK_AREA
            image = Path(coco.imgs[annotation["image_id"]]["file_name"])
            found[image.stem] = np.reshape(annotation["keypoints"], (_KEYPOINTS, 3))
    return found


def read_with_ultralytics(folder: Path) -> PosesByImage:
    from ultralytics.data.dataset import YOLODataset
    from ultralytics.data.utils import check_det_dataset

    description = check_det_dataset(str(folder / "data.yaml"), autodownload=False)
    found = {}
    for split in _SPLITS:
        dataset = YOLODataset(description[split], data=description, task="pose")
        assert dataset[0]["keypoints"].shape[1:] == (_KEYPOINTS, 3)
        for label in dataset.labels:
            found[Path(label["im_file"]).stem] = label["keypoints"][0] * (*_IMAGE_SIZE, 1)
    return found


def read_with_labelme(folder: Path, names: list[str]) -> PosesByImage:
    from labelme import LabelFile

    found = {}
    for path in folder.rglob("*.json"):
        box, *shapes = LabelFile(str(path)).shapes
        assert box["shape_type"] == "rectangle"
        assert box["points"] == _BOX_CORNERS
        points = {
            shape["label"]: [*shape["points"][0], 1 if shape["other_data"]["difficult"] else 2] for shape in shapes
        }
        found[path.stem] = [points.get(name, [0, 0, 0]) for name in names]
    return found


def read_with_mmpose(folder: Path) -> tuple[PosesByImage, list[str]]:
    """Also return the keypoints' names, in order."""
    for name in ("", ".coco", ".cocoeval", ".mask"):  # mmpose's fork of pycocotools is built for NumPy 1 only.
        sys.modules[f"xtcocotools{name}"] = importlib.import_module(f"pycocotools{name}")
    from mmpose.datasets.datasets.body import CocoDataset

    metainfo = {"from_file": str(folder / "limbwise.py")}
    found = {}
    for split in _SPLITS:
        dataset = CocoDataset(f"{split}.json", metainfo=metainfo, data_root=str(folder), data_prefix={"img": "images/"})
        assert len(dataset.metainfo["sigmas"]) == _KEYPOINTS
        for sample in map(dataset.get_data_info, range(len(dataset))):
            image = Path(sample["img_path"])
            assert image.exists()
            assert sample["flip_indices"][23] == 24  # The two below-knee ends.
            found[image.stem] = np.column_stack([sample["keypoints"][0], sample["keypoints_visible"][0]])
    return found, list(dataset.metainfo["keypoint_name2id"])


def main(folder: Path) -> None:
    truth = json.loads((folder / "truth.json").read_bytes())
    compare("pycocotools", read_with_pycocotools(folder / "mmpose"), truth)
    compare("Ultralytics", read_with_ultralytics(folder / "yolo"), truth)
    found, names = read_with_mmpose(folder / "mmpose")
    visible_or_not = {image: np.minimum(points, (np.inf, np.inf, 1)) for image, points in truth.items()}
    compare("mmpose", found, visible_or_not)
    compare("labelme", read_with_labelme(folder / "labelme", names), truth)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
