"""The Attention tab and its figures. Its panel is imported only when opened, since pyqtgraph is slow to import."""
