"""Read the JSON of OpenPose's --write_json, a file for each frame, which Pose2Sim and others write too."""

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import msgspec

from limbwise.arrays import Box
from limbwise.core.mask import box_iou
from limbwise.core.pose import bounding_box
from limbwise.io.bundle import ImportBundle, normalise_id, parse_triples, triples_to_proposals
from limbwise.io.format_spec import FormatSpec
from limbwise.io.image_files import ImageFileFinder
from limbwise.io.keypoint_layouts import BODY_25, OPENPOSE_15, OPENPOSE_18, number_keypoints
from limbwise.io.named_videos import NamedVideo
from limbwise.io.reader import FormatReader, LabelFile
from limbwise.io.safe_read import InvalidDataError, Scalar, convert, parse_errors, parse_text
from limbwise.store.edits.imported import ImportedImage, ImportedPose, ImportedTrack
from limbwise.video.images import IMAGE_SUFFIXES

_NAMES_BY_COUNT = {len(layout.names): layout.names for layout in (BODY_25, OPENPOSE_18, OPENPOSE_15)}
_FRAME_NAME = re.compile(r"(?:(?P<video>.*)_)?(?P<frame>\d{4,12})")
_READ_FIELDS = {"person_id", "pose_keypoints_2d", "pose_keypoints"}
_MAX_NORMALISED = 1
_MIN_OVERLAP = 0.3
_MAX_GAP_FRAMES = 5
_MIN_TRACK_POSES = 5


class _Person(msgspec.Struct):
    pose_keypoints_2d: list[float | None] = []
    pose_keypoints: list[float | None] = []
    """As it was called before version 1.3."""
    person_id: list[Scalar] | Scalar | None = None

    @property
    def track_key(self) -> str | None:
        """OpenPose writes -1 unless it was asked to track."""
        first = next(iter(self.person_id), None) if isinstance(self.person_id, list) else self.person_id
        return None if first is None or normalise_id(first) == "-1" else parse_text(normalise_id(first))


class OpenPoseReader(FormatReader):
    """The files name no picture and give no size, so their own names lead to the pictures or the video."""

    description = "OpenPose"
    suffixes = (".json",)

    def __init__(self, bundle: ImportBundle, chosen: Path, files: Sequence[Path]) -> None:
        super().__init__(bundle, chosen, files)
        self._finder = ImageFileFinder()
        self._poses: list[ImportedPose] = []
        self._videos: dict[tuple[Path, str], NamedVideo] = {}
        self._tracks: dict[tuple[NamedVideo | None, str], ImportedTrack] = {}
        self._untracked: dict[NamedVideo, dict[int, list[ImportedPose]]] = defaultdict(lambda: defaultdict(list))
        stems = (_FRAME_NAME.fullmatch(_remove_ending(path)) for path in files if path.suffix.lower() == ".json")
        self._has_several_videos = len({match["video"] for match in stems if match}) > 1

    def recognises(self, file: LabelFile) -> bool:
        """Look for a list of people, with no list of images."""
        return isinstance(file.json, dict) and isinstance(file.json.get("people"), list) and "images" not in file.json

    def read(self, file: LabelFile) -> None:
        """Gather one frame's people as proposals."""
        self.bundle.kind = "OpenPose"
        with parse_errors(file.path, "an OpenPose file") as cursor:
            image, video, frame = self._find_image(file.path)
            for number, entry in enumerate(file.json["people"], 1):
                cursor.place = f"person {number}"
                person = convert(entry, _Person)
                fields = convert(entry, dict[str, Any])
                self.bundle.unread_fields |= {parse_text(name) for name in fields.keys() - _READ_FIELDS if fields[name]}
                pose = self._parse_pose(person, image)
                if not pose.points:
                    continue
                self._poses.append(pose)
                if (key := person.track_key) is not None:
                    pose.track = self._tracks.setdefault((video, key), ImportedTrack(f"person {key}"))
                elif video:
                    self._untracked[video][frame].append(pose)

    def finish(self) -> None:
        """Add all the files as one set of proposals."""
        if sum(_link_poses(frames) for frames in self._untracked.values()):
            self.bundle.notes.append(
                "The files do not say who is who, so poses were joined into tracks where they overlap from frame to "
                "frame. Check the tracks wherever people cross."
            )
        self.bundle.parts.append(self._poses)

    def _parse_pose(self, person: _Person, image: ImportedImage) -> ImportedPose:
        values = person.pose_keypoints_2d or person.pose_keypoints
        count = len(values) // 3
        if len(values) % 3:
            raise InvalidDataError(f"its {len(values)} values are not x, y and a score for each point")
        names = _NAMES_BY_COUNT.get(count) or number_keypoints(count)
        triples = [triple for triple in parse_triples(values, names) if triple.v > 0]
        if triples and max(max(abs(triple.x), abs(triple.y)) for triple in triples) <= _MAX_NORMALISED:
            raise InvalidDataError("its points are not in pixels. Run OpenPose without --keypoint_scale")
        if triples:
            self.bundle.keypoint_names = list(names)
        return ImportedPose(image, triples_to_proposals(triples, "OpenPose"))

    def _find_image(self, path: Path) -> tuple[ImportedImage, NamedVideo | None, int]:
        """Return the file's picture, or else its frame, with the video and the frame's number."""
        stem = _remove_ending(path)
        match = _FRAME_NAME.fullmatch(stem)
        if picture := self._find_picture(stem, path):
            return picture, None, 0
        if not match:
            return ImportedImage(f"{stem}.jpg", path), None, 0
        name, frame = match["video"] or "", int(match["frame"])
        if (path.parent, name) not in self._videos:
            self._videos[path.parent, name] = NamedVideo(self.bundle, path, name)
        video = self._videos[path.parent, name]
        video.is_one_of_several = self._has_several_videos
        # A picture that was given to OpenPose as a video has one frame.
        if frame == 0 and not video.video and (picture := self._find_picture(name, path)):
            return picture, None, 0
        return video.frame(frame), video, frame

    def _find_picture(self, stem: str, path: Path) -> ImportedImage | None:
        for folder in ("", "images/", "../", "../images/"):
            for suffix in sorted(IMAGE_SUFFIXES):
                if self._finder.find_at(f"{folder}{stem}{suffix}", path.parent):
                    return ImportedImage(f"{folder}{stem}{suffix}", path)
        return None


def _remove_ending(path: Path) -> str:
    return re.sub(r"_keypoints$", "", parse_text(path.stem), flags=re.IGNORECASE)


def _link_poses(frames: Mapping[int, Sequence[ImportedPose]]) -> int:
    """Put poses in tracks where each overlaps only the other, and return the number of tracks."""
    chains: list[list[ImportedPose]] = []
    recent: list[tuple[int, list[ImportedPose]]] = []
    for frame in sorted(frames):
        recent = [(last, chain) for last, chain in recent if frame - last <= _MAX_GAP_FRAMES]
        overlaps = {
            pose: [row for row, (_, chain) in enumerate(recent) if _overlap(pose, chain[-1])] for pose in frames[frame]
        }
        claimed = [row for rows in overlaps.values() for row in rows]
        continued = []
        for pose, rows in overlaps.items():
            if len(rows) == 1 and claimed.count(rows[0]) == 1:
                chain = recent[rows[0]][1]
            else:
                chain = []
                chains.append(chain)
            chain.append(pose)
            continued.append((frame, chain))
        recent = [entry for row, entry in enumerate(recent) if row not in claimed] + continued
    long_chains = [chain for chain in chains if len(chain) >= _MIN_TRACK_POSES]
    for number, chain in enumerate(long_chains, 1):
        track = ImportedTrack(f"person {number}")
        for pose in chain:
            pose.track = track
    return len(long_chains)


def _overlap(first: ImportedPose, second: ImportedPose) -> bool:
    return box_iou(_find_wide_box(first), _find_wide_box(second)) >= _MIN_OVERLAP


def _find_wide_box(pose: ImportedPose) -> Box:
    """A walker's own box is sometimes a sliver, so one half as wide as they are tall stands in for it."""
    left, top, right, bottom = bounding_box(point.place for point in pose.points.values() if point.place) or (0,) * 4
    margin = max((bottom - top) / 2 - (right - left), 0) / 2
    return left - margin, top, right + margin, bottom


FORMAT = FormatSpec(name="openpose", title="OpenPose", reader=OpenPoseReader)
