"""Read exact frames from video files and image folders, cache them, and write MP4."""
