"""Synthetic limb differences, made by retouching photographs. They are for training, and none of them is real."""
