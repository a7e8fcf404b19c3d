"""Import, export and release labels."""
