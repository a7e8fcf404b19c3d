"""The person whom a figure or a report shows, and their stills."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from limbwise.analysis.attention.figure_data import FramePanel
from limbwise.app.jobs.inference.model_cache import ModelCache
from limbwise.app.jobs.inference.proposer import Proposer, build_outline, masks_by_part
from limbwise.app.jobs.runtime.results import Task
from limbwise.app.jobs.runtime.settings import ModelSettings
from limbwise.arrays import Floats, Image
from limbwise.core.labels import BODY, Prompt
from limbwise.core.pose import Pose, bounding_box
from limbwise.io.exporting.faces import cut_out_person
from limbwise.models.keypoints.estimator import BoxedPerson
from limbwise.models.keypoints.postprocess import mask_constraints, rotation_search
from limbwise.store.project import Project

_PANEL_MARGIN = 0.1
"""The room on each side of a person in a still, as a fraction of their size."""
_MIN_PANEL_ASPECT = 0.62
_PERSON_COLOURS = 6
_PROSTHESIS_LABEL = 255
"""In a panel's map of parts, a body is its colour's number from 1, and a prosthesis is this."""


@dataclass(frozen=True)
class FigureSubject:
    """One person in one frame of a figure or a report."""

    model_input: BoxedPerson
    pose: Pose
    shown: Image
    """The frame as the figure may show it, such as with its faces blurred."""


def load_model_input(project: Project, track: int, frame: int, picture: Image) -> tuple[Pose, BoxedPerson]:
    """Return a pose, and the person as the keypoint model was shown them: upright, and with their neighbours grey."""
    pose = project.poses.for_track(project.people.track(track), frame)
    box = pose.box or (0, 0, picture.shape[1], picture.shape[0])
    proposed = {name: point.place for name, point in project.poses.point_proposals(track, frame).items()}
    degrees = rotation_search.upright_rotation(proposed)
    masks = masks_by_part(pose)
    if not masks.get(BODY):
        return pose, BoxedPerson(picture, box, 0 if pose.track.loose else degrees)
    others = [other.mask for other in project.poses.in_frame(pose.track.video, frame) if other.track != pose.track]
    return pose, BoxedPerson(mask_constraints.hide_neighbours(picture, build_outline(masks, others)), box, degrees)


def subject_from_project(project: Project, track: int, frame: int, picture: Image) -> FigureSubject | None:
    """Return None if the person is not in the frame."""
    pose, model_input = load_model_input(project, track, frame, picture)
    return FigureSubject(model_input, pose, picture) if pose.box else None


def isolate_subject(subject: FigureSubject, others: Sequence[Pose], models: ModelCache) -> Task[FigureSubject]:
    """Paint over all of the picture but this person. Someone who has only a box is outlined first."""
    pose = subject.pose
    mask = pose.mask
    if not mask:
        proposer = yield from Proposer.load(models, ModelSettings())
        mask = proposer.propose_mask(object(), subject.shown, BODY, Prompt(pose.box), pose).mask
    return replace(subject, shown=cut_out_person(subject.shown, pose, mask, [other.mask for other in others]))


def build_frame_panels(subjects: Sequence[FigureSubject], captions: Sequence[str]) -> list[FramePanel]:
    """Crop a still of each subject. All get one shape and, where the frames are of one size, one scale."""
    poses = [subject.pose for subject in subjects]
    boxes = np.array([pose.box or bounding_box(pose.placed.values()) or (0, 0, 1, 1) for pose in poses])
    widths, heights = (boxes[:, 2:] - boxes[:, :2]).T
    has_one_scale = len({subject.shown.shape for subject in subjects}) == 1
    aspect = widths.max() / heights.max() if has_one_scale else (widths / heights).max()
    aspect = max(aspect, _MIN_PANEL_ASPECT)
    crop_heights = np.maximum(heights, widths / aspect) * (1 + 2 * _PANEL_MARGIN)
    if has_one_scale:
        crop_heights[:] = crop_heights.max()
    return [
        _crop_panel(subject, box, np.array([height * aspect, height]), caption)
        for subject, box, height, caption in zip(subjects, boxes, crop_heights, captions, strict=True)
    ]


def _crop_panel(subject: FigureSubject, box: Floats, wanted_size: Floats, caption: str) -> FramePanel:
    """Crop a window of `wanted_size` (width, height) round the box, moved or shrunk to stay within the frame."""
    frame_size = np.array(subject.shown.shape[1::-1])
    size = np.minimum(np.round(wanted_size), frame_size).astype(int)
    left, top = np.clip(((box[:2] + box[2:] - size) / 2).round(), 0, frame_size - size).astype(int).tolist()
    right = left + int(size[0])
    bottom = top + int(size[1])
    pose = subject.pose
    parts = np.zeros(size[::-1], np.uint8)
    for name, part in pose.parts.items():
        label = (pose.track.id - 1) % _PERSON_COLOURS + 1 if name == BODY else _PROSTHESIS_LABEL
        parts[part.mask.crop_bitmap((left, top, right, bottom)) & (parts != _PROSTHESIS_LABEL)] = label
    points = {name: (x - left, y - top, pose.points[name].is_label) for name, (x, y) in pose.placed.items()}
    return FramePanel(subject.shown[top:bottom, left:right], parts, [points], caption)
