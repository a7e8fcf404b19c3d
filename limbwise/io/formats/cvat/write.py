"""Write "CVAT for images 1.1", which CVAT takes both for a task of pictures and for one of a video."""

import json
import re
from pathlib import Path, PurePosixPath
from typing import IO, Any
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from limbwise.core.labels import MaskProposal, PointProposal, PointState
from limbwise.core.pose import Pose
from limbwise.core.skeleton import FULL_SKELETON
from limbwise.io.formats.coco.pose_masks import presence_flags
from limbwise.io.formats.cvat import labels
from limbwise.io.formats.cvat.masks import encode_cvat_mask
from limbwise.io.writer import ExportFilter, ExportFrame, ExportSummary, FormatWriter
from limbwise.store.project import Project
from limbwise.store.tables.videos import Video
from limbwise.video.index import FileIndex

_NOT_IN_XML = re.compile("[\x00-\x1f\ud800-\udfff\ufffe\uffff]")


class CvatWriter(FormatWriter):
    """A folder for each video, which is one task. A person's shapes share a group, which is their track's id."""

    def __init__(self, project: Project, selection: ExportFilter, out: Path) -> None:
        super().__init__(project, selection, out)
        self._video: Video | None = None
        self._file: IO[str]

    def image_path(self, frame: ExportFrame) -> Path:
        """Return a path with the name that CVAT gives that frame of a video, or else with the picture's own."""
        own = PurePosixPath(frame.name)
        name = f"frame_{own.name}" if isinstance(frame.index, FileIndex) else own.name
        return self._name_folder(frame) / "images" / name

    def add(self, frame: ExportFrame) -> None:
        """Add the frame to its video's file."""
        if frame.video != self._video:
            self._finish_video()
            self._video = frame.video
            self._file = self.resources.enter_context(self.open(self._name_folder(frame) / "annotations.xml"))
            self._file.write('<?xml version="1.0" encoding="utf-8"?>\n<annotations>\n  <version>1.1</version>\n')
            self._write_element(_build_meta(frame))
        width, height = frame.size
        name = _NOT_IN_XML.sub("_", self.image_path(frame).name)
        image = Element("image", id=str(frame.frame), name=name, width=str(width), height=str(height))
        for pose in frame.poses:
            _add_pose(image, frame, pose)
        self._write_element(image)

    def finish(self, summary: ExportSummary) -> None:
        """Finish the last file, and write the labels."""
        self._finish_video()
        self.write(self.out / labels.LABELS_FILE, json.dumps(labels.list_labels(), indent=1))
        summary.notes.append(f"Paste {labels.LABELS_FILE} into the task's raw labels before you upload to it.")

    def _name_folder(self, frame: ExportFrame) -> Path:
        return self.out / frame.split / frame.folder

    def _write_element(self, element: Element) -> None:
        indent(element, level=1)
        self._file.write(f"  {tostring(element, encoding='unicode')}\n")

    def _finish_video(self) -> None:
        if self._video:
            self._file.write("</annotations>\n")
            self.resources.close()


def _build_meta(frame: ExportFrame) -> Element:
    meta = Element("meta")
    name = _NOT_IN_XML.sub("_", frame.video.name)
    task = _add_fields(meta, "task", {"name": name, "size": frame.video.frame_count, "mode": "annotation"})
    if isinstance(frame.index, FileIndex):
        SubElement(task, "source").text = name
    listed = SubElement(task, "labels")
    for label in labels.list_labels():
        element = _add_fields(listed, "label", {key: label[key] for key in ("name", "type", "svg") if key in label})
        attributes = SubElement(element, "attributes")
        for attribute in label["attributes"]:
            _add_fields(attributes, "attribute", attribute | {"values": ""})
        for sublabel in label.get("sublabels", ()):
            _add_fields(listed, "label", {"name": sublabel["name"], "type": "points", "parent": label["name"]})
    return meta


def _add_fields(parent: Element, tag: str, fields: dict[str, Any]) -> Element:
    element = SubElement(parent, tag)
    for name, value in fields.items():
        SubElement(element, name).text = str(value)
    return element


def _add_pose(image: Element, frame: ExportFrame, pose: Pose) -> None:
    shared = {"occluded": "0", "z_order": "0", "group_id": str(pose.track.id)}
    left, top, right, bottom = frame.box(pose)
    outline = frame.outlines[pose.track.id]
    box_source = _name_source(is_proposed=any(isinstance(part, MaskProposal) for part in outline.parts.values()))
    if pose.placed:
        is_proposed = not any(pose.points[name].is_label for name in pose.placed)
        skeleton = SubElement(image, "skeleton", shared, label=labels.SKELETON)
        skeleton.set("source", _name_source(is_proposed=is_proposed))
        for name in FULL_SKELETON:
            _add_point(skeleton, pose, name, ((left + right) / 2, (top + bottom) / 2))
        attributes = {
            labels.TRACK_ID: "" if pose.track.loose else str(pose.track.id),
            labels.PRESENCE: "".join(map(str, presence_flags(pose.track))),
            labels.IS_DECLARED: str(pose.track.anatomy.declared).lower(),
        }
        for name, text in attributes.items():
            SubElement(skeleton, "attribute", name=name).text = text
    corners = {"xtl": str(left), "ytl": str(top), "xbr": str(right), "ybr": str(bottom)}
    SubElement(image, "box", shared | corners, label=labels.BOX, source=box_source)
    if pose.mask:
        SubElement(image, "mask", shared | encode_cvat_mask(pose.mask), label=labels.MASK, source=box_source)


def _add_point(skeleton: Element, pose: Pose, name: str, centre: tuple[float, float]) -> None:
    """CVAT needs every point of a skeleton. One that is "outside" is hidden, and waits in the middle of the person."""
    x, y = pose.placed.get(name, centre)
    is_proposed = name in pose.placed and isinstance(pose.points[name].source, PointProposal)
    attributes = {
        "label": name,
        "source": _name_source(is_proposed=is_proposed),
        "outside": str(int(name not in pose.placed)),
        "occluded": str(int(pose.state(name) is PointState.OCCLUDED)),
        "points": f"{x},{y}",
    }
    SubElement(skeleton, "points", attributes)


def _name_source(*, is_proposed: bool) -> str:
    return "auto" if is_proposed else "manual"
