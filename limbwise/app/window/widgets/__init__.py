"""The few windows beside the main one. None is needed to label."""
