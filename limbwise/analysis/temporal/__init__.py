"""Estimate a body through time, from a model's candidates, the picture's motion and the user's labels."""
