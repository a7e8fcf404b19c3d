"""Make a pose from a model that has learned prostheses. Masks help to choose among its peaks, and never move them.

Each limb gets its real joints, its device's points and its device's mask, whatever the anatomy. So declaring or ticking
a prosthesis later needs no model.
"""

import math
from collections.abc import Mapping
from dataclasses import replace

import cv2
import numpy as np

from limbwise.arrays import Floats
from limbwise.core.anatomy import Anatomy
from limbwise.core.labels import LIKELY, STATED, Peak, Point2D, PointProposal
from limbwise.core.mask import Mask
from limbwise.core.skeleton import BENCHMARK_SKELETON, FOOT_REACH, Limb, mirror_name
from limbwise.models.keypoints.estimator import KeypointCandidates, Peaks
from limbwise.models.keypoints.postprocess.device_points import place_device_points
from limbwise.models.keypoints.postprocess.mask_constraints import PersonMasks, choose_peaks, confine_to_masks
from limbwise.models.keypoints.postprocess.sides import SeenLimbs

_HAND_PER_FOREARM = 0.5
"""How far the tip of a hand that looks like any other is put beyond its wrist."""
_HEIGHT_PER_LEG = 2
_OTHER_SIDE = 0.5
_SAMPLES_PER_SEGMENT = 8
_CLEARLY_NEARER = 2
_MAX_RADII_FROM_OUTLINE = 0.5
_CLEARLY_SURER = 0.2
_MIN_KEPT_SCORE = 0.4


def fit_learned_pose(seen: SeenLimbs, outline: PersonMasks) -> tuple[dict[str, PointProposal], dict[Limb, Mask]]:
    """Return every keypoint, and the mask of the prosthesis that each limb would wear. A mask may be empty."""
    candidates = dict(seen.candidates)
    wearing = [limb for limb in Limb if seen.assess(limb).is_worn]
    # SAM often leaves a blade or a pylon out of a person, which must not count against the peaks that lie on it.
    person = PersonMasks(Mask.union([outline.whole, *(seen.masks[limb] for limb in wearing)]), {}, outline.others)

    jointed = set()
    for limb in Limb:
        for joint, device_joint in limb.device_joints.items():
            if candidates[joint].presence + candidates[device_joint].presence > LIKELY:
                jointed.add(joint)
            if candidates[device_joint].presence > candidates[joint].presence:
                candidates[joint] = _borrow_peaks(candidates[joint], candidates[device_joint])
    points = choose_peaks(candidates, person, jointed)
    size = _estimate_height(points, person.whole)
    for limb in Limb:
        for joint, device_joint in limb.device_joints.items():
            points[device_joint] = replace(points[joint], presence=points[device_joint].presence)
        points |= {name: _choose_on_own_foot(name, points[limb.joints[2]], seen, size) for name in limb.foot_points}
        if not seen.assess(limb):
            points[limb.device_tip] = _find_natural_tip(limb, points)

    # An end that the model does not see is only a guess, which at least must not lie out where a foot or hand would.
    guessed_ends = {end: points[end] for end in BENCHMARK_SKELETON.ends if points[end].presence <= LIKELY}
    points |= confine_to_masks(guessed_ends, person)
    return points, _sort_masks(seen, points)


def hold_to_outline(
    limb: Limb, candidates: KeypointCandidates, points: dict[str, PointProposal], masks: PersonMasks, anatomy: Anatomy
) -> dict[str, PointProposal]:
    """For a prosthesis that the model has not seen, move the points that miss its outline onto it."""
    far = limb.joints[2]
    on_outline = place_device_points(limb, candidates, points, masks, anatomy)
    moved = {}
    for name in (limb.device_joints[far], limb.device_tip, *limb.foot_points):
        if not _is_on_outline(limb, name, points[name].place, masks):
            nearest = masks.devices[limb].nearest_point(points[name].place)
            found = on_outline.get(name) or replace(points[name], place=nearest, score=0)
            moved[name] = replace(points[name], place=found.place, score=found.score, peaks=())
    joint = moved.get(limb.device_joints[far], points[limb.device_joints[far]])
    moved[limb.device_joints[far]] = replace(joint, peaks=(Peak(*joint.place, STATED),))
    moved[far] = replace(moved[limb.device_joints[far]], presence=points[far].presence)
    return moved | confine_to_masks({name: points[name] for name in limb.opposite.joints}, masks)


def merge_with_earlier(
    limb: Limb, earlier: Mapping[str, PointProposal], proposed: Mapping[str, PointProposal], masks: PersonMasks
) -> Mapping[str, PointProposal]:
    """Return the pose after a prosthesis was outlined. Its sure earlier points stay if they lie on the outline."""
    if is_confirmed_by_outline(limb, earlier, proposed, masks):
        return earlier
    if limb not in masks.devices or limb.device_tip not in proposed:
        return proposed
    kept = [
        name
        for name in (*limb.ends, *limb.device_points, *limb.foot_points)
        if name in earlier
        and earlier[name].score > max(_MIN_KEPT_SCORE, proposed[name].score - _CLEARLY_SURER)
        and _is_on_outline(limb, name, earlier[name].place, masks)
    ]
    kept += [joint for joint, device_joint in limb.device_joints.items() if device_joint in kept and joint in earlier]
    return {**proposed, **{name: replace(earlier[name], presence=proposed[name].presence) for name in kept}}


def is_confirmed_by_outline(
    limb: Limb, earlier: Mapping[str, PointProposal], proposed: Mapping[str, PointProposal], masks: PersonMasks
) -> bool:
    """Say whether the earlier points had this prosthesis where it has now been outlined.

    The outline changes the crop, and so every point a little. That gains something only if the tip was cut off before.
    """
    tip = earlier.get(limb.device_tip)
    if not (tip and limb in masks.devices and limb.device_tip in proposed) or tip.presence <= LIKELY:
        return False
    names = [name for name in (limb.device_joints[limb.joints[2]], limb.device_tip) if name in earlier]
    places = [
        (name, place)
        for name in names
        if earlier[name].presence > LIKELY
        for place in (earlier[name].place, *(peak[:2] for peak in earlier[name].peaks[:1]))
    ]
    is_surer = proposed[limb.device_tip].score > tip.score + _CLEARLY_SURER
    return not is_surer and all(_is_on_outline(limb, name, place, masks) for name, place in places)


def has_far_joint(limb: Limb, points: Mapping[str, PointProposal]) -> bool:
    """Say whether a limb has a wrist or an ankle, either its own or its prosthesis's."""
    far = limb.joints[2]
    return points[far].presence + points[limb.device_joints[far]].presence > LIKELY


def _is_on_outline(limb: Limb, name: str, place: Point2D, masks: PersonMasks) -> bool:
    return math.dist(place, masks.devices[limb].nearest_point(place)) <= _MAX_RADII_FROM_OUTLINE * masks.radius(name)


def _borrow_peaks(own: Peaks, other: Peaks) -> Peaks:
    """A real joint and a device's are in one place, which the one that the model believes in knows better."""
    return replace(other, presence=own.presence)


def _estimate_height(points: Mapping[str, PointProposal], mask: Mask) -> float:
    """Return it in pixels. The mask falls short of it for someone who sits, or is partly out of the picture."""
    legs = [[points[joint].place for joint in limb.joints] for limb in Limb if not limb.is_arm]
    longest = max(math.dist(hip, knee) + math.dist(knee, ankle) for hip, knee, ankle in legs)
    return max(*mask.bitmap.shape, _HEIGHT_PER_LEG * longest)


def _choose_on_own_foot(name: str, ankle: PointProposal, seen: SeenLimbs, size: float) -> PointProposal:
    """From the side, a model often puts a heel or a toe on the other foot. Take a peak within its own ankle's reach."""
    own, other = seen.candidates[name], seen.candidates[mirror_name(name)]
    places = np.concatenate([own.points, other.points])
    peaks = replace(own, points=places, scores=np.r_[own.scores, _OTHER_SIDE * other.scores])
    reach = FOOT_REACH[name] * size
    beyond = np.linalg.norm(places - ankle.place, axis=1) / reach
    return peaks.proposal(int((peaks.scores / (1 + beyond**6)).argmax()))


def _find_natural_tip(limb: Limb, points: Mapping[str, PointProposal]) -> PointProposal:
    """Return where the tip is if a prosthesis cannot be told from a real limb: at the toe, or beyond the wrist."""
    presence = points[limb.device_tip].presence
    if not limb.is_arm:
        return replace(points[limb.foot_points[-1]], presence=presence)
    _shoulder, elbow, wrist = (points[joint] for joint in limb.joints)
    x, y = (np.array(wrist.place) + _HAND_PER_FOREARM * np.subtract(wrist.place, elbow.place)).round(2).tolist()
    return replace(wrist, place=(x, y), score=min(wrist.score, elbow.score), presence=presence, peaks=())


def _sort_masks(seen: SeenLimbs, points: Mapping[str, PointProposal]) -> dict[Limb, Mask]:
    """Keep each mask on its limb. Where two limbs look alike, each gets what the other's mask had of it."""
    look_alike = {limb for limb in Limb if not seen.assess(limb)}
    kept = {
        limb: (_keep_own_pixels if limb in look_alike else _keep_own_pieces)(limb, seen.masks[limb], points)
        for limb in Limb
    }
    return kept | {
        limb: Mask.union([kept[limb], seen.masks[limb.opposite].without(kept[limb.opposite])])
        for limb in look_alike
        if limb.opposite in look_alike
    }


def _keep_own_pieces(limb: Limb, mask: Mask, points: Mapping[str, PointProposal]) -> Mask:
    """Drop each separate piece of a limb's mask that lies nearer to the opposite limb. The nearest always stays."""
    if not mask:
        return mask
    count, pieces, _, centres = cv2.connectedComponentsWithStats(mask.bitmap.view(np.uint8))
    if count <= 2:  # The background is a piece too.
        return mask
    places = centres[1:, None] + (mask.left, mask.top)
    own, opposite = (np.linalg.norm(places - _trace(one, points), axis=-1).min(1) for one in (limb, limb.opposite))
    is_kept = (own <= opposite) | (own == own.min())
    return Mask.from_bitmap(np.r_[False, is_kept][pieces], mask.left, mask.top)


def _keep_own_pixels(limb: Limb, mask: Mask, points: Mapping[str, PointProposal]) -> Mask:
    """Where two limbs look alike, a mask may run from one onto the other. Drop what lies clearly nearer to that."""
    if not mask:
        return mask
    rows, columns = np.array(np.nonzero(mask.bitmap), np.float32)
    traces = ((_trace(one, points) - (mask.left, mask.top)).astype(np.float32) for one in (limb, limb.opposite))
    own, opposite = (np.sqrt(((columns - trace[:, :1]) ** 2 + (rows - trace[:, 1:]) ** 2).min(0)) for trace in traces)
    bitmap = mask.bitmap.copy()
    bitmap[mask.bitmap] = own <= np.maximum(_CLEARLY_NEARER * opposite, np.median(own))
    return Mask.from_bitmap(bitmap, mask.left, mask.top)


def _trace(limb: Limb, points: Mapping[str, PointProposal]) -> Floats:
    """Return places x 2 along a limb, from its elbow or knee to its tip. A blade has no ankle to pass through."""
    _root, middle, far = limb.joints
    names = [middle, far, limb.device_tip] if has_far_joint(limb, points) else [middle, limb.device_tip]
    corners = np.array([points[name].place for name in names])
    return np.asarray(np.linspace(corners[:-1], corners[1:], _SAMPLES_PER_SEGMENT).reshape(-1, 2))
