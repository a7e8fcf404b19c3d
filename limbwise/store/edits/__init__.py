"""Changes that people make to a project: labelling, pose and track edits, imports and erasure."""
