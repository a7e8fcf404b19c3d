"""Hand videos out to a colleague, and merge their project back."""
