"""The keypoint networks. Each implements `PoseNetwork`, and has a `ModelSpec` that the registry lists."""
