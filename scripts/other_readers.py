"""Read an export with other tools' own readers, and compare what they find with what was labelled.

`check_exports.py` runs this in a process of its own, in which nothing of Limbwise is imported.
"""

import importlib.util
import json
import sys
import types
from pathlib import Path
from typing import Any
from unittest.mock import MagicMock

import numpy as np

_SPLITS = ("train", "val", "test")
_KEYPOINTS = 25
_IMAGE_SIZE = (200, 120)
_BOX_CORNERS = [[50, 10], [200, 120]]
_BOX_CENTRE = [125, 65]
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


def read_posetrack_with_mmpose(folder: Path) -> PosesByImage:
    """PoseTrack names a picture by its video's id and its frame, where the project's names count both from 0."""
    from mmpose.datasets.datasets.body import PoseTrack18Dataset

    found = {}
    for path in folder.glob("annotations/*.json"):
        dataset = PoseTrack18Dataset(str(path), data_root=str(folder), data_prefix={"img": ""})
        assert list(dataset.metainfo["keypoint_name2id"]) == dataset.metainfo["CLASSES"][0]["keypoints"]
        for sample in map(dataset.get_data_info, range(len(dataset))):
            image = Path(sample["img_path"])
            assert image.exists()
            name = f"{int(image.parent.name.split('_')[0]) - 1}{int(image.stem)}"
            found[name] = np.column_stack([sample["keypoints"][0], sample["keypoints_visible"][0]])
    return found


def _keep_posetrack_points(points: Any, names: list[str]) -> Any:
    """It has COCO's 17, but with two points of the head, which are left empty, in place of the eyes."""
    return [(0, 0, 0) if name.endswith("_eye") else point for name, point in zip(names[:17], points, strict=False)]


def read_coco_with_datumaro(folder: Path) -> PosesByImage:
    """CVAT reads COCO with its own branch of Datumaro."""
    from datumaro import AnnotationType, Dataset

    found = {}
    for item in Dataset.import_from(str(folder), "coco_person_keypoints"):
        assert item.media.data.shape[1::-1] == _IMAGE_SIZE
        (pose,) = (shape for shape in item.annotations if shape.type == AnnotationType.points)
        found[Path(item.id).name] = np.column_stack([np.reshape(pose.points, (-1, 2)), list(map(int, pose.visibility))])
    return found


def read_cvat_with_datumaro(folder: Path, names: list[str]) -> PosesByImage:
    """It knows no skeletons, and so reads each point, even a hidden one, as a shape of its own."""
    from datumaro import AnnotationType, Dataset

    found = {}
    for path in folder.rglob("annotations.xml"):
        dataset = Dataset.import_from(str(path), "cvat")
        labels = dataset.categories()[AnnotationType.label]
        for item in dataset:
            assert item.media.data.shape[1::-1] == _IMAGE_SIZE
            shapes = {labels[shape.label].name: shape for shape in item.annotations}
            assert np.reshape(shapes["person_box"].points, (2, 2)).tolist() == _BOX_CORNERS
            assert shapes["person_mask"].image.sum() == _MASK_AREA
            is_hidden = {name: shapes[name].points == _BOX_CENTRE for name in names}
            triples = {name: [*shapes[name].points, 1 if shapes[name].attributes["occluded"] else 2] for name in names}
            found[item.id] = [[0, 0, 0] if is_hidden[name] else triples[name] for name in names]
    return found


def read_with_deeplabcut(folder: Path) -> PosesByImage:
    import pandas as pd

    # Empty modules stand in for those that would import all of its code for training and tracking.
    spec = importlib.util.find_spec("deeplabcut")
    assert spec
    assert spec.origin
    for package in ("deeplabcut", "deeplabcut.utils"):
        sys.modules[package] = types.ModuleType(package)
        sys.modules[package].__path__ = [str(Path(spec.origin).parents[1].joinpath(*package.split(".")))]
    for module in ("deeplabcut.core.trackingutils", "deeplabcut.utils.auxfun_videos"):
        sys.modules[module] = MagicMock()
    config = folder / "config.yaml"
    importlib.import_module("deeplabcut.utils.conversioncode").convertcsv2h5(config, userfeedback=False)
    found = {}
    for path in folder.rglob("CollectedData_*.h5"):
        for image, row in pd.read_hdf(path).iterrows():
            assert folder.joinpath(*image).is_file()
            found[Path(image[-1]).stem] = _add_visibility(np.reshape(row.to_numpy(), (_KEYPOINTS, 2)))
    return found


def read_with_sleap(folder: Path) -> PosesByImage:
    import sleap_io

    found = {}
    for frame in sleap_io.load_slp(str(folder / "labels.pkg.slp")):
        assert frame.image.shape[1::-1] == _IMAGE_SIZE
        (pose,) = frame.user_instances
        assert pose.track
        found[Path(frame.video.source_video.filename[frame.frame_idx]).stem] = _add_visibility(pose.numpy())
    return found


def _add_visibility(places: Any) -> Any:
    """Return keypoints x 3 for x and y that are NaN where a point is missing."""
    return np.column_stack([np.nan_to_num(places), np.isfinite(places[:, 0])])


def main(folder: Path) -> None:
    truth = json.loads((folder / "truth.json").read_bytes())
    compare("pycocotools", read_with_pycocotools(folder / "mmpose"), truth)
    compare("Ultralytics", read_with_ultralytics(folder / "yolo"), truth)
    found, names = read_with_mmpose(folder / "mmpose")
    visible_or_not = {image: np.minimum(points, (np.inf, np.inf, 1)) for image, points in truth.items()}
    compare("mmpose", found, visible_or_not)
    posetrack_truth = {image: _keep_posetrack_points(points, names) for image, points in visible_or_not.items()}
    compare("mmpose, from PoseTrack,", read_posetrack_with_mmpose(folder / "posetrack"), posetrack_truth)
    compare("labelme", read_with_labelme(folder / "labelme", names), truth)
    compare("Datumaro, from COCO,", read_coco_with_datumaro(folder / "coco"), truth)
    compare("Datumaro, from CVAT's XML,", read_cvat_with_datumaro(folder / "cvat", names), truth)
    compare("DeepLabCut", read_with_deeplabcut(folder / "deeplabcut"), visible_or_not)
    compare("sleap-io", read_with_sleap(folder / "sleap"), visible_or_not)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
