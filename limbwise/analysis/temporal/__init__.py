"""Use neighbouring frames: smoothing, left-right repair, and point tracking by optical flow."""
