"""Whether a folder's pictures are unrelated photographs, in which each person has a loose track of their own."""

from limbwise.core.pose import Track
from limbwise.errors import DamagedProject, LimbwiseError
from limbwise.store.db.database import Database
from limbwise.store.db.history import History, Step, StepWriter
from limbwise.store.db.settings import read_setting, write_setting
from limbwise.store.tables.label_rows import LABEL_TABLES
from limbwise.store.tables.people import CONTENT_TABLES, People
from limbwise.store.tables.proposals import PROPOSAL_TABLES, drop_proposals
from limbwise.store.tables.suggestions import put_suggestions, read_suggestions, update_suggestions
from limbwise.store.tables.videos import Videos
from limbwise.video.index import FolderIndex
from limbwise.video.likeness import looks_like_photographs

PHOTOGRAPHS_FIELD = "photographs"
"""The video's field that holds "yes" or "no", if a user has said. As a field, it is undone, merged and exported."""

_MOVED_TABLES = (*LABEL_TABLES, "point_proposal", "mask_proposal", "prompt", "review")
"""Each starts with the columns track and frame. What was spread from another picture is not among them."""


class Photographs:
    """What a user has said comes first. Otherwise the pictures' looks decide."""

    def __init__(self, database: Database, history: History, videos: Videos, people: People) -> None:
        self._database = database
        self._history = history
        self._videos = videos
        self._people = people

    def applies_to(self, video: int) -> bool:
        try:
            index = self._videos.index(video)
        except DamagedProject:  # Whatever opens the video reports that.
            return False
        return isinstance(index, FolderIndex) and len(index) > 1

    def read(self, video: int) -> bool | None:
        """Say whether a video is photographs, or return None if its pictures have yet to be looked at."""
        return self._read_stored(video) if self.applies_to(video) else False

    def includes(self, video: int) -> bool:
        """Say whether a video is known to be photographs. It is quick enough to ask of every video in a list."""
        return bool(self._read_stored(video)) and self.applies_to(video)

    def read_stated(self, video: int) -> bool | None:
        sql = "SELECT value FROM video_field WHERE video = ? AND name = ?"
        return parse_answer(self._database.value(sql, [video, PHOTOGRAPHS_FIELD]))

    def decide(self, video: int) -> bool | None:
        """Do as `read`, but look at the pictures if need be. Return None only if they cannot be read."""
        if (known := self.read(video)) is not None:
            return known
        try:
            return looks_like_photographs(self._videos.source(video))
        except LimbwiseError:
            return None

    def remember(self, video: int, *, is_photographs: bool | None) -> None:
        """Keep what `decide` found, so that it is known at once, and also without the pictures."""
        if self.read(video) is None and is_photographs is not None:
            write_setting(self._database, _setting_name(video), is_photographs)

    def settle(self, video: int, *, stated: bool | None) -> bool:
        """Store what a user has `stated`, or else what the pictures look like. Say whether they are photographs."""
        if stated is not None and self.applies_to(video):
            self.state(video, is_photographs=stated)
        self.remember(video, is_photographs=self.decide(video))
        return bool(self.read(video))

    def state(self, video: int, *, is_photographs: bool) -> None:
        """Say what the pictures are, and in the same step take back what was done on the other assumption."""
        has_tracks_to_separate = is_photographs and self._people.tracks(video)
        if self.read_stated(video) == is_photographs and not has_tracks_to_separate:
            return
        title = "Take as photographs" if is_photographs else "Take as frames of a video"
        with self._history.edit(Step(title, video)) as writer:
            writer.put_fields("video_field", video, {PHOTOGRAPHS_FIELD: format_answer(is_photographs=is_photographs)})
            if is_photographs:
                for track in self._people.tracks(video):
                    self._separate(writer, track)
            else:
                self._drop_found_people(writer, video)

    def new_track(self, video: int, frame: int, key: str | None = None) -> int:
        """Make an empty loose track for a new person in one picture. `key` is its UUID, if already chosen."""
        with self._database.transaction():
            return self._people.insert_track(video, self._people.insert_person(), frame, key)

    def has_found_people(self, video: int) -> bool:
        """Say whether anyone in the pictures has an outline that a model proposed."""
        sql = (
            "SELECT 1 FROM mask_proposal WHERE track IN (SELECT id FROM track WHERE video = ? AND NOT removed) LIMIT 1"
        )
        return bool(self._database.value(sql, [video]))

    def _read_stored(self, video: int) -> bool | None:
        stated = self.read_stated(video)
        return read_setting(self._database, _setting_name(video)) if stated is None else stated

    def _separate(self, writer: StepWriter, track: Track) -> None:
        """Give each of a track's poses to a person of their own, and drop the masks that tracking carried over.

        The first pose keeps the track's person. Other labelled ones get a copy of the anatomy that they were labelled
        with, since their labels would mean something else without it.
        """
        labelled = self._list_frames(track.id, LABEL_TABLES)
        carried_over = self._list_frames(track.id, ("mask_proposal",)) - self._list_frames(track.id, ("prompt",))
        kept = sorted(labelled | (self._list_frames(track.id, CONTENT_TABLES) - carried_over))
        for frame in kept:
            is_first = frame == kept[0]
            person = track.person.id if track.person and is_first else self._people.insert_person()
            if track.person and frame in labelled and not is_first:
                self._people.put_anatomy(writer, person, track.person.anatomy, [])
            loose = self._people.insert_track(track.video, person, frame)
            self._move_pose(writer, track.id, loose, frame)
            if is_first or frame in labelled:
                sql = "SELECT limb, worn, kind FROM prosthesis WHERE track = ? AND ? BETWEEN start AND stop - 1"
                for limb, worn, kind in self._database.rows(sql, [track.id, frame]):
                    writer.put("prosthesis", loose, limb, frame, frame + 1, worn, kind)
                put_suggestions(self._database, writer, loose, read_suggestions(self._database, track.id))
            update_suggestions(self._database, writer, loose)
        self._people.put_track(writer, track.id, removed=True)

    def _move_pose(self, writer: StepWriter, old_track: int, new_track: int, frame: int) -> None:
        for table in _MOVED_TABLES:
            rows = self._database.rows(f"SELECT * FROM {table} WHERE track = ? AND frame = ?", [old_track, frame])
            writer.replace(table, rows, [(new_track, *columns) for _track, *columns in rows])

    def _drop_found_people(self, writer: StepWriter, video: int) -> None:
        """Drop those who were found picture by picture and never edited. They would stand in tracking's way."""
        sql = "SELECT id, only_frame FROM track WHERE video = ? AND only_frame NOT NULL AND NOT removed"
        for track, frame in self._database.rows(sql, [video]):
            if self._list_frames(track, ("prompt",)) and self._people.is_untouched(track):
                drop_proposals(self._database, writer, PROPOSAL_TABLES, track, range(frame, frame + 1))
                update_suggestions(self._database, writer, track)

    def _list_frames(self, track: int, tables: tuple[str, ...]) -> set[int]:
        sql = " UNION ".join(f"SELECT frame FROM {table} WHERE track = ?1" for table in tables)
        return set(self._database.column(sql, [track]))


def parse_answer(text: str | None) -> bool | None:
    """Read the value of `PHOTOGRAPHS_FIELD`."""
    return {"yes": True, "no": False}.get((text or "").casefold())


def format_answer(*, is_photographs: bool) -> str:
    return "yes" if is_photographs else "no"


def _setting_name(video: int) -> str:
    return f"photographs in {video}"
