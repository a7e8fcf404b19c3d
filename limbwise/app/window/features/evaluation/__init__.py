"""Scoring models and results against the project's labels."""
