"""Join each pack's people with their model-labelled masks and feet."""

import json
import zipfile
import zlib
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from limbwise.arrays import Floats
from limbwise.core.anatomy import Level
from limbwise.core.skeleton import BENCHMARK_SKELETON, Limb
from limbwise.models.synthetic.portrait import Portrait
from scripts.starter.packs import VIDEO_FRAMES, WEARERS, PackPerson, read_pack

MAX_BOX_PIXELS = 400
HELD_OUT_SHOOTS = ("5", "9", "16", "22", "25", "26")
"""Chosen to hold an arm, blades and feet, above and below the knee."""
HELD_OUT_PERCENT = {"coco-train": 6, VIDEO_FRAMES: 15}
Feet = dict[str, list[float]]


@dataclass(frozen=True)
class TrainingPerson:
    """A pack's person as the trainer takes them."""

    pack: str
    source: str
    portrait: Portrait
    is_outlined: bool
    """Whether they have a mask. Without one, their parts are rods round their joints, and they are not retouched."""

    @property
    def is_held_out(self) -> bool:
        return is_held_out(self.pack, self.source)


def is_held_out(pack: str, source: str) -> bool:
    """Say whether a shoot, film or photograph is kept from training, for calibration and for choosing settings."""
    if pack == WEARERS:
        return source in HELD_OUT_SHOOTS
    # The packs' own split took this hash of the bare name.
    return zlib.crc32(
        f"{source} held out".encode() if pack == VIDEO_FRAMES else source.encode()
    ) % 100 < HELD_OUT_PERCENT.get(pack, 0)


def list_inputs(pack: str, packs: Path, work: Path) -> list[tuple[str, PackPerson, bytes | None, Feet]]:
    """Return the arguments of `load_person` for each person of a pack."""
    people = read_pack(pack, packs, work)
    feet_file = work / f"{pack}.feet.json"
    feet = json.loads(feet_file.read_text(encoding="utf-8")) if feet_file.exists() else [{}] * len(people)
    with zipfile.ZipFile(work / f"{pack}.masks.zip") as masks:
        encoded = {name: masks.read(name) for name in masks.namelist()}
    return [(pack, person, encoded.get(f"{row}.png"), feet[row]) for row, person in enumerate(people)]


def load_person(pack: str, person: PackPerson, encoded_masks: bytes | None, feet: Feet) -> TrainingPerson:
    picture: NDArray[Any] = person.decode_picture()
    bits: NDArray[Any] = np.zeros(picture.shape[:2], np.uint8)
    if encoded_masks:
        bits[:] = cv2.imdecode(np.frombuffer(encoded_masks, np.uint8), cv2.IMREAD_GRAYSCALE)
    points: dict[str, Floats] = {name: triple[:2] for name, triple in person.points.items()}
    points |= {name: np.array(place) for name, place in feet.items()}
    corners = np.reshape(person.box, (2, 2))
    if pack in ("lspet-train", "mpii-train") and bits.any():
        # These packs' boxes were made from the joints, and cut off heads, hands and feet.
        left, top, width, height = cv2.boundingRect(bits)
        corners = np.array([np.minimum(corners[0], (left, top)), np.maximum(corners[1], (left + width, top + height))])

    size = float(np.ptp(corners, axis=0).max())
    if size > MAX_BOX_PIXELS:
        scale = MAX_BOX_PIXELS / size
        left, top = np.maximum(corners[0] - 0.3 * size, 0).astype(int)
        right, bottom = (corners[1] + 0.3 * size).astype(int)
        picture = cv2.resize(picture[top:bottom, left:right], None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
        bits = cv2.resize(bits[top:bottom, left:right], picture.shape[1::-1], interpolation=cv2.INTER_NEAREST_EXACT)
        points = {name: (place - (left, top) + 0.5) * scale - 0.5 for name, place in points.items()}
        corners = (corners - (left, top)) * scale

    present = dict(zip(BENCHMARK_SKELETON, person.annotation.get("presence", ()), strict=False))
    levels = {
        limb: level
        for limb in Limb
        for end, level in zip(limb.ends, (Level.ABOVE, Level.BELOW), strict=True)
        if present.get(end)
    }
    kinds = {Limb(limb): kind for limb, kind in person.annotation.get("prosthesis_kinds", {}).items()}
    hidden = {name for name, triple in person.points.items() if triple[2] == 1}
    left, top, right, bottom = corners.ravel().tolist()
    portrait = Portrait(picture, (left, top, right, bottom), points, hidden, levels, kinds)
    devices = {limb: bits & 2 << row > 0 for row, limb in enumerate(Limb) if limb in kinds}
    portrait.assign_parts(bits & 1 > 0 if encoded_masks else None, devices)
    return TrainingPerson(pack, person.source, portrait, bool(encoded_masks))
