"""Masks with SAM 2.1: segmenting a person from clicks or a box, and tracking masks through a video."""
