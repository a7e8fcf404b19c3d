"""Open videos, find those that have moved, find their scene cuts, and save their frames."""
