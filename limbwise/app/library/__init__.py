"""The keypoint models on this machine: those that the user added, and each project's fine-tuned ones."""
