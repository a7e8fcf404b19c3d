"""Hiding and dismissing everyone but the selected person."""
