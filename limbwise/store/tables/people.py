"""People, with their names, anatomies and fields, and the tracks that follow them through videos."""

import time
import uuid
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence

from limbwise.core.anatomy import Anatomy
from limbwise.core.pose import Person, Track
from limbwise.core.roster import NAME_FIELD, RosterEntry, roster_key
from limbwise.errors import LimbwiseError
from limbwise.store.db.database import Database
from limbwise.store.db.history import History, Step, StepWriter
from limbwise.store.tables.suggestions import read_fitted_suggestions

CONTENT_TABLES = ("mask_proposal", "mask_label", "point_label", "point_proposal", "box_label")
IN_USE = "NOT removed AND ({})".format(
    " OR ".join(f"EXISTS (SELECT 1 FROM {table} WHERE track = track.id)" for table in CONTENT_TABLES)
)
"""An SQL condition on the table `track`: it is not removed, and it holds a pose."""
_EDITED_TABLES = ("point_label", "mask_label", "box_label", "prosthesis", "point_spread", "gait_event")
"""A track has rows in these only after someone has edited it."""


def default_name(person: int) -> str:
    return f"Person {person}"


class People:
    """Reads and edits people and tracks. A method that takes a `writer` is part of that writer's step.

    A track is listed only while it holds a pose. So undoing the job that found it hides it, unless it was labelled.
    """

    def __init__(self, database: Database, history: History) -> None:
        self._database = database
        self._history = history

    def track(self, track: int) -> Track:
        return self._select_tracks("track.id = ?", [track])[0]

    def tracks(self, video: int) -> list[Track]:
        """Return the people followed in a video, without the loose poses."""
        return self._select_tracks(f"video = ? AND only_frame IS NULL AND {IN_USE}", [video])

    def loose_tracks(self, video: int, frame: int) -> list[Track]:
        """Return the one-frame tracks of the poses that came into this frame without a track."""
        return self._select_tracks(f"video = ? AND only_frame = ? AND {IN_USE}", [video, frame])

    def is_untouched(self, track: int) -> bool:
        """Say whether all that is known of a track and its person comes from models."""
        is_unedited = " AND ".join(f"NOT EXISTS (SELECT 1 FROM {table} WHERE track = ?1)" for table in _EDITED_TABLES)
        person = self.track(track).person
        has_defaults = person is not None and person.anatomy == Anatomy() and person.name == default_name(person.id)
        return has_defaults and bool(self._database.value(f"SELECT {is_unedited}", [track]))

    def new_track(self, video: int, person: int | None = None, key: str | None = None) -> int:
        """Make an empty track, for a new person unless one is given. `key` is its UUID, if already chosen."""
        with self._database.transaction():
            return self.insert_track(video, person or self.insert_person(), None, key)

    def remove_track(self, track: Track) -> None:
        with self._history.edit(Step(f"Remove {track.name}", track.video, track=track.id)) as writer:
            self.put_track(writer, track.id, removed=True)

    def identify(self, track: Track, person: Person) -> None:
        """Say that a track is of someone whom the project already knows."""
        with self._history.edit(Step(f"Identify as {person.name}", track.video, track=track.id)) as writer:
            self.put_track(writer, track.id, person=person.id)

    def put_track(self, writer: StepWriter, track: int, person: int | None = None, *, removed: bool = False) -> None:
        """Set whether a track is removed and, if `person` is given, whose it is."""
        sql = "SELECT uuid, video, person, only_frame FROM track WHERE id = ?"
        key, video, old_person, only_frame = self._database.rows(sql, [track])[0]
        writer.put("track", track, key, video, person or old_person, only_frame, removed)

    def everyone(self) -> list[Person]:
        """Return those who are in a video, or of whom something was declared, such as in a roster."""
        followed = f"EXISTS (SELECT 1 FROM track WHERE track.person = person.id AND {IN_USE})"
        return self._select_people(f"anatomy NOT NULL OR {followed}")

    def ever_known(self) -> list[Person]:
        """Return everyone whom the project holds, including those whose tracks were removed."""
        return self._select_people("TRUE")

    def videos_by_person(self) -> list[set[int]]:
        """Return, for each person, the videos that they are in."""
        videos = defaultdict(set)
        for person, video in self._database.rows(f"SELECT person, video FROM track WHERE person NOT NULL AND {IN_USE}"):
            videos[person].add(video)
        return list(videos.values())

    def fields(self, person: int) -> dict[str, str]:
        return dict(self._database.rows("SELECT name, value FROM person_field WHERE person = ?", [person]))

    def set_fields(self, track: Track, fields: Mapping[str, str]) -> None:
        """Set these fields of the track's person, and leave the others. An empty value deletes its field."""
        with self._history.edit(Step(f"Set {track.name}'s details", track.video, track=track.id)) as writer:
            writer.put_fields("person_field", self.ensure_person(writer, track.id), fields)

    def apply_roster(self, roster: Sequence[RosterEntry], annotator: str) -> int:
        """Set the limbs and fields that a roster gives, in one step. Return how many people were new to the project."""
        matches = self._match_roster(roster)
        with self._history.edit(Step("Read a roster")) as writer:
            for entry, person in zip(roster, matches, strict=True):
                number = person.id if person else self.insert_person(entry.name)
                if person and roster_key(person.name) != roster_key(entry.name):
                    writer.put("person", number, person.uuid, entry.name, person.anatomy.stored)
                anatomy = entry.apply_to(person.anatomy if person else Anatomy())
                self.put_anatomy(writer, number, anatomy, [annotator])
                writer.put_fields("person_field", number, entry.fields)
        return matches.count(None)

    def _match_roster(self, roster: Sequence[RosterEntry]) -> list[Person | None]:
        """Find each entry's person by pseudonym, or else by the real name that they have gone under so far."""
        known: dict[str, list[Person]] = defaultdict(list)
        for person in self.everyone():
            known[roster_key(person.name)].append(person)
        pseudonyms = {roster_key(entry.name) for entry in roster}
        real_names = Counter(roster_key(entry.fields.get(NAME_FIELD, "")) for entry in roster)
        matches = []
        for entry in roster:
            found = known[roster_key(entry.name)]
            real_name = roster_key(entry.fields.get(NAME_FIELD, ""))
            if not found and real_name not in pseudonyms:
                found = known[real_name]
                if found and real_names[real_name] > 1:
                    raise LimbwiseError(
                        f"The roster has several people called {found[0].name}. Rename the project's to their id."
                    )
            if len(found) > 1:
                raise LimbwiseError(f"{len(found)} people in the project are called {found[0].name}. Rename them.")
            matches.append(found[0] if found else None)
        return matches

    def rename(self, track: Track, name: str) -> None:
        if not name.strip():
            raise LimbwiseError("A person needs a name. Use a pseudonym.")
        with self._history.edit(Step("Rename person", track.video, track=track.id)) as writer:
            person = self.ensure_person(writer, track.id)
            key, anatomy = self._database.rows("SELECT uuid, anatomy FROM person WHERE id = ?", [person])[0]
            writer.put("person", person, key, name.strip(), anatomy)

    def set_anatomy(self, track: Track, anatomy: Anatomy, annotator: str) -> None:
        """Set the anatomy of the track's person, in every video. Those who confirmed another no longer count."""
        title = "Sign off anatomy" if anatomy == track.stated_anatomy else "Set anatomy"
        with self._history.edit(Step(title, track.video, track=track.id)) as writer:
            self.put_anatomy(writer, self.ensure_person(writer, track.id), anatomy, [annotator])

    def put_anatomy(self, writer: StepWriter, person: int, anatomy: Anatomy, annotators: Sequence[str]) -> None:
        """Set a person's anatomy and, if it is declared, sign it off in these names."""
        key, name, old = self._database.rows("SELECT uuid, name, anatomy FROM person WHERE id = ?", [person])[0]
        has_changed = anatomy.stored != old
        signed = self.confirmed_by(person)
        writer.put("person", person, key, name, anatomy.stored)
        if has_changed:
            for annotator in signed:
                writer.delete("confirmation", person, annotator)
        for annotator in annotators:
            if anatomy.declared and (has_changed or annotator not in signed):
                writer.put("confirmation", person, annotator, time.time())

    def confirmed_by(self, person: int) -> list[str]:
        """Return who has signed off the person's present anatomy, the earliest first."""
        return self._database.column("SELECT annotator FROM confirmation WHERE person = ? ORDER BY time", [person])

    def insert_person(self, name: str = "", key: str | None = None, wanted_id: int | None = None) -> int:
        """Add a person outside the history, and return their id. `key` is their UUID, if already chosen."""
        person = self._database.free_id("person", wanted_id)
        row = [person, key or str(uuid.uuid4()), name or default_name(person)]
        self._database.execute("INSERT INTO person (id, uuid, name) VALUES (?, ?, ?)", row)
        return person

    def insert_track(
        self,
        video: int,
        person: int | None,
        only_frame: int | None,
        key: str | None = None,
        wanted_id: int | None = None,
    ) -> int:
        """Add a track outside the history, and return its id. With `only_frame`, it is the track of a loose pose."""
        track = self._database.free_id("track", wanted_id)
        sql = "INSERT INTO track (id, uuid, video, person, only_frame) VALUES (?, ?, ?, ?, ?)"
        self._database.execute(sql, [track, key or str(uuid.uuid4()), video, person, only_frame])
        return track

    def ensure_person(self, writer: StepWriter, track: int) -> int:
        """Return the track's person. A loose pose that has none gets one."""
        person = self._database.value("SELECT person FROM track WHERE id = ?", [track])
        if not person:
            person = self.insert_person()
            self.put_track(writer, track, person)
        return int(person)

    def _select_people(self, condition: str) -> list[Person]:
        rows = self._database.rows(f"SELECT id, uuid, name, anatomy FROM person WHERE {condition}")
        return [Person(person, key, name, Anatomy.from_stored(anatomy)) for person, key, name, anatomy in rows]

    def _select_tracks(self, condition: str, values: list[int]) -> list[Track]:
        rows = self._database.rows(
            "SELECT track.id, track.uuid, video, only_frame, person.id, person.uuid, name, anatomy, "
            "EXISTS (SELECT 1 FROM suggestion WHERE suggestion.track = track.id) "
            f"FROM track LEFT JOIN person ON person.id = track.person WHERE {condition} ORDER BY track.id",
            values,
        )
        tracks = []
        for track, track_uuid, video, only_frame, person_id, person_uuid, name, stored, has_suggestions in rows:
            anatomy = Anatomy.from_stored(stored)
            person = Person(person_id, person_uuid, name, anatomy) if person_id else None
            suggestions = read_fitted_suggestions(self._database, track, anatomy) if has_suggestions else {}
            tracks.append(
                Track(track, track_uuid, video, person, loose=only_frame is not None, suggestions=suggestions)
            )
        return tracks
