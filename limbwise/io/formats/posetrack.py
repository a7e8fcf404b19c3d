"""Write PoseTrack18: a file for each video. It is read as a dialect of COCO.

Its scorer insists on its own 17 names, so our other points go in `extra_keypoints`.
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
_FIRST_VIDEO_KEY = 10**6
_MIN_FRAME_DIGITS = 4
_POSES_PER_IMAGE = 100


class PoseTrackWriter(FormatWriter):
    """An `annotations` folder with a file for each video, beside an `images` folder."""

    def __init__(self, project: Project, selection: ExportFilter, out: Path) -> None:
        super().__init__(project, selection, out)
        self._video_id: int | None = None
        self._track_numbers: dict[int, int] = {}
        """PoseTrack numbers each video's tracks from 0."""
        self._file: AnnotationFile

    def image_path(self, frame: ExportFrame) -> Path:
        """Return a path that is named by the video's id, as PoseTrack's are."""
        return self.out / "images" / frame.split / _name_sequence(frame) / f"{frame.frame:06d}.jpg"

    def add(self, frame: ExportFrame) -> None:
        """Add the frame to its video's file."""
        if frame.video.id != self._video_id:
            self._finish_video()
            self._video_id = frame.video.id
            self._track_numbers = {}
            file = self.open(self.out / "annotations" / frame.split / f"{_name_sequence(frame)}.json")
            self._file = AnnotationFile(file, {"categories": [_CATEGORY]}, self.resources)
        image_id = _make_image_id(frame)
        width, height = frame.size
        self._file.images.add(
            {
                "id": image_id,
                "frame_id": image_id,
                "file_name": self.image_path(frame).relative_to(self.out).as_posix(),
                "is_labeled": True,
                "vid_id": f"{frame.video.id:06d}",
                "nframes": frame.video.frame_count,
                "frame_index": frame.frame,
                "width": width,
                "height": height,
            }
        )
        for row, pose in enumerate(frame.poses):
            ids = {"id": image_id * _POSES_PER_IMAGE + row, "image_id": image_id}
            self._file.annotations.add(ids | self._build_annotation(frame, pose))

    def finish(self, summary: ExportSummary) -> None:
        """Finish the last video's file."""
        self._finish_video()

    def _finish_video(self) -> None:
        if self._video_id is not None:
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


def _name_sequence(frame: ExportFrame) -> str:
    return f"{frame.video.id:06d}_limbwise"


def _make_image_id(frame: ExportFrame) -> int:
    """Return a 1, the video's id in six digits, and the frame's number in at least four."""
    frame_digits = max(_MIN_FRAME_DIGITS, len(str(frame.video.frame_count)))
    return int((_FIRST_VIDEO_KEY + frame.video.id) * 10**frame_digits + frame.frame)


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
