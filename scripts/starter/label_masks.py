"""Outline each person, and each prosthesis, with SAM 2.1 prompted by the labelled points.

Usage: python -m scripts.starter.label_masks PACKS WORK [--count N] [--sam FOLDER] [--only PACK...]

Each pack gets a zip of PNGs, named by each person's row. Bit 0 of a pixel is the person with their prostheses, and bits
1 to 4 are the prostheses of the limbs in `LIMBS`. COCO's own outlines are taken where a pack has them. Without a GPU,
`--count` keeps SAM to that many people of each whole-bodied pack: those whose limbs are best seen.
"""

import argparse
import zipfile
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import cv2
import numpy as np
import torch
import transformers
from numpy.typing import NDArray
from pycocotools import mask as coco_masks

from scripts.starter.packs import WEARERS, WHOLE_BODIED, PackPerson, read_pack
from scripts.starter.precision import mixed_precision

LIMBS = ("left_arm", "right_arm", "left_leg", "right_leg")
WEARER_SIDE_PIXELS = 512
CROP_SIDE_PIXELS = 320
"""The side of SAM's input for the whole-bodied packs, whose crops are smaller than this."""
MAX_CLICKS = 14
BATCH = 96
ON_OBJECT, OFF_OBJECT, NO_CLICK = 1, 0, -10


@dataclass(frozen=True)
class Prompt:
    """What SAM is asked about one object. `clicks` has x, y and SAM's label, in the picture's pixels."""

    picture: NDArray[np.uint8]
    box: NDArray[np.float64]
    clicks: list[tuple[float, float, int]]

    @property
    def window(self) -> tuple[int, int, int, int]:
        """The part of the picture that SAM is shown."""
        extent = self.box[2:] - self.box[:2]
        margin = 0.15 * extent.max() + (extent.max() - extent) / 4
        left, top = np.maximum(self.box[:2] - margin, 0).astype(int).tolist()
        right, bottom = np.minimum(self.box[2:] + margin + 1, self.picture.shape[1::-1]).astype(int).tolist()
        return left, top, right, bottom


def load_sam(folder: str, side: int, device: torch.device) -> Any:
    """Load SAM for inputs of this many pixels each way."""
    config = transformers.Sam2Config.from_pretrained(folder)
    config.prompt_encoder_config.image_size = side
    config.vision_config.backbone_feature_sizes = [[side // stride] * 2 for stride in (4, 8, 16)]
    return transformers.Sam2Model.from_pretrained(folder, config=config, dtype=torch.float32).to(device).eval()


@torch.inference_mode()
def segment(sam: Any, prompts: Sequence[Prompt], pool: ThreadPoolExecutor) -> list[NDArray[np.bool_]]:
    """Return a mask of the whole picture for each prompt."""
    side = sam.config.prompt_encoder_config.image_size
    inputs = zip(*pool.map(lambda prompt: _prepare_input(prompt, side), prompts), strict=True)
    pictures, boxes, clicks = (torch.from_numpy(np.stack(part)).to(sam.device) for part in inputs)
    mean = torch.tensor([0.485, 0.456, 0.406], device=sam.device)
    deviation = torch.tensor([0.229, 0.224, 0.225], device=sam.device)
    with mixed_precision(sam.device):
        answer = sam(
            pixel_values=((pictures / 255 - mean) / deviation).permute(0, 3, 1, 2),
            input_points=clicks[:, None, :, :2],
            input_labels=clicks[:, None, :, 2].long(),
            input_boxes=boxes[:, None],
            multimask_output=False,
        )
    return list(pool.map(_place_mask, prompts, answer.pred_masks[:, 0, 0].float().cpu().numpy()))


def _prepare_input(prompt: Prompt, side: int) -> tuple[NDArray[Any], NDArray[Any], NDArray[Any]]:
    left, top, right, bottom = prompt.window
    corner = np.array([left, top])
    scale = side / np.array([right - left, bottom - top])
    clicks = np.tile([0.0, 0.0, NO_CLICK], (MAX_CLICKS, 1))
    inside = [click for click in prompt.clicks if left <= click[0] < right and top <= click[1] < bottom]
    for row, (x, y, label) in enumerate(inside[:MAX_CLICKS]):
        clicks[row] = (*((np.array([x, y]) - corner) * scale), label)
    box = ((prompt.box.reshape(2, 2) - corner) * scale).ravel()
    picture = cv2.resize(prompt.picture[top:bottom, left:right], (side, side))
    return picture, box.astype(np.float32), clicks.astype(np.float32)


def _place_mask(prompt: Prompt, logits: NDArray[np.float32]) -> NDArray[np.bool_]:
    left, top, right, bottom = prompt.window
    mask = np.zeros(prompt.picture.shape[:2], bool)
    # Where SAM is unsure, its logits make a chequered pattern, which a slight blur evens out.
    smooth = cv2.GaussianBlur(logits.clip(-3, 3), (0, 0), 0.8)
    mask[top:bottom, left:right] = cv2.resize(smooth, (right - left, bottom - top)) > 0
    return mask


def prompt_person(person: PackPerson) -> Prompt:
    """Click the visible joints, but for those so near the outline that a small error puts them off it."""
    clicked = ("nose", "shoulder", "hip", "elbow", "knee", "ankle")
    clicks = [(x, y, ON_OBJECT) for name, (x, y, flag) in person.points.items() if flag == 2 and name.endswith(clicked)]
    return Prompt(person.decode_picture(), np.array(person.box, float), clicks)


def prompt_prosthesis(person: PackPerson, limb: str) -> Prompt:
    """Click along the prosthesis's path, and against the visible joints of the body."""
    path = np.array(person.annotation["prosthesis_paths"][limb], float)
    side, kind = limb.split("_")
    own = [f"{limb}_device_tip", *([f"{side}_heel", f"{side}_toe"] if kind == "leg" else [])]
    places = np.array([*path, *(person.points[name][:2] for name in own if name in person.points)])
    margin = 0.1 * np.ptp(places, axis=0).max() + 2
    box = np.concatenate([places.min(0) - margin, places.max(0) + margin])
    clicks = [(x, y, ON_OBJECT) for x, y in path]
    for name, (x, y, flag) in person.points.items():
        is_body = not (name in own or "device" in name or name.endswith("_end"))
        if is_body and flag == 2 and np.linalg.norm(places - (x, y), axis=1).min() > 2 * margin:
            clicks.append((x, y, OFF_OBJECT))
    return Prompt(person.decode_picture(), box, clicks)


def draw_own_outline(person: PackPerson) -> NDArray[np.uint8]:
    """Return the mask that COCO's crowd workers drew."""
    outline = person.annotation["segmentation"]
    if isinstance(outline, list):
        outline = coco_masks.merge(coco_masks.frPyObjects(outline, *person.decode_picture().shape[:2]))
    return np.ascontiguousarray(coco_masks.decode(outline))


def choose_clearest(people: Sequence[PackPerson], count: int | None) -> list[int]:
    """Return the rows of those without an outline who have the most limb joints in view, and then are the largest."""

    def rate(row: int) -> tuple[int, float]:
        joints = ("elbow", "wrist", "knee", "ankle")
        seen = sum(flag == 2 for name, (_, _, flag) in people[row].points.items() if name.endswith(joints))
        return seen, people[row].annotation["bbox"][3]

    rows = [row for row, person in enumerate(people) if not person.annotation.get("segmentation")]
    return sorted(sorted(rows, key=rate, reverse=True)[:count])


def label_pack(sam: Any, people: Sequence[PackPerson], count: int | None, out: Path) -> None:
    size = BATCH if sam.device.type == "cuda" else 1
    rows = choose_clearest(people, count)
    with ThreadPoolExecutor() as pool, zipfile.ZipFile(out, "w") as archive:

        def save(row: int, bits: NDArray[np.uint8]) -> None:
            archive.writestr(f"{row}.png", cv2.imencode(".png", bits)[1].tobytes())

        for row, person in enumerate(people):
            if person.annotation.get("segmentation"):
                save(row, draw_own_outline(person))
        for first in range(0, len(rows), size):
            batch = rows[first : first + size]
            masks = segment(sam, list(pool.map(prompt_person, [people[row] for row in batch])), pool)
            for row, mask in zip(batch, masks, strict=True):
                bits = mask.astype(np.uint8)
                for limb, path in people[row].annotation.get("prosthesis_paths", {}).items():
                    if path:
                        (device,) = segment(sam, [prompt_prosthesis(people[row], limb)], pool)
                        bits[device] |= 1 | 2 << LIMBS.index(limb)
                save(row, bits)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("packs", type=Path)
    parser.add_argument("work", type=Path)
    parser.add_argument("--count", type=int)
    parser.add_argument("--sam", default="facebook/sam2.1-hiera-tiny")
    parser.add_argument("--only", nargs="+", default=(WEARERS, *WHOLE_BODIED))
    arguments = parser.parse_args()
    device = torch.device("cuda" if torch.cuda.is_available() else "cpu")
    for name in arguments.only:
        side, count = (WEARER_SIDE_PIXELS, None) if name == WEARERS else (CROP_SIDE_PIXELS, arguments.count)
        people = read_pack(name, arguments.packs, arguments.work)
        label_pack(load_sam(arguments.sam, side, device), people, count, arguments.work / f"{name}.masks.zip")
        print(f"{name}: outlined", flush=True)


if __name__ == "__main__":
    main()
