"""Decide which of the project's tracks each imported pose belongs to, and write it there."""

from collections import Counter, defaultdict
from collections.abc import Generator, Iterable, Iterator, Mapping

from limbwise.io.importing.matching import match_poses
from limbwise.store.edits.import_writer import ImportWriter
from limbwise.store.edits.imported import ImportedPerson, ImportedPose, ImportedTrack
from limbwise.store.project import Project

_FRAMES_PER_STEP = 100


class TrackAssigner:
    """A pose goes to the track with its UUID, else to the one that it lies on, else to a new one."""

    def __init__(self, project: Project, writer: ImportWriter) -> None:
        self._project = project
        self._writer = writer
        self._track_ids: dict[tuple[ImportedTrack, int], int] = {}
        """By the file's track and the project's video. A file's track may run through several folders of images."""
        self._person_ids: dict[ImportedPerson, int] = {}
        self.poses_by_track: dict[int, list[ImportedPose]] = defaultdict(list)
        """What has been written so far."""

    def reserve_own(self, poses: Iterable[ImportedPose]) -> None:
        """Add the people and tracks of our own exports first, so that they keep their numbers in a new project."""
        for pose in poses:
            if pose.person and pose.person.uuid:
                self._ensure_person(pose.person)
            video = pose.image.video.video_id if pose.image.video else None
            if not (video and pose.track and pose.track.uuid) or (pose.track, video) in self._track_ids:
                continue
            if known := self._writer.known_track(pose.track.uuid, video):
                self._track_ids[pose.track, video] = known
            elif not self._project.people.tracks(video):
                self._ensure_track(video, pose.track, pose.person)

    def write_poses(self, video: int, poses: list[ImportedPose]) -> Iterator[None]:
        """Write one set of labels' poses in one video, and yield after each short step."""
        if not poses:
            return
        by_frame = defaultdict(list)
        for pose in poses:
            by_frame[pose.image.frame or 0].append(pose)
        frames = sorted(by_frame)
        occupied = set(self._project.poses.frames_in_use(video, proposals=True))
        matches = yield from self._match(video, {frame: by_frame[frame] for frame in frames if frame in occupied})
        self._link_tracks(video, matches)
        for first in range(0, len(frames), _FRAMES_PER_STEP):
            with self._writer.writing():
                for frame in frames[first : first + _FRAMES_PER_STEP]:
                    self._write_frame(video, frame, by_frame[frame], matches, is_occupied=frame in occupied)
            yield

    def _match(
        self, video: int, by_frame: Mapping[int, list[ImportedPose]]
    ) -> Generator[None, None, dict[ImportedPose, int]]:
        """Return the track of each pose that the project has already, but for those whose own track is known."""
        matches: dict[ImportedPose, int] = {}
        for done, (frame, poses) in enumerate(by_frame.items()):
            identified = {}
            for pose in poses:
                if pose.uuid and (track := self._writer.known_track(pose.uuid, video, frame)):
                    identified[pose] = matches[pose] = track
                elif pose.track and (track := self._track_ids.get((pose.track, video))):
                    identified[pose] = track
            records = self._project.poses.records_in_frame(video, frame)
            free = {track: record for track, record in records.items() if track not in identified.values()}
            matches |= match_poses([pose for pose in poses if pose not in identified], free)
            if done % _FRAMES_PER_STEP == 0:
                yield
        return matches

    def _link_tracks(self, video: int, matches: Mapping[ImportedPose, int]) -> None:
        """Take each of the file's tracks for the project's track that most of its poses lie on."""
        free = {track.id for track in self._project.people.tracks(video)}
        votes = Counter((pose.track, track) for pose, track in matches.items() if pose.track and track in free)
        for (imported, track), _ in votes.most_common():
            if track in free and self._track_ids.setdefault((imported, video), track) == track:
                free.remove(track)

    def _write_frame(
        self,
        video: int,
        frame: int,
        poses: list[ImportedPose],
        matches: Mapping[ImportedPose, int],
        *,
        is_occupied: bool,
    ) -> None:
        taken = {matches[pose] for pose in poses if pose in matches}
        for pose in poses:
            track = matches.get(pose) or self._choose_track(video, frame, pose, taken)
            taken.add(track)
            record = self._project.poses.read_record(track, frame) if is_occupied else None
            self._writer.write_pose(track, frame, pose, record)
            self._writer.tally["poses"] += 1
            self.poses_by_track[track].append(pose)

    def _choose_track(self, video: int, frame: int, pose: ImportedPose, taken: set[int]) -> int:
        """Return the pose's own track. If it has none, or that is taken in this frame, add a track of one frame."""
        if pose.track:
            track = self._ensure_track(video, pose.track, pose.person)
            if track not in taken:
                return track
        person = self._ensure_person(pose.person) if pose.person and not pose.track else None
        return self._writer.add_track(video, person, frame, pose.uuid)

    def _ensure_person(self, person: ImportedPerson) -> int:
        if person not in self._person_ids:
            self._person_ids[person] = self._writer.add_person(person)
        return self._person_ids[person]

    def _ensure_track(self, video: int, track: ImportedTrack, person: ImportedPerson | None) -> int:
        if (track, video) not in self._track_ids:
            person_id = self._ensure_person(person or ImportedPerson())
            self._track_ids[track, video] = self._writer.add_track(video, person_id, None, track.uuid, track.wanted_id)
        return self._track_ids[track, video]
