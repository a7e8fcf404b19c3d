"""Write PoseTrack18: a file for each video. It is read as a dialect of COCO.

Its scorer, poseval, insists on its own 17 names, so our other points go in `extra_keypoints`. It also makes each
image's id from its path, which must be like 000001_mpii_test/000000.jpg, with a frame below 10,000.
"""

import math
from pathlib import Path

from limbwise.core.head import estimate_head
from limbwise.core.pose import Pose
from limbwise.core.skeleton import BENCHMARK_SKELETON, COCO_SKELETON
from limbwise.io.format_spec import ExportSpec, FormatSpec, ImageUse
from limbwise.io.formats.coco.schema import HEAD_SIZE_PER_DIAGONAL
from limbwise.io.formats.coco.write import build_annotation
from limbwise.io.json_stream import AnnotationFile
from limbwise.io.writer import ExportFilter, ExportFrame, ExportSummary, FormatWriter, coco_triple
from limbwise.store.project import Project

_IN_PLACE_OF_EYES = {"left_eye": "head_bottom", "right_eye": "head_top"}
_NAMES = tuple(_IN_PLACE_OF_EYES.get(name, name) for name in COCO_SKELETON)
_CATEGORY = {
    "id": 1,
    "name": "person",
    "supercategory": "person",
    "keypoints": _NAMES,
    "skeleton": [
        [_NAMES.index(name) + 1 for name in edge] for edge in COCO_SKELETON.edges if set(edge).issubset(_NAMES)
    ],
}
_FIELDS_FROM_COCO = ("category_id", "iscrowd", "bbox", "area", "presence", "anatomy_declared")
_FRAMES_PER_SEQUENCE = 10**4
_VIDEO_IDS = 10**6
_MPII_IMAGE_IDS = 10**10
"""Where poseval begins the ids of the sequences that are named "mpii"."""
_POSES_PER_IMAGE = 100


class PoseTrackWriter(FormatWriter):
    """An `annotations` folder with a file for each video, beside an `images` folder."""

    def __init__(self, project: Project, selection: ExportFilter, out: Path) -> None:
        super().__init__(project, selection, out)
        self._video_id: int | None = None
        self._sequence: int | None = None
        self._track_numbers: dict[int, int] = {}
        """PoseTrack numbers each video's tracks from 0."""
        self._file: AnnotationFile

    def image_path(self, frame: ExportFrame) -> Path:
        """Return a path that is named by the video's id, as PoseTrack's are."""
        return (
            self.out / "images" / frame.split / _name_sequence(frame) / f"{frame.frame % _FRAMES_PER_SEQUENCE:06d}.jpg"
        )

    def add(self, frame: ExportFrame) -> None:
        """Add the frame to its sequence's file."""
        if frame.video.id != self._video_id:
            self._video_id = frame.video.id
            self._track_numbers = {}
        if _number_sequence(frame) != self._sequence:
            self._finish_sequence()
            self._sequence = _number_sequence(frame)
            file = self.open(self.out / "annotations" / frame.split / f"{_name_sequence(frame)}.json")
            self._file = AnnotationFile(file, {"categories": [_CATEGORY]}, self.resources)
        first_frame = frame.frame - frame.frame % _FRAMES_PER_SEQUENCE
        image_id = _MPII_IMAGE_IDS + _number_sequence(frame) * _FRAMES_PER_SEQUENCE + frame.frame - first_frame
        width, height = frame.size
        self._file.images.add(
            {
                "id": image_id,
                "frame_id": image_id,
                "file_name": self.image_path(frame).relative_to(self.out).as_posix(),
                "is_labeled": True,
                "vid_id": f"{self._sequence:06d}",
                "nframes": min(frame.video.frame_count - first_frame, _FRAMES_PER_SEQUENCE),
                "frame_index": frame.frame,
                "width": width,
                "height": height,
            }
        )
        for row, pose in enumerate(frame.poses):
            ids = {"id": image_id * _POSES_PER_IMAGE + row, "image_id": image_id}
            self._file.annotations.add(ids | self._build_annotation(frame, pose))

    def finish(self, summary: ExportSummary) -> None:
        """Finish the last file."""
        self._finish_sequence()

    def _finish_sequence(self) -> None:
        if self._sequence is not None:
            self._file.finish()
            self.resources.close()

    def _build_annotation(self, frame: ExportFrame, pose: Pose) -> dict[str, object]:
        coco = build_annotation(frame, pose)
        placed = pose.placed
        scores = [pose.points[name].score if name in placed else 0 for name in _NAMES]
        return {
            **{field: coco[field] for field in _FIELDS_FROM_COCO},
            "track_id": self._track_numbers.setdefault(pose.track.id, len(self._track_numbers)),
            "bbox_head": _estimate_head_box(frame, pose),
            "keypoints": [value for name in _NAMES for value in ((*placed[name], 1) if name in placed else (0, 0, 0))],
            "num_keypoints": len(placed.keys() & _NAMES),
            "scores": scores if self.selection.proposals else [],
            "extra_keypoints": {name: coco_triple(pose, name) for name in placed if name not in _NAMES},
            "keypoint_states": [pose.state(name) for name in BENCHMARK_SKELETON],
        }


def _number_sequence(frame: ExportFrame) -> int:
    """Return the video's id, and a million more for each 10,000 frames that come before this one."""
    return frame.frame // _FRAMES_PER_SEQUENCE * _VIDEO_IDS + frame.video.id


def _name_sequence(frame: ExportFrame) -> str:
    return f"{_number_sequence(frame):06d}_mpii_{frame.split or 'test'}"


def _estimate_head_box(frame: ExportFrame, pose: Pose) -> list[float]:
    """Return the left, top, width and height of a square that gives the estimated head size, in pixels."""
    (x, y), head_size = estimate_head(pose.placed, frame.box(pose))
    side = head_size / HEAD_SIZE_PER_DIAGONAL / math.sqrt(2)
    return [round(value, 2) for value in (x - side / 2, y - side / 2, side, side)]


FORMAT = FormatSpec(
    name="posetrack",
    title="PoseTrack",
    export=ExportSpec(
        description="A file for each video. Limb ends go in a field of their own.",
        folder_writer=PoseTrackWriter,
        images=ImageUse.BY_DEFAULT,
    ),
)
