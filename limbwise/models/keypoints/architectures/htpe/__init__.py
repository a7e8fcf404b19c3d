"""HTPE: its transformer and position encodings, the paper's five variants, and its authors' checkpoints."""
