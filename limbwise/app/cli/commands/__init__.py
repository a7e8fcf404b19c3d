"""The commands, a module for each feature.

Each checks what it was given before it imports a job that needs torch, so that a mistake is reported at once.
"""
