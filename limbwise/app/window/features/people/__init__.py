"""Who is who: names, anatomies, prostheses, and splitting or joining tracks."""
