"""Work out the gait report's reference bands: python -m scripts.make_gait_reference DATA

DATA holds `gait`, the laboratories' walks, and `mocap`, CMU's clips. Each person counts once, with both sides pooled.
"""

import csv
from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path

import msgspec
import numpy as np
import typer

from limbwise.analysis.gait.analysis import GaitAnalysis, analyse_gait
from limbwise.analysis.gait.reference import FILE_NAME, GaitReference, ReferenceCurve, ReferenceValue
from limbwise.analysis.gait.trial import GaitTrial
from limbwise.arrays import Floats
from limbwise.core.anatomy import Anatomy
from limbwise.core.skeleton_3d import JOINTS
from limbwise.core.trajectories import SIDES, Trajectories
from limbwise.models.lifting.retarget import straighten_knees
from tests.support.gait_laboratory import read_walks

_ASYMMETRIC_WALKER = "b05"
_CMU_FPS = 30
_ANGLES = ("hip", "knee", "ankle", "thigh", "trunk")
_OUT = Path(__file__).parents[1] / "limbwise" / "resources" / FILE_NAME
Walks = Sequence[tuple[str, GaitAnalysis]]
"""Each walk with its person."""


def analyse(paths: Trajectories) -> GaitAnalysis:
    return analyse_gait(GaitTrial(person="", visit="", anatomy=Anatomy(), worn={}, paths_3d=paths))


def read_cmu_walks(folder: Path) -> Iterator[tuple[str, Trajectories]]:
    """Yield the level, straight walks at the walker's own pace."""
    for split in ("train", "val"):
        with np.load(folder / f"{split}.npz") as clips, (folder / f"{split}.csv").open() as listing:
            for row in csv.DictReader(listing):
                if row["description"] == "walk" and row["skeleton"] == "original":
                    joints = straighten_knees(clips[row["clip"]].astype(float))
                    points = dict(zip(JOINTS, joints.swapaxes(0, 1), strict=True))
                    yield f"CMU {row['subject']}", Trajectories(points, _CMU_FPS)


def summarise_angle(walks: Walks, joint: str) -> ReferenceCurve:
    cycles: dict[str, list[Floats]] = defaultdict(list)
    for person, analysis in walks:
        for side in SIDES:
            angles = analysis.angles["3D"]
            if (angle := angles.get((joint, side), angles.get((joint, "")))) is not None:
                own = analysis.gait.cycles(side, angle, analysis.paths.times)
                cycles[person] += [cycle for cycle in own if np.isfinite(cycle).all()]
    means = np.array([np.mean(own, 0) for own in cycles.values() if own])
    return ReferenceCurve(means.mean(0).round(1).tolist(), means.std(0, ddof=1).round(1).tolist(), len(means))


def summarise_measures(walks: Walks) -> dict[str, ReferenceValue]:
    values: dict[str, dict[str, list[float]]] = defaultdict(lambda: defaultdict(list))
    for person, analysis in walks:
        for (measure, _), own in analysis.gait.values.items():
            values[measure][person] += own
    summary = {}
    for measure, by_person in values.items():
        means = np.array([np.mean(own) for own in by_person.values()])
        summary[measure] = ReferenceValue(round(float(means.mean()), 3), round(float(means.std(ddof=1)), 3), len(means))
    return summary


def main(data: Path) -> None:
    laboratory = [
        (walk.person, analyse(walk.paths)) for walk in read_walks(data / "gait") if walk.person != _ASYMMETRIC_WALKER
    ]
    cmu = [(person, analyse(paths)) for person, paths in read_cmu_walks(data / "mocap")]
    in_laboratory, in_cmu = (
        len({person for person, walk in walks if walk.gait.strides}) for walks in (laboratory, cmu)
    )
    source = (
        f"The reference is the mean ± 1 SD of people with no reported limb difference, from markers: {in_laboratory} "
        "in gait laboratories, most of them probably children (McGill's biomechZoo and the University of Auckland), "
        f"and, in the curves other than the ankle's, {in_cmu} subjects of CMU's motion capture database "
        "(mocap.cs.cmu.edu, funded by NSF EIA-0196217), whose knees are straightened by up to 13° to agree with "
        "the laboratories'. It is not matched for age, size or speed."
    )
    angles = {joint: summarise_angle([*laboratory, *cmu], joint) for joint in _ANGLES}
    # CMU's feet slide a little, so only the laboratories' walks give times and distances.
    _OUT.write_bytes(msgspec.json.encode(GaitReference(source, angles, summarise_measures(laboratory))) + b"\n")


if __name__ == "__main__":
    typer.run(main)
