"""Give the people of an import their anatomies and prostheses, once their poses have been written."""

import itertools
from collections import defaultdict
from collections.abc import Iterator, Mapping

from limbwise.core.anatomy import Anatomy
from limbwise.core.skeleton import Limb
from limbwise.core.suggestion import LimbSuggestion, LimbSuggestions
from limbwise.io.importing.infer_anatomy import find_contradictions, infer_anatomy
from limbwise.io.importing.summary import ImportSummary
from limbwise.store.edits.import_writer import ImportWriter
from limbwise.store.edits.imported import ImportedPerson, ImportedPose
from limbwise.store.project import Project
from limbwise.store.tables.prostheses import ProsthesisSpan

_PEOPLE_PER_STEP = 100

_PosesByTrack = Mapping[int, list[ImportedPose]]


def describe_people(
    project: Project, writer: ImportWriter, poses_by_track: _PosesByTrack, summary: ImportSummary
) -> Iterator[None]:
    """Write each person's anatomy and prostheses, and yield after each short step."""
    people = _group_by_person(project, poses_by_track)
    for first in range(0, len(people), _PEOPLE_PER_STEP):
        with writer.writing():
            for tracks in people[first : first + _PEOPLE_PER_STEP]:
                for track, poses in tracks.items():
                    if suggestions := _combine_suggestions(poses):
                        writer.write_suggestions(track, suggestions)
                anatomy = _write_anatomy(project, writer, tracks, summary)
                for track, poses in tracks.items():
                    _write_prostheses(writer, track, poses, anatomy)
        yield


def _group_by_person(project: Project, poses_by_track: _PosesByTrack) -> list[_PosesByTrack]:
    """A track without a person is a group of its own."""
    groups: dict[object, dict[int, list[ImportedPose]]] = defaultdict(dict)
    for track, poses in poses_by_track.items():
        person = project.people.track(track).person
        groups[person.uuid if person else track][track] = poses
    return list(groups.values())


def _combine_suggestions(poses: list[ImportedPose]) -> LimbSuggestions:
    """Each pose has only the part of its track's suggestions that counted in its frame."""
    combined: dict[Limb, LimbSuggestion] = {}
    for pose in poses:
        for limb, new in pose.suggestions.items():
            old = combined.get(limb, new)
            combined[limb] = LimbSuggestion(old.level or new.level, old.is_worn or new.is_worn, old.kind or new.kind)
    return combined


def _write_anatomy(project: Project, writer: ImportWriter, tracks: _PosesByTrack, summary: ImportSummary) -> Anatomy:
    """Take the file's anatomy, or else infer one. One that the project has declared stays, unless it is overwritten."""
    track_id, (first_pose, *_) = next(iter(tracks.items()))
    track = project.people.track(track_id)
    named = (pose.person for poses in tracks.values() for pose in poses if pose.person)
    person = max(named, key=lambda person: person.anatomy is not None, default=ImportedPerson())
    # An end that was accepted under a suggestion says no more than the suggestion does.
    suggested = track.anatomy.present - track.stated_anatomy.present
    frame_counts = {name: count for name, count in writer.placed_counts(list(tracks)).items() if name not in suggested}
    given = person.anatomy
    anatomy = track.stated_anatomy
    if given and (not anatomy.declared or (writer.overwrite and given.declared)):
        anatomy = given
    elif not anatomy.declared:
        anatomy = infer_anatomy(frame_counts, anatomy)
    if anatomy != track.stated_anatomy or (track.person and person.uuid == track.person.uuid):
        writer.write_anatomy(track_id, anatomy, person)

    in_file = first_pose.track.title if first_pose.track else first_pose.image.name
    who = f"{project.people.track(track_id).name} ({in_file})"
    if anatomy.is_inferred and anatomy != track.stated_anatomy:
        summary.to_confirm.append(f"{who}, {anatomy.summary().lower()}")
    if given and given.declared and given != anatomy:
        summary.contradictions.append(f"{who}: the file says {given.summary().lower()}. The project's anatomy stays.")
    summary.contradictions += find_contradictions(who, frame_counts, anatomy)
    return anatomy


def _write_prostheses(writer: ImportWriter, track: int, poses: list[ImportedPose], anatomy: Anatomy) -> None:
    """Take the track's own spans if they count this video's frames. Otherwise make spans of what its poses say."""
    poses = sorted(poses, key=_frame_number)
    imported = poses[0].track
    if imported and imported.video is poses[0].image.video:
        for limb, spans in imported.spans.items():
            writer.write_prostheses(track, limb, spans)
        writer.write_absence(track, imported.absent_frames)
        return
    for limb in filter(anatomy.can_wear, Limb):
        if spans := _find_spans(poses, limb):
            writer.write_prostheses(track, limb, spans)


def _find_spans(poses: list[ImportedPose], limb: Limb) -> list[ProsthesisSpan]:
    spans = []
    for status, run in itertools.groupby(poses, lambda pose: pose.worn.get(limb)):
        if status:
            frames = list(map(_frame_number, run))
            spans.append(ProsthesisSpan(range(frames[0], frames[-1] + 1), *status))
    return spans


def _frame_number(pose: ImportedPose) -> int:
    return pose.image.frame or 0
