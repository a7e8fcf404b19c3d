"""The image ids of the COCO that we write. A frame has the same id in every export, whatever else is labelled."""

import hashlib

from limbwise.store.project import Project

_FRAMES_PER_VIDEO = 10**7
_FIRST_KEY, _KEY_COUNT = 10**7, 8 * 10**8
"""Ids are then above any position or PoseTrack id, and below 2**53, so that JavaScript holds them exactly."""


class ImageNumbering:
    """An id is a key that comes from the video's UUID, followed by the frame's number in seven digits."""

    def __init__(self, project: Project) -> None:
        self._videos: dict[int, int] = {}
        self._frame_counts: dict[int, int] = {}
        for video in project.videos.ever_added():
            key = _FIRST_KEY + int.from_bytes(hashlib.sha256(video.uuid.encode()).digest()) % _KEY_COUNT
            while key in self._videos:
                key += 1
            self._videos[key] = video.id
            self._frame_counts[video.id] = video.frame_count
        self._keys = {video: key for key, video in self._videos.items()}

    def id_of(self, video: int, frame: int) -> int:
        return self._keys[video] * _FRAMES_PER_VIDEO + frame

    def frame_of(self, image_id: str) -> tuple[int, int] | None:
        """Return the video and frame that have this id, or None if it is not one of this project's."""
        if not (image_id.isdecimal() and len(image_id) <= len(str(2**53))):
            return None
        key, frame = divmod(int(image_id), _FRAMES_PER_VIDEO)
        video = self._videos.get(key)
        return (video, frame) if video is not None and frame < self._frame_counts[video] else None
