"""Tools for maintainers, each run as `python -m scripts.NAME`, mostly through the Makefile."""
