"""Back a project up or copy it, check its integrity, and list what erasing a person cannot reach."""
