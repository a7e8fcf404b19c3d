"""Correcting keypoints and masks, in one frame or a range, with undo and redo."""
