"""A project: a folder with one SQLite file. All reading and editing starts from `Project`."""

from contextlib import AbstractContextManager, ExitStack
from pathlib import Path
from typing import Any, Self

from limbwise.errors import DamagedProject
from limbwise.filesystem import partials
from limbwise.store.db import ownership
from limbwise.store.db.database import Database
from limbwise.store.db.folder import is_project
from limbwise.store.db.history import History, Step
from limbwise.store.db.settings import read_setting, write_setting
from limbwise.store.edits.confirmation import Suggestions
from limbwise.store.edits.erasure import Erasure
from limbwise.store.edits.import_writer import ImportWriter
from limbwise.store.edits.labelling import Labelling
from limbwise.store.edits.photographs import Photographs
from limbwise.store.edits.pose_edits import PoseEdits
from limbwise.store.edits.track_edits import TrackEdits
from limbwise.store.merge.team import Team
from limbwise.store.tables.curation import Curation
from limbwise.store.tables.gait_events import GaitEvents
from limbwise.store.tables.people import People
from limbwise.store.tables.poses import Poses
from limbwise.store.tables.proposals import ProposalRun
from limbwise.store.tables.prostheses import Prostheses
from limbwise.store.tables.review import Review
from limbwise.store.tables.shared_fields import SharedFields
from limbwise.store.tables.videos import Video, Videos


class Project:
    """An open project. Its attributes read and edit one kind of thing each.

    Opened `writable`, it is created if it is new, and no other program can write to it. For `staged`, see `Database`.
    """

    def __init__(self, folder: Path, *, writable: bool = False, staged: bool = False) -> None:
        self.folder = folder
        if writable and not is_project(folder):
            ownership.check_unowned(folder)
        self._database = Database(folder, writable=writable, staged=staged)
        self.history = History(self._database)
        self.videos = Videos(self._database, self.history)
        self.people = People(self._database, self.history)
        self.sharing = SharedFields(self._database)
        self.prostheses = Prostheses(self._database, self.history)
        self.poses = Poses(self._database, self.videos, self.people)
        self.track_edits = TrackEdits(self._database, self.history, self.people, self.prostheses)
        self.suggestions = Suggestions(self._database, self.history, self.people, self.prostheses)
        self.photographs = Photographs(self._database, self.history, self.videos, self.people)
        self.curation = Curation(self._database, self.history)
        self.gait_events = GaitEvents(self._database, self.history, self.videos)
        self.review = Review(self._database, self.history, self.people)
        self.erasure = Erasure(self._database, self.videos)
        self.team = Team(self._database, self.history, self.erasure)
        if writable:
            with ExitStack() as on_failure:
                on_failure.callback(self.close)
                if not staged:
                    ownership.remember_project(folder)
                partials.remove_abandoned(ownership.list_own_folders(folder))
                self.history.close_abandoned()
                self.erasure.finish()
                on_failure.pop_all()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._database.close()

    @property
    def is_usable(self) -> bool:
        """Say whether it still takes edits: it is not known to be damaged, and its file is where it was."""
        return not (self._database.damage or self._database.is_file_replaced)

    def note_damage(self, damage: DamagedProject) -> None:
        """Refuse all further edits, because a worker has found the store damaged."""
        self._database.damage = damage

    def labelling(self, annotator: str) -> Labelling:
        """Return the edits of single points and masks, made in this annotator's name."""
        return Labelling(self._database, self.history, self.videos, self.poses, annotator)

    def pose_edits(self, annotator: str) -> PoseEdits:
        """Return the edits of whole poses and ranges of frames, made in this annotator's name."""
        return PoseEdits(self._database, self.history, self.videos, self.poses, annotator)

    def kept_frames(self, video: Video, proposals: bool) -> list[int]:
        """Return the frames that hold anything, and that curation has not left out."""
        segments = self.curation.kept_segments(video)
        frames = self.poses.frames_in_use(video.id, proposals)
        return [frame for frame in frames if any(frame in segment for segment in segments)]

    def start_run(self, step: Step) -> ProposalRun:
        """Begin the step that will hold a job's proposals."""
        return ProposalRun(self._database, self.history, step)

    def start_import(self, step: Step) -> ImportWriter:
        """Begin the step that will hold an import."""
        return ImportWriter(self._database, self.history, self.people, self.poses, step)

    def transaction(self) -> AbstractContextManager[None]:
        """Reads inside it see one state of the project, and writes are saved all together or not at all."""
        return self._database.transaction()

    def setting(self, name: str) -> Any:
        """Return a value that is kept with the project but not in its history, such as the frame last shown."""
        return read_setting(self._database, name)

    def set_setting(self, name: str, value: Any) -> None:
        write_setting(self._database, name, value)
