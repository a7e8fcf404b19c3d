"""Working as a team: the annotator's name, handing videos out, and merging projects back."""
