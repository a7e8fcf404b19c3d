"""The neural networks. They take and return arrays, and know the skeleton and anatomy, but no project or window."""

import os

# The hub's client reads these when it is first imported. Its plain HTTP download is the one that we can cancel.
os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
os.environ.setdefault("HF_HUB_DISABLE_XET", "1")
