"""What a person's labels say of their anatomy, and where they contradict it."""

from collections.abc import Mapping

from limbwise.core.anatomy import Anatomy, Level
from limbwise.core.skeleton import NAMES, RULES_OUT, Limb, display_name
from limbwise.progress import format_count


def infer_anatomy(frames: Mapping[str, int], known: Anatomy) -> Anatomy:
    """`frames` counts where each point is placed. An end wins unless what it rules out is placed more often."""
    for limb in Limb:
        count, level = max((frames.get(end, 0), level) for end, level in zip(limb.ends, _LEVELS, strict=True))
        end = limb.ends[_LEVELS.index(level)]
        if count and count >= max(frames.get(other, 0) for other in RULES_OUT[end]):
            known = known.with_level(limb, level)
    return Anatomy(known.present)


_LEVELS = (Level.ABOVE, Level.BELOW)


def find_contradictions(who: str, frames: Mapping[str, int], anatomy: Anatomy) -> list[str]:
    return [
        f"{who}: {display_name(name).lower()} is labelled in {format_count(frames[name], 'frame')}, "
        f"but is hidden by the anatomy: {anatomy.summary().lower()}."
        for name in NAMES
        if frames.get(name) and name not in anatomy.present
    ]
