"""An endless stream of training batches: retouched, reframed, cropped and degraded at random."""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

import cv2
import numpy as np
import torch
from numpy.typing import NDArray
from torch.utils.data import IterableDataset, get_worker_info

from limbwise.arrays import Bitmap, Box, Floats, Image
from limbwise.core.skeleton import FOOT_POINTS, FULL_SKELETON, Limb
from limbwise.models.crop import Crop, rotate_box
from limbwise.models.synthetic import edits
from limbwise.models.synthetic.cutouts import cut_out
from limbwise.models.synthetic.portrait import BACKGROUND, Portrait
from limbwise.models.synthetic.retouching import grow, inpaint
from limbwise.video.motion_blur import smear
from scripts.starter import targets as columns
from scripts.starter.packs import VIDEO_FRAMES, WEARERS, WHOLE_BODIED
from scripts.starter.portraits import TrainingPerson
from scripts.starter.targets import list_limb_rows, make_targets

PACK_WEIGHTS = {
    "coco-train": 0.33,
    "coco-small-train": 0.06,
    "lspet-train": 0.16,
    "mpii-train": 0.08,
    VIDEO_FRAMES: 0.17,
    WEARERS: 0.2,
}
_RETOUCHED_SHARE = 0.33
"""Of the whole-bodied people, this share is drawn from those who are outlined, and retouched."""
PARTS_SCALE = 4 / 7
"""The map of parts is drawn at this scale of the crop, which is two pixels each way for a heatmap's cell."""
FLIPPED_ROWS = FULL_SKELETON.flip_indices
_FLIPPED_PARTS = np.array([0, 1, 5, 6, 7, 2, 3, 4, 11, 12, 13, 8, 9, 10], np.uint8)
_BACKDROPS = 300
Sample = dict[str, NDArray[Any]]
Batch = dict[str, torch.Tensor]


@dataclass(frozen=True)
class CropShapes:
    """The widths and heights of the network's crops, and how much wider than a box they are."""

    sizes: tuple[tuple[int, int], ...]
    margin: float

    def choose(self, box: Box) -> Crop:
        return max((Crop.around(box, size, self.margin) for size in self.sizes), key=lambda crop: crop.zoom)


class Samples(IterableDataset[Batch]):
    """Each batch has crops of one shape: `pixels`, `targets`, `parts`, `is_outlined` and `limb_states`."""

    def __init__(self, people: Sequence[TrainingPerson], shapes: CropShapes, batch_size: int, seed: int) -> None:
        self._shapes = shapes
        self._batch_size = batch_size
        self._seed = seed
        self._packs = {pack: [person for person in people if person.pack == pack] for pack in PACK_WEIGHTS}
        self._outlined = {pack: [one for one in group if one.is_outlined] for pack, group in self._packs.items()}

        # Shoots have 1 to 16 pictures, so each picture weighs less in a larger shoot.
        shoots = [person.source for person in self._packs[WEARERS]]
        self._packs[WEARERS] = [
            person for person in self._packs[WEARERS] for _ in range(round(4 / math.sqrt(shoots.count(person.source))))
        ]
        for pack in WHOLE_BODIED:
            self._packs[pack] = [person for person in self._packs[pack] for _ in range(_weigh_legs(person.portrait))]
        wearers = [person.portrait for person in self._packs[WEARERS]]
        self._cutouts = [cutout for wearer in wearers for limb in wearer.kinds if (cutout := cut_out(wearer, limb))]

        random = np.random.default_rng(seed)
        outlined = [person.portrait for person in people if person.is_outlined]
        self._backdrops = [_empty(outlined[row], random) for row in random.integers(len(outlined), size=_BACKDROPS)]

    def __iter__(self) -> Iterator[Batch]:
        cv2.setNumThreads(0)
        worker = get_worker_info()
        random = np.random.default_rng([self._seed, worker.id if worker else 0])
        waiting: dict[tuple[int, ...], list[Sample]] = defaultdict(list)
        while True:
            sample = self.draw(random)
            group = waiting[sample["pixels"].shape]
            group.append(sample)
            if len(group) == self._batch_size:
                yield {key: torch.from_numpy(np.stack([sample[key] for sample in group])) for key in sample}
                group.clear()

    def draw(self, random: np.random.Generator) -> Sample:
        pack = list(PACK_WEIGHTS)[random.choice(len(PACK_WEIGHTS), p=list(PACK_WEIGHTS.values()))]
        is_retouched = pack == WEARERS or random.random() < _RETOUCHED_SHARE
        group = self._outlined[pack] if is_retouched and pack != WEARERS else self._packs[pack]
        person = group[random.integers(len(group))]
        portrait = person.portrait.copy()
        if is_retouched:
            self._retouch(portrait, pack, random)
        if random.random() < 0.15:
            _occlude(portrait, self._backdrops[random.integers(_BACKDROPS)], random)
        if pack != VIDEO_FRAMES and random.random() < 0.2:
            _blur_limb(portrait, random)
        targets = make_targets(portrait, pack, random)
        frame = _reframe(portrait, random) if random.random() < 0.14 else None
        matrix, crop = self._choose_view(portrait.box, random, is_wearer=pack == WEARERS)

        picture = _degrade(portrait.picture, crop.zoom, 0.6 if pack == WEARERS else 0.15, random)
        if frame:
            is_outside = np.ones(portrait.parts.shape, bool)
            is_outside[frame[1] : frame[3], frame[0] : frame[2]] = False
            picture[is_outside] = portrait.parts[is_outside] = 0
        small = matrix * PARTS_SCALE
        small[:, 2] += (PARTS_SCALE - 1) / 2
        small_size = [round(side * PARTS_SCALE) for side in crop.size]
        parts: NDArray[Any] = cv2.warpAffine(portrait.parts, small, small_size, flags=cv2.INTER_NEAREST)

        places = targets[:, :2] @ matrix[:, :2].T + matrix[:, 2]
        bounds = np.array(frame or (0, 0, *portrait.parts.shape[::-1]))
        is_inside = ((places >= 0) & (places < crop.size) & (targets[:, :2] >= bounds[:2] - 1)).all(1)
        is_inside &= (targets[:, :2] <= bounds[2:]).all(1)
        targets[:, :2] = places
        limb_states = _forget_what_is_outside(targets, is_inside, portrait)
        if crop.flip:
            targets, parts, limb_states = targets[FLIPPED_ROWS], _FLIPPED_PARTS.take(parts), limb_states[[1, 0, 3, 2]]
        pixels = cv2.warpAffine(picture, matrix, crop.size)
        masks = {"parts": parts, "is_outlined": np.array(person.is_outlined, np.float32), "limb_states": limb_states}
        return {"pixels": pixels, "targets": targets, **masks}

    def _retouch(self, portrait: Portrait, pack: str, random: np.random.Generator) -> None:
        can_move = _is_wholly_seen(portrait) or pack == WEARERS
        if random.random() < 0.35:
            edits.add_decoys(portrait, random)
        if pack == WEARERS and random.random() < 0.27:
            edits.take_off_prostheses(portrait, random)
        if random.random() < {WEARERS: 0.12, VIDEO_FRAMES: 0.4}.get(pack, 0.8):
            edits.add_limb_difference(portrait, self._cutouts, random)
        # On another backdrop, no mark of painting out is left to go by.
        if can_move and random.random() < 0.3:
            backdrop = cv2.resize(self._backdrops[random.integers(_BACKDROPS)], portrait.parts.shape[::-1])
            opacity = cv2.GaussianBlur((portrait.parts != BACKGROUND).astype(np.float32), (3, 3), 0.7)
            portrait.picture = np.asarray(cv2.blendLinear(portrait.picture, backdrop, opacity, 1 - opacity), np.uint8)

    def _choose_view(self, box: Box, random: np.random.Generator, *, is_wearer: bool) -> tuple[Floats, Crop]:
        """Return the 2 x 3 map from the picture to a crop, and that crop before it was stretched.

        The wearers are few, and nearly all upright, so they are turned and stretched more.
        """
        stretch = 0.16 if is_wearer else 0.08
        degrees = random.uniform(-180, 180) if random.random() < 0.025 else random.normal(0, 22) * random.random()
        if is_wearer and random.random() < 0.15:
            degrees = random.uniform(-100, 100)
        crop = self._shapes.choose(rotate_box(box, degrees))
        x, y = crop.centre + random.normal(0, 0.035, 2) * crop.size / crop.zoom
        zoom = crop.zoom * random.triangular(0.75, 1, 1.2)
        crop = replace(crop, centre=(x, y), zoom=zoom, degrees=degrees, flip=random.random() < 0.5)
        widening = math.exp(random.uniform(-stretch, stretch))
        matrix = crop.matrix * [[widening], [1 / widening]]
        matrix[:, 2] = (np.array(crop.size) - 1) / 2 - matrix[:, :2] @ crop.centre
        return matrix, crop


def _weigh_legs(portrait: Portrait) -> int:
    """Return how often a person is drawn. Gait needs ankles and feet, which many pictures lack."""
    has_ankles = "left_ankle" in portrait.points and "right_ankle" in portrait.points
    return 1 + has_ankles + any(name in portrait.points for name in FOOT_POINTS)


def _empty(portrait: Portrait, random: np.random.Generator) -> Image:
    """Return the picture with its person painted out."""
    picture = portrait.picture.copy()
    person = grow(portrait.parts != BACKGROUND, 3)
    inpaint(picture, person, ~person, random)
    return picture


def _is_wholly_seen(portrait: Portrait) -> bool:
    """Someone who is partly hidden would seem to lack a limb if they were cut out."""
    height, width = portrait.parts.shape
    for name in (joint for limb in Limb for joint in limb.joints[1:]):
        if name not in portrait.points or name in portrait.hidden:
            return False
        x, y = portrait.points[name].astype(int).tolist()
        if not (0 <= x < width and 0 <= y < height and portrait.parts[y, x]):
            return False
    return True


def _occlude(portrait: Portrait, backdrop: Image, random: np.random.Generator) -> None:
    """Hide a part of the person behind a patch of another picture. A limb's end is never hidden."""
    corners = np.reshape(portrait.box, (2, 2))
    size = np.minimum(random.uniform(0.1, 0.35, 2) * np.ptp(corners, axis=0).max(), backdrop.shape[1::-1])
    centre = random.uniform(corners[0], corners[1])
    near = np.clip(centre - size / 2, 0, portrait.parts.shape[::-1]).astype(int)
    far = np.clip(near + size.astype(int), 0, portrait.parts.shape[::-1])
    covered = {name for name, place in portrait.points.items() if ((place >= near) & (place < far)).all()}
    if not any(name.endswith("_end") for name in covered):
        width, height = far - near
        portrait.picture[near[1] : far[1], near[0] : far[0]] = backdrop[:height, :width]
        portrait.parts[near[1] : far[1], near[0] : far[0]] = BACKGROUND
        portrait.hidden |= covered


def _blur_limb(portrait: Portrait, random: np.random.Generator) -> None:
    """Smear the end of one limb across its length, as a swing does in video. Photographs seldom show that."""
    limb = list(Limb)[random.choice(len(Limb), p=(0.15, 0.15, 0.35, 0.35))]
    _root, middle, far = portrait.find_joints(limb)
    if middle is None or far is None or (length := math.dist(middle, far)) < 10:
        return
    reach = max(round(length * random.uniform(0.08, 0.25)), 1)
    angle = math.atan2(far[1] - middle[1], far[0] - middle[0]) + random.normal(math.pi / 2, 0.4)
    x, y = round(reach * math.cos(angle)), round(reach * math.sin(angle))
    blurred = smear(portrait.picture, x, y)
    rows, columns = np.mgrid[: len(blurred), : blurred.shape[1]]
    centre = far + 0.15 * (far - middle)
    distances = np.hypot(columns - centre[0], rows - centre[1]) / length
    opacity = (2.5 * (0.85 - distances)).clip(0, 1).astype(np.float32)
    portrait.picture = np.asarray(cv2.blendLinear(blurred, portrait.picture, opacity, 1 - opacity), np.uint8)


def _reframe(portrait: Portrait, random: np.random.Generator) -> tuple[int, int, int, int] | None:
    """Shrink the box to the upper or the lower body. Return the frame of such a close-up, or None if none fits."""
    _, top, _, bottom = portrait.box
    height, width = portrait.parts.shape
    if bottom - top < 110:
        return None
    if random.random() < 0.55:
        frame_top, frame_bottom = top + random.uniform(0.15, 0.55) * (bottom - top), float(height)
    else:
        frame_top, frame_bottom = 0.0, top + random.uniform(0.4, 0.8) * (bottom - top)
    first, last = max(int(frame_top), 0), int(frame_bottom)
    x, y, box_width, box_height = cv2.boundingRect(portrait.parts[first:last])
    if min(box_width, box_height) < 20:
        return None
    portrait.box = x, first + y, x + box_width, first + y + box_height
    return 0, first, width, last


def _degrade(picture: Image, zoom: float, chance: float, random: np.random.Generator) -> Image:
    """Blur and compress a picture as video does. The wearers' are the sharpest, which must not tell them apart."""
    if zoom < 0.8:
        picture = np.asarray(cv2.GaussianBlur(picture, (3, 3), 0.4 / zoom), np.uint8)
    if random.random() < 0.1:
        x, y = (random.uniform(-1, 1, 2) * (4, 2) / max(zoom, 1)).round().astype(int).tolist()
        picture = smear(picture, x, y)
    if random.random() < chance:
        scale = min(zoom * random.uniform(0.3, 0.9), 1)
        small = cv2.resize(picture, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
        encoded = cv2.imencode(".jpg", small, [cv2.IMWRITE_JPEG_QUALITY, int(random.integers(40, 95))])[1]
        decoded = np.asarray(cv2.imdecode(encoded, cv2.IMREAD_COLOR))
        picture = np.asarray(cv2.resize(decoded, picture.shape[1::-1]), np.uint8)
    return picture


def _forget_what_is_outside(targets: Floats, is_inside: Bitmap, portrait: Portrait) -> Floats:
    """Teach nothing that the crop does not show. Return, for each limb, whether it is intact and its mask's weight."""
    has_left = (targets[:, columns.PLACE_WEIGHT] > 0) & ~is_inside
    targets[has_left, columns.PLACE_WEIGHT] = 0
    targets[has_left, columns.NOWHERE_WEIGHT] = 0.3
    targets[has_left, columns.VISIBLE] = 0
    states = np.zeros((len(Limb), 2), np.float32)
    for index, limb in enumerate(Limb):
        rows = list_limb_rows(limb)
        if limb not in portrait.levels:
            states[index] = 1, 0.3 * (portrait.find_segment(limb, 1) is not None)
            continue
        states[index] = 0, 1
        is_shown = (targets[rows, columns.PLACE_WEIGHT] * targets[rows, columns.PRESENT]) > 0
        is_shown[:2] = False  # A knee or an elbow says nothing of what lies beyond it.
        if not is_shown.any():
            targets[rows, columns.PRESENCE_WEIGHT] = 0
    return states
