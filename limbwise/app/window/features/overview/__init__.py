"""A sheet of a person's frames, to check many at a glance and accept or open them."""
