"""2D keypoint models: one interface (`network`), the architectures behind it, and loading and running them."""
