"""Take located figures into a project, as one step of its history."""

import itertools
from collections import Counter, defaultdict
from collections.abc import Generator, Iterable, Mapping
from contextlib import closing
from dataclasses import dataclass, field
from functools import partial

from limbwise.annotation.anatomy import Anatomy
from limbwise.annotation.formats.documents import text
from limbwise.annotation.formats.incoming import Clip, Figure, Incoming, Someone, Thread
from limbwise.annotation.formats.names import known_name
from limbwise.annotation.importing import image_ids, inference
from limbwise.annotation.importing.fitting import fitted
from limbwise.annotation.importing.matching import matched
from limbwise.annotation.skeleton import Limb, spoken
from limbwise.annotation.store.erasure import mark
from limbwise.annotation.store.history import Step
from limbwise.annotation.store.intake import Intake
from limbwise.annotation.store.project import Project
from limbwise.annotation.store.prostheses import Span
from limbwise.annotation.video.index import FileIndex
from limbwise.errors import LimbwiseError
from limbwise.progress import Progress, counted

_NAMES = "imported names"
_AT_ONCE = 100


@dataclass(frozen=True)
class Terms:
    annotator: str
    names: Mapping[str, str | None] = field(default_factory=dict)
    """Our name for each of the file's that is unknown or meant otherwise. None leaves it out."""
    overwrite: bool = False
    as_proposals: bool = False


@dataclass
class Taken:
    incoming: Incoming
    tally: Counter[str] = field(default_factory=Counter)
    videos: list[int] = field(default_factory=list)
    left_out: list[str] = field(default_factory=list)
    to_confirm: list[str] = field(default_factory=list)
    contradictions: list[str] = field(default_factory=list)

    def summary(self) -> str:
        tally, source = self.tally, f"{self.incoming.path.name} ({self.incoming.kind})"
        new = [counted(tally[f"{kind}s"], kind) for kind in ("label", "proposal") if tally[f"{kind}s"]]
        new += [counted(tally["replaced"], "replacement")] * bool(tally["replaced"])
        what = " and ".join(new) or "nothing new"
        return f"Took {what} from {source}, which has {counted(tally['poses'], 'pose')}."

    def details(self) -> list[str]:
        lines = [f"Skipped {what}: {count:,}." for what, count in self.incoming.skipped.items() if count]
        if self.left_out:
            lines.append(f"Skipped the points with these names: {', '.join(self.left_out)}.")
        if kept := self.tally["kept"]:
            lines.append(f"Kept {counted(kept, 'label')} of the project's, where the file differs.")
        lines += self.incoming.notes + [f"Anatomy inferred: {one}." for one in self.to_confirm]
        return lines + [f"Contradiction: {one}" for one in self.incoming.contradictions + self.contradictions]


def remembered_names(project: Project) -> dict[str, str | None]:
    """Return what unknown names were mapped to before. Mere numbers may mean other points in the next file."""
    return dict(project.setting(_NAMES) or {})


def our_names(incoming: Incoming, chosen: Mapping[str, str | None]) -> dict[str, str | None]:
    """Return our name for each of the file's. Raise if nothing would be taken, or two points would become one."""
    skeletons = dict.fromkeys(tuple(figure.points) for figure in incoming.figures)
    names = {name: chosen.get(name, known_name(name)) for skeleton in skeletons for name in skeleton}
    if names and not any(names.values()):
        raise LimbwiseError(
            f"{incoming.path}: none of its keypoints is one that Limbwise knows: {', '.join(list(names)[:30])}. "
            "If it is of people, map them to ours, such as with --map NAME=left_knee."
        )
    for skeleton in skeletons:
        for ours, count in Counter(filter(None, map(names.get, skeleton))).most_common(1):
            if count > 1:
                both = " and ".join(repr(name) for name in skeleton if names[name] == ours)
                raise LimbwiseError(f"{incoming.path}: {both} would both be the {spoken(ours).lower()}.")
    return names


def take(project: Project, incoming: Incoming, terms: Terms) -> Generator[Progress, None, Taken]:
    """If it is cut short, what it wrote is still one step, and importing again adds the rest."""
    names, taken = our_names(incoming, terms.names), Taken(incoming)
    taken.left_out = [name for name, ours in names.items() if not ours]
    total, model = sum(map(len, incoming.parts)), text(incoming.path.stem) if terms.as_proposals else None
    with closing(project.intake(Step(f"Import {text(incoming.path.name)}"))) as intake:
        intake.annotator, intake.overwrite, taken.tally = terms.annotator, terms.overwrite, intake.tally
        cast = _Cast(project, intake)
        _drop_erased(incoming, project, names)
        with intake.writing():
            wanted = (one for one in incoming.figures if not one.points or any(map(names.get, one.points)))
            clips = [*incoming.clips, *(figure.picture.clip for figure in wanted)]
            videos = {clip: intake.video(clip) for clip in dict.fromkeys(clips) if clip}
            cast.reserve(incoming.figures)
        for part in incoming.parts:
            by_clip: dict[Clip | None, list[Figure]] = defaultdict(list)
            for given in part:
                if not (figure := fitted(given, names, model)).points and given.points:
                    incoming.skipped["poses with none of our keypoints"] += 1
                elif figure.box or figure.masks or any(point.place for point in figure.points.values()):
                    by_clip[figure.picture.clip].append(figure)
                else:
                    incoming.skipped["poses with no points and no box"] += 1
            for clip, video in videos.items():
                for _ in cast.place(video, by_clip.get(clip, [])):
                    yield Progress("Importing", taken.tally["poses"], total)
        for _ in cast.describe(taken, terms.overwrite):
            yield Progress("Working out the anatomies")
        with intake.writing():
            lasting = {name: ours for name, ours in terms.names.items() if not (name.isdigit() or known_name(name))}
            project.set_setting(_NAMES, remembered_names(project) | lasting)
            image_ids.remember(project, incoming)
    taken.videos = list(dict.fromkeys(videos.values()))
    return taken


def _drop_erased(incoming: Incoming, project: Project, names: Mapping[str, str | None]) -> None:
    """Leave out what was erased. It is known by a UUID if the file has one, and otherwise by its points."""
    marks, poses = project.erasure.marks(), project.erasure.read_poses()

    def was_erased(given: Figure) -> bool:
        if not poses:
            return False
        figure, picture = fitted(given, names, None), given.picture
        places = {name: point.place for name, point in figure.points.items() if point.place}
        # Exported pictures that stand in for a video are a folder of their own, and could be of any video.
        is_film = picture.clip and isinstance(picture.clip.source.index, FileIndex)
        video = picture.clip.video if picture.clip and is_film else None
        return poses.has_pose(video, picture.frame, picture.name, places, figure.box)

    def is_kept(*things: Clip | Figure | Someone | Thread | None) -> bool:
        return not any(thing and thing.uuid and mark(thing.uuid) in marks for thing in things)

    for part in incoming.parts if marks else ():
        kept = [one for one in part if is_kept(one, one.someone, one.thread, one.picture.clip)]
        kept = [one for one in kept if not was_erased(one)]
        incoming.skipped["poses of people who were erased"] += len(part) - len(kept)
        part[:] = kept
    incoming.clips = list(filter(is_kept, incoming.clips))


class _Cast:
    """Which of the project's tracks and people the file's are."""

    def __init__(self, project: Project, intake: Intake) -> None:
        self._project, self._intake = project, intake
        self._tracks: dict[tuple[Thread, int], int] = {}
        self._people: dict[Someone, int] = {}
        self._figures: dict[int, list[Figure]] = defaultdict(list)

    def reserve(self, figures: Iterable[Figure]) -> None:
        """Our own file's people and tracks come first, so that they keep their numbers in a new project."""
        for figure in figures:
            thread, clip = figure.thread, figure.picture.clip
            if figure.someone and figure.someone.uuid:
                self._person(figure.someone)
            if thread and thread.uuid and clip and clip.video and (thread, clip.video) not in self._tracks:
                known = self._intake.known_track(thread.uuid, clip.video)
                if known or not self._project.people.tracks(clip.video):
                    self._tracks[thread, clip.video] = known or self._new_track(clip.video, thread, figure)

    def place(self, video: int, figures: list[Figure]) -> Generator[None, None, None]:
        frames = [list(group) for _, group in itertools.groupby(sorted(figures, key=_frame), _frame)]
        in_use = set(self._project.poses.frames_in_use(video, proposals=True)) if figures else set()
        matches: dict[Figure, int] = {}
        for count, group in enumerate(group for group in frames if _frame(group[0]) in in_use):
            own = {f: track for f in group if f.thread and (track := self._tracks.get((f.thread, video)))}
            loose = {f: t for f in group if f.uuid and (t := self._intake.known_track(f.uuid, video, _frame(f)))}
            own |= loose
            matches |= loose
            stored = self._project.poses.stored_at(video, _frame(group[0]))
            poses = {track: pose for track, pose in stored.items() if track not in own.values()}
            matches |= matched([figure for figure in group if figure not in own], poses)
            if count % _AT_ONCE == 0:
                yield
        followed = {track.id for track in self._project.people.tracks(video)}
        votes = Counter((f.thread, track) for f, track in matches.items() if f.thread and track in followed)
        for (thread, track), _ in votes.most_common():
            if track in followed and self._tracks.setdefault((thread, video), track) == track:
                followed.remove(track)
        for first in range(0, len(frames), _AT_ONCE):
            with self._intake.writing():
                for group in frames[first : first + _AT_ONCE]:
                    self._write(video, group, matches, _frame(group[0]) in in_use)
            yield

    def describe(self, taken: Taken, overwrite: bool) -> Generator[None, None, None]:
        """Give the people their anatomies, and then their prostheses."""
        by_person = defaultdict(list)
        for number in self._figures:
            person = self._project.people.track(number).person
            by_person[person.id if person else -number].append(number)
        groups = list(by_person.values())
        for first in range(0, len(groups), _AT_ONCE):
            with self._intake.writing():
                for tracks in groups[first : first + _AT_ONCE]:
                    anatomy = self._anatomy(tracks, taken, overwrite)
                    for track in tracks:
                        self._equip(track, anatomy)
            yield

    def _write(self, video: int, figures: list[Figure], matches: Mapping[Figure, int], in_use: bool) -> None:
        frame, used = _frame(figures[0]), {matches[figure] for figure in figures if figure in matches}
        for figure in figures:
            track = matches.get(figure)
            if track is None and (thread := figure.thread):
                if (thread, video) not in self._tracks:
                    self._tracks[thread, video] = self._new_track(video, thread, figure)
                track = None if self._tracks[thread, video] in used else self._tracks[thread, video]
            if track is None:
                person = self._person(figure.someone) if figure.someone and not figure.thread else None
                track = self._intake.track(video, person, frame, figure.uuid)
            used.add(track)
            self._intake.pose(track, frame, figure, self._project.poses.stored(track, frame) if in_use else None)
            self._intake.tally["poses"] += 1
            self._figures[track].append(figure)

    def _anatomy(self, tracks: list[int], taken: Taken, overwrite: bool) -> Anatomy:
        track, figure = self._project.people.track(tracks[0]), self._figures[tracks[0]][0]
        someones = (figure.someone for number in tracks for figure in self._figures[number])
        someone = max(filter(None, someones), key=lambda one: one.anatomy is not None, default=Someone())
        counts, given, anatomy = self._intake.placed_counts(tracks), someone.anatomy, track.anatomy
        if given and (not anatomy.declared or (overwrite and given.declared)):
            anatomy = given
        elif not anatomy.declared:
            anatomy = inference.inferred(counts, anatomy)
        if anatomy != track.anatomy or (track.person and someone.uuid == track.person.uuid):
            self._intake.describe(track.id, anatomy, someone)
        where = figure.thread.title if figure.thread else figure.picture.name
        who = f"{self._project.people.track(track.id).name} ({where})"
        if anatomy.is_inferred and anatomy != track.anatomy:
            taken.to_confirm.append(f"{who}, {anatomy.summary().lower()}")
        if given and given.declared and given != anatomy:
            taken.contradictions.append(f"{who}: the file says {given.summary().lower()}. The project's anatomy stays.")
        taken.contradictions += inference.contradictions(who, counts, anatomy)
        return anatomy

    def _equip(self, track: int, anatomy: Anatomy) -> None:
        figures = sorted(self._figures[track], key=_frame)
        thread = figures[0].thread
        if thread and thread.clip is figures[0].picture.clip:
            for limb, spans in thread.spans.items():
                self._intake.prostheses(track, limb, spans)
            self._intake.absence(track, thread.gone)
            return
        for limb in filter(anatomy.can_wear, Limb):
            runs = [(status, list(run)) for status, run in itertools.groupby(figures, partial(_worn, limb))]
            if spans := [Span(range(_frame(run[0]), _frame(run[-1]) + 1), *status) for status, run in runs if status]:
                self._intake.prostheses(track, limb, spans)

    def _person(self, someone: Someone) -> int:
        if someone not in self._people:
            self._people[someone] = self._intake.person(someone)
        return self._people[someone]

    def _new_track(self, video: int, thread: Thread, figure: Figure) -> int:
        return self._intake.track(video, self._person(figure.someone or Someone()), None, thread.uuid, thread.wanted_id)


def _worn(limb: Limb, figure: Figure) -> tuple[bool, str | None] | None:
    return figure.worn.get(limb)


def _frame(figure: Figure) -> int:
    return figure.picture.frame or 0
