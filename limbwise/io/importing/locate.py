"""Make each imported image a frame of a video: one that the project has, a folder of images, or one still missing."""

import hashlib
import io
import os
import re
import uuid
from collections import defaultdict
from collections.abc import Generator, Iterable
from dataclasses import replace
from pathlib import Path, PurePosixPath

from limbwise.errors import LimbwiseError
from limbwise.filesystem.atomic import atomic_write, output_folder
from limbwise.io.bundle import ImportBundle
from limbwise.io.image_files import ImageFileFinder
from limbwise.progress import Progress, format_count
from limbwise.store.db import network_shares
from limbwise.store.edits.erasure import make_tombstone
from limbwise.store.edits.imported import ImportedImage, ImportedVideo
from limbwise.store.project import Project
from limbwise.video.folder import natural_sort_key
from limbwise.video.images import IMAGE_SUFFIXES, SIDEWAYS_ORIENTATIONS, read_image, read_image_size, read_orientation
from limbwise.video.index import FolderIndex, check_size, compute_fingerprint
from limbwise.video.source import UNSEEN_PREFIX, VideoSource

_GENERIC_FOLDER_NAMES = ("images", "default", "train", "val", "test", "annotations")
_LOOKUPS_PER_REPORT = 500
_READS_PER_REPORT = 50
_MAX_VIDEOS_LISTED = 5

_ImagesByName = dict[str, list[ImportedImage]]
"""For each file of one folder, the images that stand for it. Several files of labels may name the same one."""


class ImageLocator:
    """Finds the images of one import, and recognises those that the project has already."""

    def __init__(self, project: Project | None, keep_in: Path) -> None:
        """`keep_in` is the folder for images that came inside a file of labels."""
        self._keep_in = keep_in
        self._finder = ImageFileFinder()
        self._known_videos: dict[str, ImportedVideo] = {}
        """The project's videos, by UUID and by fingerprint."""
        self._known_files: dict[Path, tuple[ImportedVideo, int]] = {}
        """The video and frame of each image file that has one so far."""
        if project:
            self._index_project(project)

    def locate(self, bundle: ImportBundle, video: VideoSource | None = None) -> Generator[Progress, None, None]:
        """Give each image its video and frame, and drop the poses of those that can have none.

        With `video`, the images are its frames.
        """
        with_poses = dict.fromkeys(pose.image for pose in bundle.poses)
        images = list(with_poses | dict.fromkeys(bundle.image_ids.values()))
        if video:
            self._place_in_video(images, video)
            bundle.videos = []
            return
        available = {listed for listed in bundle.videos if self._find_video(listed)}
        unplaced = [image for image in images if image.video not in available]
        found, missing = yield from self._find_files(unplaced)
        replaced = {image.video for image in _iter_images(found.values()) if image.video}
        for folder, named in found.items():
            yield from self._place_in_folder(folder, named, exists=True)
        for folder, named in missing.items():
            yield from self._place_in_folder(folder, named, exists=False)

        bundle.videos = [listed for listed in bundle.videos if listed not in replaced]
        missing_files = {(image.video, image.frame) for image in _iter_images(missing.values()) if image in with_poses}
        missing_videos = [listed.name for listed in bundle.videos if listed not in available]
        bundle.notes += _describe_missing(len(missing_files), missing_videos)
        if replaced:
            bundle.notes.append("The exported pictures stand in for their videos, and are numbered afresh.")
        for part in bundle.parts:
            placed = [pose for pose in part if pose.image.video]
            bundle.skipped["poses whose picture is missing and of unknown size"] += len(part) - len(placed)
            part[:] = placed

    def _index_project(self, project: Project) -> None:
        erased = project.erasure.tombstones()
        for known in project.videos.ever_added():
            if make_tombstone(known.uuid) in erased:
                continue
            sources = project.videos.candidate_sources(known.id)
            video = ImportedVideo(sources[0], known.name, known.uuid, known.id)
            self._known_videos[known.uuid] = self._known_videos[video.source.fingerprint] = video
            for source in sources:
                index = source.index
                if isinstance(index, FolderIndex) and (
                    source.fingerprint.startswith(UNSEEN_PREFIX) or source.is_available()
                ):
                    folder = source.path.parent if source.path.is_file() else source.path
                    self._known_files |= {folder / name: (video, frame) for frame, name in enumerate(index.files)}

    def _find_video(self, video: ImportedVideo) -> bool:
        """Look for a video that one of our exports lists: in the project, beside the export, or a folder above."""
        for key in (video.uuid or "", video.source.fingerprint):
            known = self._known_videos.get(key)
            if known and known.source.index == video.source.index:
                video.video_id = known.video_id
                return True
        if video.uuid in self._known_videos:  # The project has other frames under that UUID.
            video.uuid = None
        above = replace(video.source, path=video.source.path.parent.parent / video.name)
        if above.is_available():
            video.source = above
        return video.source.is_available()

    def _find_files(
        self, images: list[ImportedImage]
    ) -> Generator[Progress, None, tuple[dict[Path, _ImagesByName], dict[Path, _ImagesByName]]]:
        """Return the images whose files were found, and those that are missing but have a size, both by folder."""
        found: dict[Path, _ImagesByName] = defaultdict(lambda: defaultdict(list))
        missing: dict[Path, _ImagesByName] = defaultdict(lambda: defaultdict(list))
        for done, image in enumerate(images):
            if done % _LOOKUPS_PER_REPORT == 0:
                yield Progress("Finding the pictures", done, len(images))
            if file := self._finder.find(image.name, image.listed_in) or self._save_embedded(image):
                found[file.parent][file.name].append(image)
            elif not image.video and image.size:
                file = network_shares.resolve_path(image.name.replace("\0", ""), image.listed_in.resolve().parent)
                missing[file.parent][file.name].append(image)
        return found, missing

    def _save_embedded(self, image: ImportedImage) -> Path | None:
        if not image.embedded:
            return None
        read_image(io.BytesIO(image.embedded), f"{image.listed_in}: its imageData")
        folder = self._keep_in / f"pictures-{_hash(bytes(image.listed_in.resolve().parent))}"
        file = folder / f"{image.listed_in.stem}-{_hash(image.embedded)}.jpg"
        with output_folder(folder), atomic_write(file) as partial:
            partial.write_bytes(image.embedded)
        image.embedded = None
        return file.resolve()

    def _place_in_video(self, images: list[ImportedImage], source: VideoSource) -> None:
        """An image is the frame that its file of labels says, or else that of the last number in its name."""
        video = self._known_videos.get(source.fingerprint) or ImportedVideo(source, _name_video(source.path))
        for image in images:
            frame = image.frame
            if frame is None and (numbers := re.findall(r"\d{1,9}", PurePosixPath(image.name).stem)):
                frame = int(numbers[-1])
            if frame is None or not 0 <= frame < len(video.source.index):
                raise LimbwiseError(f"{image.listed_in}: {image.name} is not numbered as a frame of {source.path}.")
            _assign_frame(image, video, frame, None)

    def _place_in_folder(self, folder: Path, named: _ImagesByName, *, exists: bool) -> Generator[Progress, None, None]:
        """Make a video of the folder's files that are in none yet, and give each image its frame."""
        new = {name for name in named if folder / name not in self._known_files}
        if new and exists:  # A new folder is taken whole, so that its other images can be labelled too.
            new |= {file.name for file in _list_images(folder) if file not in self._known_files}
        sizes = {}
        for done, name in enumerate(sorted(new, key=lambda name: natural_sort_key(Path(name)))):
            if done % _READS_PER_REPORT == 0:
                yield Progress(f"Reading {_name_video(folder)}", done, len(new))
            try:
                size = read_image_size(folder / name) if exists else named[name][0].size or (1, 1)
                check_size(folder / name, *size)
                sizes[name] = list(size)
            except LimbwiseError:
                if name in named:
                    raise
        if sizes:
            video = self._make_video(folder, FolderIndex(list(sizes), list(sizes.values())), exists=exists)
            self._known_files |= {folder / name: (video, frame) for frame, name in enumerate(sizes)}
        for name, images in named.items():
            video, frame = self._known_files[folder / name]
            for image in images:
                _assign_frame(image, video, frame, folder / name if exists else None)

    def _make_video(self, folder: Path, index: FolderIndex, *, exists: bool) -> ImportedVideo:
        fingerprint = compute_fingerprint(folder, index) if exists else f"{UNSEEN_PREFIX}{uuid.uuid4()}"
        known = self._known_videos.get(fingerprint)
        if known and known.source.index == index:
            return known
        return ImportedVideo(VideoSource(folder, index, fingerprint), _name_video(folder))


def _assign_frame(image: ImportedImage, video: ImportedVideo, frame: int, file: Path | None) -> None:
    """Labels that give a turned photograph's size as it is stored were made on it unturned."""
    width, height = video.source.index.size(frame)
    if image.size and image.size != (width, height):
        if not (file and image.size == (height, width) and read_orientation(file) in SIDEWAYS_ORIENTATIONS):
            raise LimbwiseError(
                f"{image.listed_in}: {image.name} is {width} x {height}, "
                f"but was labelled as {image.size[0]} x {image.size[1]}."
            )
        image.orientation = read_orientation(file)
    image.video = video
    image.frame = frame
    image.size = width, height


def _describe_missing(file_count: int, video_names: list[str]) -> list[str]:
    notes = []
    if file_count:
        notes.append(f"{format_count(file_count, 'picture')} could not be found. Relink to their folder to see them.")
    if video_names:
        listed = ", ".join(video_names[:_MAX_VIDEOS_LISTED])
        notes.append(f"Relink to the folder that holds these videos, to see them: {listed}.")
    return notes


def _iter_images(folders: Iterable[_ImagesByName]) -> Iterable[ImportedImage]:
    return (image for named in folders for images in named.values() for image in images)


def _list_images(folder: Path) -> list[Path]:
    return [
        path for path in folder.iterdir() if path.suffix.lower() in IMAGE_SUFFIXES and not path.name.startswith(".")
    ]


def _name_video(path: Path) -> str:
    """A folder with a name such as `images` is better known by the one that it is in."""
    while path.name.lower() in _GENERIC_FOLDER_NAMES and path.parent.name:
        path = path.parent
    return os.fsencode(path.name).decode(errors="replace")


def _hash(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()[:8]
