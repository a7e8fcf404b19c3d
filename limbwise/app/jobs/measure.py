"""Lift a project's track to 3D, and measure it."""

from contextlib import suppress
from dataclasses import replace
from functools import cache

import numpy as np

from limbwise.analysis.motion.filtering import runs
from limbwise.analysis.motion.recording import Recording
from limbwise.analysis.motion.solid import Solid
from limbwise.analysis.motion.study import Study, study_of
from limbwise.annotation import lengths
from limbwise.annotation.formats.documents import number
from limbwise.annotation.pose import Track
from limbwise.annotation.rig import Flat, TimeAttention
from limbwise.annotation.store.project import Project
from limbwise.annotation.video.index import FOLDER_RATE, FolderIndex, rate
from limbwise.app.jobs.answers import Task
from limbwise.app.jobs.filmed import Filmed, read_track
from limbwise.app.jobs.messages import AttendInTime, Measure
from limbwise.arrays import Floats
from limbwise.errors import LimbwiseError
from limbwise.models.lifting import weights
from limbwise.models.lifting.lifter import Lifter, attention_of
from limbwise.progress import Progress

_network = cache(weights.shipped)


def lifted(flat: Flat) -> Floats:
    return Lifter.of(_network()).lift(flat)


def measure(request: Measure) -> Task[Study]:
    with Project(request.project) as project:
        return (yield from study_track(project, project.people.track(request.track), request.frames))


def attend_in_time(request: AttendInTime) -> Task[TimeAttention]:
    with Project(request.project) as project:
        return (yield from attention_at(project, project.people.track(request.track), request.frame))


def study_track(project: Project, track: Track, frames: range | None = None) -> Task[Study]:
    filmed = yield from read_track(project, track, frames)
    yield Progress("Lifting to 3D")
    joints, fields, remarks = _joints(filmed), project.curation.fields(track.video), []
    height = scale = None
    with suppress(LimbwiseError):
        height = (
            lengths.metres(project.people.fields(track.person.id).get(lengths.HEIGHT, ""), True)
            if track.person
            else None
        )
    with suppress(ValueError):
        scale = max(number(fields.get(lengths.SCALE, "").replace(",", ".")), 0) / 1000 or None
    if isinstance(project.videos.index(track.video), FolderIndex):
        remarks.append(
            f"These are pictures, which are taken to be {FOLDER_RATE} a second. If they are not, all times are wrong."
        )
    if not filmed.cuts_are_known:
        remarks.append("The video cannot be read, so it was not searched for scene cuts. A stride may span one.")
    is_there = np.isfinite(joints[:, 0, 0])
    if any(0.05 < worn[is_there].mean() < 0.95 for worn in filmed.worn.values()):
        remarks.append("A prosthesis is worn for only part of this. Measure each part by itself.")
    recording = Recording(
        track.name,
        ", ".join(fields[name] for name in ("date", "visit") if name in fields) or f"Video {track.video}",
        track.anatomy,
        {limb: bool(worn[is_there].mean() > 0.5) for limb, worn in filmed.worn.items()},
        filmed.slots.paths(filmed.paths, joints, guessed=False),
        filmed.paths,
        filmed.slots.paths(filmed.paths, joints, guessed=True),
        placed=project.gait_events.of(track, is_there=True),
        removed=project.gait_events.of(track, is_there=False),
        height=height,
        is_height_shared=lengths.HEIGHT in project.sharing.shared_names(),
        metres_a_pixel=scale,
        checked=filmed.checked,
        remarks=remarks,
    )
    return study_of(recording)


def attention_at(project: Project, track: Track, frame: int) -> Task[TimeAttention]:
    filmed, sample = yield from _round(project, track, frame)
    return attention_of(_network(), filmed.slots.flat, sample)


def solid_at(project: Project, track: Track, frame: int) -> Task[Solid]:
    filmed, sample = yield from _round(project, track, frame)
    joints = _joints(filmed)
    whole, seen = (filmed.slots.paths(filmed.paths, joints, guessed) for guessed in (True, False))
    return Solid.at(whole, seen, sample, f"Frame {frame}")


def _round(project: Project, track: Track, frame: int) -> Task[tuple[Filmed, int]]:
    """Read a second on either side, which is all that the lifter sees."""
    index = project.videos.index(track.video)
    if not project.poses.of(track, frame).placed:
        raise LimbwiseError(f"{track.name} has no points in frame {frame}.")
    reach = round(rate(index))
    filmed = yield from read_track(project, track, range(len(index))[max(frame - reach, 0) : frame + reach + 1])
    return filmed, filmed.paths.sample_at(index.timestamp(frame))


def _joints(filmed: Filmed) -> Floats:
    """Each stretch that the person is in is lifted by itself."""
    flat = filmed.slots.flat
    joints = np.full((*flat.kinds.shape, 3), np.nan)
    for run in runs(np.isfinite(flat.places[..., 0]).sum(1) > 0):
        joints[run] = lifted(replace(flat, places=flat.places[run], kinds=flat.kinds[run]))
    if np.isnan(joints).all():
        raise LimbwiseError("There are no points of the body to measure. Track the person first.")
    return joints
