"""Score predicted keypoints against the truth, as the public benchmarks do. Start at `report.py`."""
