"""Open videos, find those that have moved, and find their scene cuts."""
