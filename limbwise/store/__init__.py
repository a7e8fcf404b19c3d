"""A project on disk, in SQLite. Start at `project.py`, which joins the parts."""
