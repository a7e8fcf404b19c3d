"""Read COCO keypoints, in its dialects: plain, CVAT's, PoseTrack's, InclusiveVidPose's and ours."""

import math
from collections.abc import Hashable
from pathlib import Path
from typing import Any

from limbwise.arrays import Box
from limbwise.core.anatomy import Anatomy
from limbwise.core.labels import BODY
from limbwise.core.skeleton import NAMES, normalise_name
from limbwise.errors import LimbwiseError
from limbwise.io.bundle import (
    NO_PROVENANCE,
    ImportBundle,
    ImportedImage,
    ImportedPerson,
    ImportedPoints,
    ImportedPose,
    ImportedTrack,
    normalise_id,
    parse_triples,
    triples_to_labels,
    triples_to_proposals,
)
from limbwise.io.formats.coco import rle
from limbwise.io.formats.coco.extras import CocoExtras
from limbwise.io.keypoint_names import default_keypoint_names
from limbwise.io.safe_read import parse_errors, parse_number, parse_text, read_json
from limbwise.video.index import check_size

POSE_MASKS = "pose_mask.json"
PERSON_WORDS = ("person", "people", "human", "body", "pedestrian")


def read_coco(document: dict[str, Any], path: Path, incoming: ImportBundle) -> None:
    masks = path.with_name(POSE_MASKS)
    anatomies = parse_pose_masks(read_json(masks) if masks.is_file() else (), masks, incoming.contradictions)
    with parse_errors(path, "a COCO keypoint set") as cursor:
        images, categories, annotations = (document[key] for key in ("images", "categories", "annotations"))
        cursor.place = "a category"
        by_category = {normalise_id(one["id"]): one for one in categories}
        is_posetrack = any("head_bottom" in (one.get("keypoints") or ()) for one in categories)
        extras, pictures, sequences = (
            CocoExtras(document, path, cursor),
            dict[Hashable, ImportedImage](),
            dict[Hashable, str](),
        )
        for count, image in enumerate(images, 1):
            cursor.place = f"image {count}"
            picture = pictures.setdefault(key := normalise_id(image["id"]), new := parse_image(image, path))
            if picture.name != new.name:
                raise ValueError(f"it has the same id as {picture.name}")
            extras.place(picture, image)
            sequences[key] = str(image.get("video_id", image.get("vid_id", picture.name.rpartition("/")[0])))

        figures, tracks = [], dict[tuple[str, Hashable], tuple[ImportedTrack, ImportedPerson]]()
        for count, annotation in enumerate(annotations, 1):
            cursor.place = f"annotation {count}"
            key, category = (
                normalise_id(annotation["image_id"]),
                by_category.get(normalise_id(annotation["category_id"])),
            )
            if key not in pictures or category is None:
                raise ValueError("its image or category is not listed")
            if is_crowd(annotation):
                incoming.skipped["crowds"] += 1
            elif not (annotation.get("keypoints") or normalise_name(str(category.get("name"))) in PERSON_WORDS):
                incoming.skipped["objects that are not people"] += 1
            else:
                figure = _figure(annotation, category, pictures[key], is_posetrack)
                track = annotation.get("track_id", (annotation.get("attributes") or {}).get("track_id"))
                if track is not None and (track := normalise_id(track)) not in ("", "-1"):
                    figure.track, figure.person = tracks.setdefault(
                        (sequences[key], track),
                        (ImportedTrack(f"track {parse_text(track)}"), ImportedPerson(anatomy=anatomies.get(track))),
                    )
                extras.complete(figure, annotation)
                figures.append(figure)
    incoming.parts.append(figures)
    incoming.videos += extras.clips.values()
    incoming.image_ids = {str(key): picture for key, picture in pictures.items()}
    incoming.keypoint_names = max((list(keypoint_names(one, 0)) for one in categories), key=len, default=[])
    incoming.kind = "PoseTrack" if is_posetrack else "COCO"


def parse_image(image: dict[str, Any], path: Path) -> ImportedImage:
    width, height = (int(parse_number(image.get(side) or 0)) for side in ("width", "height"))
    check_size(path, width, height)
    return ImportedImage(parse_text(image["file_name"]), path, (width, height) if min(width, height) > 0 else None)


def keypoint_names(category: dict[str, Any], values: int) -> tuple[str, ...]:
    return tuple(map(parse_text, category.get("keypoints") or ())) or default_keypoint_names(values // 3)


def is_crowd(annotation: dict[str, Any]) -> bool:
    """CVAT calls everyone whose mask is not a polygon a crowd."""
    is_posed_in_cvat = "attributes" in annotation and any(annotation.get("keypoints") or ())
    return bool(int(annotation.get("iscrowd") or 0)) and not is_posed_in_cvat


def parse_box(annotation: dict[str, Any]) -> Box | None:
    left, top, width, height = map(parse_number, annotation.get("bbox") or (0, 0, 0, 0))
    return (left, top, left + width, top + height) if min(width, height) > 0 else None


def parse_pose_masks(entries: Any, path: Path, contradictions: list[str]) -> dict[str, Anatomy]:
    """Return the anatomy of each track that InclusiveVidPose's file lists."""
    anatomies = {}
    with parse_errors(path, f"a {POSE_MASKS}") as cursor:
        for count, entry in enumerate(entries, 1):
            cursor.place = f"entry {count}"
            track, mask = normalise_id(entry["track_id"]), list(map(int, entry["pose_mask"]))
            if len(mask) != len(NAMES):
                raise ValueError(f"its mask has {len(mask)} values, not {len(NAMES)}")
            try:
                anatomies[track] = Anatomy(frozenset(n for n, has in zip(NAMES, mask, strict=True) if has), True)
            except LimbwiseError as error:
                contradictions.append(f"{path.name}, track {track}: {error} The mask was not used.")
    return anatomies


def _figure(
    annotation: dict[str, Any], category: dict[str, Any], picture: ImportedImage, is_posetrack: bool
) -> ImportedPose:
    values = annotation.get("keypoints") or []
    triples, points = parse_triples(values, keypoint_names(category, len(values))), ImportedPoints()
    if scores := annotation.get("scores"):
        scored = [
            (name, x, y, parse_number(s)) for (name, x, y, v), s in zip(triples, scores, strict=True) if x or y or v
        ]
        points = triples_to_proposals(scored, parse_text(picture.listed_in.stem))
    elif any(v != math.floor(v) for *_, v in triples):
        points = triples_to_proposals(triples, parse_text(picture.listed_in.stem))
    elif is_posetrack:  # Its v says nothing of visibility, and only 0, 0, 0 leaves a point out.
        points = triples_to_labels((name, x, y, 2) for name, x, y, v in triples if x or y or v)
    else:
        points = triples_to_labels(triples)
    figure = ImportedPose(picture, points, parse_box(annotation), parse_number(annotation.get("area") or 0) or None)
    if (
        (outline := annotation.get("segmentation"))
        and picture.size
        and (mask := rle.decode_mask(outline, picture.size))
    ):
        figure.masks[BODY] = mask.to_bytes(), NO_PROVENANCE
    return figure
