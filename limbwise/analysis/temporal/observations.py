"""Read what the model and the user say of a track's frames, as the arrays that the estimator takes."""

import itertools
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from limbwise.analysis.temporal.evidence import PointEvidence
from limbwise.arrays import Bitmap, Floats
from limbwise.core.anatomy import BLADE
from limbwise.core.labels import LIKELY, MAX_PEAKS, STATED, Point2D, PointProposal, PointState, knows_prostheses
from limbwise.core.pose import Pose
from limbwise.core.skeleton import LIMB_OF, STANDS_IN_FOR, Limb
from limbwise.core.suggestion import assess_limb

_NOWHERE = (np.nan, np.nan)
_MAX_SECONDS_BETWEEN_LABELS = 2
_MAX_SECONDS_FROM_ONE_LABEL = 0.5
_MIN_REACH_FRAMES = 15
"""How far a label reaches where the model proposes nothing, and how far its state does."""


@dataclass(frozen=True)
class Observation:
    """One track in one frame."""

    pose: Pose
    """As it is shown, with its labels."""
    proposals: Mapping[str, PointProposal]
    """The model's, also for what the anatomy rules out."""
    outlined: Sequence[Limb] = field(default=())
    """The prostheses that someone has outlined in this very frame, which says which limb is which."""


class Observations:
    """A stretch's observations. A joint is named as the body's, whether it is that or a prosthesis's."""

    def __init__(self, frames: Sequence[Observation], fps: float) -> None:
        self.frames = frames
        self._fps = fps
        self._pose = frames[len(frames) // 2].pose
        self._labels = [
            {name: place for name, place in frame.pose.placed.items() if frame.pose.points[name].is_label}
            for frame in frames
        ]
        self._blades = {
            limb
            for limb in Limb
            if self._pose.worn[limb] and self._pose.kinds.get(limb) == BLADE and not self._is_believed(limb.joints[2])
        }
        """A blade has no ankle, so its tip is solved in that place. One that looks like a leg is solved as a leg."""

    def find_joint(self, name: str) -> str | None:
        """Return the joint that a point is or stands for, or None for any other point."""
        limb = LIMB_OF.get(name)
        if limb in self._blades and name == limb.device_tip:
            return limb.joints[2]
        joint = STANDS_IN_FOR.get(name, name)
        return joint if limb and joint in limb.joints else None

    def has_joint(self, joint: str) -> bool:
        """Say whether the limb or its prosthesis has it. Where nobody has said whether one is worn, the model tells."""
        limb = LIMB_OF[joint]
        if joint in self._pose.points or self._pose.worn[limb]:
            return True
        return self._pose.worn[limb] is None and joint != limb.joints[0] and self._is_believed(joint)

    def _is_believed(self, joint: str) -> bool:
        presences = [_sum_presence(frame.proposals, joint) for frame in self.frames if frame.proposals]
        return bool(presences) and float(np.mean(presences)) > LIKELY

    def _name_in(self, frame: Observation, joint: str) -> str:
        """Return which of a frame's points stands for a joint."""
        limb = LIMB_OF[joint]
        device_joint = limb.device_joints.get(joint)
        if device_joint and device_joint in frame.pose.points:
            return device_joint if device_joint in frame.proposals or not frame.proposals else joint
        return limb.device_tip if limb in self._blades and joint == limb.joints[2] else joint

    def read_joint(self, joint: str) -> PointEvidence:
        """Return a joint's peaks and labels."""
        limb = LIMB_OF[joint]
        proposals = [frame.proposals.get(self._name_in(frame, joint)) for frame in self.frames]
        names = [name for name in (joint, *limb.device_points) if self.find_joint(name) == joint]
        labels = [next((labels[name] for name in names if name in labels), None) for labels in self._labels]
        for index, (frame, proposal) in enumerate(zip(self.frames, proposals, strict=True)):
            if proposal and joint == limb.joints[2] and limb in frame.outlined:
                labels[index] = labels[index] or (proposal.peaks[0][:2] if proposal.peaks else proposal.place)
        peaks = np.tile([*_NOWHERE, 0], (len(proposals), MAX_PEAKS, 1))
        for row, proposal in zip(peaks, proposals, strict=True):
            if proposal:
                row[: len(proposal.peaks) or 1] = proposal.peaks or (*proposal.place, proposal.score)
        return PointEvidence(peaks[..., :2], peaks[..., 2], _stack_places(labels))

    def read_point(self, name: str) -> PointEvidence:
        """Return any point's proposals and labels, with one peak for each frame."""
        proposals = [frame.proposals.get(name) for frame in self.frames]
        places = _stack_places(proposal.place if proposal else None for proposal in proposals)
        scores = np.array([proposal.score if proposal else 0 for proposal in proposals], float)
        return PointEvidence(places[:, None], scores[:, None], _stack_places(one.get(name) for one in self._labels))

    def read_first_peaks(self, joint: str) -> Floats:
        """Return frames x 2: a joint's label, or else the model's own choice."""
        evidence = self.read_joint(joint)
        return np.where(evidence.is_labelled[:, None], evidence.labels, evidence.peaks[:, 0])

    def read_proposed(self, joint: str) -> Floats:
        """Return frames x 2: the place that a joint's followers were proposed with."""
        proposals = (frame.proposals.get(self._name_in(frame, joint)) for frame in self.frames)
        return _stack_places(proposal.place if proposal else None for proposal in proposals)

    def read_shown(self, joint: str) -> Floats:
        """Return frames x 2: where a joint is shown now. One that the limb lacks is nowhere."""
        points = (frame.pose.points.get(self._name_in(frame, joint)) for frame in self.frames)
        shown = _stack_places(point.place if point else None for point in points)
        return np.where(np.isfinite(shown) | (not self.has_joint(joint)), shown, self.read_proposed(joint))

    def weigh_end(self, end: str) -> Floats:
        """Return a weight for each frame's proposal of an end, by how sure the model is that there is one."""
        presences = [frame.proposals[end].presence if end in frame.proposals else 0 for frame in self.frames]
        return np.asarray(0.5 + 0.5 * np.array(presences))

    def find_known_sides(self, limbs: Sequence[Limb], joints: Iterable[str] = ()) -> Bitmap:
        """Return the frames in which the user has told these limbs or joints apart, or a prosthesis does."""
        names = [*joints, *(name for limb in limbs for name in (*limb.joints[1:], *limb.device_points))]

        def is_known(frame: Observation) -> bool:
            proposals = frame.proposals
            if any(peak.score >= STATED for name in names if name in proposals for peak in proposals[name].peaks):
                return True
            differs = [limb.joints[2] not in frame.pose.points for limb in limbs]
            if sum(differs) != 1:
                return False
            if not knows_prostheses(proposals):  # Such a model's device points are placed on the prosthesis's mask.
                return any(limb.device_tip in proposals for limb in limbs)
            presence = defaultdict(float, {name: point.presence for name, point in proposals.items()})
            return differs == [bool(assess_limb(limb, presence)) for limb in limbs]

        return np.array([is_known(frame) for frame in self.frames])

    def find_proposable(self, name: str) -> Bitmap:
        """Return the unlabelled frames in which the model has proposed a point, or that a label of it reaches."""
        if any(name in (limb.joints[2], limb.device_joints[limb.joints[2]]) for limb in self._blades):
            return np.zeros(len(self.frames), bool)
        is_proposed = np.array([name in frame.proposals for frame in self.frames])
        is_labelled = np.array([name in labels for labels in self._labels])
        is_reached = np.zeros(len(self.frames), bool)
        is_reached[list(self._find_nearest_labels(name))] = True
        return np.asarray((is_proposed | is_reached) & ~is_labelled)

    def spread_states(self, name: str) -> dict[int, float]:
        """Return a visibility for each frame whose nearest label has shown the model's to be wrong."""
        visibilities = {}
        for frame, labelled in self._find_nearest_labels(name).items():
            is_occluded = self.frames[labelled].pose.state(name) is PointState.OCCLUDED
            proposal = self.frames[labelled].proposals.get(name)
            if is_occluded or (proposal and proposal.is_occluded):
                visibilities[frame] = float(not is_occluded)
        return visibilities

    def _find_nearest_labels(self, name: str) -> dict[int, int]:
        """Return the labelled frame that reaches each frame. A label stops where the point is said not to be."""
        labelled = [frame for frame, labels in enumerate(self._labels) if name in labels]
        if not labelled:
            return {}
        points = [frame.pose.points.get(name) for frame in self.frames]
        is_stop = [point is None or point.is_label for point in points]
        between, onwards = (
            max(round(seconds * self._fps), _MIN_REACH_FRAMES)
            for seconds in (_MAX_SECONDS_BETWEEN_LABELS, _MAX_SECONDS_FROM_ONE_LABEL)
        )
        nearest: dict[int, int] = {}
        for start, step in itertools.product(labelled, (1, -1)):
            ahead = range(start + step, len(points) if step > 0 else -1, step)[:between]
            free = list(itertools.takewhile(lambda frame: not is_stop[frame], ahead))
            meets_label = len(free) < len(ahead) and name in self._labels[ahead[len(free)]]
            for frame in free if meets_label else free[:onwards]:
                if frame not in nearest or abs(frame - start) < abs(frame - nearest[frame]):
                    nearest[frame] = start
        return nearest


def _sum_presence(proposals: Mapping[str, PointProposal], joint: str) -> float:
    names = (joint, LIMB_OF[joint].device_joints.get(joint))
    return sum(proposals[name].presence for name in names if name and name in proposals)


def _stack_places(places: Iterable[Point2D | None]) -> Floats:
    return np.array([place or _NOWHERE for place in places], float)
