"""Write SLEAP's .slp. It names each video without its folder, which is ours and may say whose it is."""

import io
import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import PIL.Image

from limbwise.arrays import Floats, Image
from limbwise.core.pose import Pose
from limbwise.core.skeleton import BENCHMARK_SKELETON, FULL_SKELETON, Skeleton, bones_to_draw, mirror_name
from limbwise.io.formats.sleap.library import import_sleap_io
from limbwise.io.writer import ExportFilter, ExportFrame, ExportSummary, FormatWriter
from limbwise.store.project import Project
from limbwise.store.tables.videos import Video
from limbwise.video.index import FolderIndex, VideoIndex, mean_fps

_JPEG_QUALITY = 95
_CHANNELS = 3
_MAX_ATTRIBUTE_BYTES = 60_000


class _Person(NamedTuple):
    track: int | None
    points: Floats
    """For each point of `FULL_SKELETON`: x, y and score, or NaN."""
    is_label: list[bool]


@dataclass
class _Recording:
    """One video's people by frame, and the frames whose pictures are in the package."""

    name: str
    index: VideoIndex
    frames: dict[int, list[_Person]] = field(default_factory=dict)
    packed_frames: list[int] = field(default_factory=list)


class SleapWriter(FormatWriter):
    """One file for all videos. sleap-io writes it at once, so the poses are held until the end."""

    def __init__(self, project: Project, selection: ExportFilter, out: Path) -> None:
        super().__init__(project, selection, out)
        self._sleap_io = import_sleap_io()
        self._recordings: dict[str, dict[Video, _Recording]] = {}
        """By split."""
        self._names: set[str] = set()

    def add(self, frame: ExportFrame) -> None:
        """Keep the frame's points."""
        recordings = self._recordings.setdefault(frame.split, {})
        if frame.video not in recordings:
            recordings[frame.video] = _Recording(frame.folder + Path(frame.video.name).suffix, frame.index)
        recordings[frame.video].frames[frame.frame] = [_describe_person(pose) for pose in frame.poses if pose.placed]
        self._names.update(name for pose in frame.poses for name in pose.placed)

    def finish(self, summary: ExportSummary) -> None:
        """Write the file."""
        self._save(self.out, self._list_all())

    def _list_all(self) -> list[_Recording]:
        return [recording for recordings in self._recordings.values() for recording in recordings.values()]

    def _save(self, path: Path, recordings: Sequence[_Recording]) -> None:
        sleap_io = self._sleap_io
        ours = BENCHMARK_SKELETON.extended_with(self._names)
        pairs = [(name, mirror_name(name)) for name in ours if "left" in name and mirror_name(name) in ours]
        skeleton = sleap_io.Skeleton(list(ours), edges=bones_to_draw(ours), symmetries=pairs, name="person")
        ids = {person.track for one in recordings for people in one.frames.values() for person in people}
        tracks = {track: sleap_io.Track(f"track {track}") for track in sorted(filter(None, ids))}
        videos = [self._build_video(recording) for recording in recordings]
        frames = [
            sleap_io.LabeledFrame(
                video,
                frame,
                [one for person in people for one in self._build_instances(person, ours, skeleton, tracks)],
            )
            for video, recording in zip(videos, recordings, strict=True)
            for frame, people in recording.frames.items()
            if people
        ]
        labels = sleap_io.Labels(frames, videos, [skeleton], list(tracks.values()))
        sleap_io.save_slp(labels, str(path.absolute()), verbose=False)

    def _build_video(self, recording: _Recording) -> Any:
        details = _describe_video(recording)
        name = details.get("filenames") or details["filename"]
        return self._sleap_io.Video(name, backend_metadata=details, open_backend=False)

    def _build_instances(self, person: _Person, ours: Skeleton, skeleton: Any, tracks: Mapping[int, Any]) -> list[Any]:
        """Return a prediction if any point is only proposed, and a user's instance of the points that are labels."""
        rows = FULL_SKELETON.indices(ours)
        places, scores = person.points[rows, :2], person.points[rows, 2]
        is_label = np.array(person.is_label)[rows]
        track = tracks.get(person.track or 0)
        prediction = None
        if (np.isfinite(scores) & ~is_label).any():
            prediction = self._sleap_io.PredictedInstance.from_numpy(
                places, skeleton, point_scores=np.nan_to_num(scores), score=float(np.nanmean(scores)), track=track
            )
        instances = [] if prediction is None else [prediction]
        if is_label.any():
            labelled = np.where(is_label[:, None], places, np.nan)
            instances.append(self._sleap_io.Instance.from_numpy(labelled, skeleton, track, from_predicted=prediction))
        return instances


class SleapFolderWriter(SleapWriter):
    """A file for each split, or one for all. With pictures, each is a package that holds them, as SLEAP trains on."""

    def __init__(self, project: Project, selection: ExportFilter, out: Path) -> None:
        super().__init__(project, selection, out)
        self._packages: dict[str, Any] = {}
        """Each split's open HDF5 file."""

    def add_image(self, frame: ExportFrame, image: Image) -> None:
        """Append the picture to its video's frames in the split's package."""
        import h5py

        if frame.split not in self._packages:
            self._packages[frame.split] = self.resources.enter_context(h5py.File(self._name_package(frame.split), "w"))
        recordings = self._recordings[frame.split]
        recording = recordings[frame.video]
        package = self._packages[frame.split]
        name = f"video{len(recordings) - 1}/video"
        if name not in package:
            package.create_dataset(name, shape=(0,), maxshape=(None,), dtype=h5py.vlen_dtype(np.int8))
        file = io.BytesIO()
        PIL.Image.fromarray(image).save(file, "JPEG", quality=_JPEG_QUALITY)
        package[name].resize((len(recording.packed_frames) + 1,))
        package[name][len(recording.packed_frames)] = np.frombuffer(file.getvalue(), np.int8)
        recording.packed_frames.append(frame.frame)

    def finish(self, summary: ExportSummary) -> None:
        """Write each split's labels, and move them into its package if it has one."""
        for split, recordings in self._recordings.items():
            path = self.out / f"{split or 'labels'}.slp"
            self._save(path, list(recordings.values()))
            if split in self._packages:
                _fill_package(self._packages[split], path, list(recordings.values()))
                path.unlink()

    def _name_package(self, split: str) -> Path:
        return self.out / f"{split or 'labels'}.pkg.slp"


def _describe_person(pose: Pose) -> _Person:
    points = np.full((len(FULL_SKELETON), 3), np.nan)
    placed = pose.placed
    for name, place in placed.items():
        points[FULL_SKELETON.index(name)] = *place, pose.points[name].score
    is_label = [name in placed and pose.points[name].is_label for name in FULL_SKELETON]
    return _Person(None if pose.track.loose else pose.track.id, points, is_label)


def _describe_video(recording: _Recording) -> dict[str, Any]:
    index = recording.index
    width, height = index.size(0)
    details: dict[str, Any] = {"shape": [len(index), height, width, _CHANNELS], "grayscale": False}
    if isinstance(index, FolderIndex):
        folder = "" if index.files == [recording.name] else f"{recording.name}/"
        files = [folder + name for name in index.files]
        return details | {"type": "ImageVideo", "filename": files[0], "filenames": files}
    as_sleap_expects = {"bgr": True, "dataset": "", "input_format": ""}
    return details | {"type": "MediaVideo", "filename": recording.name, "fps": mean_fps(index)} | as_sleap_expects


def _fill_package(package: Any, labels_path: Path, recordings: Sequence[_Recording]) -> None:
    """Copy the labels in, and point each video at its pictures. sleap-io's own packing would read them unblurred."""
    import h5py

    with h5py.File(labels_path, "r") as labels:
        for name in labels.keys() - {"videos_json"}:
            labels.copy(name, package)
        originals = [bytes(entry).decode() for entry in labels["videos_json"]]
    videos = []
    for number, (recording, original) in enumerate(zip(recordings, originals, strict=True)):
        group = package[f"video{number}"]
        width, height = recording.index.size(recording.packed_frames[0])
        shape = {"frames": len(recording.index), "height": height, "width": width, "channels": _CHANNELS}
        group["video"].attrs.update(shape | {"format": "jpg", "channel_order": "RGB"})
        group["frame_numbers"] = recording.packed_frames
        source = group.create_group("source_video")
        fits_an_attribute = len(original) < _MAX_ATTRIBUTE_BYTES  # That is the only place where older SLEAPs look.
        (source.attrs if fits_an_attribute else source)["json"] = original
        details = {
            "type": "HDF5Video",
            "shape": list(shape.values()),
            "filename": ".",
            "dataset": f"video{number}/video",
            "input_format": "channels_last",
            "convert_range": False,
            "has_embedded_images": True,
            "grayscale": False,
        }
        videos.append(np.bytes_(json.dumps({"filename": ".", "backend": details})))
    package.create_dataset("videos_json", data=videos, maxshape=(None,))
