"""Proposals for people in frames: a mask from a prompt, and keypoints from the masks."""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass, field

from limbwise.app.jobs.inference.model_cache import ModelCache
from limbwise.app.jobs.runtime.results import Task
from limbwise.app.jobs.runtime.settings import ModelSettings
from limbwise.arrays import Box, Image
from limbwise.core.anatomy import Anatomy
from limbwise.core.labels import BODY, Click, MaskProposal, PointProposal, Prompt
from limbwise.core.mask import Mask
from limbwise.core.pose import Pose
from limbwise.core.skeleton import COCO_SKELETON, Limb
from limbwise.models import hub
from limbwise.models.keypoints.estimator import BoxedPerson, Estimator, KeypointCandidates
from limbwise.models.keypoints.postprocess import mask_constraints, rotation_search
from limbwise.models.keypoints.postprocess.device_points import place_device_points
from limbwise.models.keypoints.postprocess.limb_ends import guess_ends
from limbwise.models.keypoints.postprocess.mask_constraints import PersonMasks
from limbwise.models.sam.segmenter import Segmenter

_MIN_CLICK_SCORE = 0.8
_CLICKED_KEYPOINTS = tuple(name for name in COCO_SKELETON if not name.endswith(("eye", "ear", "wrist")))
"""The others lie so near the outline that a small error puts the click on the background."""
_ROTATION_SEARCH_INTERVAL = 10
"""Other rotations of a person are tried in one frame in this many."""


@dataclass
class RotationState:
    """Which way up one person was last seen. Other turns cost time, so they are tried only now and then."""

    degrees: float = 0
    frames_seen: int = 0


@dataclass(frozen=True)
class MaskedPerson:
    """A person whose keypoints are wanted."""

    picture: Image
    outline: PersonMasks
    anatomy: Anatomy
    rotation: RotationState = field(default_factory=RotationState)


def masks_by_part(pose: Pose) -> dict[str, Mask]:
    return {name: part.mask for name, part in pose.parts.items()}


def build_outline(masks: Mapping[str, Mask], others: Sequence[Mask] = ()) -> PersonMasks:
    """Sort one person's masks, given by part, into their body and prostheses. `others` are their neighbours'."""
    devices = {Limb(part): mask for part, mask in masks.items() if part != BODY and mask}
    return PersonMasks(masks.get(BODY, Mask()), devices, tuple(others))


@dataclass(frozen=True)
class Proposer:
    """The mask model and the keypoint model, working together."""

    segmenter: Segmenter
    estimator: Estimator
    mask_model: str
    """The name that is stored with each proposed mask."""

    @staticmethod
    def load(models: ModelCache, settings: ModelSettings) -> Task["Proposer"]:
        estimator = yield from models.estimator(settings.keypoints)
        return Proposer((yield from models.segmenter(settings.sam)), estimator, hub.SAM[settings.sam].name)

    def propose_mask(
        self, key: Hashable, picture: Image, part: str, prompt: Prompt, pose: Pose | None = None
    ) -> MaskProposal:
        """Answer a prompt for one part. Clicks correct the mask that it has in `pose`; a box alone starts afresh.

        `key` names the picture, so that further prompts on it can reuse its embedding.
        """
        masks = masks_by_part(pose) if pose else {}
        near = Mask.union(masks.values())
        earlier = masks.get(part, Mask())
        if prompt.box and not prompt.clicks:
            earlier = Mask()
            if part == BODY:
                near = Mask()
                anatomy = pose.track.anatomy if pose else Anatomy()
                prompt = Prompt(prompt.box, self._keypoint_clicks(picture, prompt.box, anatomy))
        mask, score = self.segmenter.segment(key, picture, prompt, near, earlier, device=part != BODY)
        return MaskProposal(mask, round(score, 4), self.mask_model)

    def propose_points(self, people: Sequence[MaskedPerson]) -> list[dict[str, PointProposal]]:
        """Propose every keypoint, whatever the anatomy, so that changing it later needs no model.

        Someone without a body mask gets none.
        """
        visible = [person for person in people if person.outline.body]
        inputs = []
        may_rotate = []
        for person in visible:
            picture = mask_constraints.hide_neighbours(person.picture, person.outline)
            inputs.append(BoxedPerson(picture, person.outline.whole.box, person.rotation.degrees))
            may_rotate.append(person.rotation.frames_seen % _ROTATION_SEARCH_INTERVAL == 0)
            person.rotation.frames_seen += 1
        predictions = rotation_search.predict_upright(self.estimator, inputs, may_rotate)
        poses = []
        for person, candidates in zip(visible, predictions, strict=True):
            person.rotation.degrees = rotation_search.predicted_rotation(candidates)
            poses.append(fit_to_masks(candidates, person.outline, person.anatomy))
        remaining = iter(poses)
        return [next(remaining) if person.outline.body else {} for person in people]

    def _keypoint_clicks(self, picture: Image, box: Box, anatomy: Anatomy) -> tuple[Click, ...]:
        """From a box alone, SAM may take just a coat or a pair of trousers. Joints say that the person is meant."""
        (candidates,) = rotation_search.predict_upright(self.estimator, [BoxedPerson(picture, box)], [True])
        points = [candidates[name].proposal() for name in _CLICKED_KEYPOINTS if name in anatomy.present]
        places = [point.place for point in points if point.score * point.presence >= _MIN_CLICK_SCORE]
        return tuple(Click(x, y) for x, y in places if box[0] <= x < box[2] and box[1] <= y < box[3])


def fit_to_masks(candidates: KeypointCandidates, outline: PersonMasks, anatomy: Anatomy) -> dict[str, PointProposal]:
    """Turn what the model saw into a pose that agrees with the person's masks."""
    points = mask_constraints.choose_peaks(candidates, outline, anatomy.present)
    for limb in outline.devices:
        points |= place_device_points(limb, candidates, points, outline, anatomy)
    return mask_constraints.confine_to_masks(points | guess_ends(points, outline.bare), outline)
