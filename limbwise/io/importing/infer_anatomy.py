"""Infer a person's anatomy from which keypoints are labelled, and list the labels that contradict an anatomy."""

from collections.abc import Mapping

from limbwise.core.anatomy import Anatomy, Level
from limbwise.core.skeleton import BENCHMARK_SKELETON, RULES_OUT, Limb, display_name
from limbwise.progress import format_count


def infer_anatomy(frame_counts: Mapping[str, int], known: Anatomy) -> Anatomy:
    """Return `known`, undeclared, with each limb ended where its end is labelled as often as anything it rules out.

    `frame_counts` has the number of frames in which each keypoint is placed.
    """
    for limb in Limb:
        ends = dict(zip((Level.ABOVE, Level.BELOW), limb.ends, strict=True))
        count, level = max((frame_counts.get(end, 0), level) for level, end in ends.items())
        if count and count >= max(frame_counts.get(name, 0) for name in RULES_OUT[ends[level]]):
            known = known.with_level(limb, level)
    return Anatomy(known.present)


def find_contradictions(who: str, frame_counts: Mapping[str, int], anatomy: Anatomy) -> list[str]:
    """Return a sentence for each keypoint that is labelled although the person does not have it."""
    return [
        f"{who}: {display_name(name).lower()} is labelled in {format_count(frame_counts[name], 'frame')}, "
        f"but is hidden by the anatomy: {anatomy.summary().lower()}."
        for name in BENCHMARK_SKELETON
        if frame_counts.get(name) and name not in anatomy.present
    ]
