"""Count what a data set holds."""

from collections import Counter, defaultdict
from dataclasses import dataclass, field

from limbwise.core.labels import PointLabel
from limbwise.core.pose import Person
from limbwise.io.writer import ExportFrame
from limbwise.store.project import Project
from limbwise.store.tables.videos import Video


@dataclass
class SplitCounts:
    videos: set[Video] = field(default_factory=set)
    frames: int = 0
    poses: int = 0
    people: set[Person] = field(default_factory=set)


@dataclass
class DatasetStatistics:
    splits: dict[str, SplitCounts] = field(default_factory=lambda: defaultdict(SplitCounts))
    genders: dict[Person, str] = field(default_factory=dict)
    wearing: dict[Person, set[bool]] = field(default_factory=lambda: defaultdict(set))
    """Whether they wear any prosthesis, in the frames where that is known."""
    nameless: int = 0
    """Poses of no known person."""
    origins: Counter[str] = field(default_factory=Counter)
    annotators: set[str] = field(default_factory=set)

    def add(self, project: Project, shot: ExportFrame) -> None:
        part = self.splits[shot.split]
        part.videos.add(shot.video)
        part.frames += 1
        part.poses += len(shot.poses)
        for pose in shot.poses:
            stamps = [point.source.stamp for point in pose.points.values() if isinstance(point.source, PointLabel)]
            self.origins.update(stamp.origin for stamp in stamps)
            self.annotators.update(stamp.annotator for stamp in stamps)
            if not (person := pose.track.person):
                self.nameless += 1
                continue
            part.people.add(person)
            if person not in self.genders:
                self.genders[person] = project.people.fields(person.id).get("gender", "").strip().casefold()
            if any(pose.worn.values()) or None not in pose.worn.values():
                self.wearing[person].add(any(pose.worn.values()))
