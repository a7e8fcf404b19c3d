"""The Attention tab. Only `looking` is imported at start-up, since pyqtgraph is slow to import."""
