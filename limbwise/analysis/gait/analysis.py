"""All that is measured of one recording, and what to be wary of."""

import itertools
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from limbwise.analysis.gait.angles import Angles, compute_joint_angles
from limbwise.analysis.gait.events import apply_event_edits, find_events
from limbwise.analysis.gait.filtering import lowpass_filter, nan_gaussian_filter
from limbwise.analysis.gait.heading import estimate_heading, finite_median
from limbwise.analysis.gait.segment_lengths import enforce_segment_lengths
from limbwise.analysis.gait.spatiotemporal import SpatiotemporalMeasures, compute_spatiotemporal
from limbwise.analysis.gait.trial import GaitTrial
from limbwise.arrays import Bitmap, Floats
from limbwise.core.trajectories import LEGS, SIDES, GaitEvent, Side, Trajectories
from limbwise.progress import format_count

DISCLAIMER = (
    "Limbwise is not a validated medical device. Do not base a diagnosis or a treatment on these figures alone."
)
MAX_SAGITTAL_OFFSET_DEGREES, MIN_STRIDES_PER_SIDE, MIN_FPS = 25, 5, 24
_TRUNK, _LEG = 0.288, 0.491
"""From hip to shoulder, and from hip to ankle, in heights (Drillis and Contini, 1966)."""
WALKING_CUTOFF, _QUICKEST_WALK = 4, 0.75
"""Hertz, for the angles of a filmed walk, whose noise outweighs its detail above that; and seconds a stride."""
_HIP_CUTOFF = 2.5
"""From the side, the hips only rise and fall with each step."""
_MOST_DOUBTFUL, _MOST_UNEVEN, _MOST_BACKWARDS = 0.1, 12, 25


@dataclass(frozen=True)
class GaitAnalysis:
    trial: GaitTrial
    view: float | None
    """How many degrees the camera is from side-on. A laboratory has no view."""
    paths: Trajectories
    """The filtered paths that gait is measured in: the picture's if it is side-on, and else those in 3D."""
    angles: dict[str, Angles]
    """In "2D" and in "3D"."""
    found: list[GaitEvent]

    @property
    def space(self) -> str:
        return "2D" if self.paths.is_2d else "3D"

    @property
    def prosthetic_side(self) -> Side | None:
        """The side of the leg prosthesis, if there is just one."""
        sides = [side for side, leg in LEGS.items() if self.trial.worn.get(leg)]
        return sides[0] if len(sides) == 1 else None

    @cached_property
    def stepping_sides(self) -> list[Side]:
        """The sides that have a foot, their own or a prosthesis's."""
        recording = self.trial
        return [s for s, leg in LEGS.items() if leg.joints[2] in recording.anatomy.present or recording.worn.get(leg)]

    @cached_property
    def metres(self) -> Floats | float | None:
        """The length of the paths' unit, if it is known."""
        recording, paths = self.trial, self.paths
        if not recording.paths_2d:
            return 1
        if not (paths.is_2d and recording.height) or recording.metres_per_pixel:
            return recording.metres_per_pixel if paths.is_2d else None
        legs = []
        for side, leg in LEGS.items():
            hip, knee, _ = paths.limb_chain(leg)
            legs.append(np.linalg.norm(knee - hip, axis=1) + np.linalg.norm(paths.foot(side) - knee, axis=1))
        own = [
            length for length, leg in zip(legs, LEGS.values(), strict=True) if paths.first_well_seen(leg.joints[2])
        ] or legs
        trunk = np.linalg.norm(paths.midpoint("shoulder") - paths.midpoint("hip"), axis=1)
        return (_TRUNK + _LEG) * recording.height / nan_gaussian_filter(trunk + np.mean(own, 0), paths.fps)

    @cached_property
    def gait(self) -> SpatiotemporalMeasures:
        events = apply_event_edits(self.found, self.trial.placed, self.trial.removed)
        inside = [
            event for event in events if -1e-3 <= event.time - self.paths.start <= len(self.paths) / self.paths.fps
        ]
        return compute_spatiotemporal(self.paths, inside, self.metres, max(len(self.stepping_sides), 1))

    @cached_property
    def in_strides(self) -> Bitmap:
        """Which samples lie in a whole stride."""
        inside = np.zeros(len(self.paths), bool)
        for stride in self.gait.strides:
            inside[slice(*self.paths.times.searchsorted([stride.strike, stride.end]))] = True
        return inside

    def stride_count(self, side: Side) -> int:
        return sum(stride.side == side for stride in self.gait.strides)

    def side_title(self, side: Side) -> str:
        return side.capitalize() + " (prosthesis)" * bool(self.trial.worn.get(LEGS[side]))

    @property
    def warnings(self) -> list[str]:
        recording, rate, said = self.trial, self.paths.fps, list(self.trial.remarks)
        if not recording.anatomy.declared and recording.paths_2d:
            said.append("The anatomy is not declared, so all limbs are taken to be intact.")
        if self.view is not None and not self.paths.is_2d:
            said.append(
                f"The view is {self.view:.0f}° from side-on. Angles and events rest on depth that a model has guessed, "
                "and lengths and speed are left out. Film from the side."
            )
        elif self.metres is None:
            said.append("Step length and speed are left out: they need the person's height, or a line of known length.")
        elif not self.gait.is_ground_still and recording.paths_2d:
            said.append("The camera or the ground moves, so lengths and speed may be a tenth or more too low.")
        if rate < MIN_FPS:
            said.append(
                f"At {rate:.0f} frames a second, the phases of a stride and the joints' speeds cannot be trusted."
            )
        for side in self.stepping_sides:
            if not self.paths.foot_name(side):
                said.append(
                    f"The {side} ankle has no points, nor has a prosthesis's ankle or tip, so that side has no events."
                )
        if (fewest := min(map(self.stride_count, self.stepping_sides), default=0)) < MIN_STRIDES_PER_SIDE:
            some = f"A side has only {format_count(fewest, 'whole stride')}" if fewest else "A side has no whole stride"
            some = some if self.gait.strides else "There is no whole stride"
            said.append(f"{some}. Means, spread and symmetry need {MIN_STRIDES_PER_SIDE} or more a side.")
        spreads = [
            100 * (self.gait.standard_deviation("stride_time", s) or 0) / (self.gait.mean("stride_time", s) or 1)
            for s in SIDES
        ]
        if max(spreads) > _MOST_UNEVEN or self._is_out_of_turn:
            said.append("The steps are irregular. Check the events, and that left and right are never swapped.")
        if backwards := self._bent_backwards:
            said.append(f"Bent backwards by over {_MOST_BACKWARDS}°: {', '.join(backwards)}. Check those points.")
        if (checked := recording.checked) and not checked.placed + checked.accepted:
            said.append("No person has checked the points. The model can take one leg for the other.")
        elif checked and checked.doubtful > _MOST_DOUBTFUL * (checked.placed + checked.accepted + checked.proposed):
            said.append(f"The model doubts {checked.doubtful:,} of the points, which no person has checked.")
        return said

    @property
    def _bent_backwards(self) -> list[str]:
        hinges = {key: angle for key, angle in self.angles[self.space].items() if key[0] in ("knee", "elbow")}
        return [
            f"{side} {joint}"
            for (joint, side), angle in hinges.items()
            if (angle[self.in_strides] < -_MOST_BACKWARDS).any()
        ]

    @property
    def _is_out_of_turn(self) -> bool:
        strikes = [event for event in self.gait.events if event.kind == "strike"]
        repeats = sum(a.side == b.side and b.time - a.time < 2 for a, b in itertools.pairwise(strikes))
        return len({event.side for event in strikes}) > 1 and repeats > 0.1 * len(strikes)


def analyse_gait(recording: GaitTrial) -> GaitAnalysis:
    spaces = {"2D": recording.paths_2d, "3D": recording.paths_3d}
    smooth = {space: lowpass_filter(paths) for space, paths in spaces.items() if paths}
    view = (
        float(np.degrees(np.arcsin(np.nan_to_num(finite_median(abs(estimate_heading(smooth["3D"])[:, 2]))))))
        if recording.paths_2d
        else None
    )
    paths = smooth["2D" if view is not None and view <= MAX_SAGITTAL_OFFSET_DEGREES else "3D"]
    found = find_events(paths)
    strides = [
        b.time - a.time
        for side in SIDES
        for a, b in itertools.pairwise(e for e in found if (e.side, e.kind) == (side, "strike"))
    ]
    if recording.paths_2d and strides and np.median(strides) > _QUICKEST_WALK:
        smooth["3D"] = lowpass_filter(recording.paths_3d, WALKING_CUTOFF)
        if paths.is_2d:
            smooth["2D"] = enforce_segment_lengths(lowpass_filter(recording.paths_2d, WALKING_CUTOFF, _HIP_CUTOFF))
        else:
            smooth["2D"] = lowpass_filter(recording.paths_2d, WALKING_CUTOFF)
    return GaitAnalysis(
        recording, view, paths, {space: compute_joint_angles(one) for space, one in smooth.items()}, found
    )
