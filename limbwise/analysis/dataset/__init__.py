"""Describe a data set: its population tables and its datasheet."""
