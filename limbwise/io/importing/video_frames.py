"""Make imported images frames of a video that the user has named: by their contents, or failing that by their names."""

from collections import defaultdict
from collections.abc import Generator, Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from limbwise.arrays import Box
from limbwise.core.skeleton import normalise_name
from limbwise.errors import LimbwiseError
from limbwise.io.bundle import ImportBundle
from limbwise.io.image_files import split_frame_number
from limbwise.io.importing.frame_numbers import FROM_ONE, FROM_ZERO, Numbering, fit_numbering
from limbwise.io.importing.frame_search import NEGLIGIBLE_DISTANCE, FrameCandidates, search_video
from limbwise.io.importing.rescale import Rescaling
from limbwise.io.importing.thumbnails import is_same_picture, make_thumbnail
from limbwise.progress import Progress, format_count
from limbwise.store.edits.imported import ImportedImage, ImportedVideo
from limbwise.video.images import read_image
from limbwise.video.source import VideoSource

_READS_PER_REPORT = 10
_MIN_BORDER_PIXELS = 2
_MIN_PICTURES_FOR_A_RULE = 4
_MAX_EXCESS_WHEN_ALTERED = 0.02
_MAX_NAMES_LISTED = 5
_WHOLE_IN_FRACTIONS = (0, 0, 1, 1)

_SeriesKey = tuple[bool, str]
"""For pictures that are numbered together: whether the file states their frames, and their name before the number."""


@dataclass(eq=False)
class _Picture:
    """An image file, and where the video looks like it."""

    images: list[ImportedImage]
    size: tuple[int, int]
    views: dict[Box, FrameCandidates]
    """By the part of it that may be the frame: all of it, or all but the borders that pad it to another shape."""

    @property
    def region(self) -> Box:
        return min(self.views, key=lambda region: self.views[region].best_distance)

    @property
    def found(self) -> FrameCandidates:
        return self.views[self.region]


class FramePlacer:
    """Places the images of one import in one video. An image that is none of its frames is left with no video."""

    def __init__(self, bundle: ImportBundle, video: ImportedVideo, source: VideoSource) -> None:
        """`source` is where the video can be read now."""
        self._bundle = bundle
        self._video = video
        self._source = source
        self._index = source.index
        self._path = source.path
        self._rescalings: dict[ImportedImage, Rescaling] = {}
        self._numberings: dict[_SeriesKey, Numbering] = {}
        """Those that every picture which was found bears out."""
        self._regions: dict[tuple[int, int], Box] = {}
        """For each size of picture that was found, the part of it that is the frame."""

    def place(
        self, images: Sequence[ImportedImage], files: Mapping[ImportedImage, Path]
    ) -> Generator[Progress, None, None]:
        """Place the images, of which some have `files`, and drop the poses of those that are not in the video."""
        by_file = defaultdict(list)
        missing = []
        listed_videos = {image.video for image in images}
        for image in images:
            listed = image.video.source if image.video else None
            image.video = None
            is_this_video = listed and listed.fingerprint == self._source.fingerprint
            if listed and not is_this_video and len(listed_videos) > 1 and listed.path.stem != self._path.stem:
                continue
            if listed and is_this_video and listed.index == self._index and image.frame is not None:
                self._assign(image, image.frame)
            elif image in files:
                by_file[files[image]].append(image)
            else:
                missing.append(image)
        if by_file:
            pictures = yield from self._read_pictures(by_file)
            yield from search_video(self._source, [view for one in pictures for view in one.views.values()])
            self._place_by_contents(pictures)
            self._place_among_found(missing)
        elif missing:
            self._place_by_names(missing)
        if by_file and not any(image.video for image in images):
            raise LimbwiseError(
                f"{self._bundle.path}: none of its pictures looks like a frame of {self._path}. "
                "Name the video that they were taken from, or import them without one."
            )
        self._keep_placed_poses(files)

    def _read_pictures(self, by_file: Mapping[Path, list[ImportedImage]]) -> Generator[Progress, None, list[_Picture]]:
        pictures = []
        for done, (file, images) in enumerate(by_file.items()):
            if done % _READS_PER_REPORT == 0:
                yield Progress("Reading the pictures", done, len(by_file))
            pixels = read_image(file, str(file))
            size = pixels.shape[1], pixels.shape[0]
            views: dict[Box, FrameCandidates] = {
                (left, top, right, bottom): FrameCandidates(make_thumbnail(pixels[top:bottom, left:right]))
                for left, top, right, bottom in _list_regions(size, self._index.size(0))
            }
            pictures.append(_Picture(images, size, views))
        return pictures

    def _place_by_contents(self, pictures: Iterable[_Picture]) -> None:
        all_series = defaultdict(list)
        for picture in pictures:
            if len(picture.found.frames):
                key, number = _find_number(picture.images[0])
                all_series[key].append((number, picture))
        placed = []
        for key, series in all_series.items():
            numbering = fit_numbering([(number, one.found) for number, one in series if number is not None])
            is_proven = numbering in (FROM_ZERO, FROM_ONE) or len(series) >= _MIN_PICTURES_FOR_A_RULE
            agreements = []
            for number, picture in series:
                hint = numbering.find_frame(number) if numbering and number is not None else None
                frame = _choose_frame(picture.found, hint, is_proven=is_proven)
                if frame is not None:
                    self._assign_picture(picture, frame)
                    agreements.append(frame == hint)
                    placed.append((frame, picture))
            if numbering and is_proven and agreements and all(agreements):
                self._numberings[key] = numbering
        if placed:
            self._bundle.notes.append(self._describe_found(placed))

    def _describe_found(self, placed: Sequence[tuple[int, _Picture]]) -> str:
        frames = sorted(frame for frame, _ in placed)
        where = f"frame {frames[0]}" if frames[0] == frames[-1] else f"frames {frames[0]} to {frames[-1]}"
        note = f"Found {format_count(len(placed), 'picture')} in {self._path.name} by comparing them, at {where}."
        if any(picture.size != self._index.size(frame) for frame, picture in placed):
            note += " The labels of resized pictures were scaled to fit."
        return note

    def _place_among_found(self, missing: Sequence[ImportedImage]) -> None:
        """A missing picture follows the rule of the others in its series, if they have one."""
        for image in missing:
            key, number = _find_number(image)
            is_stated, _ = key
            numbering = self._numberings.get(key, FROM_ZERO if is_stated else None)
            if numbering and number is not None and 0 <= (frame := numbering.find_frame(number)) < len(self._index):
                self._assign(image, frame, self._regions.get(image.size) if image.size else None)

    def _place_by_names(self, images: Sequence[ImportedImage]) -> None:
        all_series: dict[str, dict[ImportedImage, int]] = defaultdict(dict)
        for image in images:
            (is_stated, stem), number = _find_number(image)
            if number is None:
                raise self._refuse_number(image)
            if is_stated:
                self._assign(image, number)
            else:
                all_series[stem][image] = number
        for stem in self._choose_series(all_series):
            numbers = all_series[stem]
            # Ultralytics calls the labels of a video's frames NAME_1.txt, NAME_2.txt and so on.
            is_ultralytics = stem.endswith("_") and all(image.is_in_fractions for image in numbers)
            is_from_one = min(numbers.values()) > 0 and (is_ultralytics or max(numbers.values()) == len(self._index))
            for image, number in numbers.items():
                self._assign(image, (FROM_ONE if is_from_one else FROM_ZERO).find_frame(number))
            first = next(iter(numbers))
            self._bundle.notes.append(
                f"With no pictures to compare, frames were taken from the numbers in the names: {first.name} is frame "
                f"{first.frame}, where the video's first is 0. Check that the points lie on the people."
            )

    def _choose_series(self, all_series: Mapping[str, Mapping[ImportedImage, int]]) -> list[str]:
        """Of labels for several videos, take those that are named after this one."""
        if len(all_series) < 2:
            return list(all_series)
        video_names = {normalise_name(self._path.stem), normalise_name(self._path.name)}
        named = [stem for stem in all_series if video_names & _list_name_parts(stem)]
        numbers = [number for series in all_series.values() for number in set(series.values())]
        if not named and len(set(numbers)) < len(numbers):
            examples = ", ".join(next(iter(series)).name for series in list(all_series.values())[:_MAX_NAMES_LISTED])
            raise LimbwiseError(
                f"{self._bundle.path}: holds labels for several videos, such as {examples}, and has no pictures to "
                f"tell which are of {self._path.name}. Put the pictures beside the labels, or import one video's."
            )
        return named or list(all_series)

    def _assign_picture(self, picture: _Picture, frame: int) -> None:
        self._regions[picture.size] = picture.region
        for image in picture.images:
            self._assign(image, frame, picture.region if image.size in (None, picture.size) else None)

    def _assign(self, image: ImportedImage, frame: int, region: Box | None = None) -> None:
        """`region` is the part of the labelled picture that is the frame. Without it, they must be of one size."""
        if not 0 <= frame < len(self._index):
            raise self._refuse_number(image)
        width, height = self._index.size(frame)
        if image.is_in_fractions:
            region = _WHOLE_IN_FRACTIONS
        if region:
            self._rescalings[image] = Rescaling(region, (width, height))
        elif image.size and image.size != (width, height):
            raise LimbwiseError(
                f"{image.listed_in}: {image.name} is {width} x {height}, "
                f"but was labelled as {image.size[0]} x {image.size[1]}."
            )
        image.video = self._video
        image.frame = frame
        image.size = width, height

    def _refuse_number(self, image: ImportedImage) -> LimbwiseError:
        return LimbwiseError(f"{image.listed_in}: {image.name} is not numbered as a frame of {self._path}.")

    def _keep_placed_poses(self, files: Mapping[ImportedImage, Path]) -> None:
        """Where a set of labels has several copies of a frame, each with the same people, the first one is taken."""
        skipped = self._bundle.skipped
        for part in self._bundle.parts:
            first_files: dict[int | None, Path] = {}
            kept = []
            for pose in part:
                file = files.get(pose.image)
                if not pose.image.video:
                    skipped[f"poses in pictures that were not found in {self._path.name}"] += 1
                elif file and first_files.setdefault(pose.image.frame, file) != file:
                    skipped["poses in further copies of a frame"] += 1
                else:
                    kept.append(pose)
                    if rescaling := self._rescalings.get(pose.image):
                        rescaling.apply(pose)
            part[:] = kept


def _find_number(image: ImportedImage) -> tuple[_SeriesKey, int | None]:
    if image.frame is not None:
        return (True, ""), image.frame
    stem, number = split_frame_number(image.name)
    return (False, stem), number


def _list_name_parts(stem: str) -> set[str]:
    """Return the folders and the file's name in "day 1/walk_frame_", each with and without the word "frame"."""
    parts = set(map(normalise_name, stem.split("/")))
    return parts | {part.removesuffix("frame") for part in parts}


def _choose_frame(found: FrameCandidates, hint: int | None, *, is_proven: bool) -> int | None:
    """The name's `hint` decides between frames that look alike.

    A picture that has been drawn on or blurred in places is taken only if its name and its contents agree.
    """
    excess = None if hint is None else found.measure_excess(hint)
    if found.best_thumbnail is not None and is_same_picture(found.picture, found.best_thumbnail):
        return found.best_frame if excess is None else hint
    limit = _MAX_EXCESS_WHEN_ALTERED * found.best_distance + NEGLIGIBLE_DISTANCE
    return hint if is_proven and excess is not None and excess <= limit else None


def _list_regions(size: tuple[int, int], frame_size: tuple[int, int]) -> list[tuple[int, int, int, int]]:
    """Return the whole picture, and also its middle if a frame that kept its shape would leave borders."""
    width, height = size
    scale = min(width / frame_size[0], height / frame_size[1])
    inner_width, inner_height = (max(round(side * scale), 1) for side in frame_size)
    left = (width - inner_width) // 2
    top = (height - inner_height) // 2
    if max(left, top) < _MIN_BORDER_PIXELS:
        return [(0, 0, width, height)]
    return [(0, 0, width, height), (left, top, left + inner_width, top + inner_height)]
