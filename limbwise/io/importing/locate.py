"""Make each picture a frame of a video: one that the project has, a folder of images, or one yet to be found."""

import hashlib
import io
import os
import re
import uuid
from collections import defaultdict
from collections.abc import Generator
from contextlib import suppress
from dataclasses import replace
from pathlib import Path, PurePosixPath

from limbwise.errors import LimbwiseError
from limbwise.filesystem.atomic import atomic_write, output_folder
from limbwise.io.bundle import ImportBundle, ImportedImage, ImportedVideo
from limbwise.io.image_files import ImageFileFinder
from limbwise.progress import Progress, format_count
from limbwise.store.db import network_shares
from limbwise.store.edits.erasure import make_tombstone
from limbwise.store.project import Project
from limbwise.video.folder import natural_sort_key
from limbwise.video.images import IMAGE_SUFFIXES, SIDEWAYS, read_image, read_image_size, read_orientation
from limbwise.video.index import FolderIndex, check_size, compute_fingerprint
from limbwise.video.source import UNSEEN, VideoSource

_Folders = dict[Path, dict[str, list[ImportedImage]]]


class ImageLocator:
    def __init__(self, project: Project | None, keep_in: Path) -> None:
        """`keep_in` takes the pictures that came inside a file of labels."""
        self._keep_in, self._files = keep_in, ImageFileFinder()
        self._by_key: dict[str, ImportedVideo] = {}
        """The project's videos, by UUID and by fingerprint."""
        self._by_file: dict[Path, tuple[ImportedVideo, int]] = {}
        videos, erased = (project.videos.ever_added(), project.erasure.tombstones()) if project else ([], set())
        for video in (one for one in videos if make_tombstone(one.uuid) not in erased):
            assert project
            places = project.videos.candidate_sources(video.id)
            clip = ImportedVideo(places[0], video.name, video.uuid, video.id)
            self._by_key |= {video.uuid: clip, clip.source.fingerprint: clip}
            for source in places:
                if isinstance(index := source.index, FolderIndex) and (_is_unseen(source) or source.is_available()):
                    folder = source.path.parent if source.path.is_file() else source.path
                    self._by_file |= {folder / name: (clip, frame) for frame, name in enumerate(index.files)}

    def locate(self, incoming: ImportBundle, video: VideoSource | None = None) -> Generator[Progress, None, None]:
        """With `video`, the pictures are its frames. Figures whose picture can have no place are dropped."""
        used = {figure.picture for figure in incoming.poses}
        pictures = list(dict.fromkeys([*(f.picture for f in incoming.poses), *incoming.image_ids.values()]))
        if video:
            self._number(pictures, video)
        at_hand = {clip for clip in incoming.videos if self._is_at_hand(clip)}
        found, lost, stood_in = _Folders(), _Folders(), set[ImportedVideo | None]()
        for count, picture in enumerate(pictures):
            if count % 500 == 0:
                yield Progress("Finding the pictures", count, len(pictures))
            if picture.clip and (video or picture.clip.video or picture.clip in at_hand):
                continue
            if file := self._files.find(picture.name, picture.listed_in) or self._unpacked(picture):
                stood_in.add(picture.clip)
                found.setdefault(file.parent, defaultdict(list))[file.name].append(picture)
            elif not picture.clip and picture.size:
                file = network_shares.resolve_path(picture.name.replace("\0", ""), picture.listed_in.resolve().parent)
                lost.setdefault(file.parent, defaultdict(list))[file.name].append(picture)
        for folder, named in found.items():
            yield from self._place(folder, named, seen=True)
        for folder, named in lost.items():
            yield from self._place(folder, named, seen=False)

        incoming.videos = [clip for clip in incoming.videos if clip not in stood_in and not video]
        if unseen := sum(any(p in used for p in some) for named in lost.values() for some in named.values()):
            incoming.notes.append(
                f"{format_count(unseen, 'picture')} could not be found. Relink to their folder to see them."
            )
        if missing := [clip.name for clip in incoming.videos if clip not in at_hand]:
            incoming.notes.append(
                f"Relink to the folder that holds these videos, to see them: {', '.join(missing[:5])}."
            )
        if stood_in - {None}:
            incoming.notes.append("The exported pictures stand in for their videos, and are numbered afresh.")
        for part in incoming.parts:
            incoming.skipped["poses whose picture is missing and of unknown size"] += sum(
                not f.picture.clip for f in part
            )
            part[:] = [figure for figure in part if figure.picture.clip]

    def _is_at_hand(self, clip: ImportedVideo) -> bool:
        """Take one of our own videos for the project's, or for the file beside the labels, if it is that."""
        for key in (clip.uuid or "", clip.source.fingerprint):
            if (known := self._by_key.get(key)) and known.source.index == clip.source.index:
                clip.video = known.video
                return True
        clip.uuid = None if clip.uuid in self._by_key else clip.uuid
        if (beside := replace(clip.source, path=clip.source.path.parent.parent / clip.name)).is_available():
            clip.source = beside
        return clip.source.is_available()

    def _number(self, pictures: list[ImportedImage], video: VideoSource) -> None:
        clip = self._by_key.get(video.fingerprint) or ImportedVideo(video, _title(video.path))
        for picture in pictures:
            digits = re.findall(r"\d{1,9}", PurePosixPath(picture.name).stem)
            frame = picture.frame if picture.frame is not None else int(digits[-1]) if digits else -1
            if not 0 <= frame < len(clip.source.index):
                raise LimbwiseError(f"{picture.listed_in}: {picture.name} is not numbered as a frame of {video.path}.")
            _settle(picture, clip, frame, None)

    def _unpacked(self, picture: ImportedImage) -> Path | None:
        if not picture.embedded:
            return None
        read_image(io.BytesIO(picture.embedded), f"{picture.listed_in}: its imageData")
        folder = self._keep_in / f"pictures-{hashlib.sha256(bytes(picture.listed_in.resolve().parent)).hexdigest()[:8]}"
        file = folder / f"{picture.listed_in.stem}-{hashlib.sha256(picture.embedded).hexdigest()[:8]}.jpg"
        with output_folder(folder), atomic_write(file) as partial:
            partial.write_bytes(picture.embedded)
        picture.embedded = None
        return file.resolve()

    def _place(
        self, folder: Path, named: dict[str, list[ImportedImage]], seen: bool
    ) -> Generator[Progress, None, None]:
        """A folder that is new to the project is taken whole, so that its other pictures can be labelled too."""
        new = {name for name in named if folder / name not in self._by_file}
        if new and seen:
            others = [
                one for one in folder.iterdir() if one.suffix.lower() in IMAGE_SUFFIXES and not one.name.startswith(".")
            ]
            new |= {one.name for one in others if one not in self._by_file}
        sizes = {}
        for count, name in enumerate(sorted(new, key=lambda name: natural_sort_key(Path(name)))):
            if count % 50 == 0:
                yield Progress(f"Reading {_title(folder)}", count, len(new))
            with suppress(*() if name in named else (LimbwiseError,)):
                size = read_image_size(folder / name) if seen else named[name][0].size or (1, 1)
                check_size(folder / name, *size)
                sizes[name] = list(size)
        if sizes:
            index = FolderIndex(list(sizes), list(sizes.values()))
            source = VideoSource(
                folder, index, compute_fingerprint(folder, index) if seen else f"{UNSEEN}{uuid.uuid4()}"
            )
            known = self._by_key.get(source.fingerprint)
            clip = known if known and known.source.index == index else ImportedVideo(source, _title(folder))
            self._by_file |= {folder / name: (clip, frame) for frame, name in enumerate(sizes)}
        for name, pictures in named.items():
            for picture in pictures:
                _settle(picture, *self._by_file[folder / name], folder / name if seen else None)


def _settle(picture: ImportedImage, clip: ImportedVideo, frame: int, file: Path | None) -> None:
    """Labels that give a turned photograph's size as it is stored were made on it unturned."""
    width, height = size = clip.source.index.size(frame)
    if picture.size not in (None, size):
        if not (file and picture.size == (height, width) and read_orientation(file) in SIDEWAYS):
            raise LimbwiseError(
                f"{picture.listed_in}: {picture.name} is {width} x {height}, "
                f"but was labelled as {' x '.join(map(str, picture.size or ()))}."
            )
        picture.turn = read_orientation(file)
    picture.clip, picture.frame, picture.size = clip, frame, size


def _is_unseen(source: VideoSource) -> bool:
    return source.fingerprint.startswith(UNSEEN)


def _title(path: Path) -> str:
    """A folder called `images` is better known by the one that it is in."""
    plain = path.name.lower() in ("images", "default", "train", "val", "test", "annotations") and path.parent.name
    return _title(path.parent) if plain else os.fsencode(path.name).decode(errors="replace")
