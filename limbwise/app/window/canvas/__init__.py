"""The video frame, what is drawn over it, and what the mouse does there. It reports gestures, and edits nothing."""
