"""Folders of unrelated photographs, which are labelled one by one."""
