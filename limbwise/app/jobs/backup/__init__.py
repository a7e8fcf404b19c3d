"""Back a project up, copy it, and check its integrity."""
