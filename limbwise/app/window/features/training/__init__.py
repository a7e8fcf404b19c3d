"""Fine-tuning the keypoint model on the project's labels."""
