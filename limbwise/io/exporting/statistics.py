"""Count what a data set holds, for its figures and its datasheet."""

from collections import Counter, defaultdict
from dataclasses import dataclass, field

from limbwise.core.labels import PointLabel
from limbwise.core.pose import Person, Pose
from limbwise.io.writer import ExportFrame
from limbwise.store.project import Project
from limbwise.store.tables.videos import Video


@dataclass
class SplitCounts:
    """What one of train, val and test holds."""

    videos: set[Video] = field(default_factory=set)
    frames: int = 0
    poses: int = 0
    people: set[Person] = field(default_factory=set)


@dataclass
class DatasetStatistics:
    """Counts that grow as a data set's frames are added."""

    splits: dict[str, SplitCounts] = field(default_factory=lambda: defaultdict(SplitCounts))
    genders: dict[Person, str] = field(default_factory=dict)
    wearing: dict[Person, set[bool]] = field(default_factory=lambda: defaultdict(set))
    """Whether each person wears any prosthesis, in the frames where that is known."""
    nameless: int = 0
    """The poses of no known person."""
    origins: Counter[str] = field(default_factory=Counter)
    """How many labelled points were made in each way."""
    annotators: set[str] = field(default_factory=set)

    def add(self, project: Project, frame: ExportFrame) -> None:
        """Count a frame and its poses."""
        counts = self.splits[frame.split]
        counts.videos.add(frame.video)
        counts.frames += 1
        counts.poses += len(frame.poses)
        for pose in frame.poses:
            self._add_labels(pose)
            if person := pose.track.person:
                counts.people.add(person)
                self._add_person(project, person, pose)
            else:
                self.nameless += 1

    def _add_labels(self, pose: Pose) -> None:
        for point in pose.points.values():
            if isinstance(point.source, PointLabel):
                self.origins[point.source.provenance.origin] += 1
                self.annotators.add(point.source.provenance.annotator)

    def _add_person(self, project: Project, person: Person, pose: Pose) -> None:
        if person not in self.genders:
            self.genders[person] = project.people.fields(person.id).get("gender", "").strip().casefold()
        wears_any = any(pose.stated_worn.values())
        if wears_any or None not in pose.stated_worn.values():
            self.wearing[person].add(wears_any)
