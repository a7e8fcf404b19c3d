"""Backing the project up, checking and restoring it, and erasing a person from it."""
