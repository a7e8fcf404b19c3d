"""Lifting 2D keypoints to 3D with G-SFormer: the network, its input, its training, and running it on a clip."""
