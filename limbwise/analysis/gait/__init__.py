"""Gait analysis: filtering, joint angles, gait events and spatiotemporal measures. Start at `analysis.py`."""
