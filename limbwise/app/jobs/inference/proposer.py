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
from limbwise.core.skeleton import COCO_NAMES, Limb
from limbwise.models import hub
from limbwise.models.keypoints.estimator import BoxedPerson, Estimator, KeypointCandidates
from limbwise.models.keypoints.postprocess import mask_constraints, rotation_search
from limbwise.models.keypoints.postprocess.device_points import place_device_points
from limbwise.models.keypoints.postprocess.limb_ends import guess_ends
from limbwise.models.keypoints.postprocess.mask_constraints import PersonMasks
from limbwise.models.sam.segmenter import Segmenter

_CONFIDENT = 0.8
_CLICKED = tuple(name for name in COCO_NAMES if not name.endswith(("eye", "ear", "wrist")))
"""The others lie so near the outline that a small error puts the click on the background."""
_SEARCH_EVERY = 10


@dataclass
class RotationState:
    """Which way up one person was last seen. Other turns cost time, so they are tried only now and then."""

    degrees: float = 0
    looks: int = 0


@dataclass(frozen=True)
class MaskedPerson:
    """A person whose keypoints are wanted."""

    picture: Image
    outline: PersonMasks
    anatomy: Anatomy
    rotation: RotationState = field(default_factory=RotationState)


def build_outline(masks: Mapping[str, Mask], others: Sequence[Mask] = ()) -> PersonMasks:
    devices = {Limb(part): mask for part, mask in masks.items() if part != BODY and mask}
    return PersonMasks(masks.get(BODY, Mask()), devices, tuple(others))


@dataclass(frozen=True)
class Proposer:
    segmenter: Segmenter
    estimator: Estimator
    mask_model: str

    @staticmethod
    def load(toolbox: ModelCache, choice: ModelSettings) -> Task["Proposer"]:
        estimator = yield from toolbox.estimator(choice.keypoints)
        return Proposer((yield from toolbox.segmenter(choice.sam)), estimator, hub.SAM[choice.sam].name)

    def propose_mask(
        self, key: Hashable, picture: Image, part: str, prompt: Prompt, masks: Mapping[str, Mask], anatomy: Anatomy
    ) -> MaskProposal:
        """Answer a prompt for one part. Clicks correct the mask that it has in `masks`; a box alone starts afresh."""
        near, earlier = Mask.union(masks.values()), masks.get(part, Mask())
        if prompt.box and not prompt.clicks:
            earlier = Mask()
            if part == BODY:
                near, prompt = Mask(), Prompt(prompt.box, self._keypoint_clicks(picture, prompt.box, anatomy))
        mask, score = self.segmenter.segment(key, picture, prompt, near, earlier, device=part != BODY)
        return MaskProposal(mask, round(score, 4), self.mask_model)

    def propose_points(self, people: Sequence[MaskedPerson]) -> list[dict[str, PointProposal]]:
        """Propose all 25 keypoints, whatever the anatomy, so that changing it later needs no model."""
        seen = [person for person in people if person.outline.body]
        subjects = [
            BoxedPerson(
                mask_constraints.hide_neighbours(one.picture, one.outline), one.outline.whole.box, one.rotation.degrees
            )
            for one in seen
        ]
        search = []
        for person in seen:
            search.append(person.rotation.looks % _SEARCH_EVERY == 0)
            person.rotation.looks += 1
        sights = rotation_search.predict_upright(self.estimator, subjects, search)
        for person, sight in zip(seen, sights, strict=True):
            person.rotation.degrees = rotation_search.predicted_rotation(sight)
        poses = (fit_to_masks(sight, one.outline, one.anatomy) for one, sight in zip(seen, sights, strict=True))
        return [next(poses) if person.outline.body else {} for person in people]

    def _keypoint_clicks(self, picture: Image, box: Box, anatomy: Anatomy) -> tuple[Click, ...]:
        """From a box alone, SAM may take just a coat or a pair of trousers. Joints say that the person is meant."""
        (sight,) = rotation_search.predict_upright(self.estimator, [BoxedPerson(picture, box)], [True])
        points = [sight[name].proposal() for name in _CLICKED if name in anatomy.present]
        places = [point.place for point in points if point.score * point.presence >= _CONFIDENT]
        return tuple(Click(x, y) for x, y in places if box[0] <= x < box[2] and box[1] <= y < box[3])


def fit_to_masks(sight: KeypointCandidates, outline: PersonMasks, anatomy: Anatomy) -> dict[str, PointProposal]:
    """Turn what the model saw into a pose that agrees with the person's masks."""
    points = mask_constraints.choose_peaks(sight, outline, anatomy.present)
    for limb in outline.devices:
        points |= place_device_points(limb, sight, points, outline, anatomy)
    return mask_constraints.confine_to_masks(points | guess_ends(points, outline.bare), outline)
