"""Predict keypoints for a labelled set, and score models and results against it."""
