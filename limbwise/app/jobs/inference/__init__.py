"""Run the models for a job: load and cache them, and propose masks and keypoints in a video's frames."""
