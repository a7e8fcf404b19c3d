"""Train the keypoint model that comes with Limbwise. `make starter` runs these steps in order."""
