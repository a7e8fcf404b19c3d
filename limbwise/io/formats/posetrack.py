"""Write PoseTrack18: a file for each video. It is read as a dialect of COCO.

Its scorer insists on its own 17 names, so our other points go in `extra_keypoints`.
"""

import math
import shutil
import tempfile
from pathlib import Path

from limbwise.core.head import estimate_head
from limbwise.core.pose import Pose
from limbwise.core.skeleton import BONES, COCO_NAMES, NAMES
from limbwise.io.formats.coco.write import JsonList, build_annotation
from limbwise.io.safe_read import compact_json
from limbwise.io.writer import ExportFilter, ExportFrame, ExportSummary, FormatWriter, coco_triple
from limbwise.store.project import Project

_NAMES = ("nose", "head_bottom", "head_top", *COCO_NAMES[3:])
_BONES = [[_NAMES.index(name) + 1 for name in bone] for bone in BONES if set(bone) <= set(_NAMES)]
_CATEGORY = {"id": 1, "name": "person", "supercategory": "person", "keypoints": _NAMES, "skeleton": _BONES}


class PoseTrackWriter(FormatWriter):
    def __init__(self, project: Project, scope: ExportFilter, out: Path) -> None:
        super().__init__(project, scope, out)
        self._video: int | None = None
        self._tracks: dict[int, int] = {}
        self._annotations: JsonList
        self._images: JsonList

    def image_path(self, shot: ExportFrame) -> Path:
        return self.out / "images" / shot.split / f"{shot.video.id:06d}_limbwise" / f"{shot.frame:06d}.jpg"

    def add(self, shot: ExportFrame) -> None:
        picture = self.image_path(shot)
        if shot.video.id != self._video:
            self.finish(ExportSummary())
            file = self.files.enter_context(
                self.open(self.out / "annotations" / shot.split / f"{picture.parent.name}.json")
            )
            file.write(f'{{"categories":[{compact_json(_CATEGORY)}],\n"annotations":[')
            self._video, self._tracks, self._annotations = shot.video.id, {}, JsonList(file)
            self._images = JsonList(self.files.enter_context(tempfile.TemporaryFile("w+", encoding="utf-8")))  # noqa: SIM115
        key = (10**6 + shot.video.id) * 10 ** max(4, len(str(shot.video.frame_count))) + shot.frame
        self._images.add(
            {"id": key, "frame_id": key, "file_name": picture.relative_to(self.out).as_posix(), "is_labeled": True}
            | {"vid_id": f"{shot.video.id:06d}", "nframes": shot.video.frame_count, "frame_index": shot.frame}
            | dict(zip(("width", "height"), shot.size, strict=True))
        )
        for row, pose in enumerate(shot.poses):
            self._annotations.add({"id": key * 100 + row, "image_id": key} | self._annotation(shot, pose))

    def finish(self, written: ExportSummary) -> None:
        if self._video:
            self._annotations.file.write('],\n"images":[')
            self._images.file.seek(0)
            shutil.copyfileobj(self._images.file, self._annotations.file)
            self._annotations.file.write("]}\n")
            self.files.close()

    def _annotation(self, shot: ExportFrame, pose: Pose) -> dict[str, object]:
        coco, places = build_annotation(shot, pose), pose.placed
        (x, y), size = estimate_head(places, shot.box(pose))
        side = size / 0.6 / math.sqrt(2)
        return {
            key: coco[key] for key in ("category_id", "iscrowd", "bbox", "area", "presence", "anatomy_declared")
        } | {
            "track_id": self._tracks.setdefault(pose.track.id, len(self._tracks)),
            "bbox_head": [round(value, 2) for value in (x - side / 2, y - side / 2, side, side)],
            "keypoints": [value for name in _NAMES for value in ((*places[name], 1) if name in places else (0, 0, 0))],
            "num_keypoints": len(places.keys() & _NAMES),
            "scores": [pose.points[n].score if n in places else 0 for n in _NAMES] if self.scope.proposals else [],
            "extra_keypoints": {name: coco_triple(pose, name) for name in places if name not in _NAMES},
            "keypoint_states": [pose.state(name) for name in NAMES],
        }
