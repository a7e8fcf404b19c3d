"""Write COCO with the dataset file that mmpose 1.x needs to know our 25 points."""

import pprint

from limbwise.core.colours import point_colour
from limbwise.core.skeleton import BONES, NAMES, SIGMAS, mirror_name
from limbwise.io.formats.coco.write import CocoFolderWriter
from limbwise.io.writer import ExportFrame, ExportSummary, FormatWriter

DATASET_FILE = "limbwise.py"
_WEIGHTS = {"elbow": 1.2, "knee": 1.2, "wrist": 1.5, "ankle": 1.5, "end": 1.5}


def format_dataset_file() -> str:
    keypoints = {
        row: {
            "name": name,
            "id": row,
            "color": list(point_colour(name)),
            "type": "lower" if any(joint in name for joint in ("hip", "knee", "ankle")) else "upper",
            "swap": mirror_name(name) if mirror_name(name) != name else "",
        }
        for row, name in enumerate(NAMES)
    }
    info = {
        "dataset_name": "limbwise",
        "keypoint_info": keypoints,
        "skeleton_info": {
            n: {"link": bone, "id": n, "color": list(point_colour(bone[1]))} for n, bone in enumerate(BONES)
        },
        "joint_weights": [_WEIGHTS.get(name.rpartition("_")[2], 1.0) for name in NAMES],
        "sigmas": list(SIGMAS),
    }
    return (
        "# Give every CocoDataset this file, and the head 25 channels:\n"
        f"#   metainfo=dict(from_file='{DATASET_FILE}'), ann_file='train.json', data_prefix=dict(img='images/')\n"
        f"dataset_info = {pprint.pformat(info, width=120, sort_dicts=False, compact=True)}\n"
    )


class MmposeWriter(CocoFolderWriter):
    def finish(self, written: ExportSummary) -> None:
        super().finish(written)
        self.write(self.out / DATASET_FILE, format_dataset_file())


class MmposeFileWriter(FormatWriter):
    """The dataset file alone."""

    def add(self, shot: ExportFrame) -> None:
        """It is the same whatever the labels."""

    def finish(self, written: ExportSummary) -> None:
        self.write(self.out, format_dataset_file())
