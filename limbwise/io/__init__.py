"""Other tools' files: the formats, and importing and exporting through them."""
