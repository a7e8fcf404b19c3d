"""The starter, which is the model that ships with Limbwise: an HTPE transformer on DINOv2's features."""
