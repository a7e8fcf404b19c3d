"""Work out which points a file's numbered keypoints are, and check that against the file."""

import re
from collections.abc import Iterable, Mapping, Sequence

import numpy as np

from limbwise.errors import LimbwiseError
from limbwise.io.bundle import ImportBundle, PointOrder
from limbwise.io.importing.body_shapes import PoseSample, ShapeFit, fit_body_shapes
from limbwise.io.keypoint_layouts import KeypointLayout, list_layouts
from limbwise.io.keypoint_names import match_imported_name

SAMPLE_SIZE = 300
"""How many of a file's poses are checked."""
_MAX_KEYPOINTS = 1000
_MIN_LEAD = 0.6
"""How much better than the customary layout another must fit, since a few odd poses can fit it by chance."""
_MAX_MISFIT_OF_RIVAL = 0.1
_MIN_FRACTION_PLACED = 0.85
"""With fewer of its points placed, such as all but the face, another layout is too easily fitted."""
_NUMBERED = re.compile(r"(\D*)(\d{1,4})")


def guess_layout(bundle: ImportBundle) -> None:
    """Set the bundle's `point_order`, if its points go only by numbers, such as 3 or `kpt_3`."""
    skeletons = dict.fromkeys(tuple(pose.points) for pose in bundle.poses)
    used = {name for skeleton in skeletons if are_numbers(skeleton) for name in skeleton}
    numbers = _list_numbers(used, bundle.keypoint_names)
    if not numbers:
        return
    poses = [pose.points for pose in bundle.poses if pose.points and used.issuperset(pose.points)]
    sample = PoseSample.from_poses(poses[:: len(poses) // SAMPLE_SIZE + 1], numbers)
    bundle.point_order = PointOrder(numbers, *find_fitting_layout(sample, bundle.flip_indices))


def choose_layout(bundle: ImportBundle, layout: KeypointLayout) -> None:
    """Put the user's word in place of the guess."""
    order = bundle.point_order
    if not order:
        raise LimbwiseError(f"{bundle.path}: names its points, so it takes no --layout. To change one, use --map.")
    if len(order.numbers) != len(layout.names):
        raise LimbwiseError(
            f"{bundle.path}: has {len(order.numbers)} points in a pose, and --layout gives {len(layout.names)}."
        )
    bundle.point_order = PointOrder(order.numbers, layout, "as you chose", is_chosen=True)


def assume_names(bundle: ImportBundle, chosen: Mapping[str, str | None]) -> dict[str, str]:
    """Return the layout's name for each numbered point. A guess that the user's own names contradict gives none."""
    order = bundle.point_order
    if not (order and order.layout):
        return {}
    assumed = dict(zip(order.numbers, order.layout.names, strict=True))
    is_contradicted = any(
        chosen.get(number) not in (None, name) for number, name in assumed.items() if match_imported_name(name)
    )
    return {} if is_contradicted and not order.is_chosen else assumed


def are_numbers(names: Iterable[str]) -> bool:
    """Say whether the names differ only in a number at their end, and say nothing else of what each point is."""
    stems = {match[1] if (match := _NUMBERED.fullmatch(name)) else None for name in names}
    stem = stems.pop() if len(stems) == 1 else None
    return stem is not None and not match_imported_name(stem)


def _list_numbers(used: set[str], listed: list[str]) -> tuple[str, ...]:
    """Return the file's names for all its points, in order. If it has no list, they run up to the highest in use."""
    if not are_numbers(used):
        return ()

    def parse(name: str) -> int:
        return int(name[len(stem) :])

    stem = min(used).rstrip("0123456789")
    if used.issubset(listed) and are_numbers(listed):
        return tuple(sorted(listed, key=parse))
    by_number = {parse(name): name for name in used}
    if max(by_number) > _MAX_KEYPOINTS:
        return ()
    return tuple(by_number.get(number, f"{stem}{number}") for number in range(min(*by_number, 1), max(by_number) + 1))


def find_fitting_layout(sample: PoseSample, flips: Sequence[int] = ()) -> tuple[KeypointLayout | None, str]:
    """Return the one layout that fits the poses and any `flip_idx`, or None. The clause says what that rests on."""
    count = sample.places.shape[1]
    layouts = list_layouts(count)
    if not layouts:
        return None, f"no layout that Limbwise knows has {count}"
    # Roboflow writes a flip_idx that exchanges nothing, unless its user sets one.
    has_flips = len(flips) == count and list(flips) != sorted(flips)
    candidates = [layout for layout in layouts if not has_flips or layout.flip_indices == list(flips)]
    if not candidates:
        return None, f"its flip_idx does not fit {_join_titles(layouts)}"
    fits = {layout: fit_body_shapes(sample, layout.names) for layout in candidates}
    first = candidates[0]
    if fits[first] is None and (first.is_customary or len(candidates) == 1):
        return first, "which fits its flip_idx" if has_flips else "by their number alone: too few are placed to check"
    fitting = _list_fitting(fits, sample)
    if len(fitting) == 1:
        return fitting[0], f"which fits {'its flip_idx and ' if has_flips else ''}the shapes of its poses"
    if fitting:
        return None, f"they could be {_join_titles(fitting)}"
    return None, f"the shapes of its poses do not fit {_join_titles(candidates)}"


def _list_fitting(fits: Mapping[KeypointLayout, ShapeFit | None], sample: PoseSample) -> list[KeypointLayout]:
    """Return the customary layout if it fits. Otherwise return those that clearly do better."""
    fitting = {layout: fit for layout, fit in fits.items() if fit and fit.are_bodies}
    for customary, usual_fit in fits.items():
        if customary.is_customary and usual_fit:
            if usual_fit.are_bodies:
                return [customary]
            if np.isfinite(sample.places).any(axis=(0, 2)).mean() < _MIN_FRACTION_PLACED:
                return []
            limit = min(usual_fit.misfit - _MIN_LEAD, _MAX_MISFIT_OF_RIVAL)
            return [layout for layout, fit in fitting.items() if fit.misfit < limit]
    return list(fitting)


def _join_titles(layouts: list[KeypointLayout]) -> str:
    *others, last = (layout.title for layout in layouts)
    return f"{', '.join(others)} or {last}" if others else last
