"""The SQLite file itself: connections, schema, undo history, locks and backups."""
