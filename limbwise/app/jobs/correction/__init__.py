"""Help with corrections: propagate a label to nearby frames, and flag poses to review."""
