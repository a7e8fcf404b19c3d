"""labelme and X-AnyLabeling: a JSON file beside each picture. One form suits both."""

import base64
import json
from collections.abc import Hashable
from pathlib import Path
from typing import Any

import yaml

from limbwise.arrays import Box
from limbwise.core.labels import BODY, Point2D, PointLabel, PointState
from limbwise.core.mask import Mask
from limbwise.core.pose import bounding_box
from limbwise.core.skeleton import NAMES, normalise_name
from limbwise.io.bundle import NO_PROVENANCE, ImportBundle, ImportedPerson, ImportedPose, ImportedTrack, normalise_id
from limbwise.io.formats.coco import rle
from limbwise.io.formats.coco.extras import add_presence
from limbwise.io.formats.coco.read import PERSON_WORDS, parse_image
from limbwise.io.formats.coco.write import presence_flags
from limbwise.io.safe_read import parse_errors, parse_number, parse_text
from limbwise.io.writer import ExportFrame, ExportSummary, FormatWriter

Tracks = dict[tuple[Path, Hashable], tuple[ImportedTrack, ImportedPerson]]


class LabelmeWriter(FormatWriter):
    def image_path(self, shot: ExportFrame) -> Path:
        return self.out / shot.split / shot.name

    def add(self, shot: ExportFrame) -> None:
        shapes = []
        for group, pose in enumerate(shot.poses):
            track, (left, top, right, bottom) = pose.track, shot.box(pose)
            shapes.append(
                _shape("person", "rectangle", [(left, top), (right, bottom)], group)
                | {"track_id": None if track.loose else track.id}
                | {"presence": presence_flags(track), "anatomy_declared": track.anatomy.declared}
            )
            for name, place in pose.placed.items():
                shapes.append(
                    _shape(name, "point", [place], group) | {"difficult": pose.state(name) is PointState.OCCLUDED}
                )
        (width, height), picture = shot.size, self.image_path(shot)
        document: dict[str, Any] = {
            "version": "5.0.0",
            "flags": {},
            "shapes": shapes,
            "imagePath": picture.name,
            "imageData": None,
        }
        self.write(picture.with_suffix(".json"), json.dumps(document | {"imageHeight": height, "imageWidth": width}))

    def finish(self, written: ExportSummary) -> None:
        classes = {"has_visible": True, "classes": {"person": list(NAMES)}}
        self.write(self.out / "pose_classes.yaml", yaml.safe_dump(classes, sort_keys=False))


def _shape(label: str, kind: str, points: list[Point2D], group: int) -> dict[str, Any]:
    return {"label": label, "points": points, "group_id": group, "description": "", "shape_type": kind, "flags": {}}


def read_labelme(document: dict[str, Any], path: Path, incoming: ImportBundle, tracks: Tracks) -> list[ImportedPose]:
    """A group is one person in one picture. Only files that we wrote say who they are across pictures."""
    incoming.kind = "labelme or X-AnyLabeling"
    with parse_errors(path, "a labelme file") as cursor:
        size = {"width": document.get("imageWidth"), "height": document.get("imageHeight")}
        picture = parse_image({"file_name": document.get("imagePath") or f"{path.stem}.jpg", **size}, path)
        picture.embedded = base64.b64decode(document["imageData"]) if document.get("imageData") else None
        groups, strays, boxes = dict[Hashable, ImportedPose](), list[tuple[str, PointLabel]](), list[ImportedPose]()
        for count, shape in enumerate(document["shapes"], 1):
            cursor.place = f"shape {count}"
            name, kind = parse_text(shape["label"]).strip(), normalise_name(shape.get("shape_type") or "polygon")
            places = [(parse_number(x), parse_number(y)) for x, y in shape["points"]]
            is_outline = kind in ("rectangle", "polygon") and normalise_name(name).rstrip("0123456789") in PERSON_WORDS
            if not places or not (kind == "point" or is_outline):
                incoming.skipped["shapes that are neither a point nor a person"] += 1
                continue
            group = None if shape.get("group_id") in (None, "") else normalise_id(shape["group_id"])
            figure = ImportedPose(picture, {}) if group is None else groups.setdefault(group, ImportedPose(picture, {}))
            if kind != "point":
                _outline(figure, shape, kind, places, tracks)
                boxes += [figure] * (group is None)
                continue
            hidden = shape.get("difficult") or (shape.get("flags") or {}).get("occluded")
            label = PointLabel(PointState.OCCLUDED if hidden else PointState.VISIBLE, places[0], NO_PROVENANCE)
            if group is None:
                strays.append((name, label))
            elif figure.points.setdefault(name, label) != label:
                raise ValueError(f"group {group} has two points called {name!r}")
    figures = _with_boxes(list(groups.values()), boxes) or [ImportedPose(picture, {})] * bool(strays)
    if unplaced := _adopt(figures, strays):
        incoming.notes.append(
            f"{path.name}: skipped {', '.join(unplaced)}: with no group_id, it is unclear whose they are."
        )
    return figures


def _outline(figure: ImportedPose, shape: dict[str, Any], kind: str, places: list[Point2D], tracks: Tracks) -> None:
    xs, ys = zip(*places, strict=True)
    if kind == "rectangle" or not figure.box:
        figure.box = (min(xs), min(ys), max(xs), max(ys)) if min(xs) < max(xs) and min(ys) < max(ys) else None
    if kind == "polygon" and (size := figure.picture.size):
        pieces = [Mask.from_bytes(packed) for packed, _ in figure.masks.values()]
        if mask := Mask.union([*pieces, rle.decode_mask([[value for place in places for value in place]], size)]):
            figure.masks[BODY] = mask.to_bytes(), NO_PROVENANCE
    if (track := shape.get("track_id")) is not None:
        key = figure.picture.listed_in.parent, normalise_id(track)
        figure.track, figure.person = tracks.setdefault(
            key, (ImportedTrack(f"track {parse_text(track)}"), ImportedPerson())
        )
    add_presence(figure, shape)


def _with_boxes(figures: list[ImportedPose], boxes: list[ImportedPose]) -> list[ImportedPose]:
    """A box with no group goes to the one group without a box that lies mostly in it."""
    for boxed in boxes:
        inside = [
            figure
            for figure in figures
            if not figure.box
            and sum(_holds(boxed.box, point.place) for point in figure.points.values()) > len(figure.points) / 2
        ]
        if len(inside) == 1:
            inside[0].box, inside[0].masks = boxed.box, boxed.masks
        else:
            figures.append(boxed)
    return figures


def _adopt(figures: list[ImportedPose], strays: list[tuple[str, PointLabel]]) -> list[str]:
    """A point with no group goes to the only person, or the only one whose box holds it. Return the other names."""
    claims: dict[tuple[ImportedPose | None, str], list[PointLabel]] = {}
    for name, label in strays:
        owners = [f for f in figures if len(figures) == 1 or _holds(f.box or _extent(f), label.place)]
        owners = [figure for figure in owners if name not in figure.points]
        claims.setdefault((owners[0] if len(owners) == 1 else None, name), []).append(label)
    doubled = {figure for (figure, _), labels in claims.items() if len(labels) > 1 and figure and not figure.box}
    left = []
    for (figure, name), labels in claims.items():
        if figure and len(labels) == 1 and figure not in doubled:
            figure.points[name] = labels[0]
        else:
            left.append(name)
    return list(dict.fromkeys(left))


def _extent(figure: ImportedPose) -> Box | None:
    return bounding_box(point.place for point in figure.points.values() if point.place)


def _holds(box: Box | None, place: Point2D | None) -> bool:
    return bool(box and place and box[0] <= place[0] <= box[2] and box[1] <= place[1] <= box[3])
