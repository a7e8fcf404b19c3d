"""The people that a figure is of: a project's, or those found in a picture or a video."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from limbwise.analysis.attention.exhibit import Plate
from limbwise.annotation.anatomy import Anatomy
from limbwise.annotation.exporting.faces import cut_out_person
from limbwise.annotation.labels import BODY, MaskProposal, Prompt
from limbwise.annotation.mask import box_iou
from limbwise.annotation.pose import Pose, Stored, Track, box_round, read_pose
from limbwise.annotation.store.project import Project
from limbwise.app.jobs.answers import Task
from limbwise.app.jobs.attend import in_project
from limbwise.app.jobs.messages import Choice, Illustrate
from limbwise.app.jobs.proposer import Outlined, Proposer, outline_of
from limbwise.app.jobs.toolbox import Toolbox
from limbwise.arrays import Box, Image
from limbwise.models.keypoints.estimator import BoxedPerson
from limbwise.models.keypoints.postprocess import rotation_search

_MARGIN, _NARROWEST = 0.1, 0.62


@dataclass(frozen=True)
class Sitter:
    subject: BoxedPerson
    pose: Pose
    shown: Image
    """The frame as a figure may show it."""


def from_project(project: Project, track: int, frame: int, picture: Image) -> Sitter | None:
    pose, subject = in_project(project, track, frame, picture)
    return Sitter(subject, pose, picture) if pose.box else None


def from_picture(
    request: Illustrate, picture: Image, box: Box | None, near: Box | None, toolbox: Toolbox
) -> Task[Sitter | None]:
    """Without a box, take whoever is found nearest to `near`, or else the largest."""
    found = (yield from toolbox.finder()).find(picture) if box is None else []
    box = box or max(
        found, key=lambda one: (box_iou(one, near or one), (one[2] - one[0]) * (one[3] - one[1])), default=None
    )
    if box is None:
        return None
    estimator, size = (yield from toolbox.estimator(request.models[0])), (picture.shape[1], picture.shape[0])
    (sight,) = rotation_search.predict_upright(estimator, [BoxedPerson(picture, box)], [True])
    stored = Stored({}, {name: peaks.proposal() for name, peaks in sight.items()}, {}, {}, {}, box)
    if request.settings.figure == "plate":
        proposer = yield from Proposer.load(toolbox, Choice(request.models[0]))
        mask: MaskProposal = proposer.mask(object(), picture, BODY, Prompt(box), {}, Anatomy())
        (points,) = proposer.points([Outlined(picture, outline_of({BODY: mask.mask}), Anatomy())])
        stored = Stored({}, points, {}, {BODY: mask}, {}, box)
    pose = read_pose(Track(1, "", 0, None, True), 0, size, stored)
    return Sitter(BoxedPerson(picture, box, rotation_search.predicted_rotation(sight)), pose, picture)


def alone(sitter: Sitter, others: Sequence[Pose], toolbox: Toolbox) -> Task[Sitter]:
    """Paint over all of the picture but this person. Someone who has only a box is outlined first."""
    pose, mask = sitter.pose, sitter.pose.mask
    if not mask:
        proposer = yield from Proposer.load(toolbox, Choice())
        mask = proposer.mask(object(), sitter.shown, BODY, Prompt(pose.box), {}, pose.track.anatomy).mask
    return replace(sitter, shown=cut_out_person(sitter.shown, pose, mask, [other.mask for other in others]))


def plates_of(sitters: Sequence[tuple[Sitter, str]]) -> list[Plate]:
    """All are cut to one shape and, where the frames are of one size, to one scale."""
    boxes = np.array([one.pose.box or box_round(one.pose.placed.values()) or (0, 0, 1, 1) for one, _ in sitters])
    sizes, is_alike = boxes[:, 2:] - boxes[:, :2], len({one.shown.shape for one, _ in sitters}) == 1
    aspect = max(
        (sizes[:, 0] / sizes[:, 1]).max() if not is_alike else sizes[:, 0].max() / sizes[:, 1].max(), _NARROWEST
    )
    heights = np.maximum(sizes[:, 1], sizes[:, 0] / aspect) * (1 + 2 * _MARGIN)
    plates = []
    for (sitter, caption), box, height in zip(
        sitters, boxes, np.full_like(heights, heights.max()) if is_alike else heights, strict=True
    ):
        frame = np.array(sitter.shown.shape[1::-1])
        size = np.minimum(np.round([height * aspect, height]), frame).astype(int)
        left, top = np.clip(((box[:2] + box[2:] - size) / 2).round(), 0, frame - size).astype(int).tolist()
        window, pose = (left, top, left + int(size[0]), top + int(size[1])), sitter.pose
        parts = np.zeros(size[::-1], np.uint8)
        for part, one in pose.parts.items():
            parts[one.mask.within(window) & (parts < 255)] = (pose.track.id - 1) % 6 + 1 if part == BODY else 255
        points = {name: (x - left, y - top, pose.points[name].is_label) for name, (x, y) in pose.placed.items()}
        plates.append(Plate(sitter.shown[top : window[3], left : window[2]], parts, [points], caption))
    return plates
