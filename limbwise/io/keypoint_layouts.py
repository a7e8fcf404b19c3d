"""The usual orders of keypoints, for files that give their points no names.

A point that Limbwise has goes by our name for it. The others go by their own, so that an import can list them.
"""

from dataclasses import dataclass

from limbwise.core.skeleton import BENCHMARK_SKELETON, COCO_SKELETON, mirror_name, normalise_name


@dataclass(frozen=True)
class KeypointLayout:
    """The keypoints of one data set or model, in its order."""

    name: str
    """As `--layout` takes it."""
    title: str
    names: tuple[str, ...]
    is_customary: bool = False
    """Whether this many points mean this layout, unless something in the file says otherwise."""

    @property
    def flip_indices(self) -> list[int]:
        """For each point, the position of the same point on the other side of the body."""
        return [self.names.index(mirror_name(name)) for name in self.names]


def number_keypoints(count: int) -> tuple[str, ...]:
    """Return names for points that have none: their numbers from 1. The import then works out their layout."""
    return tuple(str(number) for number in range(1, count + 1))


def _on_side(side: str, *parts: str) -> tuple[str, ...]:
    return tuple(f"{side}_{part}" for part in parts)


def _left_then_right(*parts: str) -> tuple[str, ...]:
    return tuple(f"{side}_{part}" for part in parts for side in ("left", "right"))


def _numbered(part: str, count: int) -> tuple[str, ...]:
    return tuple(f"{part}_{number}" for number in range(count))


_ARM = ("shoulder", "elbow", "wrist")
_LEG = ("hip", "knee", "ankle")
_FOOT = ("toe", "small_toe", "heel")
_ARMS = (*_on_side("right", *_ARM), *_on_side("left", *_ARM))
_LEGS = (*_on_side("right", *_LEG), *_on_side("left", *_LEG))
_ARMS_FROM_RIGHT_WRIST = (*_on_side("right", *reversed(_ARM)), *_on_side("left", *_ARM))
_LEGS_FROM_RIGHT_ANKLE = (*_on_side("right", *reversed(_LEG)), *_on_side("left", *_LEG))
_OPENPOSE_FACE = ("right_eye", "left_eye", "right_ear", "left_ear")
_FACE_AND_HANDS = (*_numbered("face", 68), *_numbered("left_hand", 21), *_numbered("right_hand", 21))
_HALPE_BODY = (*COCO_SKELETON, "head_top", "neck", "mid_hip", *_left_then_right(*_FOOT))
_MEDIAPIPE_EYE = ("eye_inner", "eye", "eye_outer")

WHOLEBODY_FEET = (*_on_side("left", *_FOOT), *_on_side("right", *_FOOT))
"""The points of COCO-WholeBody's `foot_kpts`. OpenPose's BODY_25 ends with the same."""

COCO = KeypointLayout("coco", "COCO", COCO_SKELETON.names, is_customary=True)
BENCHMARK = KeypointLayout("limbwise", "Limbwise and InclusiveVidPose", BENCHMARK_SKELETON.names, is_customary=True)
BODY_25 = KeypointLayout(
    "body-25", "OpenPose BODY_25", ("nose", "neck", *_ARMS, "mid_hip", *_LEGS, *_OPENPOSE_FACE, *WHOLEBODY_FEET)
)
OPENPOSE_18 = KeypointLayout("openpose-18", "OpenPose COCO", ("nose", "neck", *_ARMS, *_LEGS, *_OPENPOSE_FACE))
OPENPOSE_15 = KeypointLayout("openpose-15", "OpenPose MPI", ("head_top", "neck", *_ARMS, *_LEGS, "chest"))

LAYOUTS = (
    COCO,
    BENCHMARK,
    BODY_25,
    OPENPOSE_18,
    OPENPOSE_15,
    KeypointLayout("halpe", "Halpe", _HALPE_BODY),
    KeypointLayout("halpe-136", "Halpe with face and hands", (*_HALPE_BODY, *_FACE_AND_HANDS)),
    KeypointLayout("wholebody", "COCO-WholeBody", (*COCO_SKELETON, *WHOLEBODY_FEET, *_FACE_AND_HANDS)),
    KeypointLayout("wholebody-23", "COCO-WholeBody's body and feet", (*COCO_SKELETON, *WHOLEBODY_FEET)),
    KeypointLayout(
        "mpii",
        "MPII",
        (*_LEGS_FROM_RIGHT_ANKLE, "mid_hip", "thorax", "upper_neck", "head_top", *_ARMS_FROM_RIGHT_WRIST),
    ),
    KeypointLayout(
        "h36m",
        "Human3.6M",
        (
            "mid_hip",
            *_LEGS,
            *("spine", "thorax", "upper_neck", "head_top"),
            *_on_side("left", *_ARM),
            *_on_side("right", *_ARM),
        ),
    ),
    KeypointLayout(
        "mediapipe",
        "MediaPipe",
        (
            "nose",
            *_on_side("left", *_MEDIAPIPE_EYE),
            *_on_side("right", *_MEDIAPIPE_EYE),
            *_left_then_right("ear", "mouth", *_ARM, "pinky", "index", "thumb", *_LEG, "heel", "toe"),
        ),
    ),
    KeypointLayout(
        "posetrack", "PoseTrack", ("nose", "head_bottom", "head_top", *_left_then_right("ear", *_ARM, *_LEG))
    ),
    KeypointLayout("crowdpose", "CrowdPose", (*_left_then_right(*_ARM, *_LEG), "head_top", "neck")),
    KeypointLayout("aic", "AI Challenger", (*_ARMS, *_LEGS, "head_top", "neck")),
    KeypointLayout("lsp", "Leeds Sports Pose", (*_LEGS_FROM_RIGHT_ANKLE, *_ARMS_FROM_RIGHT_WRIST, "neck", "head_top")),
)


def list_layouts(count: int) -> list[KeypointLayout]:
    """Return the layouts with this many points, the customary one first."""
    return [layout for layout in LAYOUTS if len(layout.names) == count]


def find_layout(name: str) -> KeypointLayout | None:
    """Return the layout with this name or title, whatever its letter case and separators."""
    wanted = normalise_name(name)
    return next((one for one in LAYOUTS if wanted in (normalise_name(one.name), normalise_name(one.title))), None)
