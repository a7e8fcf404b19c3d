"""Spreading a correction beside linear interpolation: python -m benchmarks.propagation DATA

Every 15th frame is labelled. The clips are synthetic, so that the true paths are known, and no model proposes
anything in them.
"""

import math
import tempfile
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np
import PIL.Image
import typer

from benchmarks.keypoint_scoring import MOCAP_JOINTS, read_examples
from benchmarks.measuring import format_numbers, print_table
from limbwise.app.cli.terminal import run_job
from limbwise.app.jobs.correction.propagate import propagate_labels
from limbwise.app.jobs.correction.requests import PropagatedPoints, PropagateRequest
from limbwise.arrays import Floats, Image
from limbwise.core.examples import Example
from limbwise.core.skeleton import Limb
from limbwise.store.project import Project
from limbwise.video.source import open_source

_FRAMES = 31
_LABEL_GAP = 15
_LABELLED = range(0, _FRAMES, _LABEL_GAP)
_IMAGE_SIDE = 520
_PIXELS_PER_METRE = 300 / 1.7
_BOX_MARGIN = 20
_INVERSION_STEPS = 12
_BONES: list[tuple[str, str, int]] = [
    ("left_shoulder", "left_hip", 20),
    ("right_shoulder", "right_hip", 20),
    ("left_shoulder", "right_shoulder", 11),
    *((limb.joints[i], limb.joints[i + 1], 9 if limb.is_arm else 13) for limb in Limb for i in (0, 1)),
]
"""Each bone's two joints, and its radius in pixels."""


@dataclass(frozen=True)
class SyntheticClip:
    """Images, and each point's true path through them: frames x 2, in pixels."""

    images: list[Image]
    paths: dict[str, Floats]


@dataclass(frozen=True)
class Ripple:
    """A warp that sways a picture and ripples it. It has four phases, and their speeds in radians a frame."""

    phases: Floats
    speeds: Floats

    def source_positions(self, positions: Floats, frame: int) -> Floats:
        """Return where these positions (... x 2) of a frame lie in the photograph."""
        angles = self.phases + self.speeds * frame
        sway = 14 * np.sin(angles[:2])
        ripple = 9 * np.sin(positions[..., ::-1] / 60 + angles[2:])
        return np.asarray(positions + sway + ripple)

    def warped_positions(self, originals: Floats, frame: int) -> Floats:
        """Invert `source_positions`, by fixed-point iteration."""
        positions = originals
        for _ in range(_INVERSION_STEPS):
            positions = positions - (self.source_positions(positions, frame) - originals)
        return positions


def render_mocap_clips(
    mocap: Path, photographs: Sequence[Example], count: int, random: np.random.Generator
) -> Iterator[SyntheticClip]:
    """Show recorded motion from a random side. Each bone wears a patch of a photograph, and hides those behind it."""
    recordings = [joints for joints in np.load(mocap).values() if len(joints) >= _FRAMES]
    for index in random.permutation(len(recordings))[:count]:
        start = random.integers(len(recordings[index]) - _FRAMES + 1)
        angle = random.uniform(0, 2 * math.pi)
        joints = recordings[index][start : start + _FRAMES].astype(float)
        view = np.array([[math.cos(angle), 0, -math.sin(angle)], [0, -1, 0], [math.sin(angle), 0, math.cos(angle)]])
        projected = (joints - joints[:, 0].mean(0)) @ view * _PIXELS_PER_METRE + _IMAGE_SIDE / 2
        chosen = random.integers(len(photographs), size=1 + len(_BONES))
        background, *textures = (photographs[number].picture() for number in chosen)
        images = []
        for frame in range(_FRAMES):
            image = _draw_figure(
                {name: projected[frame, row] for name, row in MOCAP_JOINTS.items()}, background, textures
            )
            noise = random.normal(0, 2, (_IMAGE_SIDE, _IMAGE_SIDE, 1))
            images.append((image + noise).clip(0, 255).astype(np.uint8))
        yield SyntheticClip(images, {name: projected[:, row, :2] for name, row in MOCAP_JOINTS.items()})


def _draw_figure(joints: dict[str, Floats], background: Image, textures: Sequence[Image]) -> Image:
    """Each joint has x, y and depth."""
    image = np.asarray(cv2.resize(background, (_IMAGE_SIDE, _IMAGE_SIDE)), np.uint8)
    depths = [joints[start][2] + joints[stop][2] for start, stop, _ in _BONES]
    for bone in sorted(range(len(_BONES)), key=lambda bone: -depths[bone]):
        start, stop, radius = _BONES[bone]
        _draw_bone(image, joints[start][:2], joints[stop][:2], radius, textures[bone])
    return image


def _draw_bone(image: Image, start: Floats, stop: Floats, radius: int, texture: Image) -> None:
    patch = cv2.resize(texture, (110, 60), interpolation=cv2.INTER_AREA)
    start_in_patch = (20, 30)
    length_in_patch = 70
    along = (stop - start) / (np.linalg.norm(stop - start) + 1e-6)
    across = along[::-1] * (-1, 1)
    matrix = np.column_stack([(stop - start) / length_in_patch + 1e-3 * along, across, start])
    matrix[:, 2] -= matrix[:, :2] @ start_in_patch
    size = (_IMAGE_SIDE, _IMAGE_SIDE)
    stretched = cv2.warpAffine(patch, matrix, size, borderMode=cv2.BORDER_REFLECT)
    subpixel_bits = 4
    (x0, y0), (x1, y1) = (np.round(2**subpixel_bits * end).astype(int).tolist() for end in (start, stop))
    covered = cv2.line(np.zeros(size, np.uint8), (x0, y0), (x1, y1), (1,), 2 * radius, shift=subpixel_bits)
    cv2.copyTo(stretched, covered, image)


def warp_photographs(photographs: Sequence[Example], random: np.random.Generator) -> Iterator[SyntheticClip]:
    """Sway and ripple real photographs, with the keypoints that people labelled on them."""
    for example in photographs:
        ripple = Ripple(random.uniform(0, 2 * math.pi, 4), random.uniform(0.6, 1.3, 4) * 2 * math.pi / 30)
        photograph = example.picture()
        grid = np.indices(photograph.shape[:2])[::-1].transpose(1, 2, 0).astype(float)
        images = []
        for frame in range(_FRAMES):
            lookup = ripple.source_positions(grid, frame).astype(np.float32)
            images.append(np.asarray(cv2.remap(photograph, lookup, None, cv2.INTER_LINEAR), np.uint8))
        paths = {
            name: np.stack([ripple.warped_positions(point, frame) for frame in range(_FRAMES)])
            for name, point in example.labelled_points.items()
        }
        yield SyntheticClip(images, paths)


def propagate_in_project(clip: SyntheticClip, names: Sequence[str]) -> PropagatedPoints:
    """Label these points in every 15th frame of a new project, and spread them."""
    with tempfile.TemporaryDirectory() as folder, Project(Path(folder, "project"), writable=True) as project:
        for frame, image in enumerate(clip.images):
            PIL.Image.fromarray(image).save(Path(folder, f"{frame}.bmp"))
        video = project.videos.add(run_job(open_source(Path(folder))))
        track = project.people.track(project.people.new_track(video.id))
        labelling = project.labelling("benchmark")
        with project.transaction():
            for frame in _LABELLED:
                points = np.array([path[frame] for path in clip.paths.values()])
                labelling.set_box(track, frame, (*(points.min(0) - _BOX_MARGIN), *(points.max(0) + _BOX_MARGIN)))
                for name in names:
                    labelling.place_point(track, frame, name, tuple(clip.paths[name][frame].tolist()))
        return run_job(propagate_labels(PropagateRequest(project.folder, track.id, _LABEL_GAP, tuple(names))))


def measure_errors(clip: SyntheticClip) -> list[tuple[float, float]]:
    """Return each unlabelled point's error in pixels, by linear interpolation and by spreading."""
    size = np.array(clip.images[0].shape[1::-1])
    in_view = {name: path for name, path in clip.paths.items() if ((path >= 0) & (path <= size - 1)).all()}
    if not in_view:
        return []
    propagated = propagate_in_project(clip, list(in_view))
    errors = []
    for name, path in in_view.items():
        linear = np.column_stack([np.interp(range(_FRAMES), _LABELLED, path[_LABELLED, axis]) for axis in (0, 1)])
        for frame in range(_FRAMES):
            if frame not in _LABELLED:
                proposal = propagated[frame, name]
                ours = proposal.place if proposal else linear[frame]
                errors.append((math.dist(linear[frame], path[frame]), math.dist(ours, path[frame])))
    return errors


def main(data: Path, clips: int = 20, split: str = "val") -> None:
    random = np.random.default_rng(0)
    photographs = read_examples(data / "pose" / f"coco-{split}.zip")
    mocap = data / "mocap" / f"{split}.npz"
    rows = []
    for title, made in (
        ("Motion capture on textured figures", render_mocap_clips(mocap, photographs, clips, random)),
        ("Photographs under known warps", warp_photographs(photographs[:clips], random)),
    ):
        errors = [pair for clip in made for pair in measure_errors(clip)]
        linear, ours = np.mean(errors, 0)
        rows.append([title, str(len(errors)), *format_numbers((linear, ours, ours / linear), 2)])
    print_table("Mean error in pixels", ["Clips", "Points", "Linear", "Spread", "Ratio"], rows)


if __name__ == "__main__":
    typer.run(main)
