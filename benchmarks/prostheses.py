"""Suggested limbs and prostheses' masks, through `annotate`: python -m benchmarks.prostheses DATA [--sheets FOLDER]

Each photograph is annotated from its person's true box four times: told nothing, told which limbs wear a prosthesis,
told the limbs' levels too, and with each prosthesis also outlined from a box. The labels are model-labelled.
"""

import json
import math
import tempfile
import zipfile
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Annotated, Any

import numpy as np
import PIL.Image
import typer

from benchmarks.measuring import format_percent, print_table
from limbwise.app.cli.terminal import run_job
from limbwise.app.jobs.inference.model_cache import ModelCache
from limbwise.app.jobs.runtime.settings import ComputeDevice, ModelSettings
from limbwise.app.jobs.tracking.annotate import AnnotationPlan, annotate
from limbwise.arrays import Box, Floats
from limbwise.core.anatomy import Anatomy
from limbwise.core.labels import Point2D
from limbwise.core.pose import Pose
from limbwise.core.skeleton import BENCHMARK_SKELETON, DEVICE_POINTS, FOOT_POINTS, Limb
from limbwise.io.exporting.overlay import draw_poses
from limbwise.models.crop import Crop
from limbwise.store.project import Project
from limbwise.video.images import read_image
from limbwise.video.source import open_source

_SAMPLES_PER_SEGMENT = 10
_MIN_COVERED = 0.8
_PATH_TOLERANCE = 0.01
"""A path was drawn by eye along a pylon a few pixels wide. This is in longer sides of the person's box."""
_OUTLINE_MARGIN = 0.04
_MOVED = 0.02
_TILE_SIZE = (260, 330)
_SHEET_COLUMNS = 7


@dataclass(frozen=True)
class Wearer:
    """One photograph's labels."""

    annotation: Mapping[str, Any]
    picture: Path

    @property
    def box(self) -> Box:
        left, top, width, height = self.annotation["bbox"]
        return left, top, left + width, top + height

    @property
    def size(self) -> float:
        return float(max(self.annotation["bbox"][2:]))

    @property
    def anatomy(self) -> Anatomy:
        return Anatomy(frozenset(BENCHMARK_SKELETON.select(self.annotation["presence"])), declared=True)

    @property
    def paths(self) -> dict[Limb, Floats]:
        """Points x 2 along the middle of each prosthesis's visible part."""
        return {Limb(limb): np.array(path, float) for limb, path in self.annotation["prosthesis_paths"].items() if path}

    @property
    def points(self) -> dict[str, Point2D]:
        triples = dict(zip(BENCHMARK_SKELETON, np.reshape(self.annotation["keypoints"], (-1, 3)).tolist(), strict=True))
        return {name: (x, y) for name, (x, y, flag) in (triples | self.annotation["extra_keypoints"]).items() if flag}


@dataclass(frozen=True)
class AnnotatedWearer:
    """The poses that the four runs gave."""

    wearer: Wearer
    untold: Pose
    told: Pose
    declared: Pose
    outlined: Pose


def read_wearers(pack: Path, shoots: Sequence[int], folder: Path) -> Iterator[Wearer]:
    with zipfile.ZipFile(pack) as archive:
        document = json.loads(archive.read("annotations.json"))
        names = {image["id"]: image["file_name"] for image in document["images"]}
        for annotation in document["annotations"]:
            if not shoots or annotation["person_id"] in shoots:
                yield Wearer(annotation, Path(archive.extract(names[annotation["image_id"]], folder)))


def annotate_wearer(wearer: Wearer, model: str, models: ModelCache) -> AnnotatedWearer:
    untold = AnnotationPlan(run_job(open_source(wearer.picture)), range(1), 0, ModelSettings(model), wearer.box)
    told = replace(untold, prostheses=dict.fromkeys(map(Limb, wearer.annotation["prosthesis_kinds"])))
    boxes = {limb: _box_path(path, _OUTLINE_MARGIN * wearer.size) for limb, path in wearer.paths.items()}
    declared = replace(told, anatomy=wearer.anatomy)
    poses = []
    for plan in (untold, told, declared, replace(declared, prostheses={**told.prostheses, **boxes})):
        with tempfile.TemporaryDirectory() as scratch:
            run_job(annotate(plan, Path(scratch, "project"), Path(scratch, "out.json"), "benchmark", models))
            with Project(Path(scratch, "project")) as project:
                poses += project.poses.in_frame(project.videos.all()[0].id, 0)
    return AnnotatedWearer(wearer, *poses)


def _box_path(path: Floats, margin: float) -> Box:
    left, top, right, bottom = np.r_[np.maximum(path.min(0) - margin, 0), path.max(0) + margin].tolist()
    return left, top, right, bottom


def check_mask(wearer: Wearer, pose: Pose, limb: Limb) -> tuple[bool, bool]:
    """Say whether a prosthesis's mask covers its labelled path, and whether it keeps off the opposite limb.

    Points of the opposite limb that the prosthesis passes in front of do not count.
    """
    mask = pose.parts[limb].mask if limb in pose.parts else None
    if not mask:
        return False, True
    corners = wearer.paths[limb]
    path = np.linspace(corners[:-1], corners[1:], _SAMPLES_PER_SEGMENT).reshape(-1, 2) if len(corners) > 1 else corners
    gaps = [math.dist((x, y), mask.nearest_point((x, y))) for x, y in path.tolist()]
    covers = np.mean(np.array(gaps) <= _PATH_TOLERANCE * wearer.size) >= _MIN_COVERED
    names = (*limb.opposite.joints[1:], *limb.opposite.extra_points)
    opposite = [place for name, place in wearer.points.items() if name in names]
    opposite += [(x, y) for x, y in wearer.paths.get(limb.opposite, np.zeros((0, 2))).tolist()]
    apart = [place for place in opposite if np.linalg.norm(path - place, axis=1).min() > _OUTLINE_MARGIN * wearer.size]
    return bool(covers), not any(mask.contains(*place) for place in apart)


def print_suggestions(results: Sequence[AnnotatedWearer]) -> None:
    found, levels, kinds, false_limbs = [], [], [], []
    no_joint: dict[bool, list[bool]] = {False: [], True: []}
    for result in results:
        pose = result.untold
        true_kinds = result.wearer.annotation["prosthesis_kinds"]
        false_limbs.append(any(result.wearer.anatomy.can_wear(limb) is False for limb in pose.suggestions))
        for limb in map(Limb, true_kinds):
            found.append(bool(pose.worn[limb]))
            no_joint[limb.is_arm].append(limb.joints[2] not in pose.placed)
            if pose.worn[limb]:
                levels.append(pose.track.anatomy.level(limb) is result.wearer.anatomy.level(limb))
                kinds.append(pose.kinds.get(limb) == true_kinds[limb])
    rows = {
        "Prostheses suggested, on the right limb": found,
        "Of those, with the right level": levels,
        "Of those, with the right kind": kinds,
        "Prosthetic legs with no ankle drawn": no_joint[False],
        "Prosthetic arms with no wrist drawn": no_joint[True],
        "Pictures with a whole limb taken for a shorter one": false_limbs,
    }
    _print_rates("Told nothing", rows)


def print_masks(results: Sequence[AnnotatedWearer]) -> None:
    rows = {}
    for title, run in (("With no click", "told"), ("Outlined by SAM from a box", "outlined")):
        checks = [[check_mask(one.wearer, getattr(one, run), limb) for limb in one.wearer.paths] for one in results]
        rows[f"{title}: prostheses whose path is covered"] = [covers for picture in checks for covers, _ in picture]
        rows[f"{title}: masks that keep off the other limb"] = [is_off for picture in checks for _, is_off in picture]
        rows[f"{title}: pictures in which both hold for all"] = [bool(np.all(picture)) for picture in checks if picture]
    _print_rates("Told which limbs wear one", rows)


def print_points(results: Sequence[AnnotatedWearer]) -> None:
    """A point that a run does not place, such as the heel of a foot that it takes for a blade, counts as a miss."""
    rows = []
    for title, names, limit in (
        ("Ends", BENCHMARK_SKELETON.ends, 0.05),
        ("Device joints and tips", DEVICE_POINTS, 0.05),
        ("Heels and toes", FOOT_POINTS, 0.04),
    ):
        errors = np.array(
            [
                [
                    math.dist(pose.placed.get(name, (math.inf, math.inf)), label) / one.wearer.size
                    for pose in (one.declared, one.outlined)
                ]
                for one in results
                for name, label in one.wearer.points.items()
                if name in names
            ]
        ).reshape(-1, 2)
        without, with_outline = errors.T
        changes = [str((second > first + _MOVED).sum()) for first, second in (errors.T, errors.T[::-1])]
        rates = [format_percent(without <= limit), format_percent(with_outline <= limit)]
        rows.append([f"{title} within {limit:.0%}", str(len(errors)), *rates, *changes])
    header = ["Points", "Count", "No outline, %", "Outlined, %", f"Worse by {_MOVED:.0%}", f"Better by {_MOVED:.0%}"]
    print_table("Told the anatomy, without and with outlines", header, rows)


def _print_rates(title: str, rows: Mapping[str, Sequence[bool]]) -> None:
    cells = [[name, str(len(flags)), format_percent(flags)] for name, flags in rows.items() if flags]
    print_table(title, ["Figure", "Count", "%"], cells)


def save_sheets(results: Sequence[AnnotatedWearer], folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    for run in ("untold", "told"):
        tiles = []
        for result in results:
            picture = read_image(result.wearer.picture, result.wearer.picture.name)
            tiles.append(
                Crop.around(result.wearer.box, _TILE_SIZE, 1.1).cut(draw_poses(picture, [getattr(result, run)]))
            )
        tiles += [np.zeros_like(tiles[0])] * (-len(tiles) % _SHEET_COLUMNS)
        strips = [np.hstack(tiles[first : first + _SHEET_COLUMNS]) for first in range(0, len(tiles), _SHEET_COLUMNS)]
        PIL.Image.fromarray(np.vstack(strips)).save(folder / f"{run}.png")


def main(
    data: Path,
    *,
    model: str = "starter",
    pack: str = "prostheses-val",
    shoot: Annotated[list[int] | None, typer.Option(help="Only these shoots.")] = None,
    every: int = 1,
    sheets: Path | None = None,
    device: ComputeDevice = ComputeDevice.AUTO,
) -> None:
    models = ModelCache(device)
    with tempfile.TemporaryDirectory() as scratch:
        wearers = list(read_wearers(data / "pose" / f"{pack}.zip", shoot or (), Path(scratch)))
        results = [annotate_wearer(wearer, model, models) for wearer in wearers[::every]]
        print_suggestions(results)
        print_masks(results)
        print_points(results)
        if sheets:
            save_sheets(results, sheets)


if __name__ == "__main__":
    typer.run(main)
