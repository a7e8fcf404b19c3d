"""Write single labels as rows. Every edit that makes a label goes through these functions."""

from limbwise.arrays import Box
from limbwise.core.labels import MaskLabel, MaskProposal, Origin, PointLabel, PointProposal, Provenance
from limbwise.core.pose import Pose
from limbwise.store.db.history import StepWriter

LABEL_TABLES = ("point_label", "mask_label", "box_label")


def put_point_label(writer: StepWriter, track: int, frame: int, name: str, label: PointLabel) -> None:
    x, y = label.place or (None, None)
    writer.put("point_label", track, frame, name, label.state, x, y, *provenance_columns(label.provenance))


def put_mask_label(writer: StepWriter, track: int, frame: int, part: str, label: MaskLabel) -> None:
    writer.put("mask_label", track, frame, part, label.mask.to_bytes(), *provenance_columns(label.provenance))


def put_box_label(
    writer: StepWriter, track: int, frame: int, box: Box, provenance: Provenance, *, area: float | None = None
) -> None:
    writer.put("box_label", track, frame, *box, *provenance_columns(provenance), area)


def put_accepted(writer: StepWriter, pose: Pose, provenance: Provenance) -> None:
    """Turn the proposals that a pose shows, points and masks, into labels."""
    for name, point in pose.points.items():
        if isinstance(point.source, PointProposal):
            label = PointLabel(point.state, point.source.place, provenance)
            put_point_label(writer, pose.track.id, pose.frame, name, label)
    for part, source in pose.parts.items():
        if isinstance(source, MaskProposal):
            put_mask_label(writer, pose.track.id, pose.frame, part, MaskLabel(source.mask, provenance))


def provenance_columns(provenance: Provenance) -> tuple[str, float, Origin]:
    return provenance.annotator, provenance.time, provenance.origin
