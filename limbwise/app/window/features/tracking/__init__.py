"""Finding, outlining and tracking people with the models."""
