"""Take located figures into a project, as one step of its history."""

import itertools
from collections import Counter, defaultdict
from collections.abc import Generator, Iterable, Mapping
from contextlib import closing
from dataclasses import dataclass, field
from functools import partial

from limbwise.core.anatomy import Anatomy
from limbwise.core.skeleton import Limb, display_name
from limbwise.errors import LimbwiseError
from limbwise.io.bundle import ImportBundle, ImportedPerson, ImportedPose, ImportedTrack, ImportedVideo
from limbwise.io.importing import image_ids, infer_anatomy
from limbwise.io.importing.matching import match_poses
from limbwise.io.importing.normalise import normalise_pose
from limbwise.io.keypoint_names import match_keypoint_name
from limbwise.io.safe_read import parse_text
from limbwise.progress import Progress, format_count
from limbwise.store.db.history import Step
from limbwise.store.edits.erasure import make_tombstone
from limbwise.store.edits.import_writer import ImportWriter
from limbwise.store.project import Project
from limbwise.store.tables.prostheses import ProsthesisSpan
from limbwise.video.index import FileIndex

_NAMES = "imported names"
_AT_ONCE = 100


@dataclass(frozen=True)
class ImportOptions:
    annotator: str
    names: Mapping[str, str | None] = field(default_factory=dict)
    """Our name for each of the file's that is unknown or meant otherwise. None leaves it out."""
    overwrite: bool = False
    as_proposals: bool = False


@dataclass
class ImportSummary:
    incoming: ImportBundle
    tally: Counter[str] = field(default_factory=Counter)
    videos: list[int] = field(default_factory=list)
    left_out: list[str] = field(default_factory=list)
    to_confirm: list[str] = field(default_factory=list)
    contradictions: list[str] = field(default_factory=list)

    def summary(self) -> str:
        tally, source = self.tally, f"{self.incoming.path.name} ({self.incoming.kind})"
        new = [format_count(tally[f"{kind}s"], kind) for kind in ("label", "proposal") if tally[f"{kind}s"]]
        new += [format_count(tally["replaced"], "replacement")] * bool(tally["replaced"])
        what = " and ".join(new) or "nothing new"
        return f"Took {what} from {source}, which has {format_count(tally['poses'], 'pose')}."

    def details(self) -> list[str]:
        lines = [f"Skipped {what}: {count:,}." for what, count in self.incoming.skipped.items() if count]
        if self.left_out:
            lines.append(f"Skipped the points with these names: {', '.join(self.left_out)}.")
        if kept := self.tally["kept"]:
            lines.append(f"Kept {format_count(kept, 'label')} of the project's, where the file differs.")
        lines += self.incoming.notes + [f"Anatomy inferred: {one}." for one in self.to_confirm]
        return lines + [f"Contradiction: {one}" for one in self.incoming.contradictions + self.contradictions]


def remembered_names(project: Project) -> dict[str, str | None]:
    """Return what unknown names were mapped to before. Mere numbers may mean other points in the next file."""
    return dict(project.setting(_NAMES) or {})


def resolve_keypoint_names(incoming: ImportBundle, chosen: Mapping[str, str | None]) -> dict[str, str | None]:
    """Return our name for each of the file's. Raise if nothing would be taken, or two points would become one."""
    skeletons = dict.fromkeys(tuple(figure.points) for figure in incoming.poses)
    names = {name: chosen.get(name, match_keypoint_name(name)) for skeleton in skeletons for name in skeleton}
    if names and not any(names.values()):
        raise LimbwiseError(
            f"{incoming.path}: none of its keypoints is one that Limbwise knows: {', '.join(list(names)[:30])}. "
            "If it is of people, map them to ours, such as with --map NAME=left_knee."
        )
    for skeleton in skeletons:
        for ours, count in Counter(filter(None, map(names.get, skeleton))).most_common(1):
            if count > 1:
                both = " and ".join(repr(name) for name in skeleton if names[name] == ours)
                raise LimbwiseError(f"{incoming.path}: {both} would both be the {display_name(ours).lower()}.")
    return names


def apply_import(
    project: Project, incoming: ImportBundle, terms: ImportOptions
) -> Generator[Progress, None, ImportSummary]:
    """If it is cut short, what it wrote is still one step, and importing again adds the rest."""
    names, taken = resolve_keypoint_names(incoming, terms.names), ImportSummary(incoming)
    taken.left_out = [name for name, ours in names.items() if not ours]
    total, model = sum(map(len, incoming.parts)), parse_text(incoming.path.stem) if terms.as_proposals else None
    with closing(project.start_import(Step(f"Import {parse_text(incoming.path.name)}"))) as intake:
        intake.annotator, intake.overwrite, taken.tally = terms.annotator, terms.overwrite, intake.tally
        cast = _PersonMap(project, intake)
        _drop_erased(incoming, project, names)
        with intake.writing():
            wanted = (one for one in incoming.poses if not one.points or any(map(names.get, one.points)))
            clips = [*incoming.videos, *(figure.picture.clip for figure in wanted)]
            videos = {clip: intake.add_video(clip) for clip in dict.fromkeys(clips) if clip}
            cast.reserve(incoming.poses)
        for part in incoming.parts:
            by_clip: dict[ImportedVideo | None, list[ImportedPose]] = defaultdict(list)
            for given in part:
                if not (figure := normalise_pose(given, names, model)).points and given.points:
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
            lasting = {
                name: ours for name, ours in terms.names.items() if not (name.isdigit() or match_keypoint_name(name))
            }
            project.set_setting(_NAMES, remembered_names(project) | lasting)
            image_ids.remember_image_ids(project, incoming)
    taken.videos = list(dict.fromkeys(videos.values()))
    return taken


def _drop_erased(incoming: ImportBundle, project: Project, names: Mapping[str, str | None]) -> None:
    """Leave out what was erased. It is known by a UUID if the file has one, and otherwise by its points."""
    marks, poses = project.erasure.tombstones(), project.erasure.read_poses()

    def was_erased(given: ImportedPose) -> bool:
        if not poses:
            return False
        figure, picture = normalise_pose(given, names, None), given.picture
        places = {name: point.place for name, point in figure.points.items() if point.place}
        # Exported pictures that stand in for a video are a folder of their own, and could be of any video.
        is_film = picture.clip and isinstance(picture.clip.source.index, FileIndex)
        video = picture.clip.video if picture.clip and is_film else None
        return poses.has_pose(video, picture.frame, picture.name, places, figure.box)

    def is_kept(*things: ImportedVideo | ImportedPose | ImportedPerson | ImportedTrack | None) -> bool:
        return not any(thing and thing.uuid and make_tombstone(thing.uuid) in marks for thing in things)

    for part in incoming.parts if marks else ():
        kept = [one for one in part if is_kept(one, one.person, one.track, one.picture.clip)]
        kept = [one for one in kept if not was_erased(one)]
        incoming.skipped["poses of people who were erased"] += len(part) - len(kept)
        part[:] = kept
    incoming.videos = list(filter(is_kept, incoming.videos))


class _PersonMap:
    """Which of the project's tracks and people the file's are."""

    def __init__(self, project: Project, intake: ImportWriter) -> None:
        self._project, self._intake = project, intake
        self._tracks: dict[tuple[ImportedTrack, int], int] = {}
        self._people: dict[ImportedPerson, int] = {}
        self._figures: dict[int, list[ImportedPose]] = defaultdict(list)

    def reserve(self, figures: Iterable[ImportedPose]) -> None:
        """Our own file's people and tracks come first, so that they keep their numbers in a new project."""
        for figure in figures:
            thread, clip = figure.track, figure.picture.clip
            if figure.person and figure.person.uuid:
                self._person(figure.person)
            if thread and thread.uuid and clip and clip.video and (thread, clip.video) not in self._tracks:
                known = self._intake.known_track(thread.uuid, clip.video)
                if known or not self._project.people.tracks(clip.video):
                    self._tracks[thread, clip.video] = known or self._new_track(clip.video, thread, figure)

    def place(self, video: int, figures: list[ImportedPose]) -> Generator[None, None, None]:
        frames = [list(group) for _, group in itertools.groupby(sorted(figures, key=_frame), _frame)]
        in_use = set(self._project.poses.frames_in_use(video, proposals=True)) if figures else set()
        matches: dict[ImportedPose, int] = {}
        for count, group in enumerate(group for group in frames if _frame(group[0]) in in_use):
            own = {f: track for f in group if f.track and (track := self._tracks.get((f.track, video)))}
            loose = {f: t for f in group if f.uuid and (t := self._intake.known_track(f.uuid, video, _frame(f)))}
            own |= loose
            matches |= loose
            stored = self._project.poses.records_in_frame(video, _frame(group[0]))
            poses = {track: pose for track, pose in stored.items() if track not in own.values()}
            matches |= match_poses([figure for figure in group if figure not in own], poses)
            if count % _AT_ONCE == 0:
                yield
        followed = {track.id for track in self._project.people.tracks(video)}
        votes = Counter((f.track, track) for f, track in matches.items() if f.track and track in followed)
        for (thread, track), _ in votes.most_common():
            if track in followed and self._tracks.setdefault((thread, video), track) == track:
                followed.remove(track)
        for first in range(0, len(frames), _AT_ONCE):
            with self._intake.writing():
                for group in frames[first : first + _AT_ONCE]:
                    self._write(video, group, matches, _frame(group[0]) in in_use)
            yield

    def describe(self, taken: ImportSummary, overwrite: bool) -> Generator[None, None, None]:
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

    def _write(
        self, video: int, figures: list[ImportedPose], matches: Mapping[ImportedPose, int], in_use: bool
    ) -> None:
        frame, used = _frame(figures[0]), {matches[figure] for figure in figures if figure in matches}
        for figure in figures:
            track = matches.get(figure)
            if track is None and (thread := figure.track):
                if (thread, video) not in self._tracks:
                    self._tracks[thread, video] = self._new_track(video, thread, figure)
                track = None if self._tracks[thread, video] in used else self._tracks[thread, video]
            if track is None:
                person = self._person(figure.person) if figure.person and not figure.track else None
                track = self._intake.add_track(video, person, frame, figure.uuid)
            used.add(track)
            self._intake.write_pose(
                track, frame, figure, self._project.poses.read_record(track, frame) if in_use else None
            )
            self._intake.tally["poses"] += 1
            self._figures[track].append(figure)

    def _anatomy(self, tracks: list[int], taken: ImportSummary, overwrite: bool) -> Anatomy:
        track, figure = self._project.people.track(tracks[0]), self._figures[tracks[0]][0]
        someones = (figure.person for number in tracks for figure in self._figures[number])
        someone = max(filter(None, someones), key=lambda one: one.anatomy is not None, default=ImportedPerson())
        counts, given, anatomy = self._intake.placed_counts(tracks), someone.anatomy, track.anatomy
        if given and (not anatomy.declared or (overwrite and given.declared)):
            anatomy = given
        elif not anatomy.declared:
            anatomy = infer_anatomy.infer_anatomy(counts, anatomy)
        if anatomy != track.anatomy or (track.person and someone.uuid == track.person.uuid):
            self._intake.write_anatomy(track.id, anatomy, someone)
        where = figure.track.title if figure.track else figure.picture.name
        who = f"{self._project.people.track(track.id).name} ({where})"
        if anatomy.is_inferred and anatomy != track.anatomy:
            taken.to_confirm.append(f"{who}, {anatomy.summary().lower()}")
        if given and given.declared and given != anatomy:
            taken.contradictions.append(f"{who}: the file says {given.summary().lower()}. The project's anatomy stays.")
        taken.contradictions += infer_anatomy.find_contradictions(who, counts, anatomy)
        return anatomy

    def _equip(self, track: int, anatomy: Anatomy) -> None:
        figures = sorted(self._figures[track], key=_frame)
        thread = figures[0].track
        if thread and thread.clip is figures[0].picture.clip:
            for limb, spans in thread.spans.items():
                self._intake.write_prostheses(track, limb, spans)
            self._intake.write_absence(track, thread.gone)
            return
        for limb in filter(anatomy.can_wear, Limb):
            runs = [(status, list(run)) for status, run in itertools.groupby(figures, partial(_worn, limb))]
            if spans := [
                ProsthesisSpan(range(_frame(run[0]), _frame(run[-1]) + 1), *status) for status, run in runs if status
            ]:
                self._intake.write_prostheses(track, limb, spans)

    def _person(self, someone: ImportedPerson) -> int:
        if someone not in self._people:
            self._people[someone] = self._intake.add_person(someone)
        return self._people[someone]

    def _new_track(self, video: int, thread: ImportedTrack, figure: ImportedPose) -> int:
        return self._intake.add_track(
            video, self._person(figure.person or ImportedPerson()), None, thread.uuid, thread.wanted_id
        )


def _worn(limb: Limb, figure: ImportedPose) -> tuple[bool, str | None] | None:
    return figure.worn.get(limb)


def _frame(figure: ImportedPose) -> int:
    return figure.picture.frame or 0
