"""Moving about: playback, the range of frames, zoom, and how the picture is shown."""
