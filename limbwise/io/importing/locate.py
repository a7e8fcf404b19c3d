"""Make each imported image a frame of a video: one that the project has, a folder of images, or one still missing."""

import hashlib
import io
import itertools
import os
import uuid
from collections import Counter, defaultdict
from collections.abc import Generator, Iterable
from dataclasses import replace
from pathlib import Path, PurePosixPath

from limbwise.errors import LimbwiseError
from limbwise.filesystem.atomic import atomic_write, output_folder, sanitise_filename
from limbwise.io.bundle import ImportBundle
from limbwise.io.image_files import ImageFileFinder, find_subset
from limbwise.io.importing.video_frames import FramePlacer
from limbwise.progress import Progress, format_count
from limbwise.store.db import network_shares
from limbwise.store.edits.erasure import make_tombstone
from limbwise.store.edits.imported import ImportedImage, ImportedVideo
from limbwise.store.project import Project
from limbwise.video.folder import natural_sort_key
from limbwise.video.images import IMAGE_SUFFIXES, SIDEWAYS_ORIENTATIONS, read_image, read_image_size, read_orientation
from limbwise.video.index import FolderIndex, check_size, compute_fingerprint
from limbwise.video.source import UNSEEN_PREFIX, VideoSource

POSES_WITHOUT_PICTURES = "poses whose picture is missing and is needed to place them"
"""What `ImportBundle.skipped` counts them as."""
_GENERIC_FOLDER_NAMES = ("images", "default", "train", "val", "valid", "validation", "test", "annotations")
_LOOKUPS_PER_REPORT = 500
_READS_PER_REPORT = 50
_MAX_VIDEOS_LISTED = 5
_MAX_NAME_PARTS = 3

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
        self._known_names: set[str] = set()
        self._new_videos: list[ImportedVideo] = []
        if project:
            self._index_project(project)

    def locate(self, bundle: ImportBundle, video: VideoSource | None = None) -> Generator[Progress, None, None]:
        """Give each image its video and frame, and drop the poses of those that can have none.

        With `video`, the images are its frames.
        """
        with_poses = dict.fromkeys(pose.image for pose in bundle.poses)
        images = list(with_poses | dict.fromkeys(bundle.image_ids.values()))
        if video:
            yield from self._place_in_video(bundle, images, video)
            return
        available = {listed for listed in bundle.videos if self._find_video(listed)}
        unplaced = [image for image in images if image.video not in available]
        found, missing = yield from self._find_files(unplaced)
        replaced = {image.video for image in _iter_images(found.values()) if image.video}
        for folder, named in found.items():
            yield from self._place_in_folder(folder, named, exists=True)
        for folder, named in missing.items():
            yield from self._place_in_folder(folder, named, exists=False)

        posed_videos = {image.video for image in with_poses}
        _tell_names_apart([new for new in self._new_videos if new in posed_videos], self._known_names)
        bundle.videos = [listed for listed in bundle.videos if listed not in replaced]
        missing_files = {(image.video, image.frame) for image in _iter_images(missing.values()) if image in with_poses}
        missing_videos = [listed.name for listed in bundle.videos if listed not in available]
        bundle.notes += _describe_missing(len(missing_files), missing_videos)
        if replaced:
            bundle.notes.append("The exported pictures stand in for their videos, and are numbered afresh.")
        for part in bundle.parts:
            placed = [pose for pose in part if pose.image.video]
            bundle.skipped[POSES_WITHOUT_PICTURES] += len(part) - len(placed)
            part[:] = placed

    def _index_project(self, project: Project) -> None:
        self._known_names = {known.name for known in project.videos.all()}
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
        files = yield from self._look_up(images)
        for image in images:
            if file := files.get(image):
                found[file.parent][file.name].append(image)
            elif image.size and not (image.video or image.is_video_frame):
                file = self._expect_file(image)
                missing[file.parent][file.name].append(image)
        return found, missing

    def _look_up(self, images: list[ImportedImage]) -> Generator[Progress, None, dict[ImportedImage, Path]]:
        """Return the file of each image that has one. Two of a file's images never get it by their bare name alone."""
        claims = defaultdict(list)
        for done, image in enumerate(images):
            if done % _LOOKUPS_PER_REPORT == 0:
                yield Progress("Finding the pictures", done, len(images))
            if image.is_in_fractions:
                continue
            if file := self._finder.find(image.name, image.listed_in, image.subset) or self._save_embedded(image):
                claims[image.listed_in, file].append(image)
        return {image: file for (_, file), rivals in claims.items() for image in _settle_claims(file, rivals)}

    def _expect_file(self, image: ImportedImage) -> Path:
        """Return where a missing image belongs. CVAT keeps a subset's in `images/SUBSET`, beside `annotations`."""
        folder = image.listed_in.resolve().parent
        name = image.name.replace("\0", "")
        beside = network_shares.resolve_path(name, folder)
        subset = image.subset or find_subset(image.listed_in.name)
        is_told_apart = subset.lower() in ("", "default", *name.lower().split("/")[:-1]) or name.startswith("images/")
        # An earlier release put a subset's images beside its labels, and a project may still have them there.
        if is_told_apart or (beside in self._known_files and not image.subset):
            return beside
        root = folder.parent if folder.name.lower() == "annotations" else folder
        return network_shares.resolve_path(name, root / "images" / sanitise_filename(subset))

    def _save_embedded(self, image: ImportedImage) -> Path | None:
        if not image.embedded:
            return None
        read_image(io.BytesIO(image.embedded), f"{image.listed_in}: its imageData")
        folder = self._keep_in / f"pictures-{_hash(bytes(image.listed_in.resolve().parent))}"
        stem = image.listed_in.stem
        if image.frame is not None:  # One file holds frames of several videos, which must keep their order.
            video_name = str(PurePosixPath(image.name).parent)
            folder = self._keep_in / f"pictures-{_hash(bytes(image.listed_in.resolve()) + video_name.encode())}"
            stem = f"{image.frame:06d}"
        file = folder / f"{stem}-{_hash(image.embedded)}.jpg"
        with output_folder(folder), atomic_write(file) as partial:
            partial.write_bytes(image.embedded)
        image.embedded = None
        return file.resolve()

    def _place_in_video(
        self, bundle: ImportBundle, images: list[ImportedImage], source: VideoSource
    ) -> Generator[Progress, None, None]:
        video = self._known_videos.get(source.fingerprint) or ImportedVideo(source, _name_video(source.path))
        files = yield from self._look_up(images)
        # The project's own record of the video may name a place from which it has since been moved.
        yield from FramePlacer(bundle, video, replace(video.source, path=source.path)).place(images, files)
        bundle.videos = []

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
        self._new_videos.append(ImportedVideo(VideoSource(folder, index, fingerprint), _name_video(folder)))
        return self._new_videos[-1]


def _settle_claims(file: Path, rivals: list[ImportedImage]) -> list[ImportedImage]:
    """Of images that were all traced to one file, return those whose folders agree the furthest with its own."""
    if len(rivals) == 1:
        return rivals

    def count_agreeing(path: PurePosixPath) -> int:
        pairs = zip(reversed(path.parts), reversed(file.parts), strict=False)
        return len(list(itertools.takewhile(lambda pair: pair[0].casefold() == pair[1].casefold(), pairs)))

    paths = {image: PurePosixPath(image.subset, image.name.casefold()) for image in rivals}
    # A name that is wholly the end of the file's path beats one of which only the last part is.
    ranks = {path: (count_agreeing(path), -len(path.parts)) for path in paths.values()}
    best = [path for path, rank in ranks.items() if rank == max(ranks.values())]
    return [image for image in rivals if best == [paths[image]]]


def _tell_names_apart(videos: list[ImportedVideo], taken: set[str]) -> None:
    """Lengthen the name of each new video that shares it: `set/train` and `set/test` become set-train and set-test."""
    counts = Counter([*taken, *(video.name for video in videos)])
    for video in videos:
        if counts[video.name] > 1:
            parts = [os.fsencode(part).decode(errors="replace") for part in video.source.path.parts[1:]]
            telling = [part for part in parts if part.lower() not in ("images", "annotations")]
            longer = ["-".join(telling[-length:]) for length in range(2, min(len(telling), _MAX_NAME_PARTS) + 1)]
            numbered = (f"{video.name}-{number}" for number in itertools.count(2))
            video.name = next(name for name in itertools.chain(longer, numbered) if name not in counts)
            counts[video.name] = 1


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
