"""A project: a folder with one SQLite file. This joins the parts of the store."""

import json
from contextlib import AbstractContextManager, ExitStack
from pathlib import Path
from typing import Any, Self

from limbwise.annotation import partials
from limbwise.annotation.store import ownership
from limbwise.annotation.store.curation import Curation
from limbwise.annotation.store.database import Database
from limbwise.annotation.store.erasure import Erasure
from limbwise.annotation.store.folder import is_project
from limbwise.annotation.store.gait_events import GaitEvents
from limbwise.annotation.store.history import History, Step
from limbwise.annotation.store.intake import Intake
from limbwise.annotation.store.labelling import Labelling
from limbwise.annotation.store.people import People
from limbwise.annotation.store.pose_edits import PoseEdits
from limbwise.annotation.store.poses import Poses
from limbwise.annotation.store.proposals import Run
from limbwise.annotation.store.prostheses import Prostheses
from limbwise.annotation.store.review import Review
from limbwise.annotation.store.sharing import Sharing
from limbwise.annotation.store.team import Team
from limbwise.annotation.store.track_edits import TrackEdits
from limbwise.annotation.store.videos import Video, Videos
from limbwise.errors import DamagedProject


class Project:
    """Opened `writable`, it is made if it is new, and no other program can write to it. For `staged`, see Database."""

    def __init__(self, folder: Path, writable: bool = False, staged: bool = False) -> None:
        self.folder = folder
        if writable and not is_project(folder):
            ownership.check_unowned(folder)
        self._database = Database(folder, writable, staged)
        self.history = History(self._database)
        self.videos = Videos(self._database, self.history)
        self.people = People(self._database, self.history)
        self.sharing = Sharing(self._database)
        self.prostheses = Prostheses(self._database, self.history)
        self.poses = Poses(self._database, self.videos, self.people)
        self.track_edits = TrackEdits(self._database, self.history, self.people, self.prostheses)
        self.curation = Curation(self._database, self.history)
        self.gait_events = GaitEvents(self._database, self.history, self.videos)
        self.review = Review(self._database, self.history, self.people)
        self.erasure = Erasure(self._database, self.videos)
        self.team = Team(self._database, self.history, self.erasure)
        if writable:
            with ExitStack() as unless_opened:
                unless_opened.callback(self.close)
                if not staged:
                    ownership.remember_project(folder)
                partials.remove_abandoned(ownership.list_own_folders(folder))
                self.history.close_abandoned()
                self.erasure.finish()
                unless_opened.pop_all()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._database.close()

    @property
    def is_usable(self) -> bool:
        """Say whether it still takes edits: it is not known to be damaged, and its file is where it was."""
        return not (self._database.damage or self._database.is_astray)

    def note_damage(self, damage: DamagedProject) -> None:
        self._database.damage = damage

    def labelling(self, annotator: str) -> Labelling:
        return Labelling(self._database, self.history, self.videos, self.poses, annotator)

    def pose_edits(self, annotator: str) -> PoseEdits:
        return PoseEdits(self._database, self.history, self.videos, self.poses, annotator)

    def kept_frames(self, video: Video, proposals: bool) -> list[int]:
        """Return the frames that hold anything, and that curation has not left out."""
        kept = self.curation.kept(video)
        return [frame for frame in self.poses.frames_in_use(video.id, proposals) if any(frame in one for one in kept)]

    def start_run(self, step: Step) -> Run:
        return Run(self._database, self.history, step)

    def intake(self, step: Step) -> Intake:
        return Intake(self._database, self.history, self.people, self.poses, step)

    def transaction(self) -> AbstractContextManager[None]:
        """Reads inside it see one state of the project, and writes are saved all together or not at all."""
        return self._database.transaction()

    def setting(self, name: str) -> Any:
        """Return a value that is kept with the project but not in its history, such as the frame last shown."""
        return json.loads(self._database.value("SELECT value FROM setting WHERE name = ?", [name]) or "null")

    def set_setting(self, name: str, value: Any) -> None:
        with self.transaction():
            self._database.execute("REPLACE INTO setting VALUES (?, ?)", [name, json.dumps(value)])
