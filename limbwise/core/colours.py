"""The colours of keypoints and people, in the window and in everything that is exported."""

from limbwise.core.skeleton import DEVICE_POINTS, END_SEGMENT

Colour = tuple[int, int, int]
"""Red, green and blue, from 0 to 255."""

LEFT = (76, 195, 255)
RIGHT = (255, 166, 61)
MIDDLE = (255, 255, 255)
END = (166, 77, 255)
DEVICE = (232, 240, 74)
_PEOPLE = ((25, 184, 166), (240, 98, 146), (227, 184, 0), (92, 141, 246), (139, 195, 74), (255, 138, 80))


def point_colour(name: str) -> Colour:
    """Return a keypoint's colour: that of limb ends, of prostheses, or otherwise of its side."""
    if name in END_SEGMENT:
        return END
    if name in DEVICE_POINTS:
        return DEVICE
    if "left" in name:
        return LEFT
    return RIGHT if "right" in name else MIDDLE


def person_colour(track: int) -> Colour:
    """Return the colour of a track's mask and name. Tracks are numbered from 1, and the colours repeat."""
    return _PEOPLE[(track - 1) % len(_PEOPLE)]
