"""Write COCO by split, with the dataset file that mmpose 1.x needs to know the benchmark's 25 keypoints."""

import pprint

from limbwise.core.colours import point_colour
from limbwise.core.skeleton import BENCHMARK_SKELETON, mirror_name
from limbwise.io.format_spec import ExportSpec, FormatSpec, ImageUse
from limbwise.io.formats.coco.pose_masks import POSE_MASKS, format_pose_masks
from limbwise.io.formats.coco.write import CocoFolderWriter
from limbwise.io.writer import ExportFrame, ExportSummary, FormatWriter

DATASET_FILE = "limbwise.py"
_LOSS_WEIGHTS = {"elbow": 1.2, "knee": 1.2, "wrist": 1.5, "ankle": 1.5, "end": 1.5}
"""By the last word of a keypoint's name. The joints' are those of mmpose's COCO, and any other is 1."""
_LOWER_BODY = ("hip", "knee", "ankle")


def format_dataset_file() -> str:
    """Return the Python source of mmpose's `dataset_info`."""
    skeleton = BENCHMARK_SKELETON
    info = {
        "dataset_name": "limbwise",
        "keypoint_info": {row: _describe_keypoint(row, name) for row, name in enumerate(skeleton)},
        "skeleton_info": {
            row: {"link": edge, "id": row, "color": list(point_colour(edge[1]))}
            for row, edge in enumerate(skeleton.edges)
        },
        "joint_weights": [_LOSS_WEIGHTS.get(name.rpartition("_")[2], 1.0) for name in skeleton],
        "sigmas": list(skeleton.sigmas),
    }
    return (
        "# Give every CocoDataset this file, and the head 25 channels:\n"
        f"#   metainfo=dict(from_file='{DATASET_FILE}'), ann_file='train.json', data_prefix=dict(img='images/')\n"
        f"dataset_info = {pprint.pformat(info, width=120, sort_dicts=False, compact=True)}\n"
    )


def _describe_keypoint(row: int, name: str) -> dict[str, object]:
    mirrored = mirror_name(name)
    return {
        "name": name,
        "id": row,
        "color": list(point_colour(name)),
        "type": "lower" if any(joint in name for joint in _LOWER_BODY) else "upper",
        "swap": "" if mirrored == name else mirrored,
    }


class MmposeWriter(CocoFolderWriter):
    """A folder of COCO files, with the anatomies and the dataset file."""

    def name_file(self, split: str) -> str:
        """Return a name such as train.json."""
        return f"{split or 'annotations'}.json"

    def finish(self, summary: ExportSummary) -> None:
        """Add the anatomies and the dataset file."""
        super().finish(summary)
        tracks = (track for file in self.files.values() for track in file.tracks.values())
        self.write(self.out / POSE_MASKS, format_pose_masks(tracks))
        self.write(self.out / DATASET_FILE, format_dataset_file())


class MmposeFileWriter(FormatWriter):
    """The dataset file alone."""

    def add(self, frame: ExportFrame) -> None:
        """Write nothing, since the file is the same whatever the labels."""

    def finish(self, summary: ExportSummary) -> None:
        """Write the dataset file."""
        self.write(self.out, format_dataset_file())


FORMAT = FormatSpec(
    name="mmpose",
    title="mmpose",
    export=ExportSpec(
        description="COCO by split, with the dataset file for 25 points.",
        file_writer=MmposeFileWriter,
        suffix=".py",
        folder_writer=MmposeWriter,
        suffix_decides=True,
        images=ImageUse.BY_DEFAULT,
        splits_by_default=True,
    ),
)
