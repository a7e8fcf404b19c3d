"""Find the poses that most need a person's review, and suggest an anatomy from proposals."""
