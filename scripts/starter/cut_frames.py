"""Turn the JHMDB training clips into a pack of person crops.

Usage: python -m scripts.starter.cut_frames PACKS WORK
"""

import io
import json
import sys
import zipfile
from pathlib import Path
from typing import Any

import av
import cv2
import numpy as np

from scripts.starter.packs import VIDEO_FRAMES

FRAME_STEP = 4
MARGIN = 0.35
"""How much is kept round the person's box, as a fraction of its longer side."""
JOINT_ROWS = {
    f"{side}_{joint}": 3 + 2 * pair + offset
    for pair, joint in enumerate(("shoulder", "hip", "elbow", "knee", "wrist", "ankle"))
    for offset, side in enumerate(("right", "left"))
}


def cut_frames(packs: Path, work: Path) -> None:
    images: list[dict[str, Any]] = []
    annotations = []
    with zipfile.ZipFile(packs / "jhmdb-train.zip") as clips, zipfile.ZipFile(work / f"{VIDEO_FRAMES}.zip", "w") as out:
        for clip, facts in json.loads(clips.read("clips.json")).items():
            labels = dict(np.load(io.BytesIO(clips.read(f"{clip}.npz"))))
            with av.open(io.BytesIO(clips.read(f"{clip}.mp4")), "r") as video:
                frames = list(video.decode(video=0))
            for index in range(0, min(len(frames), len(labels["joints"])), FRAME_STEP):
                picture = frames[index].to_ndarray(format="bgr24")
                left, top, width, height = cv2.boundingRect(np.unpackbits(labels["masks"][index], axis=1))
                if not width:
                    continue
                margin = round(MARGIN * max(width, height))
                x0, y0 = max(left - margin, 0), max(top - margin, 0)
                crop = picture[y0 : top + height + margin, x0 : left + width + margin]
                keypoints = []
                for row in JOINT_ROWS.values():
                    x, y = (labels["joints"][index, row] - (x0, y0)).tolist()
                    is_inside = 0 <= x < crop.shape[1] and 0 <= y < crop.shape[0]
                    keypoints += [round(x, 1), round(y, 1), 2 if is_inside else 0]
                number = len(images)
                file_name = f"images/{number}.webp"
                out.writestr(file_name, cv2.imencode(".webp", crop, [cv2.IMWRITE_WEBP_QUALITY, 75])[1].tobytes())
                images.append({"id": number, "file_name": file_name, "source_image": facts["source"]})
                box = [left - x0, top - y0, width, height]
                annotations.append({"image_id": number, "bbox": box, "keypoints": keypoints})
        document = {"categories": [{"keypoints": list(JOINT_ROWS)}], "images": images, "annotations": annotations}
        out.writestr("annotations.json", json.dumps(document))


if __name__ == "__main__":
    cut_frames(Path(sys.argv[1]), Path(sys.argv[2]))
