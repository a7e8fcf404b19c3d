"""Handing labels in, and checking a sample of someone else's."""
