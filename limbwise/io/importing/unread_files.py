"""Say what a file is that no reader takes, and what to do with it instead."""

import re
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from limbwise.io.safe_read import read_start
from limbwise.video.images import IMAGE_SUFFIXES

_AS_COCO = "Export the labels from that tool as COCO keypoints."
_RUNS_CODE = "Such a file can run code when it is opened. Save the labels as COCO keypoints."
_MAX_FILES_LOOKED_AT = 50

_BY_CONTENTS = {
    r"^\s*$": "empty.",
    r"<annotation[\s>]": "a Pascal VOC file, which has boxes and no keypoints. " + _AS_COCO,
    r'(?s)^\s*\[(?=.*"(annotation_id|annotator|lead_time)")(?!.*"result")': (
        "Label Studio's JSON-MIN, which does not say whose each point is. Export as JSON."
    ),
    r'^"?[^\n]*\bannotation_id\b[^\n]*\bannotator\b': "Label Studio's CSV. Export as JSON.",
    r'"annolist"': "a PoseTrack 2017 file. poseval's convert.py turns it into PoseTrack18, which is read.",
    r'"_via_|"region_attributes"': "a VGG Image Annotator file. " + _AS_COCO,
    r'"geometryType"': "a Supervisely file. " + _AS_COCO,
    r'"schema_ref"\s*:\s*"[^"]*darwin': "a V7 Darwin file. " + _AS_COCO,
    r'"dm_format_version"|"label_groups"': "a Datumaro file. In CVAT, export as 'CVAT for images' or 'CVAT for video'.",
    r'(?s)"tags".*"shapes".*"tracks"': "part of a CVAT backup. Export as 'CVAT for images' or 'CVAT for video'.",
    r'"instance_info"|"keypoint_scores"': "the output of mmpose's inferencer. Have mmpose write COCO results.",
    r"^track,frame_idx,": "SLEAP's analysis CSV. Import the .slp that it was made from.",
    r"^video,split,frame,timestamp": "a table that Limbwise exported for statistics. Its COCO export can be imported.",
}
"""Patterns for the start of a text file, with what a file that matches is."""

_BY_SUFFIXES = {
    (".h5", ".hdf5"): "an HDF5 file. From DeepLabCut, import the CSV of the same name. From SLEAP, import the .slp.",
    (".nwb",): "a Neurodata Without Borders file. sleap-io converts it to .slp, which is read.",
    (".trc", ".c3d"): "a file of 3D markers. Give it to 'limbwise gait'.",
    (".mat",): "a MATLAB file. Save the labels as COCO keypoints.",
    (".npy", ".npz"): "a NumPy file, which does not say what its arrays are. Save the labels as COCO keypoints.",
    (".pkl", ".pickle"): "a Python pickle. " + _RUNS_CODE,
    (".pt", ".pth", ".safetensors", ".onnx"): "a model's weights. 'limbwise models add' takes those that we can run.",
    (".xlsx", ".xls", ".xlsm", ".ods"): (
        "a spreadsheet. Save DeepLabCut's labels as CSV, and give a list of people to 'limbwise roster'."
    ),
    (
        ".rar",
        ".7z",
        ".tar",
        ".gz",
        ".tgz",
        ".bz2",
        ".xz",
    ): "an archive that is no zip. Unpack it, and import the folder.",
}
_FOOTAGE = {
    (".mp4", ".m4v", ".mov", ".mkv", ".webm", ".avi", ".mts", ".m2ts", ".mpg", ".mpeg", ".wmv"): (
        "a video, which has no labels. Open it instead."
    ),
    tuple(IMAGE_SUFFIXES): "a picture, which has no labels. Open it or its folder instead.",
}


def describe_unread(chosen: Path, files: Sequence[Path]) -> str | None:
    """Return what the chosen file is, or most of a folder's, as the end of a message about it. None if unknown."""
    others = [path for path in files if not _look_up(path, _FOOTAGE)][:_MAX_FILES_LOOKED_AT]
    kinds = {path: _look_up(path, _BY_SUFFIXES) or _match_contents(path) for path in others}
    if not others:
        kinds = {path: _look_up(path, _FOOTAGE) for path in files[:_MAX_FILES_LOOKED_AT]}
    for kind, _ in Counter(filter(None, kinds.values())).most_common(1):
        example = next(path for path in kinds if kinds[path] == kind)
        return f"is {kind}" if example == chosen else f"holds no labels that can be read. {example.name} is {kind}"
    return None


def _look_up(path: Path, kinds: dict[tuple[str, ...], str]) -> str | None:
    return next((kind for suffixes, kind in kinds.items() if path.suffix.lower() in suffixes), None)


def _match_contents(path: Path) -> str | None:
    if path.suffix.lower() not in (".json", ".xml", ".csv"):
        return None
    start = read_start(path)
    return next((kind for pattern, kind in _BY_CONTENTS.items() if re.search(pattern, start)), None)
