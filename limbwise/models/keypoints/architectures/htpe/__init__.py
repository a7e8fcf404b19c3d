"""HTPE, the keypoint model."""
