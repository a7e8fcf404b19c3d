"""The colours of points and people, in the window and in all that is exported."""

from limbwise.core.skeleton import DEVICE_POINTS, END_NAMES

Colour = tuple[int, int, int]
LEFT, RIGHT, MIDDLE = (76, 195, 255), (255, 166, 61), (255, 255, 255)
END, DEVICE = (166, 77, 255), (232, 240, 74)
_PEOPLE = ((25, 184, 166), (240, 98, 146), (227, 184, 0), (92, 141, 246), (139, 195, 74), (255, 138, 80))


def point_colour(name: str) -> Colour:
    if name in END_NAMES or name in DEVICE_POINTS:
        return END if name in END_NAMES else DEVICE
    return LEFT if "left" in name else RIGHT if "right" in name else MIDDLE


def person_colour(track: int) -> Colour:
    return _PEOPLE[(track - 1) % len(_PEOPLE)]
