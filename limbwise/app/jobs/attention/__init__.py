"""Extract a model's attention, and make figures of it."""
