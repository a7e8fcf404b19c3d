"""Watching: slower playback, looping, and two recordings side by side."""
