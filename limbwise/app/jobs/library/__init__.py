"""Add, download and load models, and download the sample clip."""
