"""Train and fine-tune keypoint models."""
