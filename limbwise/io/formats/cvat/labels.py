"""The labels that a CVAT task needs before it can take our annotations, as its raw label editor has them."""

from typing import Any

from limbwise.core import body_diagram
from limbwise.core.anatomy import Level
from limbwise.core.labels import Point2D
from limbwise.core.skeleton import FULL_SKELETON, Limb, bones_to_draw

LABELS_FILE = "cvat_labels.json"
SKELETON = "person"
BOX = "person_box"
MASK = "person_mask"
TRACK_ID = "track_id"
PRESENCE = "presence"
"""A digit for each of the benchmark's keypoints: 1 if the person has it."""
IS_DECLARED = "anatomy_declared"
ATTRIBUTES = (TRACK_ID, PRESENCE, IS_DECLARED)

_DRAWING_SIDE = 100
_HEAD = {"nose": (54, 24), "left_eye": (59, 16), "right_eye": (49, 16), "left_ear": (66, 21), "right_ear": (42, 21)}
"""In the units of the body diagram, as are the two offsets."""
_DEVICE_OFFSET = 11
_HEEL_OFFSET = (-6, 9)


def list_labels() -> list[dict[str, Any]]:
    """Return a skeleton of all our keypoints, and a label each for a person's box and mask."""
    attributes = [
        {"name": name, "mutable": False, "input_type": "text", "default_value": "", "values": [""]}
        for name in ATTRIBUTES
    ]
    sublabels = [{"name": name, "type": "points", "attributes": []} for name in FULL_SKELETON]
    return [
        {"name": SKELETON, "type": "skeleton", "attributes": attributes, "sublabels": sublabels, "svg": _draw()},
        {"name": BOX, "type": "rectangle", "attributes": []},
        {"name": MASK, "type": "mask", "attributes": []},
    ]


def _draw() -> str:
    """Return the SVG elements by which CVAT knows a skeleton's bones, and how to lay out a new one."""
    width, height = body_diagram.SIZE
    places = {
        name: (round(x * _DRAWING_SIDE / width, 1), round(y * _DRAWING_SIDE / height, 1))
        for name, (x, y) in _lay_out().items()
    }
    numbers = {name: number for number, name in enumerate(FULL_SKELETON, 1)}
    elements = []
    for first, second in bones_to_draw(FULL_SKELETON):
        (x1, y1), (x2, y2) = places[first], places[second]
        elements.append(
            f'<line x1="{x1}" y1="{y1}" x2="{x2}" y2="{y2}" data-type="edge" '
            f'data-node-from="{numbers[first]}" data-node-to="{numbers[second]}"></line>'
        )
    for name, number in numbers.items():
        x, y = places[name]
        elements.append(
            f'<circle r="0.75" cx="{x}" cy="{y}" data-type="element node" '
            f'data-element-id="{number}" data-node-id="{number}" data-label-name="{name}"></circle>'
        )
    return "\n".join(elements)


def _lay_out() -> dict[str, Point2D]:
    places: dict[str, Point2D] = dict(_HEAD)
    for limb in Limb:
        outwards = 1 if limb.side == "left" else -1
        along = [body_diagram.point_along_limb(limb, segments) for segments in range(4)]
        places |= dict(zip(limb.joints, along, strict=False))
        for end, level in zip(limb.ends, (Level.ABOVE, Level.BELOW), strict=True):
            places[end] = body_diagram.point_along_limb(limb, body_diagram.LEVEL_LENGTHS[level])
        for name, (x, y) in zip(limb.device_points, along[1:], strict=True):
            places[name] = x + outwards * _DEVICE_OFFSET, y
        if limb.foot_points:
            heel, toe = limb.foot_points
            _, _, (ankle_x, ankle_y), places[toe] = along
            places[heel] = ankle_x + outwards * _HEEL_OFFSET[0], ankle_y + _HEEL_OFFSET[1]
    return places
