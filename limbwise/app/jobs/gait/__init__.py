"""Lift a track to 3D, analyse its gait, and write the report."""
