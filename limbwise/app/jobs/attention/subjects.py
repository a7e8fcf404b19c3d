"""The people that a figure is of: a project's, or those found in a picture or a video."""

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
from limbwise.models.keypoints.estimator import BoxedPerson
from limbwise.models.keypoints.postprocess import rotation_search


def subject_from_image(
    request: FigureRequest, picture: Image, box: Box | None, near: Box | None, toolbox: ModelCache
) -> Task[FigureSubject | None]:
    """Without a box, take whoever is found nearest to `near`, or else the largest."""
    found = (yield from toolbox.detector()).find(picture) if box is None else []
    box = box or max(
        found, key=lambda one: (box_iou(one, near or one), (one[2] - one[0]) * (one[3] - one[1])), default=None
    )
    if box is None:
        return None
    estimator, size = (yield from toolbox.estimator(request.models[0])), (picture.shape[1], picture.shape[0])
    (sight,) = rotation_search.predict_upright(estimator, [BoxedPerson(picture, box)], [True])
    stored = PoseRecord({}, {name: peaks.proposal() for name, peaks in sight.items()}, {}, {}, {}, box)
    if request.settings.figure == "plate":
        proposer = yield from Proposer.load(toolbox, ModelSettings(request.models[0]))
        mask: MaskProposal = proposer.propose_mask(object(), picture, BODY, Prompt(box), {}, Anatomy())
        (points,) = proposer.propose_points([MaskedPerson(picture, build_outline({BODY: mask.mask}), Anatomy())])
        stored = PoseRecord({}, points, {}, {BODY: mask}, {}, box)
    pose = build_pose(Track(1, "", 0, None, True), 0, size, stored)
    return FigureSubject(BoxedPerson(picture, box, rotation_search.predicted_rotation(sight)), pose, picture)
