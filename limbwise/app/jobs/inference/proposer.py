"""Proposals for people in frames: a mask from a prompt, and keypoints from the masks."""

from collections.abc import Collection, Hashable, Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from limbwise.app.jobs.inference.model_cache import ModelCache
from limbwise.app.jobs.runtime.results import Task
from limbwise.app.jobs.runtime.settings import ModelSettings
from limbwise.arrays import Box, Floats, Image
from limbwise.core.anatomy import Anatomy, Level
from limbwise.core.labels import BODY, LIMB_MASK_PREFIX, Click, MaskProposal, PointProposal, Prompt
from limbwise.core.mask import Mask
from limbwise.core.pose import Pose
from limbwise.core.skeleton import COCO_SKELETON, FULL_SKELETON, Limb
from limbwise.core.suggestion import suggest_limbs
from limbwise.models import hub
from limbwise.models.keypoints.estimator import BoxedPerson, Estimator, KeypointCandidates, PersonPrediction
from limbwise.models.keypoints.postprocess import mask_constraints, rotation_search
from limbwise.models.keypoints.postprocess.device_points import place_device_points
from limbwise.models.keypoints.postprocess.learned_limbs import fit_learned_pose, hold_to_outline
from limbwise.models.keypoints.postprocess.limb_ends import guess_ends
from limbwise.models.keypoints.postprocess.limb_prompts import complete_mask, prompt_prosthesis
from limbwise.models.keypoints.postprocess.mask_constraints import PersonMasks
from limbwise.models.keypoints.postprocess.reframing import grow_box, measure_overhang, predict_whole
from limbwise.models.keypoints.postprocess.second_look import look_again
from limbwise.models.keypoints.postprocess.sides import SeenLimbs, match_sides
from limbwise.models.sam.appearance import colour_histogram
from limbwise.models.sam.segmenter import CROP_SIDE, Segmenter
from limbwise.store.tables.proposals import Proposals

_MIN_CLICK_SCORE = 0.8
_CLICKED_KEYPOINTS = tuple(name for name in COCO_SKELETON if not name.endswith(("eye", "ear", "wrist")))
"""The others lie so near the outline that a small error puts the click on the background."""
_MAX_DIFFERENT_SIMILARITY = 0.55
"""Two limbs look different where their colours' Bhattacharyya coefficient is below this."""
_MIN_COMPARED_AREA = 0.2
_ROTATION_SEARCH_INTERVAL = 10
"""Other rotations of a person are tried in one frame in this many."""


@dataclass
class Framing:
    """How one person was last shown to the model. Other turns cost time, so they are tried only now and then."""

    degrees: float = 0
    frames_seen: int = 0
    overhang: Floats = field(default_factory=lambda: np.zeros(4))
    """How far their prostheses reached beyond their masks, as `measure_overhang` gives it."""


@dataclass(frozen=True)
class MaskedPerson:
    """A person whose keypoints are wanted."""

    picture: Image
    outline: PersonMasks
    anatomy: Anatomy
    framing: Framing = field(default_factory=Framing)
    known_to_wear: Collection[Limb] = ()
    """The limbs that someone has said wear a prosthesis in this frame."""
    tracked: Collection[Limb] = ()
    """The prostheses of `outline` that were tracked into this frame. The others were outlined in it."""
    given_box: Box | None = None
    """The box that they were given in this frame, which may hold a prosthesis that their masks lack."""

    @property
    def differing(self) -> set[Limb]:
        """The limbs that someone has said end early, or wear a prosthesis."""
        shortened = [limb for limb in Limb if self.anatomy.declared and self.anatomy.level(limb) is not Level.INTACT]
        return {*shortened, *self.known_to_wear}


def masks_by_part(pose: Pose) -> dict[str, Mask]:
    """Return the masks that were labelled or that SAM made, without those that came with the keypoints."""
    return {
        name: part.mask
        for name, part in pose.parts.items()
        if not (isinstance(part, MaskProposal) and part.is_from_keypoint_model)
    }


def list_stated_prostheses(pose: Pose) -> list[Limb]:
    return [limb for limb, is_worn in pose.stated_worn.items() if is_worn]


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
        self,
        key: Hashable,
        picture: Image,
        part: str,
        prompt: Prompt,
        pose: Pose | None = None,
        *,
        side: int = CROP_SIDE,
    ) -> MaskProposal:
        """Answer a prompt for one part. Clicks correct the mask that it has in `pose`; a box alone starts afresh.

        `key` names the picture, so that further prompts on it can reuse its embedding. `side` is that of SAM's input.
        """
        masks = {name: source.mask for name, source in pose.parts.items()} if pose else {}
        near = Mask.union(masks.values())
        earlier = masks.get(part, Mask())
        if prompt.box and not prompt.clicks:
            earlier = Mask()
            if part == BODY:
                near = Mask()
                anatomy = pose.track.anatomy if pose else Anatomy()
                prompt = Prompt(prompt.box, self._keypoint_clicks(picture, prompt.box, anatomy))
        mask, score = self.segmenter.segment(key, picture, prompt, near, earlier, device=part != BODY, side=side)
        return MaskProposal(mask, round(score, 4), self.mask_model)

    def propose_poses(self, people: Sequence[MaskedPerson]) -> list[Proposals]:
        """Propose every keypoint, whatever the anatomy, so that changing it later needs no model.

        If the model can, it also proposes the mask of the prosthesis that each limb would wear, unless that limb has an
        outline that may stay. Someone without a body mask gets nothing.
        """
        predictions = iter(self.predict_poses([person for person in people if person.outline.body]))
        return [fit_pose(next(predictions), person) if person.outline.body else Proposals() for person in people]

    def propose_lone_pose(self, key: Hashable, person: MaskedPerson, *, side: int = CROP_SIDE) -> Proposals:
        """Propose as `propose_poses` does, and have SAM complete the mask of each prosthesis that the model sees.

        That is quick if SAM has just outlined the person with the same `key` and `side`.
        """
        (proposals,) = self.propose_poses([person])
        masks, points = dict(proposals.masks), proposals.points
        for limb, suggested in suggest_limbs([points], ()).items():
            if limb in masks and (suggested.is_worn or limb in person.known_to_wear):
                coarse = masks[limb].mask
                whole = Mask.union([person.outline.whole, coarse])
                size = max(whole.bitmap.shape)
                if coarse and (prompt := prompt_prosthesis(limb, coarse, points, size)).clicks:
                    outline, _ = self.segmenter.segment(
                        key, person.picture, prompt, whole, Mask(), device=True, side=side
                    )
                    masks[limb] = replace(masks[limb], mask=complete_mask(limb, coarse, outline, points, size))
        return replace(proposals, masks=masks)

    def predict_poses(self, people: Sequence[MaskedPerson]) -> list[PersonPrediction]:
        """Run the keypoint model on people who have a body mask, each the right way up and with neighbours hidden.

        It may look twice at a person's first frame. Later ones have their neighbours in time to check them.
        """
        inputs = []
        may_rotate = []
        are_first = []
        for person in people:
            picture = mask_constraints.hide_neighbours(person.picture, person.outline)
            box = grow_box(person.outline.whole.box, person.framing.overhang)
            inputs.append(BoxedPerson(picture, box, person.framing.degrees))
            may_rotate.append(person.framing.frames_seen % _ROTATION_SEARCH_INTERVAL == 0)
            are_first.append(person.framing.frames_seen == 0)
            person.framing.frames_seen += 1
        upright = rotation_search.predict_upright(self.estimator, inputs, may_rotate)
        predictions = []
        for person, boxed, first_try, is_first in zip(people, inputs, upright, are_first, strict=True):
            prediction = predict_whole(self.estimator, boxed, first_try)
            if is_first:
                prediction = look_again(self.estimator, boxed, prediction, person.given_box)
            predictions.append(prediction)
            person.framing.degrees = rotation_search.predicted_rotation(prediction.candidates)
            person.framing.overhang = measure_overhang(person.outline.whole.box, prediction)
        return predictions

    def _keypoint_clicks(self, picture: Image, box: Box, anatomy: Anatomy) -> tuple[Click, ...]:
        """From a box alone, SAM may take just a coat or a pair of trousers. Joints say that the person is meant."""
        (prediction,) = rotation_search.predict_upright(self.estimator, [BoxedPerson(picture, box)], [True])
        points = [prediction.candidates[name].proposal() for name in _CLICKED_KEYPOINTS if name in anatomy.present]
        places = [point.place for point in points if point.score * point.presence >= _MIN_CLICK_SCORE]
        return tuple(Click(x, y) for x, y in places if box[0] <= x < box[2] and box[1] <= y < box[3])


def fit_pose(prediction: PersonPrediction, person: MaskedPerson) -> Proposals:
    """Turn what the model saw into a pose, as `Proposer.propose_poses` returns it."""
    candidates = prediction.candidates
    if prediction.masks is None or not all(name in candidates for name in FULL_SKELETON):
        return Proposals(points=fit_to_masks(candidates, person.outline, person.anatomy))
    outlines = person.outline.devices
    seen = SeenLimbs(candidates, {limb: prediction.masks.prosthesis(limb) for limb in Limb})
    unseen = [limb for limb, mask in outlines.items() if seen.misses(limb, mask)]
    # SAM follows looks alone, so a tracked outline says nothing of sides if the two limbs look alike.
    given = {
        limb: mask
        for limb, mask in outlines.items()
        if limb not in person.tracked or (limb in unseen and _looks_different(seen, limb, person))
    }
    seen = match_sides(seen, person.differing, given)
    points, masks = fit_learned_pose(seen, person.outline)
    for limb in unseen:
        if limb in given:
            points |= hold_to_outline(limb, seen.candidates, points, person.outline, person.anatomy)

    proposals: dict[str, MaskProposal] = {}
    for limb, mask in masks.items():
        has_strayed = limb in outlines and limb not in given and _has_strayed(seen, limb, outlines[limb])
        if has_strayed or (mask and limb not in outlines):
            tip = points[limb.device_tip]
            proposals[limb] = MaskProposal(mask, tip.score, LIMB_MASK_PREFIX + tip.model)
    return Proposals(proposals, points)


def _looks_different(seen: SeenLimbs, limb: Limb, person: MaskedPerson) -> bool:
    """Say whether an outline has other colours than what else the model takes for this limb and the opposite one."""
    outline = person.outline.devices[limb]
    pair = Mask.union([seen.masks[limb], seen.masks[limb.opposite]])
    rest = pair.without(pair.without(person.outline.body)).without(outline)
    if rest.area < _MIN_COMPARED_AREA * outline.area:
        return False
    similarity = colour_histogram(person.picture, outline) @ colour_histogram(person.picture, rest)
    return bool(similarity < _MAX_DIFFERENT_SIMILARITY)


def _has_strayed(seen: SeenLimbs, limb: Limb, outline: Mask) -> bool:
    """Say whether a tracked outline has crossed to the opposite limb, wholly or in good part."""
    return outline.overlap_area(seen.masks[limb.opposite]) > 0 and not seen.is_on(limb, outline)


def fit_to_masks(candidates: KeypointCandidates, outline: PersonMasks, anatomy: Anatomy) -> dict[str, PointProposal]:
    """For a model that has not learned prostheses, let the masks place what it cannot."""
    points = mask_constraints.choose_peaks(candidates, outline, anatomy.present)
    for limb in outline.devices:
        points |= place_device_points(limb, candidates, points, outline, anatomy)
    return mask_constraints.confine_to_masks(points | guess_ends(points, outline.bare), outline)
