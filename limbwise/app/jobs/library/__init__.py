"""The models on this machine: the user's, each project's fine-tuned ones, and downloads."""
