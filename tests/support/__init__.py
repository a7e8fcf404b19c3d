"""Helpers and reference data readers that the tests, benchmarks and scripts share."""
