"""Find the subject of a figure in a picture that belongs to no project."""

from limbwise.app.jobs.attention.requests import FigureRequest
from limbwise.app.jobs.inference.model_cache import ModelCache
from limbwise.app.jobs.inference.proposer import MaskedPerson, Proposer, build_outline
from limbwise.app.jobs.inference.subjects import FigureSubject
from limbwise.app.jobs.runtime.results import Task
from limbwise.app.jobs.runtime.settings import ModelSettings
from limbwise.arrays import Box, Image
from limbwise.core.anatomy import Anatomy
from limbwise.core.labels import BODY, MaskProposal, Prompt
from limbwise.core.mask import box_iou
from limbwise.core.pose import PoseRecord, Track, build_pose
from limbwise.core.suggestion import suggest_limbs
from limbwise.models.keypoints.estimator import BoxedPerson
from limbwise.models.keypoints.postprocess import rotation_search


def subject_from_image(
    request: FigureRequest, picture: Image, box: Box | None, near: Box | None, models: ModelCache
) -> Task[FigureSubject | None]:
    """Estimate the pose of the person in `box`. Without one, detect whoever is nearest to `near`, or the largest."""
    if box is None:
        detector = yield from models.detector()
        box = max(detector.find(picture), key=lambda detected: _rank_box(detected, near), default=None)
        if box is None:
            return None
    estimator = yield from models.estimator(request.models[0])
    (prediction,) = rotation_search.predict_upright(estimator, [BoxedPerson(picture, box)], [True])
    candidates = prediction.candidates
    points = {name: peaks.proposal() for name, peaks in candidates.items()}
    masks: dict[str, MaskProposal] = {}
    if request.settings.figure == "plate":  # Only this figure draws a mask.
        proposer = yield from Proposer.load(models, ModelSettings(request.models[0]))
        masks[BODY] = proposer.propose_mask(object(), picture, BODY, Prompt(box))
        outline = build_outline({BODY: masks[BODY].mask})
        (proposals,) = proposer.propose_poses([MaskedPerson(picture, outline, Anatomy(), given_box=box)])
        points = dict(proposals.points)
        masks |= proposals.masks
    record = PoseRecord(point_labels={}, point_proposals=points, mask_labels={}, mask_proposals=masks, worn={}, box=box)
    track = Track(id=1, uuid="", video=0, person=None, loose=True, suggestions=suggest_limbs([points], ()))
    pose = build_pose(track, 0, (picture.shape[1], picture.shape[0]), record)
    return FigureSubject(BoxedPerson(picture, box, rotation_search.predicted_rotation(candidates)), pose, picture)


def _rank_box(box: Box, near: Box | None) -> tuple[float, float]:
    area = (box[2] - box[0]) * (box[3] - box[1])
    return box_iou(box, near or box), area
