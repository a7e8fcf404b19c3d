"""Measuring on the picture: joint angles, trails, plumb lines, and free angles and distances."""
