"""A keypoint model's attention maps and position encodings, as arrays. Start at `maps.py`."""
