"""Keep each prosthesis's mask on its own limb. A mask model goes by looks alone, and can jump to the other one."""

import itertools
from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from limbwise.arrays import Bitmap, Floats
from limbwise.core.labels import BODY, MaskProposal, Point2D
from limbwise.core.mask import Mask
from limbwise.core.pose import Pose
from limbwise.core.skeleton import Limb

# Distances are fractions of the person's size.
_MARGIN = 0.025
"""A pixel is clearly on one limb when it is this much nearer to it than to the other."""
_LIMB_RADIUS = 0.06
_REDRAWN_RADIUS = 0.04
_MAX_STRAYED = 0.1
"""A mask is left as it is while no more than this share of it is on the other limb."""
_MIN_KEPT = 0.35
_SAMPLES = 200
_SOCKET_TOP = 0.25
"""How far along the shank or forearm a redrawn mask starts."""
_SOCKET_MARGIN = 0.12
"""As a fraction of the thigh or upper arm."""
_MIN_TRIMMED = 0.03


def keep_masks_on_limbs(
    masks: Mapping[str, MaskProposal], pose: Pose, places: Mapping[str, Point2D], size: float
) -> dict[str, MaskProposal]:
    """Return new masks for the limbs whose own lies on the opposite limb, as `places` has them."""
    moved: dict[str, MaskProposal] = {}
    for limb in Limb:
        own, other = (_trace(one, pose, places) for one in (limb, limb.opposite))
        if limb not in masks or not masks[limb].mask or own is None or other is None:
            continue
        mask = masks[limb].mask
        pixels = _list_pixels(mask)
        if _is_on(pixels[:: len(pixels) // _SAMPLES + 1], other, own, size).mean() <= _MAX_STRAYED:
            continue
        pieces = [_select(mask, ~_is_on(pixels, other, own, size))]
        if limb.opposite in masks:
            opposite = masks[limb.opposite].mask
            pieces.append(_select(opposite, _is_on(_list_pixels(opposite), own, other, size)))
        if Mask.union(pieces).area < _MIN_KEPT * mask.area and BODY in pose.parts:
            pieces.append(_redraw(pose.parts[BODY].mask, own, other, size))
        moved[limb] = replace(masks[limb], mask=Mask.union(pieces))
    return moved


def measure_socket_top(limb: Limb, pose: Pose) -> float | None:
    """Return where a prosthesis's mask begins, from 0 at the shoulder or hip to 1 at the elbow or knee."""
    fractions = _locate_on_upper_segment(limb, pose.parts[limb].mask, pose.placed) if limb in pose.parts else None
    return None if fractions is None else float(np.percentile(fractions, 1))


def trim_to_socket(limb: Limb, mask: Mask, places: Mapping[str, Point2D], top: float) -> Mask:
    """Drop what lies well above the socket's `top`. On trousers, a mask model creeps up the leg."""
    fractions = _locate_on_upper_segment(limb, mask, places)
    if fractions is None:
        return mask
    is_kept = fractions >= top - _SOCKET_MARGIN
    return _select(mask, is_kept) if _MIN_KEPT < is_kept.mean() < 1 - _MIN_TRIMMED else mask


def _locate_on_upper_segment(limb: Limb, mask: Mask, places: Mapping[str, Point2D]) -> Floats | None:
    """Return how far along the thigh or upper arm each pixel lies. It is 1 for those nearer to the next segment."""
    found = [places.get(joint) or places.get(limb.device_joints.get(joint, joint)) for joint in limb.joints]
    if not (mask and all(found)):
        return None
    line, pixels = np.array(found), _list_pixels(mask)
    is_upper = _measure_distances(pixels, line[:2]) < _measure_distances(pixels, line[1:])
    return np.where(is_upper, _project(pixels, line[0], line[1]), 1)


def _trace(limb: Limb, pose: Pose, places: Mapping[str, Point2D]) -> Floats | None:
    """Return corners x 2 of the line along a limb or its prosthesis, from the elbow or knee outwards."""
    outwards = [name for pair in limb.device_joints.items() for name in pair] + [*limb.foot_points, limb.device_tip]
    names = [name for name in outwards if name in pose.points and name in places]
    if pose.worn[limb] is None:  # A prosthesis that is ticked later must find its mask in place.
        names = [name for name in (*limb.joints[1:], *limb.foot_points) if name in places]
    return np.array([places[name] for name in names]) if len(names) > 1 else None


def _list_pixels(mask: Mask) -> Floats:
    return np.asarray(np.argwhere(mask.bitmap)[:, ::-1] + (mask.left, mask.top), np.float32)


def _select(mask: Mask, is_kept: Bitmap) -> Mask:
    bitmap = mask.bitmap.copy()
    bitmap[mask.bitmap] = is_kept
    return Mask.from_bitmap(bitmap, mask.left, mask.top)


def _project(pixels: Floats, start: Floats, stop: Floats) -> Floats:
    """Return the nearest place on a segment to each pixel, from 0 to 1."""
    return np.asarray(((pixels - start) @ (stop - start) / max(np.square(stop - start).sum(), 1e-6)).clip(0, 1))


def _measure_distances(pixels: Floats, line: Floats) -> Floats:
    distances = []
    for start, stop in itertools.pairwise(line):
        along = _project(pixels, start, stop)
        distances.append(np.linalg.norm(pixels - start - along[:, None] * (stop - start), axis=1))
    return np.asarray(np.min(distances, 0))


def _is_on(pixels: Floats, line: Floats, other: Floats, size: float) -> Bitmap:
    distances = _measure_distances(pixels, line)
    return (distances < _LIMB_RADIUS * size) & (distances + _MARGIN * size < _measure_distances(pixels, other))


def _redraw(body: Mask, own: Floats, other: Floats, size: float) -> Mask:
    """Return the part of the body that lies along a limb."""
    line = np.array([own[0] + _SOCKET_TOP * (own[1] - own[0]), *own[1:]])
    reach = _REDRAWN_RADIUS * size
    left, top, right, bottom = np.r_[line.min(0) - reach, line.max(0) + reach + 1].astype(int).tolist()
    near = Mask.from_bitmap(body.crop_bitmap((left, top, right, bottom)), left, top)
    pixels = _list_pixels(near)
    return _select(near, (_measure_distances(pixels, line) < reach) & ~_is_on(pixels, other, own, size))
