"""The baseline: SAM 2.1-tiny as transformers runs it, on whole frames at 1024, in float32."""

import time
from collections.abc import Sequence

import torch
from transformers import Sam2VideoModel, Sam2VideoProcessor

from limbwise.arrays import Box, Image
from limbwise.core.mask import Mask
from limbwise.models import hub
from limbwise.models.devices import choose_device


def track_with_stock_sam(pictures: Sequence[Image], box: Box, device_name: str) -> tuple[list[Mask], float]:
    """Return the masks from a box on the first picture, and the processor seconds for each frame after it."""
    tiny = hub.SAM["tiny"]
    device = choose_device(device_name)
    model = Sam2VideoModel.from_pretrained(tiny.repository, revision=tiny.revision).to(device).eval()
    processor = Sam2VideoProcessor.from_pretrained(tiny.repository, revision=tiny.revision)
    session = processor.init_video_session(video=list(pictures), inference_device=device, dtype=torch.float32)
    processor.add_inputs_to_inference_session(session, frame_idx=0, obj_ids=1, input_boxes=[[list(box)]])
    masks = []
    times = []
    with torch.inference_mode():
        for output in model.propagate_in_video_iterator(session, start_frame_idx=0):
            found = processor.post_process_masks([output.pred_masks], [pictures[0].shape[:2]])[0]
            masks.append(Mask.from_bitmap(found[0, 0].cpu().numpy()))
            times.append(time.process_time())
    return masks, (times[-1] - times[0]) / (len(times) - 1)
