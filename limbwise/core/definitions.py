"""What each point and state means, in a line, so that everyone labels alike."""

from limbwise.core.labels import PointState
from limbwise.core.skeleton import FULL_SKELETON

STATE_DEFINITIONS = {
    PointState.VISIBLE: "Seen, also when blurred: place it in the middle of the blur",
    PointState.OCCLUDED: (
        "In the frame but hidden, by something else, their own body or a socket: place it by judgement"
    ),
    PointState.OUTSIDE: "Beyond the frame's edge",
    PointState.UNLABELLED: "Nobody has said. Use it when you cannot even judge where the point is",
    PointState.ABSENT: "Not part of this body. It follows from the anatomy",
}
_POINTS = {
    "nose": "The tip of the nose",
    "eye": "The centre of the eye, open or shut",
    "ear": "The opening of the ear",
    "shoulder": "The centre of the shoulder joint, just below its bony tip",
    "elbow": "The centre of the elbow joint, midway across the arm",
    "wrist": "The centre of the wrist, where the hand begins",
    "hip": "The centre of the hip joint, where the thigh turns, and not the waist",
    "knee": "The centre of the knee joint, midway across the leg",
    "ankle": "The centre of the ankle, between its two bony bumps",
    "heel": "The back of the heel, at the sole",
    "toe": "The front of the foot or shoe, at the sole",
    "tip": "The far end of the prosthesis: its toe, fingertip, hook or blade",
}


def describe_point(name: str) -> str:
    """Return where an annotator should place a point."""
    if name in FULL_SKELETON.ends:
        return "The far tip of the residual limb itself, never of a prosthesis. In a socket, it is occluded"
    joint = name.rpartition("_")[2]
    if "device" in name and joint != "tip":
        return f"Where the prosthesis bends, or would bend, in place of the {joint}"
    return _POINTS[joint]
