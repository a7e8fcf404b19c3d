"""The window's features, one package each. `registry.py` lists them."""
