"""Find people, outline them, and track them through a video."""
