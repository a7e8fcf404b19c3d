"""Let the points that a model put on a prosthetic leg, taking it for a whole one, stand in for the device's own."""

from collections import defaultdict

import numpy as np

from limbwise.analysis.gait.stepping import fill_from_stand_ins, steps_with
from limbwise.arrays import Bitmap, Floats
from limbwise.core.anatomy import BLADE
from limbwise.core.labels import Point2D
from limbwise.core.pose import Pose, PoseRecord, Track
from limbwise.core.skeleton import Limb
from limbwise.core.trajectories import LEGS, Trajectories
from limbwise.store.project import Project


class StandIns:
    """Gathers the stored points that a person's anatomy hides, for each leg that may wear a prosthesis."""

    def __init__(self, project: Project, track: Track, span: range) -> None:
        self._project = project
        self._track = track
        self._span = span
        self._legs = [leg for leg in LEGS.values() if leg.joints[2] not in track.anatomy.present]
        self._stored: dict[str, Floats] = defaultdict(lambda: np.full((len(span), 3), np.nan))
        self._is_unknown = {leg: np.zeros(len(span), bool) for leg in self._legs}
        self._blades: set[Limb] = set()

    def add(self, pose: Pose) -> None:
        """Take in one frame."""
        legs = [leg for leg in self._legs if pose.worn[leg] is not False]
        if not legs:
            return
        record = self._project.poses.read_record(self._track.id, pose.frame)
        row = pose.frame - self._span.start
        for leg in legs:
            self._is_unknown[leg][row] = pose.worn[leg] is None
            if pose.kinds.get(leg) == BLADE:
                self._blades.add(leg)
            for name in (*leg.joints[1:], *leg.extra_points):
                # Where a person has said that a device's point cannot be placed, nothing stands in for it.
                label = record.point_labels.get(leg.device_joints.get(name, name))
                if (label is None or label.state.has_place) and (place := _find_place(record, name)):
                    self._stored[name][row] = place[0], -place[1], 0

    def apply(self, paths: Trajectories) -> tuple[Trajectories, dict[Limb, Bitmap]]:
        """Fill the gaps in trajectories that have a sample for each frame of the span.

        Also return the frames in which a leg is seen stepping, although it is not known to wear a prosthesis.
        """
        seen_stepping = {}
        for leg in self._legs:
            candidates = fill_from_stand_ins(paths, self._collect_own_points(leg))
            candidates = fill_from_stand_ins(candidates, self._collect_leg_points(leg, candidates))
            is_unknown = self._is_unknown[leg]
            foot = candidates.trajectory(leg.device_joints[leg.joints[2]], leg.device_tip)
            if is_unknown.any() and steps_with(paths, leg, np.where(is_unknown[:, None], foot, np.nan)):
                seen_stepping[leg] = is_unknown
                paths = candidates
            else:
                filled = {name: path for name, path in candidates.points.items() if name in leg.extra_points}
                paths = fill_from_stand_ins(
                    paths, {name: np.where(is_unknown[:, None], np.nan, path) for name, path in filled.items()}
                )
        return paths, seen_stepping

    def _collect_own_points(self, leg: Limb) -> dict[str, Floats]:
        return {name: self._stored[name] for name in self._list_device_points(leg)}

    def _collect_leg_points(self, leg: Limb, paths: Trajectories) -> dict[str, Floats]:
        """A blade has no ankle, so the leg's toe or ankle stands in for its tip."""
        ankle = leg.joints[2]
        wanted = self._list_device_points(leg)
        stand_ins = {device: self._stored[joint] for joint, device in leg.device_joints.items() if device in wanted}
        if leg in self._blades:
            stored = Trajectories({name: self._stored[name] for name in (leg.foot_points[1], ankle)}, paths.fps)
            stand_ins[leg.device_tip] = stored.trajectory(*stored.points)
        return stand_ins

    def _list_device_points(self, leg: Limb) -> list[str]:
        kinds: dict[str, str] = {leg: BLADE} if leg in self._blades else {}
        placeable = self._track.anatomy.placeable_points({limb: limb is leg for limb in Limb}, kinds)
        return [name for name in leg.extra_points if name in placeable]


def _find_place(record: PoseRecord, name: str) -> Point2D | None:
    if label := record.point_labels.get(name):
        return label.place if label.state.has_place else None
    proposal = record.point_proposals.get(name)
    return proposal.place if proposal else None
