"""Steps that work on any network's output: calibrating scores, and fitting keypoints to masks and prostheses."""
