"""The XML of CVAT."""
