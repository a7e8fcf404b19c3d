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
        self._last: ExportFrame | None = None
        self._labelled: set[int] = set()
        """The frames of the open sequence that have been added."""
        self._track_numbers: dict[int, int] = {}
        """PoseTrack numbers each sequence's tracks from 0."""
        self._file: AnnotationFile

    def image_path(self, frame: ExportFrame) -> Path:
        """Return a path that is named by the video's id, as PoseTrack's are."""
        return self.out / _name_image(frame, frame.frame)

    def add(self, frame: ExportFrame) -> None:
        """Add the frame to its sequence's file."""
        if not self._last or _number_sequence(frame) != _number_sequence(self._last):
            self._finish_sequence()
            file = self.open(self.out / "annotations" / frame.split / f"{_name_sequence(frame)}.json")
            self._file = AnnotationFile(file, {"categories": [_CATEGORY]}, self.resources)
            self._labelled = set()
            self._track_numbers = {}
        self._last = frame
        self._labelled.add(frame.frame)
        image_id = _number_image(frame, frame.frame)
        for row, pose in enumerate(frame.poses):
            ids = {"id": image_id * _POSES_PER_IMAGE + row, "image_id": image_id}
            self._file.annotations.add(ids | self._build_annotation(frame, pose))

    def finish(self, summary: ExportSummary) -> None:
        """Finish the last file."""
        self._finish_sequence()

    def _finish_sequence(self) -> None:
        """List every frame, labelled or not, since poseval pairs the truth with the results by their place."""
        if not (last := self._last):
            return
        first = last.frame - last.frame % _FRAMES_PER_SEQUENCE
        frames = range(first, min(first + _FRAMES_PER_SEQUENCE, last.video.frame_count))
        for number in frames:
            width, height = last.index.size(number)
            self._file.images.add(
                {
                    "id": _number_image(last, number),
                    "frame_id": _number_image(last, number),
                    "file_name": _name_image(last, number),
                    "is_labeled": number in self._labelled,
                    "vid_id": f"{_number_sequence(last):06d}",
                    "nframes": len(frames),
                    "frame_index": number,
                    "width": width,
                    "height": height,
                }
            )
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


def _number_image(frame: ExportFrame, number: int) -> int:
    """Return the id of the video's frame with this number, which is in the same sequence as `frame`."""
    return _MPII_IMAGE_IDS + _number_sequence(frame) * _FRAMES_PER_SEQUENCE + number % _FRAMES_PER_SEQUENCE


def _name_image(frame: ExportFrame, number: int) -> str:
    return Path("images", frame.split, _name_sequence(frame), f"{number % _FRAMES_PER_SEQUENCE:06d}.jpg").as_posix()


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
