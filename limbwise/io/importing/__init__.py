"""The steps of an import: detect the format, locate the images, match the poses, and apply them."""
