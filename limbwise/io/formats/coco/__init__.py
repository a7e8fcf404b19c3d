"""COCO keypoints and its dialects: reading, writing, results and run-length masks."""
