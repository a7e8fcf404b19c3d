"""Make a hand-out for a colleague, and preview merging it back."""
