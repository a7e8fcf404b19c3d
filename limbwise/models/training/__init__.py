"""Training keypoint networks: augmentation, batches, recipes, held-out data and the training loop."""
