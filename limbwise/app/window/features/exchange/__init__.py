"""Importing labels, and exporting labels and data set releases."""
