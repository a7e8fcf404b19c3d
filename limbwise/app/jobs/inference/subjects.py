"""The person whom a figure or a report shows, and their stills."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from limbwise.analysis.attention.figure_data import FramePanel
from limbwise.app.jobs.inference.model_cache import ModelCache
from limbwise.app.jobs.inference.proposer import Proposer, build_outline
from limbwise.app.jobs.inference.video_context import masks_by_part
from limbwise.app.jobs.runtime.results import Task
from limbwise.app.jobs.runtime.settings import ModelSettings
from limbwise.arrays import Box, Image
from limbwise.core.labels import BODY, Prompt
from limbwise.core.pose import Pose, bounding_box
from limbwise.io.exporting.faces import cut_out_person
from limbwise.models.keypoints.estimator import BoxedPerson
from limbwise.models.keypoints.postprocess import mask_constraints, rotation_search
from limbwise.store.project import Project

_MARGIN, _NARROWEST = 0.1, 0.62


def build_subject(
    picture: Image, pose: Pose, everyone: list[Pose], proposed: dict[str, tuple[float, float]]
) -> BoxedPerson:
    """Return the person as the model was shown them: their neighbours grey, and turned upright by its own points."""
    box: Box = pose.box or (0, 0, picture.shape[1], picture.shape[0])
    masks = masks_by_part(pose)
    if not masks.get(BODY):
        return BoxedPerson(picture, box, rotation_search.upright_rotation(proposed) if not pose.track.loose else 0)
    outline = build_outline(masks, [other.mask for other in everyone if other.track != pose.track])
    return BoxedPerson(
        mask_constraints.hide_neighbours(picture, outline), box, rotation_search.upright_rotation(proposed)
    )


def load_subject(project: Project, track: int, frame: int, picture: Image) -> tuple[Pose, BoxedPerson]:
    pose = project.poses.for_track(project.people.track(track), frame)
    proposed = {name: point.place for name, point in project.poses.point_proposals(track, frame).items()}
    return pose, build_subject(picture, pose, project.poses.in_frame(pose.track.video, frame), proposed)


@dataclass(frozen=True)
class FigureSubject:
    subject: BoxedPerson
    pose: Pose
    shown: Image
    """The frame as a figure may show it."""


def subject_from_project(project: Project, track: int, frame: int, picture: Image) -> FigureSubject | None:
    pose, subject = load_subject(project, track, frame, picture)
    return FigureSubject(subject, pose, picture) if pose.box else None


def alone(sitter: FigureSubject, others: Sequence[Pose], toolbox: ModelCache) -> Task[FigureSubject]:
    """Paint over all of the picture but this person. Someone who has only a box is outlined first."""
    pose, mask = sitter.pose, sitter.pose.mask
    if not mask:
        proposer = yield from Proposer.load(toolbox, ModelSettings())
        mask = proposer.propose_mask(object(), sitter.shown, BODY, Prompt(pose.box), {}, pose.track.anatomy).mask
    return replace(sitter, shown=cut_out_person(sitter.shown, pose, mask, [other.mask for other in others]))


def build_frame_panels(sitters: Sequence[tuple[FigureSubject, str]]) -> list[FramePanel]:
    """All are cut to one shape and, where the frames are of one size, to one scale."""
    boxes = np.array([one.pose.box or bounding_box(one.pose.placed.values()) or (0, 0, 1, 1) for one, _ in sitters])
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
            parts[one.mask.crop_bitmap(window) & (parts < 255)] = (pose.track.id - 1) % 6 + 1 if part == BODY else 255
        points = {name: (x - left, y - top, pose.points[name].is_label) for name, (x, y) in pose.placed.items()}
        plates.append(FramePanel(sitter.shown[top : window[3], left : window[2]], parts, [points], caption))
    return plates
