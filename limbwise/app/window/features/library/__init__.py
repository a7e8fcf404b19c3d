"""The library of keypoint models, and the settings that the models run with."""
