"""The project's list of videos: going between them, curating them, and tracking them all."""
