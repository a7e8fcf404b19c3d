"""Read a SLEAP project, a package with its pictures inside, or a model's predictions."""

import io
import math
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import PIL.Image

from limbwise.core.labels import PointLabel, PointProposal, PointState
from limbwise.errors import LimbwiseError
from limbwise.io.bundle import ImportBundle, parse_size
from limbwise.io.formats.sleap.library import import_sleap_io
from limbwise.io.named_videos import NamedVideo
from limbwise.io.reader import FormatReader, LabelFile
from limbwise.io.safe_read import InvalidDataError, Number, convert, parse_errors, parse_number, parse_text
from limbwise.store.edits.imported import NO_PROVENANCE, ImportedImage, ImportedPoints, ImportedPose, ImportedTrack

_UNREAD = ("bboxes", "masks", "rois", "centroids", "label_images", "sessions", "events", "identities")
"""What else sleap-io's `Labels` may hold."""
_JPEG_QUALITY = 95


class SleapReader(FormatReader):
    """A user's instances are labels, and predicted ones are proposals."""

    description = "SLEAP"
    suffixes = (".slp",)

    def recognises(self, file: LabelFile) -> bool:
        """No other tool uses the suffix."""
        return True

    def read(self, file: LabelFile) -> None:
        """Add the poses of all its videos."""
        self.bundle.kind = "SLEAP"
        labels = _load(file.path)
        self.bundle.unread_fields |= {name for name in _UNREAD if len(getattr(labels, name, ()))}
        frames = [frame for frame in labels.labeled_frames if frame.instances]
        used = {id(frame.video): frame.video for frame in frames}
        tracks: dict[tuple[int, int], ImportedTrack] = {}
        poses = []
        with parse_errors(file.path, "a SLEAP file") as cursor:
            has_others = len(used) > 1 or sum(path.suffix.lower() == ".slp" for path in self.files) > 1
            videos = {
                key: _SleapVideo(video, self.bundle, file.path, is_one_of_several=has_others)
                for key, video in used.items()
            }
            for frame in frames:
                cursor.place = f"frame {frame.frame_idx}"
                image = videos[id(frame.video)].find_image(int(frame.frame_idx))
                for points, track in _iter_people(frame):
                    pose = ImportedPose(image, points)
                    if track is not None:
                        new = ImportedTrack(parse_text(track.name))
                        pose.track = tracks.setdefault((id(frame.video), id(track)), new)
                    poses.append(pose)
        if labels.skeletons:
            self.bundle.keypoint_names = list(map(parse_text, labels.skeletons[0].node_names))
        self.bundle.parts.append(poses)


class _SleapVideo:
    """What SLEAP calls a video: a video file, a list of pictures, or frames that are stored in the .slp itself."""

    def __init__(self, video: Any, bundle: ImportBundle, path: Path, *, is_one_of_several: bool) -> None:
        self._path = path
        details = video.backend_metadata
        shape = convert(details.get("shape") or (0, 0, 0, 0), tuple[Number, Number, Number, Number])
        self._size = parse_size(shape[2], shape[1], path)
        if details.get("crop") or details.get("source_shape"):
            raise InvalidDataError("one of its videos is cropped. Save it in SLEAP with the whole frames")
        self._dataset = details.get("dataset") if details.get("filename") == "." else None
        self._embedded: Any = None
        original = video
        while original.source_video is not None and self._dataset:
            original = original.source_video
        self._pictures: Sequence[str] = original.filename if isinstance(original.filename, list) else []
        name = "" if self._pictures else parse_text(original.filename)
        self._video = NamedVideo(bundle, path, name, self._size)
        self._video.is_one_of_several = is_one_of_several

    def find_image(self, frame: int) -> ImportedImage:
        if not self._pictures:
            image = self._video.frame(frame)
        elif 0 <= frame < len(self._pictures):
            image = ImportedImage(parse_text(self._pictures[frame]), self._path)
            image.size = self._size if self._dataset is None and len(self._pictures) == 1 else None
        else:
            raise InvalidDataError(f"its video has only {len(self._pictures)} pictures")
        if self._dataset and not image.video:
            image.frame = frame
            image.embedded = self._read_embedded(frame)
        return image

    def _read_embedded(self, frame: int) -> bytes | None:
        """The stored bytes may have red and blue exchanged, which sleap-io knows, so they are decoded by it."""
        try:
            if self._embedded is None:
                self._embedded = import_sleap_io().VideoBackend.from_filename(
                    str(self._path.absolute()), dataset=self._dataset, grayscale=False, keep_open=False
                )
            if frame not in self._embedded.frame_map:
                return None
            picture = PIL.Image.fromarray(np.squeeze(self._embedded.get_frame(frame)))
        except Exception as error:  # sleap-io has no error type of its own.
            raise InvalidDataError(f"its picture cannot be read: {error}") from error
        file = io.BytesIO()
        picture.convert("RGB").save(file, "JPEG", quality=_JPEG_QUALITY)
        return file.getvalue()


def _load(path: Path) -> Any:
    sleap_io = import_sleap_io()
    try:
        # A video's name may be an address, which sleap-io would fetch.
        return sleap_io.load_slp(str(path.absolute()), open_videos=False)
    except Exception as error:  # sleap-io has no error type of its own.
        raise LimbwiseError(f"{path}: cannot be read as a SLEAP file: {' '.join(str(error).split())}.") from error


def _iter_people(frame: Any) -> Iterator[tuple[ImportedPoints, Any]]:
    """Yield each person's points and track. SLEAP keeps a prediction beside the user's correction of it."""
    predictions = {id(instance): instance for instance in frame.predicted_instances}
    people = []
    for instance in frame.user_instances:
        same_track = (key for key, one in predictions.items() if one.track is not None and one.track is instance.track)
        corrected = predictions.pop(next(same_track, id(instance.from_predicted)), None)
        proposals = {} if corrected is None else _read_points(corrected, is_predicted=True)
        people.append((proposals | _read_points(instance, is_predicted=False), instance.track))
    people += [(_read_points(instance, is_predicted=True), instance.track) for instance in predictions.values()]
    return (person for person in people if person[0])


def _read_points(instance: Any, *, is_predicted: bool) -> ImportedPoints:
    """A point that is not visible has a position only so that SLEAP can show its handle."""
    points = ImportedPoints()
    for name, point in zip(instance.skeleton.node_names, instance.points, strict=True):
        x, y = point["xy"].tolist()
        if not point["visible"] or math.isnan(x) or math.isnan(y):
            continue
        place = parse_number(x), parse_number(y)
        if is_predicted:
            points[parse_text(name)] = PointProposal(place, float(np.nan_to_num(point["score"]).clip(0, 1)), 1, "SLEAP")
        else:
            points[parse_text(name)] = PointLabel(PointState.VISIBLE, place, NO_PROVENANCE)
    return points
